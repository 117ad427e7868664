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
	pane      = browser.CSS("#pane")
	rows      = browser.CSS(".row")
	oversight = browser.CSS("#oversight")
)

// hangingServer's first reply hangs after a few words, and is soon called stuck.
func hangingServer(t *testing.T, options ...app.Option) *app.Server {
	return program.Serve(t, append(options, app.Env("GLASSBOX_STUCK_AFTER", "1s"),
		inTurn(scripted.Stream(scripted.Text("Let me see"), scripted.Wait(nil)), scripted.Say("Glad that helped.")))...)
}

func wantOperatorInContext(t *testing.T, server *app.Server) {
	t.Helper()
	for _, request := range server.Provider.Requests() {
		if request.Last() == "Thanks" && !request.IsTitle() {
			equal(t, "the AI's side of the context", request.Messages[1].Text, "Let me see\n\n[A human operator answered in your place:]\nTry the blue cable.")
			return
		}
	}
	t.Error("the AI was never asked again")
}

func TestOperatorTakesOverAStuckReplyAndHandsBack(t *testing.T) {
	t.Parallel()
	server := hangingServer(t)
	member, operator := signIn(t, server, server.AddUser("member")), signIn(t, server, server.AddUser("operator"))
	operator.Follow(browser.Link("Dashboard"))
	operator.CheckAccessibility("empty")
	operatorHears, memberHears := operator.StartReader(), member.StartReader()

	member.Click(browser.Role("switch", "Supervised"))
	member.WaitText("Operators can read a supervised chat")
	say(member, "My printer is dead")
	member.WaitTextIn(oversight, "Supervised: operators can read every branch")
	member.WaitTextIn(statusLine, "AI may be stuck")
	operator.WaitTextIn(rows, "member My printer is dead AI may be stuck")
	operator.WaitTextIn(rows, "waiting for the next token default/scripted-model cost pending handled by AI")
	operator.WaitUntil(`document.title == "(1) Dashboard · Glassbox"`)
	operatorHears.WaitSpoken("member: AI may be stuck.")
	equal(t, "times the operator heard of it", countContaining(operatorHears.Announced(), "stuck"), 1)

	operator.Follow(browser.CSS(".row a"))
	operator.WaitTextIn(pane, "Let me see")
	member.WaitTextIn(oversight, "Watching now: operator.")
	operator.CheckAccessibility("stuck")
	operator.Click(browser.Button("Take over"))
	member.WaitTextIn(lastArticle, "Let me see Stopped. operator took over.")
	member.WaitTextIn(statusLine, "Waiting for operator")
	<-server.Provider.Requests()[0].Gone
	operator.WaitUntil(`document.title == "Dashboard · Glassbox"`)

	say(member, "Hello?")
	operator.WaitTextIn(lastArticle, "member Hello?")
	say(operator, "Try the blue cable.")
	member.WaitTextIn(lastArticle, "operator (operator) Try the blue cable.")
	memberHears.WaitSpoken("Try the blue cable.")
	member.CheckAccessibility("member with an operator")
	operator.CheckAccessibility("handling")
	operator.Set(browser.Viewport(360, 720))
	operator.CheckAccessibility("handling narrow")
	operator.Click(browser.Button("Hand back to the AI"))
	memberHears.WaitSpoken("The AI is answering again.")
	say(member, "Thanks")
	operator.WaitTextIn(lastArticle, "Glad that helped.")

	member.Click(browser.Link("Receipt").In(lastArticle))
	member.WaitFocus(browser.CSS("#panel"))
	member.WaitText("It matches the digest recorded when it was sent.")
	member.Click(browser.Button("4. assistant, 62 characters"))
	member.WaitTextIn(browser.CSS("#panel"), "[A human operator answered in your place:] Try the blue cable.")
	member.Reload()
	member.WaitTextIn(browser.CSS(".timeline"), "End: complete")
	member.CheckAccessibility("receipt")
	member.Click(browser.Link("Close Receipt"))
	member.WaitTextGone("Timeline")

	member.Follow(browser.Link("Privacy"))
	for _, deed := range []string{"Read the conversation", "Took over", "Answered", "Handed back to the AI"} {
		member.WaitText("operator " + deed)
	}
	member.CheckAccessibility("privacy")
	member.Follow(browser.Button("End supervision"))
	operator.WaitTextIn(pane, "This conversation is private")
	operator.WaitUntil(`!/printer|Let me see|Scripted title/.test(document.body.textContent)`)
	operator.Follow(browser.Link("Back to the list"))
	operator.CheckAccessibility("list narrow")
}

