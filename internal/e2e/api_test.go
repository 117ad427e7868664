package e2e

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
)

func refused(t *testing.T, what string, answer app.Response, status int, code string) {
	t.Helper()
	if answer.Status != status || answer.JSON("error").String() != code || answer.JSON("message").String() == "" {
		t.Errorf("%s: got %d %.200s, want %d %s with a message", what, answer.Status, answer.Body, status, code)
	}
}

func TestChatEventsAndTheLedger(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, inTurn(
		scripted.Fail(http.StatusServiceUnavailable, "busy", "Busy").WithHeader("Retry-After", "1"),
		scripted.Stream(scripted.Reasoning("Hm."), scripted.Text("A\x00"), scripted.Text("B"), scripted.CachedUsage(5, 7, 2)),
		scripted.Stream(scripted.Text("Cut"), scripted.Finish("length")),
		scripted.Stream(scripted.Text("Some"), scripted.Error("boom", "It broke"))))
	api := server.API(server.AddUser("member"))

	turn := api.Chat(app.Object{"message": "Hi", "task_category": "reasoning"})
	id := turn.Join("meta", "session_id")
	// Tokens that wait for the same commit come as one chunk.
	equal(t, "events", slices.Compact(turn.Types()), []string{"retry", "reasoning_chunk", "chunk", "usage", "done", "meta"})
	equal(t, "the backoff", turn.Join("retry", "retry.backoff_ms"), "1000")
	equal(t, "the text", turn.Join("chunk", "text"), "A\uFFFDB")
	equal(t, "the usage", turn.Join("meta", "usage"), `{"input_tokens":5,"output_tokens":2,"cache_read_tokens":7}`)
	equal(t, "an unknown cost", turn[len(turn)-1].JSON("cost").Raw, "null")
	api.WaitJSON("/v1/conversations/"+id, "title", app.Title)
	rows := api.Get("/v1/ledger?session_id=" + id)
	equal(t, "ledger rows", rows.JSON("rows.#.[purpose,task_category,status,input_tokens]").Raw,
		`[["title","mini","ok",10],["chat","reasoning","ok",5],["chat","reasoning","error",null]]`)

	equal(t, "a cut reply", api.Chat(app.Object{"message": "More", "session_id": id}).Types(), []string{"chunk", "incomplete", "done", "meta"})
	failed := api.Chat(app.Object{"message": "More", "session_id": id})
	equal(t, "a failed reply", failed.Types(), []string{"chunk", "error", "meta"})
	conversation := api.Get("/v1/conversations/" + id)
	equal(t, "the conversation", conversation.JSON("[status,needs,handler,supervised,task_category,current_leaf_id]").Raw,
		`["waiting","failed","ai",false,"reasoning","`+failed.Join("meta", "message_id")+`"]`)
	equal(t, "outcomes", api.Get("/v1/conversations/"+id+"/messages").JSON(`messages.#(role=="assistant")#.[outcome,text]`).Raw,
		"[[\"complete\",\"A\uFFFDB\"],[\"incomplete\",\"Cut\"],[\"error\",\"Some\"]]")
	equal(t, "failed conversations", api.Get("/v1/conversations?needs=failed").JSON("conversations.#").Int(), 1)
	equal(t, "thinking conversations", api.Get("/v1/conversations?status=thinking").JSON("conversations").Raw, "[]")
}

func TestUnreachableProviderIsAnEvent(t *testing.T) {
	t.Parallel()
	closed := program.Serve(t, app.AtRoot())
	closed.Stop()
	server := program.Serve(t, app.Env("GLASSBOX_PROVIDER_URL", closed.URL+"/v1"))
	turn := server.API(server.AddUser("member")).Chat(app.Object{"message": "Hi"})
	equal(t, "the error", turn.Join("error", "error.code"), "provider_unreachable")
	equal(t, "the outcome", turn.Join("meta", "outcome"), "error")
}

func TestBadRequestsStoreNothing(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	owner := server.API(server.AddUser("admin"))
	id := owner.Chat(app.Object{"message": "Mine"}).Join("meta", "session_id")
	api := server.API(server.AddUser("member"))
	for name, body := range map[string]any{
		"empty": app.Object{"message": " \n"}, "malformed": `{"message":`, "not an object": `[]`, "wrong type": app.Object{"message": 3},
		"unknown category": app.Object{"message": "Hi", "task_category": "poetry\x00"},
	} {
		refused(t, name, api.Do(http.MethodPost, "/v1/chat", body), http.StatusBadRequest, "bad_request")
	}
	for name, body := range map[string]app.Object{
		"another's conversation": {"message": "Hi", "session_id": id}, "no such conversation": {"message": "Hi", "session_id": "x"},
		"no such parent": {"message": "Hi", "parent_id": id},
	} {
		refused(t, name, api.Do(http.MethodPost, "/v1/chat", body), http.StatusNotFound, "not_found")
	}
	refused(t, "too large", api.Do(http.MethodPost, "/v1/chat", app.Object{"message": strings.Repeat("a", 1<<20+1)}), http.StatusRequestEntityTooLarge, "too_large")
	refused(t, "a bad token", server.Client("nope").Do(http.MethodPost, "/v1/chat", app.Object{"message": "Hi"}), http.StatusUnauthorized, "unauthorized")
	for _, path := range []string{"", "/messages", "/stream"} {
		refused(t, "another's "+path, api.Do(http.MethodGet, "/v1/conversations/"+id+path, nil), http.StatusNotFound, "not_found")
	}
	for _, query := range []string{"status=asleep", "needs=x", "cursor=x", "limit=-1"} {
		refused(t, query, api.Do(http.MethodGet, "/v1/conversations?"+query, nil), http.StatusBadRequest, "bad_request")
	}
	equal(t, "conversations stored", api.Get("/v1/conversations").JSON("conversations.#").Int(), 0)
	equal(t, "a member's ledger rows", api.Get("/v1/ledger").JSON("rows.#").Int(), 0)
}

