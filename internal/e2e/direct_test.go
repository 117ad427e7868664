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

func TestDirectChatKeepsTheKeyInTheBrowser(t *testing.T) {
	t.Parallel()
	const key, wrongKey = "gsk_Zq7Rw2Xv9Lm4Tb8Nc", "gsk_Wrong5Hj3Kd6Pf1"
	const keysKept = `Object.values(localStorage).filter((value) => value.includes("gsk_")).length`
	var revoked atomic.Bool
	goOn := make(chan struct{})
	own := scripted.New(func(r scripted.Request) scripted.Reply {
		switch {
		case revoked.Swap(false):
			return scripted.Fail(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key: "+key+", or "+key[:10]+"...")
		case r.Last() == "Hello":
			return scripted.Stream(scripted.Reasoning("A greeting."), scripted.Text("Hello **there**, "+key[:9]), scripted.Wait(goOn),
				scripted.Text(key[9:]+" and welcome."), scripted.Finish("stop"),
				scripted.Raw(`data: {"usage":{"prompt_tokens":12,"completion_tokens":7,"cost":0.0042}}`+"\n\n"))
		case r.Last() == "Hang":
			return scripted.Stream(scripted.Text("So far"), scripted.Wait(nil))
		case r.Last() == "Long":
			return scripted.Stream(scripted.Text("x"+strings.Repeat("😀 ", 9000)), scripted.Usage(2_000_000_000, 1))
		}
		return scripted.Say("You said: " + r.Last())
	})
	own.Key, own.Models = key, []string{"large", "small", "whisper-1"}
	address := corsProvider(t, own)
	front := newDirectFront(t, app.Env("GLASSBOX_STUCK_AFTER", "4s"))
	server := front.servers[0]
	email, other := server.AddUser("admin"), server.AddUser("member")
	api := server.Client(server.Token(email))
	tab := chromium.NewPerson(t, front.url)
	tab.SignIn(email, app.Password)

	press := func(control browser.Locator) {
		t.Helper()
		tab.TabTo(control)
		tab.Press("Enter")
	}
	check := func(state string) {
		t.Helper()
		tab.CheckAccessibility(state)
		tab.Set(browser.Viewport(360, 740))
		tab.Screenshot(state + " on a phone")
		equal(t, state+" scrolls sideways", browser.Eval[bool](tab, "document.documentElement.scrollWidth > innerWidth"), false)
		tab.Set(browser.Viewport(1280, 800))
	}
	send := func(tab *browser.Tab, text string) {
		t.Helper()
		tab.Fill(browser.Field("Message"), text)
		tab.Press("Enter")
	}
	conversationOf := func(tab *browser.Tab) string {
		return browser.Eval[string](tab, `new URLSearchParams(location.search).get("c")`)
	}
	hang := func() (*browser.Tab, string) {
		t.Helper()
		another := tab.NewTab()
		another.Open("/direct")
		send(another, "Hang")
		another.WaitText("So far")
		return another, "/v1/conversations/" + conversationOf(another)
	}
	lastRequest := func() scripted.Request { return own.Requests()[len(own.Requests())-1] }

	// The real providers are taken off the list, so that nothing here can call them.
	tab.Open("/admin/direct")
	for _, name := range []string{"Groq", "OpenRouter"} {
		tab.Follow(browser.Button("Remove " + name))
	}
	tab.Open("/direct")
	tab.WaitText("No provider is listed")
	tab.Follow(browser.Link("List one"))
	typeInto(tab, "Name", "Own")
	typeInto(tab, "Base URL", address+"\n")
	tab.WaitText("Own is listed")
	check("providers")
	for page, allowed := range map[string]bool{"/direct": true, "/": false, "/dashboard": false, "/admin/direct": false} {
		policy := browser.Eval[string](tab, `fetch("`+front.url+page+`").then((answer) => answer.headers.get("Content-Security-Policy"))`)
		equal(t, "the provider is in the policy of "+page, strings.Contains(policy, strings.TrimSuffix(address, "/v1")), allowed)
	}

	// A message waits for a key that works.
	tab.Follow(browser.Link("Direct").In(browser.Role("navigation", "Main")))
	tab.WaitFocus(browser.Field("API key"))
	check("no key")
	reader := tab.StartReader()
	typeInto(tab, "Message", "Hello\n")
	tab.WaitFocus(browser.Field("API key"))
	tab.Type(wrongKey + "\n")
	reader.WaitSpoken("Own rejected that key")
	equal(t, "the draft", tab.Value(browser.Field("Message")), "Hello")
	equal(t, "keys kept after a rejection", browser.Eval[int](tab, keysKept), 0)
	tab.Type(key + "\n")
	tab.WaitText("Hello there,")
	id := conversationOf(tab)
	conversation := "/v1/conversations/" + id
	api.WaitJSON(conversation, "waiting_on", "next_token")
	close(goOn)
	reader.WaitSpoken("Hello there, [key] and welcome.")
	tab.WaitText("direct, self-reported tokens: 12 in, 7 out $0.0042")
	tab.WaitFor(browser.Link("Hello"))
	equal(t, "the models", browser.Eval[string](tab, `document.querySelector("#model").textContent`), "largesmall")
	equal(t, "the page holds the key", browser.Eval[bool](tab, `(document.documentElement.outerHTML + document.querySelector("#key").value).includes("gsk_")`), false)
	row := api.WaitJSON("/v1/ledger", "rows.0.status", "ok")
	equal(t, "the ledger", row.JSON("rows.#.[direct,provider,model,input_tokens,cost]").Raw, `[[true,"Own","large",12,"0.0042"]]`)
	check("reply")

	send(tab, "My key is "+key)
	tab.WaitText("The message holds your key")

	// The ordinary page reads it and leads back, and the conversation goes on with its context.
	tab.Open("/c/" + id)
	tab.Screenshot("ordinary page")
	tab.Click(browser.Link("Receipt"))
	tab.WaitText("It matches the digest")
	tab.WaitTextIn(browser.CSS(".receipt"), "direct, self-reported")
	tab.Follow(browser.Link("Continue directly"))
	tab.WaitText("small")
	tab.Select(browser.Field("Model"), "small")
	revoked.Store(true)
	send(tab, "Again")
	tab.WaitText("Own rejected that key")
	tab.WaitText("The provider refused the API key (HTTP 401)")
	tab.WaitFocus(browser.Field("API key"))
	check("rejected key")
	tab.Type(key + "\n")
	tab.WaitText("You said: Again")
	equal(t, "the model and its context", []any{lastRequest().Model, len(lastRequest().Messages)}, []any{"small", 3})
	press(browser.Button("Retry").Last())
	tab.WaitText("3 of 3")
	api.WaitJSON(conversation, "status", "waiting")
	tab.WaitCount(browser.Button("Stop"), 0)

	// Many batches, some lost and some repeated, make the text once. Absurd figures become unknown.
	send(tab, "Long")
	tab.WaitTextIn(browser.CSS("article").Last(), "tokens unknown")
	last := api.Get(conversation + "/messages").JSON("messages|@reverse|0")
	equal(t, "the long reply is whole", []any{last.Get("outcome").Str, last.Get("text").Str == "x"+strings.Repeat("😀 ", 9000)}, []any{"complete", true})
	tab.WaitCount(browser.Button("Stop"), 0)

	send(tab, "Hang")
	tab.WaitText("So far")
	tab.Press("Escape")
	tab.WaitText("The reply was stopped.")
	<-lastRequest().Gone

	// A hidden tab whose timers never fire outlasts the lease of one that vanished after it began.
	hidden, hiddenConversation := hang()
	hiddenRequest := lastRequest()
	browser.Eval[bool](hidden, `(window.setTimeout = window.setInterval = () => 0, true)`)
	vanished, vanishedConversation := hang()
	front.cutOff(conversationOf(vanished))
	vanished.Open("/settings")
	api.WaitJSON(vanishedConversation, "status", "thinking")
	closed, closedConversation := hang()
	closed.Open("/settings")
	for _, gone := range []string{closedConversation, vanishedConversation} {
		reply := api.WaitJSON(gone+"/messages", "messages.1.outcome", "interrupted").JSON("messages.1")
		equal(t, "what is left of a closed tab's reply", []any{reply.Get("text").Str, strings.Contains(reply.Get("reason").Str, "was closed")}, []any{"So far", true})
	}
	equal(t, "the hidden tab's state", api.Get(hiddenConversation).JSON("[status,needs]").Raw, `["thinking","stuck"]`)
	api.WaitJSON("/v1/ledger", "rows.#.status|[0,1,2]", `["incomplete","incomplete","open"]`)
	equal(t, "stopping it from elsewhere", api.Do(http.MethodPost, hiddenConversation+"/stop", nil).Status, http.StatusOK)
	<-hiddenRequest.Gone
	api.WaitJSON("/v1/ledger", "rows.2.status", "incomplete")

	press(browser.Button("Forget key"))
	tab.WaitFocus(browser.Field("API key"))
	equal(t, "keys kept after Forget", browser.Eval[int](tab, keysKept), 0)
	enterKey := func() {
		t.Helper()
		tab.Open("/direct")
		typeInto(tab, "API key", key+"\n")
		tab.WaitText("Key kept in this browser")
		equal(t, "keys kept", browser.Eval[int](tab, keysKept), 1)
	}
	enterKey()
	tab.Fill(browser.Field("Message"), "A draft")
	tab.Open("/settings")
	tab.Follow(browser.Button("Sign out"))
	equal(t, "keys kept after signing out", browser.Eval[int](tab, keysKept), 0)
	equal(t, "the draft is kept", browser.Eval[bool](tab, `Object.values(localStorage).includes("A draft")`), true)
	tab.SignIn(email, app.Password)
	enterKey()
	tab.ClearCookies()
	tab.SignIn(other, app.Password)
	equal(t, "keys kept for the next account", browser.Eval[int](tab, keysKept), 0)
	tab.Set(browser.WithoutJavaScript())
	tab.Open("/direct")
	tab.WaitText("This page needs JavaScript")
	tab.Screenshot("without JavaScript")

	equal(t, "requests to the instance's provider", len(server.Provider.Requests()), 0)
	for place, trace := range front.traces(t) {
		equal(t, "the "+place+" hold the text", strings.Contains(trace, "and welcome."), place != "log")
		for _, piece := range []string{key[:8], key[9:], wrongKey[:8]} {
			equal(t, "the "+place+" hold "+piece, strings.Contains(trace, piece), false)
		}
	}
}
