package e2e

import (
	"net/http"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func rowTitles(tab *browser.Tab) []string {
	return browser.Eval[[]string](tab, `[...document.querySelectorAll(".row-line:first-child .grow")].map((title) => title.textContent)`)
}

// namedServer keeps each first message as its title, and fails those that ask for it.
func namedServer(t *testing.T, options ...app.Option) *app.Server {
	return program.Serve(t, append(options, app.ScriptAll(func(r scripted.Request) scripted.Reply {
		if r.IsTitle() || r.Last() == "fail" {
			return scripted.Fail(http.StatusUnauthorized, "invalid_api_key", "No.")
		}
		return scripted.Say("Done.")
	}))...)
}

func TestDashboardHoldsStillPausesAndKeepsItsPlace(t *testing.T) {
	t.Parallel()
	server := namedServer(t, app.BehindProxy())
	api := server.API(server.AddUser("member"))
	start := func(text string) { api.Chat(app.Object{"message": text, "supervised": true}) }
	start("first")
	start("second")
	tab := signIn(t, server, server.AddUser("operator"))
	tab.Open("/dashboard")

	tab.Hover(rows.Last())
	start("fail")
	tab.WaitText("Order held")
	tab.WaitTextIn(rows.Last(), "after the provider refused its key (provider_auth)")
	equal(t, "rows under the pointer", rowTitles(tab), []string{"second", "first", "fail"})
	tab.Focus(browser.CSS(".row a").Nth(0))
	tab.Hover(browser.Heading("Dashboard"))
	start("third")
	tab.WaitCount(browser.CSS(".row .lamp[data-status=waiting]"), 4)
	equal(t, "rows under the focus", rowTitles(tab), []string{"second", "first", "fail", "third"})
	tab.Click(browser.Button("Pause updates"))
	tab.WaitTextIn(rows.Nth(0), "fail")
	equal(t, "rows once left alone", rowTitles(tab), []string{"fail", "third", "second", "first"})

	start("fail")
	tab.WaitText("Paused: 1 change waiting")
	tab.WaitUntil(`document.title.startsWith("(2)")`)
	tab.CheckAccessibility("paused")
	equal(t, "rows while paused", len(rowTitles(tab)), 4)
	tab.Click(browser.Button("Resume updates"))
	tab.WaitCount(rows, 5)

	tab.Follow(browser.Link("Failed 2"))
	tab.Follow(browser.CSS(".row a").Nth(0))
	tab.Reload()
	tab.WaitCount(rows, 2)
	tab.Click(browser.Button("Dismiss"))
	tab.WaitCount(rows, 1)
	start("fail")
	tab.WaitCount(rows, 2)
	tab.Follow(browser.Button("Dismiss all failures"))
	tab.WaitFor(browser.Link("Failed 0"))
	tab.Fill(browser.Role("searchbox", "Search conversations"), "SEC")
	tab.Follow(browser.Button("Search"))
	equal(t, "rows found", rowTitles(tab), []string{"second"})
	tab.Back()
	tab.WaitCount(rows, 6)

	server.Proxy.Refuse()
	tab.WaitText("Reconnecting")
	server.Proxy.Restore()
	tab.WaitTextGone("Reconnecting")

	tab.NewTab()
	start("fail")
	tab.WaitUntil(`document.hidden && document.title.startsWith("(1)")`)
}

func TestDashboardExplainsABadURL(t *testing.T) {
	t.Parallel()
	server := namedServer(t)
	email := server.AddUser("member")
	id := server.API(email).Chat(app.Object{"message": "mine"}).Join("meta", "session_id")
	server.API(server.AddUser("admin")).Chat(app.Object{"message": "theirs", "supervised": true})
	tab := signIn(t, server, email)
	tab.AllowErrors("status of 40")
	for query, want := range map[string]struct {
		status int
		text   string
	}{
		"status=asleep":          {http.StatusBadRequest, "The status filter must be"},
		"needs=coffee":           {http.StatusBadRequest, "The needs filter must be"},
		"cursor=9_x":             {http.StatusBadRequest, "That cursor is not one"},
		"source=remote":          {http.StatusForbidden, "needs the operator role"},
		"c=%00nope":              {http.StatusNotFound, "That conversation does not exist"},
		"c=" + id + "&leaf=nope": {http.StatusNotFound, "That message does not exist"},
	} {
		equal(t, "the status of "+query, tab.Open("/dashboard?"+query), want.status)
		tab.WaitText(want.text)
		equal(t, "a member's rows with "+query, rowTitles(tab), []string{"mine"})
	}
	tab.CheckAccessibility("refused")
}

func TestOperatorRetriesAStuckPrivateReplyUnread(t *testing.T) {
	t.Parallel()
	server := hangingServer(t)
	member, operator := signIn(t, server, server.AddUser("member")), signIn(t, server, server.AddUser("operator"))
	say(member, "A secret")
	operator.Open("/dashboard")
	operator.Follow(browser.CSS(".row a"))
	late := signIn(t, server, server.AddUser("admin"), browser.WithoutJavaScript())
	operator.WaitFor(browser.Button("Retry"))
	late.Open(operator.Path())
	operator.Click(browser.Button("Retry"))
	member.WaitTextIn(lastArticle, "Glad that helped. 2 of 2")
	operator.WaitTextIn(statusLine, "on the user")
	operator.WaitUntil(`!/secret|Glad|Let me see|Scripted title/.test(document.body.textContent)`)
	member.Follow(browser.Link("Ask for a human"))
	member.Follow(browser.Button("Ask for a human"))
	equal(t, "the status of a retry of the reply before", late.Follow(browser.Button("Retry")), http.StatusConflict)
	member.Click(browser.Button("Previous version"))
	member.WaitTextIn(lastArticle, "Let me see Stopped. operator stopped the reply, to retry it.")
}
