package e2e

import (
	"net/http"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func TestEveryDeviceAndTabShowsTheSameReply(t *testing.T) {
	t.Parallel()
	reply, release := held("The start", " and the end.")
	server := program.Serve(t, inTurn(scripted.Say("Hello."), reply))
	email := server.AddUser("member")
	id := server.API(email).Chat(app.Object{"message": "Hi"}).Join("meta", "session_id")
	other := signIn(t, server, email)
	other.Open("/c/" + id)
	tabs := []*browser.Tab{signIn(t, server, email)}
	tabs[0].Open("/c/" + id)
	for len(tabs) < 10 {
		tab := tabs[0].NewTab()
		tab.Open("/c/" + id)
		tabs = append(tabs, tab)
	}
	say(tabs[9], "More")
	other.WaitTextIn(lastArticle, "The start")
	tabs[9].Reload()
	tabs[9].WaitTextIn(lastArticle, "The start")
	release()
	for _, tab := range append(tabs, other) {
		tab.Show()
		tab.WaitTextIn(lastArticle, "Assistant The start and the end. Retry")
		tab.WaitCount(articles, 4)
	}
}

// Windows side by side are all visible, so none of them gives its connection up by being hidden.
func TestTenVisibleWindowsAllStayLive(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	email := server.AddUser("member")
	api := server.API(email)
	id := api.Chat(app.Object{"message": "Hi"}).Join("meta", "session_id")
	tabs := []*browser.Tab{signIn(t, server, email)}
	for len(tabs) < 10 {
		tabs = append(tabs, tabs[0].NewTab())
	}
	for _, tab := range tabs {
		tab.Show()
		tab.Open("/c/" + id)
		browser.Eval[bool](tab, `Object.defineProperty(document, "hidden", {value: false}),
			addEventListener("visibilitychange", (event) => event.stopPropagation(), true), true`)
	}
	api.Chat(app.Object{"message": "all of you", "session_id": id})
	for _, tab := range tabs {
		tab.WaitText("You said: all of you")
	}
}

func TestBannerShowsWhileTheConnectionIsDown(t *testing.T) {
	t.Parallel()
	next := make(chan struct{})
	server := program.Serve(t, app.BehindProxy(), app.Always(scripted.Stream(
		scripted.Text("one"), scripted.Wait(next), scripted.Text(" two"), scripted.Wait(next), scripted.Text(" three"))))
	tab := signIn(t, server, server.AddUser("member"))
	say(tab, "Count")
	tab.WaitTextIn(lastArticle, "one")
	for _, fault := range []func(){server.Proxy.BlackHole, server.Proxy.Refuse} {
		fault()
		next <- struct{}{}
		tab.WaitText("Reconnecting")
		tab.CheckAccessibility("reconnecting")
		server.Proxy.Restore()
		server.Proxy.Cut()
		tab.WaitTextGone("Reconnecting")
	}
	tab.WaitTextIn(lastArticle, "Assistant one two three Retry")
}

func TestEndedSignInKeepsTheDraftAndThePlace(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.BehindProxy())
	email := server.AddUser("member")
	tab := signIn(t, server, email)
	say(tab, "Hi")
	waitIdle(tab, 2)
	place := tab.Path()
	tab.Fill(messageBox, "half a thought")
	tab.ClearCookies()
	server.Proxy.Cut()
	tab.WaitText("Your sign-in has ended")
	tab.WaitTextGone("Reconnecting")
	tab.Follow(browser.Link("Sign in"))
	tab.Fill(browser.Field("Email"), email)
	tab.Fill(browser.Field("Password"), app.Password)
	tab.Follow(browser.Button("Sign in"))
	equal(t, "the page after signing in", tab.Path(), place)
	equal(t, "the draft", tab.Value(messageBox), "half a thought")
}

func TestKilledServerLosesNothingThatWasSeen(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.PrivatePostgres(), inTurn(
		scripted.Stream(scripted.Text("Everything "), scripted.Text("that was seen"), scripted.Wait(nil)), scripted.Say("goes on.")))
	email := server.AddUser("member")
	api := server.API(email)
	tab := signIn(t, server, email)
	say(tab, "Begin")
	tab.WaitTextIn(lastArticle, "Everything that was seen")
	server.Kill()
	server.Start()
	tab.WaitTextIn(lastArticle, "Everything that was seen Interrupted.")
	api.WaitJSON("/v1/ledger", "rows.0.status", "incomplete")
	api.WaitJSON("/v1/conversations/"+strings.TrimPrefix(tab.Path(), "/c/"), "needs", "failed")
	tab.Click(browser.Button("Continue"))
	tab.WaitTextIn(lastArticle, "goes on.")
}

func TestDisablingAnAccountEndsItsStreams(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Always(scripted.Stream(scripted.Text("On and on"), scripted.Wait(nil))), app.Env("GLASSBOX_STUCK_AFTER", "1h"))
	member := server.AddUser("member")
	api := server.API(member)
	turn := api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": "Hi"})
	id := turn.Header.Get("X-Session-Id")
	tab := signIn(t, server, member)
	tab.Open("/c/" + id)
	tab.WaitTextIn(lastArticle, "On and on")

	admin := signIn(t, server, server.AddUser("admin"))
	admin.Open("/admin/people")
	admin.Follow(browser.Link("member"))
	admin.Follow(browser.Button("Disable account"))
	equal(t, "the turn's error", turn.ToEnd().Join("error", "error.code"), "unauthorized")
	tab.WaitText("Your sign-in has ended")
	equal(t, "the token's status", api.Do(http.MethodGet, "/v1/conversations", nil).Status, http.StatusUnauthorized)
	server.Kill()
}

func TestFrozenDatabaseIsSaidAndLosesNothing(t *testing.T) {
	t.Parallel()
	reply, release := held("Before", " and after.")
	server := program.Serve(t, app.DatabaseBehindProxy(), app.Always(reply))
	tab := signIn(t, server, server.AddUser("member"))
	say(tab, "Go")
	tab.WaitTextIn(lastArticle, "Before")

	thaw := server.DatabaseProxy.Freeze()
	defer thaw()
	release()
	tab.WaitText("Glassbox cannot reach its database.")
	equal(t, "health", server.Client("").Do(http.MethodGet, "/health", nil).Body, `{"status":"degraded"}`)
	thaw()
	tab.WaitTextIn(lastArticle, "Before and after. Retry")
	tab.WaitTextGone("Reconnecting")
}
