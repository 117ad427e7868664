package e2e

import (
	"net/http"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

var (
	messageBox  = browser.Field("Message")
	articles    = browser.CSS("article")
	lastArticle = articles.Last()
	statusLine  = browser.CSS("#status")
)

const atBottom = `transcript.scrollTop > 0 && transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight < 2`

const richAnswer = "## Plan\n\nUse a **map**, as in `seen`:\n\n```go\nfunc unique(xs []int) map[int]bool {\n\tseen := map[int]bool{} // one pass\n\treturn seen\n}\n```\n\n" +
	"| Approach | Cost |\n|---|--:|\n| Sort | n log n |\n| Map | n |\n\n- Simple\n- Fast\n\nThat is all."

// held is a reply that says first, waits to be released, and says rest.
func held(first, rest string) (reply scripted.Reply, release func()) {
	gate := make(chan struct{})
	return scripted.Stream(scripted.Text(first), scripted.Wait(gate), scripted.Text(rest), scripted.Usage(12, 34)), func() { close(gate) }
}

// inTurn gives each request the next reply, and the last one from then on.
func inTurn(replies ...scripted.Reply) app.Option {
	queue := make(chan scripted.Reply, len(replies))
	for _, reply := range replies {
		queue <- reply
	}
	return app.Script(func(scripted.Request) scripted.Reply {
		select {
		case reply := <-queue:
			return reply
		default:
			return replies[len(replies)-1]
		}
	})
}

func say(tab *browser.Tab, text string) {
	tab.Fill(messageBox, text)
	tab.Press("Enter")
}

func waitIdle(tab *browser.Tab, messages int) {
	tab.WaitCount(articles, messages)
	tab.WaitCount(browser.CSS("#stop"), 0)
}

func countContaining(phrases []string, text string) (count int) {
	for _, phrase := range phrases {
		if strings.Contains(phrase, text) {
			count++
		}
	}
	return count
}

func TestReplyStreamsIntoThePageAndIsHeardOnce(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	cut := strings.Index(richAnswer, "return seen")
	server := program.Serve(t, app.BehindProxy(), app.Always(scripted.Stream(
		scripted.Reasoning("A map is enough."), scripted.Text(richAnswer[:cut]), scripted.Wait(gate),
		scripted.Text(richAnswer[cut:]), scripted.Usage(12, 34))))
	tab := signIn(t, server, server.AddUser("member"))
	tab.CheckAccessibility("empty")
	reader := tab.StartReader()

	tab.WaitFocus(messageBox)
	tab.Type("How do I find unique values?\n")
	tab.WaitTextIn(lastArticle, "one pass")
	tab.WaitPath("/c/")
	tab.WaitFocus(messageBox)
	tab.WaitTextIn(statusLine, "Thinking: waiting for the next token")
	tab.CheckAccessibility("streaming")
	server.Proxy.Cut()
	close(gate)

	tab.WaitTextIn(lastArticle, "That is all.")
	tab.WaitTextIn(lastArticle, "default / scripted-model tokens: 12 in, 34 out cost unknown")
	tab.WaitTextIn(statusLine, "Waiting for you")
	tab.WaitFor(browser.Link(app.Title))
	tab.WaitFor(browser.Heading(app.Title))
	reader.WaitSpoken("Reply finished.")
	server.Proxy.Cut()
	tab.CheckAccessibility("finished")

	heard := reader.Announced()
	equal(t, "starts heard", countContaining(heard, "working on a reply"), 1)
	equal(t, "ends heard", countContaining(heard, "Reply finished"), 1)
	equal(t, "phrases with words of the reply", countContaining(heard, "Use a map"), 1)
	equal(t, "whole replies heard", countContaining(heard, "go code block, 4 lines. Table, 2 columns, 2 rows. Simple Fast That is all."), 1)
	equal(t, "headings", reader.Headings(), []string{
		"heading, " + app.Title + ", level 1", "heading, 1. You, level 2", "heading, 2. Assistant, level 2", "heading, Plan, level 3",
	})

	streamed := browser.EvalOn[string](tab, browser.CSS(".answer"), "this.innerHTML")
	tab.Click(browser.Button("Copy").In(lastArticle).Last())
	tab.WaitText("Copied")
	equal(t, "the copied reply", tab.Clipboard(), richAnswer)
	tab.Click(browser.Button("Reasoning"))
	tab.WaitText("A map is enough.")
	tab.Reload()
	equal(t, "the reloaded reply", browser.EvalOn[string](tab, browser.CSS(".answer"), "this.innerHTML"), streamed)
	tab.Set(browser.Viewport(360, 720))
	tab.CheckAccessibility("narrow")
	tab.Click(browser.Button("Conversations"))
	tab.CheckAccessibility("narrow sidebar")
}

func TestStopContinueAndRetry(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, inTurn(
		scripted.Stream(scripted.Text("The first half"), scripted.Wait(nil)), scripted.Say("and the second."), scripted.Say("Another take.")))
	tab := signIn(t, server, server.AddUser("member"))
	say(tab, "Tell me")
	tab.WaitText("The first half")
	tab.TabTo(browser.Button("Stop"))
	tab.Press("Enter")
	tab.WaitTextIn(lastArticle, "The first half Stopped.")
	tab.WaitFocus(messageBox)
	<-server.Provider.Requests()[0].Gone

	tab.Click(browser.Button("Continue"))
	tab.WaitTextIn(lastArticle, "and the second.")
	waitIdle(tab, 3)
	equal(t, "what the model continued from", server.Provider.Requests()[1].Messages[1], scripted.Message{Role: "assistant", Text: "The first half"})

	tab.Click(browser.Button("Retry").Nth(0))
	tab.WaitTextIn(lastArticle, "Another take. 2 of 2")
	waitIdle(tab, 2)
}