func TestTakeoverByKeyboardAlone(t *testing.T) {
	t.Parallel()
	server := hangingServer(t)
	member, operator := signIn(t, server, server.AddUser("member")), signIn(t, server, server.AddUser("operator"))
	press := func(tab *browser.Tab, target browser.Locator) {
		tab.TabTo(target)
		tab.Press("Enter")
	}
	member.Type("My printer is dead\n")
	member.WaitTextIn(statusLine, "AI may be stuck")
	press(member, browser.Link("Ask for a human"))
	member.WaitText("No operator is online now.")
	member.WaitText("Every branch of it becomes readable")
	member.CheckAccessibility("ask")

	press(operator, browser.Link("Dashboard"))
	operator.WaitTextIn(rows, "Private conversation AI may be stuck")
	press(operator, browser.CSS(".row a"))
	operator.WaitTextIn(pane, "This conversation is private")
	operator.CheckAccessibility("private")
	equal(t, "ways to take over a private conversation", browser.Eval[int](operator, `document.querySelectorAll("#do-takeover").length`), 0)

	press(member, browser.Button("Ask for a human"))
	member.WaitTextIn(oversight, "You asked for a human. An operator is online.")
	operator.WaitTextIn(pane, "Let me see")
	press(operator, browser.Button("Take over"))
	operator.WaitFocus(messageBox)
	operator.Type("Try the blue cable.\n")
	member.WaitTextIn(lastArticle, "Try the blue cable.")
	press(operator, browser.Button("Hand back to the AI"))
	operator.WaitFocus(pane)
	member.WaitFor(browser.Link("Ask for a human"))
	member.TabTo(messageBox)
	member.Type("Thanks\n")
	operator.WaitTextIn(lastArticle, "Glad that helped.")
	wantOperatorInContext(t, server)
}

func TestTakeoverWithoutJavaScript(t *testing.T) {
	t.Parallel()
	server := hangingServer(t)
	email := server.AddUser("member")
	member := signIn(t, server, email, browser.WithoutJavaScript())
	operator := signIn(t, server, server.AddUser("operator"), browser.WithoutJavaScript())
	late := signIn(t, server, server.AddUser("admin"), browser.WithoutJavaScript())
	member.Click(browser.Role("switch", "Supervised"))
	member.Fill(messageBox, "My printer is dead")
	member.Follow(browser.Button("Send"))
	id, _, _ := strings.Cut(strings.TrimPrefix(member.Path(), "/c/"), "#")
	api := server.API(email)
	api.WaitJSON("/v1/conversations/"+id, "needs", "stuck")

	operator.Open("/dashboard?needs=stuck")
	operator.Follow(browser.CSS(".row a"))
	late.Open("/c/" + id)
	operator.Follow(browser.Button("Take over"))
	equal(t, "the status of a second takeover", late.Follow(browser.Button("Take over")), http.StatusConflict)
	late.WaitText("operator has taken over this conversation.")
	operator.Fill(messageBox, "Try the blue cable.")
	operator.Follow(browser.Button("Send"))
	operator.WaitTextIn(lastArticle, "Try the blue cable.")
	operator.Follow(browser.Button("Hand back to the AI"))
	equal(t, "the operator's place", operator.Path(), "/dashboard?needs=stuck&c="+id+"#pane")

	member.Follow(browser.Link("Refresh"))
	member.WaitTextIn(lastArticle, "Try the blue cable.")
	member.Fill(messageBox, "Thanks")
	member.Follow(browser.Button("Send"))
	api.WaitJSON("/v1/conversations/"+id, "status", "waiting")
	wantOperatorInContext(t, server)
	member.Follow(browser.Link("Receipt").In(lastArticle))
	member.WaitText("Why this model")
}

func TestADisabledOperatorsConversationAsksForAnother(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	member, operator := server.API(server.AddUser("member")), server.API(server.AddUser("operator"))
	conversation := "/v1/conversations/" + member.Chat(app.Object{"message": "Hi", "supervised": true}).Join("meta", "session_id")
	equal(t, "the handler", operator.Do(http.MethodPost, conversation+"/takeover", nil).JSON("handler").String(), "human")
	server.ExecSQL(`UPDATE users SET disabled = true WHERE role = 'operator'`)
	equal(t, "the handler afterwards", member.WaitJSON(conversation, "needs", "asked").JSON("handler").String(), "ai")
}

func TestAMessageToAnOperatorIsCountedUntilSomeoneAnswers(t *testing.T) {
	t.Parallel()
	server := namedServer(t)
	member, operator := server.API(server.AddUser("member")), server.API(server.AddUser("operator"))
	id := member.Chat(app.Object{"message": "fail", "supervised": true}).Join("meta", "session_id")
	conversation := "/v1/conversations/" + id
	state := func() string { return member.Get(conversation).JSON("[needs,handler,waiting_on,error_code]").Raw }
	operator.Do(http.MethodPost, conversation+"/takeover", nil)
	equal(t, "after a takeover", state(), `[null,"human","operator",null]`)
	member.Chat(app.Object{"message": "Hello?", "session_id": id})
	equal(t, "after a message", state(), `["asked","human","operator",null]`)
	for _, text := range []string{"One", "One", "Two"} {
		operator.WithHeader("Idempotency-Key", "k").Do(http.MethodPost, conversation+"/messages", app.Object{"text": text})
	}
	equal(t, "the answers", member.Get(conversation+"/messages").JSON(`messages.#(role=="operator")#.text`).Raw, `["One","Two"]`)
	equal(t, "after an answer", state(), `[null,"human","",null]`)
	member.Chat(app.Object{"message": "Still there?", "session_id": id})
	member.Do(http.MethodDelete, conversation+"/ask", nil)
	equal(t, "after going back to the AI", state(), `[null,"ai","nobody",null]`)
}
