package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func contextText(r scripted.Request) string {
	var text strings.Builder
	for _, message := range r.Messages {
		text.WriteString(message.Text + "\n")
	}
	return text.String()
}

func isSummary(r scripted.Request) bool {
	return strings.HasPrefix(r.Messages[0].Text, "Summarise the conversation")
}

// narrowServer's model refuses a context of over 4,000 bytes.
func narrowServer(t *testing.T) *app.Server {
	return program.Serve(t, app.Script(func(r scripted.Request) scripted.Reply {
		switch {
		case len(contextText(r)) > 4000:
			return scripted.Fail(http.StatusBadRequest, "context_length_exceeded", "Too long.")
		case isSummary(r):
			return scripted.Say("They talked about cats.")
		}
		return scripted.Say("Noted.")
	}))
}

func lastChat(server *app.Server) string {
	requests := slices.DeleteFunc(server.Provider.Requests(), scripted.Request.IsTitle)
	return contextText(requests[len(requests)-1])
}

func wordy(n int) string {
	return fmt.Sprintf("note%d ", n) + strings.Repeat("cats sleep all day ", 30)
}

func TestPathNearTheWindowIsSummarisedForItsBranchAlone(t *testing.T) {
	t.Parallel()
	server := narrowServer(t)
	server.Provider.Key = ""
	server.ExecSQL(`WITH p AS (INSERT INTO providers (name, preset, base_url) VALUES ('small', 'other', $1))
		INSERT INTO models (provider, id, context_window) VALUES ('small', 'scripted-model', 800)`, server.ProviderURL)
	server.ExecSQL(`INSERT INTO routes VALUES ('coding', 1, 'small', 'scripted-model')`)
	email := server.AddUser("member")
	api := server.API(email)
	var id string
	var replies []string
	send := func(text, parent string) app.Events {
		events := api.Chat(app.Object{"message": text, "session_id": id, "parent_id": parent})
		id, replies = events.Join("meta", "session_id"), append(replies, events.Join("meta", "message_id"))
		return events
	}
	for n := range 6 {
		equal(t, "the events of a turn", slices.Compact(send(wordy(n), "").Types()), []string{"chunk", "usage", "done", "meta"})
	}
	if context := lastChat(server); strings.Contains(context, "note0") || !strings.Contains(context, "about cats") || !strings.Contains(context, "note5") {
		t.Errorf("the context was not compacted: %s", context)
	}
	equal(t, "summaries in the ledger", api.Get("/v1/ledger").JSON(`rows.#(purpose=="summary").status`).String(), "ok")

	tab := signIn(t, server, email)
	tab.Open("/c/" + id)
	tab.WaitTextIn(articles.Nth(0), "note0")
	tab.Click(browser.CSS(".summary summary").Nth(0))
	tab.WaitText("were summarised for the model They talked about cats.")
	tab.CheckAccessibility("summary")
	tab.Click(browser.Link("Receipt").In(lastArticle))
	tab.WaitText("It matches the digest")

	summarised := api.Get("/v1/conversations/" + id + "/messages").JSON("messages.#(summary)#.parent_id").Array()
	summaries := func() int {
		return len(slices.DeleteFunc(server.Provider.Requests(), func(r scripted.Request) bool { return !isSummary(r) }))
	}
	before := summaries()
	api.Stream(http.MethodPost, "/v1/messages/"+summarised[0].String()+"/edit", app.Object{"message": wordy(9)}).ToEnd()
	equal(t, "summaries after an edit of the message that needed one", summaries(), before)

	send("Short.", replies[1])
	if context := lastChat(server); !strings.Contains(context, "note0") || strings.Contains(context, "about cats") {
		t.Errorf("another branch got the summary: %s", context)
	}
	asked := len(server.Provider.Requests())
	equal(t, "a huge message's error", send(strings.Repeat("cats ", 3000), "").Join("error", "error.code"), "message_too_long")
	equal(t, "requests for it", len(server.Provider.Requests()), asked)
}

func TestASummaryThatIsCutOffReplacesNothing(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, inTurn(scripted.Say("Noted."), scripted.Fail(http.StatusBadRequest, "context_length_exceeded", "Too long."),
		scripted.Stream(scripted.Text("They"), scripted.Cut())))
	api := server.API(server.AddUser("member"))
	id := api.Chat(app.Object{"message": wordy(1)}).Join("meta", "session_id")
	failure := api.Chat(app.Object{"message": "More", "session_id": id}).Join("error", "error.message")
	equal(t, "the reply says why", strings.Contains(failure, "gave no whole summary"), true)
	equal(t, "summaries stored", api.Get("/v1/conversations/"+id+"/messages").JSON("messages.#(summary)#|#").Int(), int64(0))
}

