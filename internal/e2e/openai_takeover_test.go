package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

// completeLater makes a request whose answer may take a person.
func completeLater(api *app.Client, body app.Object) <-chan app.Response {
	answered := make(chan app.Response, 1)
	go func() {
		defer close(answered)
		answered <- complete(api, body)
	}()
	return answered
}

func thinkingConversation(operator *app.Client) string {
	return operator.WaitJSON("/v1/conversations?scope=all&status=thinking", "conversations.#", "1").JSON("conversations.0.id").Str
}

func TestOpenAITakeover(t *testing.T) {
	t.Parallel()
	var hung atomic.Bool
	server := program.Serve(t, app.ScriptAll(func(r scripted.Request) scripted.Reply {
		if r.Last() == "hang once" && !hung.Swap(true) {
			return scripted.Stream(scripted.Text("Half"), scripted.Wait(nil))
		}
		return applicationScript(r)
	}))
	api := server.Client(server.MustRun("", "token", "create", server.AddUser("member"), "--name", "Help desk", "--supervised"))
	operator := server.StartPeer().API(server.AddUser("operator"))
	do := func(id, action string, body any) {
		t.Helper()
		equal(t, action, operator.Do(http.MethodPost, "/v1/conversations/"+id+"/"+action, body).Status, http.StatusOK)
	}
	say := func(id, text string) { t.Helper(); do(id, "messages", app.Object{"text": text}) }

	first := completeStreamed(api, completionOf("half"))
	id := first.Header.Get("X-Session-Id")
	do(id, "takeover", nil)
	say(id, "A person here.")
	equal(t, "the stream", chunked(first.ToEnd(), "delta.content")+"|"+chunked(first.Seen, "finish_reason"), "Half\n\nA person here.|stop")

	waiting := completeLater(api, completionOf("half", "Half\n\nA person here.", "Thanks"))
	operator.WaitJSON("/v1/conversations/"+id, "needs", "asked")
	equal(t, "a concurrent request", complete(api.WithHeader("X-Session-Id", id), completionOf("Too")).JSON("choices.0.message.content").Str, "Re: Too")
	say(id, "You are welcome.")
	got := <-waiting
	equal(t, "a request while a person handles it", []string{sessionOf(got), got.Body[:1], got.JSON("choices.0.message.content").Str}, []string{id, "\n", "You are welcome."})

	server.ExecSQL(`INSERT INTO settings VALUES ('operator_wait_seconds', '1')`)
	holding := complete(api, completionOf("Thanks", "You are welcome.", "And?")).JSON("choices.0.message.content").Str
	equal(t, "the holding message", strings.HasPrefix(holding, "A person has taken over"), true)
	server.ExecSQL(`DELETE FROM settings`)
	say(id, "Sorry, I was away.")
	late := completeStreamed(api, completionOf("And?", holding, "Hello?"))
	equal(t, "the conversation after it", late.Header.Get("X-Session-Id"), id)
	do(id, "release", nil)
	equal(t, "the late answer, and the model's after the hand-back", chunked(late.ToEnd(), "delta.content"), "Sorry, I was away.\n\nRe: Hello?")
	equal(t, "the provider's requests", len(server.Provider.Requests()), 3)

	waiting = completeLater(api, completionOf("hang once"))
	id = operator.WaitJSON("/v1/conversations?scope=all&status=replying", "conversations.#", "1").JSON("conversations.0.id").Str
	do(id, "takeover", nil)
	do(id, "release", nil)
	equal(t, "a whole answer after a hand-back", (<-waiting).JSON("choices.0.message.content").Str, "Re: hang once")

	waiting = completeLater(api, withField(completionOf("hang"), "stream", true))
	do(thinkingConversation(operator), "stop", nil)
	got = <-waiting
	equal(t, "a stop before output", errorOf(got)+" "+got.Header.Get("X-Should-Retry"), "409 reply_stopped false")
	stopped := completeStreamed(api, completionOf("half"))
	do(stopped.Header.Get("X-Session-Id"), "stop", nil)
	equal(t, "a stop after output", stopped.ToEnd().Join("", "error.code")+chunked(stopped.Seen, "finish_reason"), "reply_stopped")
}

func TestOpenAIApplicationsInTheBrowser(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.ScriptAll(applicationScript))
	embeddingModel(server)
	member, admin := server.AddUser("member"), server.AddUser("admin")
	owner, operator, adminAPI := signIn(t, server, member), signIn(t, server, admin), server.API(admin)

	owner.Open("/settings")
	owner.Fill(browser.Field("Token name"), "Help desk")
	owner.Click(browser.CSS("#token_supervised"))
	owner.Follow(browser.Button("Create token"))
	owner.WaitText("Help desk Supervised")
	api := server.Client(owner.Text(browser.CSS("#new-token")))
	owner.CheckAccessibility("supervised token")

	operator.Open("/admin/settings")
	wait := browser.Field("Wait for an operator, in seconds")
	operator.Fill(wait, "soon")
	operator.Follow(browser.Button("Save settings"))
	operator.WaitText("from 1 to 3600")
	equal(t, "the wait as typed", operator.Value(wait), "soon")
	operator.Fill(wait, "300")
	operator.Follow(browser.Button("Save settings"))
	equal(t, "the wait as saved", operator.Value(wait), "300")

	operator.Open("/dashboard")
	complete(server.Client(server.MustRun("", "token", "create", member, "--name", "Nightly job")), completionOf("A secret"))
	operator.WaitText("Nightly job Private conversation")
	waiting := completeLater(api, withField(withField(completionOf("Earlier", "Words", "hang"), "seed", 1234), "stream", true))
	id := thinkingConversation(adminAPI)
	retry := func(id string) {
		operator.Open("/dashboard?c=" + id)
		operator.WaitText("API token: Help desk")
		operator.Select(browser.Field("Retry on"), "lab / spare")
		operator.Click(browser.Button("Retry"))
	}
	retry(id)
	got := <-waiting
	equal(t, "the retried reply reaches the client", strings.Contains(got.Body, `"model":"spare"`) && strings.HasSuffix(got.Body, "[DONE]\n\n"), true)
	again := server.Provider.Requests()[2]
	equal(t, "the request, sent again", []any{len(again.Messages), strings.Contains(string(again.Body), `"seed":1234`)}, []any{3, true})
	operator.WaitText("Re: hang")
	operator.CheckAccessibility("applications on the dashboard")
	operator.Follow(browser.Link("Receipt"))
	operator.WaitText("It matches the digest")
	operator.Click(browser.CSS(".context summary").Nth(0))
	operator.WaitText(`"seed": 1234`)
	operator.WaitText("3. assistant, 5 characters")
	operator.CheckAccessibility("an application's receipt")

	begun := completeStreamed(api, completionOf("half"))
	retry(begun.Header.Get("X-Session-Id"))
	equal(t, "a retry after output", begun.ToEnd().Join("", "error.code")+chunked(begun.Seen, "finish_reason"), "reply_replaced")
	operator.Set(browser.Viewport(360, 740))
	operator.Open("/dashboard")
	operator.CheckAccessibility("applications on a narrow dashboard")

	owner.Open("/c/" + id + "/privacy")
	owner.WaitText("That comes from the token Help desk")
	owner.Open("/")
	owner.WaitCount(browser.CSS(`a[href*="/c/"]`), 0)
}