func TestFailuresShowTheirCauseAndLeaveTheChatUsable(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, inTurn(
		scripted.Fail(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided"),
		scripted.Fail(http.StatusNotFound, "model_not_found", "The model does not exist"),
		scripted.Stream(scripted.Text("Half a thou"), scripted.Cut()),
		scripted.Fail(http.StatusTooManyRequests, "rate_limit_exceeded", "Slow down").WithHeader("Retry-After", "2"),
		scripted.Say("At last.")))
	tab := signIn(t, server, server.AddUser("member"))
	reader := tab.StartReader()
	for i, cause := range []string{"Incorrect API key provided", "The model does not exist", "Half a thou Incomplete."} {
		say(tab, "Try")
		tab.WaitTextIn(lastArticle, cause)
		waitIdle(tab, 2*i+2)
	}
	reader.WaitSpoken("Incorrect API key provided")
	tab.CheckAccessibility("failed")
	say(tab, "Once more")
	tab.WaitTextIn(statusLine, "waiting to retry")
	tab.WaitTextIn(lastArticle, "Attempt 1 failed")
	tab.WaitTextIn(lastArticle, "At last.")
}

func TestComposerKeepsDraftsAndSendsOnce(t *testing.T) {
	t.Parallel()
	reply, release := held("Working", " done")
	server := program.Serve(t, app.BehindProxy(), app.Always(reply))
	tab := signIn(t, server, server.AddUser("member"))

	tab.AllowErrors("htmx:afterRequest", "htmx:sendError", "Error Code 409")
	tab.Focus(messageBox)
	tab.Compose("にほん")
	tab.PressEnterAsIME()
	tab.Insert("日本")
	tab.Press("Shift+Enter")
	tab.Type("two")
	draft := tab.Value(messageBox)
	tab.Reload()
	equal(t, "the draft after a reload", tab.Value(messageBox), draft)
	tab.WaitCount(articles, 0)

	server.Proxy.Refuse()
	tab.Click(browser.Button("Send"))
	tab.WaitText("Glassbox could not be reached")
	equal(t, "the draft after a failed send", tab.Value(messageBox), draft)
	server.Proxy.Restore()

	tab.DoubleClick(browser.Button("Send"))
	tab.WaitTextIn(lastArticle, "Working")
	say(tab, "too soon")
	tab.WaitText("A reply is still running")
	equal(t, "the refused draft", tab.Value(messageBox), "too soon")
	release()
	waitIdle(tab, 2)
	equal(t, "what was sent", server.Provider.Requests()[0].Messages, []scripted.Message{{Role: "user", Text: draft}})
	tab.Reload()
	equal(t, "the draft in its conversation", tab.Value(messageBox), "too soon")
	tab.Follow(browser.Link("New chat"))
	equal(t, "a new chat's draft", tab.Value(messageBox), "")
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	hostile := "<b id=planted hx-get=/logout hx-trigger=load>b</b>\rid: 9999\r\revent: end\rdata: gone\x00</template><script>alert(1)</script>"
	reply, release := held(hostile, " the end")
	server := program.Serve(t, app.ScriptAll(func(scripted.Request) scripted.Reply { return reply }))
	email := server.AddUser("member")
	id := server.API(email).Stream(http.MethodPost, "/v1/chat", app.Object{"message": hostile}).Header.Get("X-Session-Id")
	tab := signIn(t, server, email)
	tab.Open("/c/" + id)
	tab.WaitTextIn(lastArticle, "<script>alert(1)</script>")
	release()
	tab.WaitTextIn(lastArticle, "the end")
	tab.Click(browser.Button("Retry"))
	tab.WaitTextIn(lastArticle, "the end 2 of 2")
	tab.WaitTextIn(articles.Nth(0), "<b id=planted hx-get=/logout")
	tab.WaitCount(browser.CSS("#planted, main script"), 0)
}