func TestOverflowCompactsAndRetriesOnce(t *testing.T) {
	t.Parallel()
	server := narrowServer(t)
	api := server.API(server.AddUser("member"))
	var id string
	retries := 0
	for n := range 12 {
		events := api.Chat(app.Object{"message": wordy(n), "session_id": id})
		id, retries = events.Join("meta", "session_id"), retries+strings.Count(events.Join("retry", "retry.reason"), "too long")
		equal(t, "the outcome", events.Join("meta", "outcome"), "complete")
	}
	if retries < 1 || retries > 2 {
		t.Errorf("12 turns overflowed %d times", retries)
	}
	events := api.Chat(app.Object{"message": strings.Repeat("cats ", 1000), "session_id": id})
	if message := events.Join("error", "error.message"); !strings.Contains(message, "This one message is too big") {
		t.Errorf("a message that cannot fit got %q", message)
	}
}

func TestDeletingLeavesNoTextAndResetsStreams(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.ScriptAll(func(r scripted.Request) scripted.Reply {
		return scripted.Stream(scripted.Text("Echo "+r.Last()), scripted.Wait(nil))
	}))
	api := server.API(server.AddUser("member"))
	turn := api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": "confidential"})
	turn.Until("chunk")
	conversation := "/v1/conversations/" + turn.Header.Get("X-Session-Id")
	frames := api.Stream(http.MethodGet, conversation+"/stream", nil)
	root := frames.Until("message").JSON("message.id").String()

	equal(t, "the status", api.Do(http.MethodDelete, "/v1/messages/"+root, nil).Status, http.StatusNoContent)
	frames.Until("reset")
	equal(t, "the turn's end", turn.ToEnd().Join("error", "error.code"), "not_found")
	<-server.Provider.Requests()[0].Gone
	equal(t, "tombstones", api.Get(conversation+"/messages").JSON("deleted.#").Int(), int64(2))
	equal(t, "the status afterwards", api.Get(conversation).JSON("status").String(), "waiting")
	server.ExecSQL(`DO $$ DECLARE name text; found boolean; BEGIN
		FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
			EXECUTE format('SELECT EXISTS (SELECT FROM %I t WHERE t::text LIKE ''%%confidential%%'')', name) INTO found;
			IF found THEN RAISE 'the deleted text is still in %', name; END IF;
		END LOOP; END $$`)

	turn = api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": "again", "session_id": turn.Header.Get("X-Session-Id")})
	turn.Until("chunk")
	equal(t, "the status", api.Do(http.MethodDelete, conversation, nil).Status, http.StatusNoContent)
	frames.UntilFunc(func(e app.Event) bool { return e.JSON("deleted").Bool() })
	<-server.Provider.Requests()[1].Gone
	equal(t, "ledger rows that outlive it", api.Get("/v1/ledger").JSON("rows.#").Int(), int64(2))
}

func TestFramesArePrunedADayAfterTheirReply(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	api := server.API(server.AddUser("member")).WithHeader("Idempotency-Key", "first")
	first := api.Chat(app.Object{"message": "old"})
	conversation := "/v1/conversations/" + first.Join("meta", "session_id")
	api.WaitJSON(conversation, "title", app.Title)
	server.ExecSQL(`UPDATE turns SET ended_at = now() - interval '25 hours'`)
	cursor := api.Get(conversation).JSON("seq").String()
	api.WithHeader("Idempotency-Key", "second").Chat(app.Object{"message": "new", "session_id": first.Join("meta", "session_id")})

	pool, err := db.Open(server.DatabaseURL)
	if err == nil {
		err = errors.Join(chatdb.New(pool).Prune(t.Context()), pool.Close())
	}
	equal(t, "pruning's error", err, nil)
	server.ExecSQL(`DO $$ BEGIN IF EXISTS (SELECT FROM frames WHERE text_delta LIKE '%old%') THEN RAISE 'old frames remain'; END IF; END $$`)
	api.Stream(http.MethodGet, conversation+"/stream", nil).Until("reset")
	equal(t, "the first frame after a cursor that can be served",
		api.Stream(http.MethodGet, conversation+"/stream?after="+cursor, nil).Until("message").JSON("message.text").String(), "new")
	equal(t, "the old turn, asked for again", api.Chat(app.Object{"message": "old"}).Join("chunk", "text"), first.Join("chunk", "text"))
}
