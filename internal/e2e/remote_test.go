package e2e

import (
	"net/http"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func TestOneGlassboxWatchesAnotherThroughAnOutage(t *testing.T) {
	t.Parallel()
	next := make(chan struct{})
	watched := program.Serve(t, app.BehindProxy(), inTurn(scripted.Say("Hush."), scripted.Stream(
		scripted.Text("one"), scripted.Wait(next), scripted.Text(" two"), scripted.Wait(next), scripted.Text(" three"), scripted.Wait(next), scripted.Text(" four."))))
	token := watched.Token(watched.AddUser("operator"))
	watcher := program.Serve(t, app.Env("GLASSBOX_REMOTE_URL", watched.URL), app.Env("GLASSBOX_REMOTE_TOKEN", token))
	member := watched.API(watched.AddUser("member"))
	member.Chat(app.Object{"message": "A secret"})

	tab := signIn(t, watcher, watcher.AddUser("operator"))
	tab.Open("/dashboard")
	tab.Follow(browser.Link("Remote"))
	tab.WaitTextIn(rows, "Private conversation")
	turn := member.Stream(http.MethodPost, "/v1/chat", app.Object{"message": "Count", "supervised": true})
	id := turn.Header.Get("X-Session-Id")
	tab.WaitCount(rows, 2)
	tab.Follow(browser.CSS("#r-" + id + " a"))
	tab.WaitTextIn(lastArticle, "one")
	next <- struct{}{}
	tab.WaitTextIn(lastArticle, "one two")
	tab.WaitTextIn(pane, "Watch only")
	tab.WaitCount(browser.Role("button", "").In(pane), 0)
	tab.CheckAccessibility("watching")

	watched.Proxy.BlackHole()
	next <- struct{}{}
	tab.WaitText("The remote backend is down")
	tab.WaitCount(rows, 0)
	checkAtBothWidths(t, tab, "down")
	watched.Proxy.Restore()
	tab.WaitTextGone("The remote backend is down")
	tab.WaitTextIn(lastArticle, "one two three")
	next <- struct{}{}
	turn.ToEnd()
	tab.WaitTextIn(statusLine, "Waiting")
	tab.WaitFor(browser.CSS("[data-role=assistant] [data-outcome=complete]"))
	equal(t, "the reply", strings.TrimSpace(tab.Text(browser.CSS(".answer"))), "one two three four.")

	member.Do(http.MethodDelete, "/v1/conversations/"+id+"/supervision", nil)
	tab.WaitTextIn(pane, "This conversation is private")
	tab.WaitCount(articles, 0)
	if page := browser.Eval[string](tab, "document.documentElement.outerHTML"); strings.Contains(page+watcher.Log(), token) {
		t.Error("the token is in the page or the log")
	}
}