func TestViewFollowsOnlyAReaderAtTheBottom(t *testing.T) {
	t.Parallel()
	next := make(chan struct{})
	page, code := strings.Repeat("A paragraph.\n\n", 40), strings.Repeat("x := 1 < 2\n\n\ty++\n", 60)+"return"
	server := program.Serve(t, app.Always(scripted.Stream(scripted.Text(page+"one\n\n"), scripted.Wait(next),
		scripted.Text(page+"two\n\n```go\n"+code[:len(code)/2]), scripted.Wait(next), scripted.Text(code[len(code)/2:]+"\n```\n\nthree"))))
	tab := signIn(t, server, server.AddUser("member"))
	say(tab, "Go")
	tab.WaitTextIn(lastArticle, "one")
	tab.WaitUntil(atBottom)

	tab.Scroll(-5000)
	tab.WaitUntil(`transcript.scrollTop === 0 && document.querySelector("[data-away]")`)
	next <- struct{}{}
	tab.WaitTextIn(lastArticle, "two")
	equal(t, "the reader's place", browser.Eval[int](tab, "transcript.scrollTop"), 0)

	tab.Click(browser.Button("Latest reply"))
	next <- struct{}{}
	tab.WaitTextIn(lastArticle, "three")
	tab.WaitUntil(atBottom)
	tab.Press("Alt+Shift+M")
	tab.WaitFocus(messageBox)

	// So long a reply is held in groups of blocks and of lines, which must not show.
	waitIdle(tab, 2)
	equal(t, "different gaps between paragraphs", browser.Eval[int](tab, `new Set([...document.querySelectorAll(".answer p")].slice(0, 80)
		.map((p) => p.getBoundingClientRect().top).flatMap((top, i, tops) => i ? [Math.round(10 * (top - tops[i - 1]))] : [])).size`), 1)
	block := browser.CSS(".answer pre > code")
	equal(t, "the code's height in lines", browser.EvalOn[int](tab, block, `Math.round(this.offsetHeight / parseFloat(getComputedStyle(this).lineHeight))`), 181)
	equal(t, "the code, selected", browser.EvalOn[string](tab, block, `(getSelection().selectAllChildren(this), String(getSelection()).trim())`), code)
}

func TestChatWithoutJavaScript(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, inTurn(scripted.Stream(scripted.Text("So far"), scripted.Wait(nil)), scripted.Say("and the rest.")))
	email := server.AddUser("member")
	tab := signIn(t, server, email, browser.WithoutJavaScript())
	tab.Fill(messageBox, "line one\nline two")
	tab.Follow(browser.Button("Send"))
	id, _, _ := strings.Cut(strings.TrimPrefix(tab.Path(), "/c/"), "#")
	api := server.API(email)
	api.WaitJSON("/v1/conversations/"+id+"/messages", "messages.1.text", "So far")
	tab.Follow(browser.Link("Refresh"))
	tab.WaitTextIn(lastArticle, "So far")
	equal(t, "what was sent", server.Provider.Requests()[0].Last(), "line one\nline two")

	tab.Fill(messageBox, "too soon")
	equal(t, "a second send's status", tab.Follow(browser.Button("Send")), http.StatusConflict)
	equal(t, "the refused draft", tab.Value(messageBox), "too soon")
	tab.Follow(browser.Button("Stop"))
	tab.Follow(browser.Button("Continue"))
	api.WaitJSON("/v1/conversations/"+id, "status", "waiting")
	tab.Reload()
	tab.WaitTextIn(lastArticle, "and the rest.")
}

// The benchmark weighs what a page imports outright. This shows that chatting loads nothing more.
func TestChattingLoadsOnlyTheScriptsThatThePageImports(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Always(scripted.Say(richAnswer)))
	tab := signIn(t, server, server.AddUser("member"))
	say(tab, "Hello")
	waitIdle(tab, 2)
	tab.WaitFor(browser.Heading(app.Title))
	const scripts = `performance.getEntriesByType("resource").filter((file) => file.name.endsWith(".js"))`
	equal(t, "scripts that a script loaded later", browser.Eval[[]string](tab,
		scripts+`.filter((file) => file.startTime > performance.getEntriesByType("navigation")[0].domContentLoadedEventStart).map((file) => file.name)`), []string{})
	if size := browser.Eval[int](tab, scripts+`.reduce((sum, file) => sum + file.encodedBodySize, 0)`); size < 20_000 || size > 40_000 {
		t.Errorf("the page's scripts come to %d bytes", size)
	}
}