func TestRepeatedKeyStreamsTheOriginalTurn(t *testing.T) {
	t.Parallel()
	reply, release := held("One", " two")
	server := program.Serve(t, app.Always(reply))
	plain := server.API(server.AddUser("member"))
	api := plain.WithHeader("Idempotency-Key", "once")
	body := app.Object{"message": "Hi"}
	first := api.Stream(http.MethodPost, "/v1/chat", body)
	id := first.Header.Get("X-Session-Id")
	first.Until("chunk")
	first.Close()

	during := api.Stream(http.MethodPost, "/v1/chat", body)
	busy := plain.Do(http.MethodPost, "/v1/chat", app.Object{"message": "Next", "session_id": id})
	refused(t, "a second turn", busy, http.StatusConflict, "turn_in_flight")
	equal(t, "its session", busy.JSON("session_id").String(), id)
	release()
	equal(t, "the repeat during the turn", during.ToEnd().Join("chunk", "text"), "One two")
	equal(t, "the repeat after it", api.Chat(body), during.Seen)
	refused(t, "another body", api.Do(http.MethodPost, "/v1/chat", app.Object{"message": "Other"}), http.StatusBadRequest, "bad_request")
	equal(t, "conversations", api.Get("/v1/conversations").JSON("conversations.#").Int(), 1)
}

func TestFramesResumeFromAnyCursor(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Always(scripted.Stream(scripted.Text("One "), scripted.Text("two"), scripted.Wait(nil))))
	token := server.Token(server.AddUser("member"))
	api := server.Client(token)
	turn := api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": "Hi"})
	path := "/v1/conversations/" + turn.Header.Get("X-Session-Id")
	streaming := api.WaitJSON(path+"/messages", "messages.1.text", "One two")
	equal(t, "a streaming reply's outcome", streaming.JSON("messages.1.outcome").Raw, "null")
	before := strconv.FormatInt(streaming.JSON("messages.1.seq").Int()-1, 10)
	equal(t, "messages after a seq in mid-reply", api.Get(path+"/messages?after="+before).JSON("messages.#.text").Raw, `["One two"]`)

	equal(t, "stop from another process", server.StartPeer().Client(token).Do(http.MethodPost, path+"/stop", nil).Status, http.StatusOK)
	stopped := turn.ToEnd()
	equal(t, "a stopped turn", slices.Compact(stopped.Types()), []string{"chunk", "incomplete", "done", "meta"})
	equal(t, "its text", stopped.Join("chunk", "text"), "One two")
	<-server.Provider.Requests()[0].Gone

	head := api.Get(path).JSON("seq").String()
	all := api.Stream(http.MethodGet, path+"/stream", nil)
	all.UntilFunc(func(e app.Event) bool { return e.ID == head })
	for i, frame := range all.Seen {
		equal(t, "a frame's id and seq", []string{frame.ID, frame.JSON("seq").String()}, []string{strconv.Itoa(i + 1), strconv.Itoa(i + 1)})
	}
	resumed := api.WithHeader("Last-Event-ID", "3").Stream(http.MethodGet, path+"/stream?after=1", nil)
	resumed.UntilFunc(func(e app.Event) bool { return e.ID == head })
	equal(t, "the resumed frames", resumed.Seen, all.Seen[3:])
	equal(t, "a cursor from the future", api.Stream(http.MethodGet, path+"/stream?after=999", nil).Until("reset").Data, `{"seq":`+head+`,"type":"reset"}`)
}

func TestListPagesNewestFirst(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	api := server.API(server.AddUser("member"))
	var want, got []string
	for range 5 {
		want = append([]string{api.Chat(app.Object{"message": "Hi"}).Join("meta", "session_id")}, want...)
	}
	for cursor, more := "", true; more; more = cursor != "" {
		page := api.Get("/v1/conversations?limit=2&cursor=" + cursor)
		for _, id := range page.JSON("conversations.#.id").Array() {
			got = append(got, id.String())
		}
		cursor = page.JSON("next_cursor").String()
	}
	equal(t, "the pages", got, want)
}
