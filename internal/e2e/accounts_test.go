package e2e

import (
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
)

// checkAtBothWidths runs axe on the narrowest screen and on a wide one, and fails if the narrow
// page, or a table in it, scrolls sideways.
func checkAtBothWidths(t *testing.T, tab *browser.Tab, state string) {
	t.Helper()
	tab.Set(browser.Viewport(360, 800))
	overflows := `[document.documentElement, ...document.querySelectorAll(".table-scroll")].some(e => e.scrollWidth > e.clientWidth)`
	equal(t, state+" scrolls sideways", browser.Eval[bool](tab, overflows), false)
	tab.CheckAccessibility(state + " narrow")
	tab.Set(browser.Viewport(1280, 800))
	tab.CheckAccessibility(state)
}

func pressByKeyboard(tab *browser.Tab, target browser.Locator) {
	tab.TabTo(target)
	tab.Press("Enter")
}

func TestSignInAndSettingsByKeyboard(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	email := server.AddUser("member")
	tab := visitor(t, server)
	tab.Open("/settings")
	tab.WaitFocus(browser.Field("Email"))
	tab.Type(email)
	typeInto(tab, "Password", "a wrong guess\n")
	tab.WaitFocus(browser.CSS(".result"))
	tab.WaitText("The email or the password is wrong.")
	checkAtBothWidths(t, tab, "wrong password")
	typeInto(tab, "Password", app.Password+"\n")

	tab.WaitFor(browser.Heading("Settings"))
	tab.Press("Tab")
	tab.WaitFocus(browser.Link("Skip to content"))
	tab.Press("Enter", "Tab")
	tab.WaitFocus(browser.Field("Name"))
	equal(t, "headings", tab.StartReader().Headings(), []string{
		"heading, Settings, level 1", "heading, Profile, level 2", "heading, Instructions, level 2", "heading, Password, level 2", "heading, API tokens, level 2",
	})
	checkAtBothWidths(t, tab, "settings")

	typeInto(tab, "Current password", "a wrong guess")
	typeInto(tab, "New password", "another password\n")
	tab.WaitText("That is not your current password.")
	tab.WaitFocus(browser.Field("Current password"))
	reader := tab.StartReader()
	tab.Press("Tab", "Shift+Tab")
	reader.WaitSpoken("That is not your current password.")

	typeInto(tab, "Token name", "nightly report\n")
	tab.WaitFocus(browser.CSS(".result"))
	checkAtBothWidths(t, tab, "new token")
	script := server.Client(tab.Text(browser.CSS("#new-token")))
	script.Get("/v1/conversations")
	pressByKeyboard(tab, browser.Button("Revoke nightly report"))
	tab.WaitText("is revoked")
	equal(t, "status of a revoked token", script.Do("GET", "/v1/conversations", nil).Status, 401)

	tab.Select(browser.Field("Theme"), "Dark")
	pressByKeyboard(tab, browser.Button("Save settings"))
	tab.WaitText("Your settings are saved.")
	equal(t, "colour scheme", browser.Eval[string](tab, `getComputedStyle(document.body).colorScheme`), "dark")
	pressByKeyboard(tab, browser.Button("Sign out"))
	tab.WaitText("You are signed out.")
}

func TestManagingPeopleByKeyboard(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	tab := visitor(t, server)
	tab.Open(server.SetupLink())
	checkAtBothWidths(t, tab, "set-up")
	typeInto(tab, "Email", "admin@example.com")
	typeInto(tab, "Password", app.Password+"\n")
	tab.WaitFor(browser.Field("Message"))

	pressByKeyboard(tab, browser.Link("Admin"))
	tab.WaitFor(browser.Heading("People"))
	typeInto(tab, "Email", "operator.on.the.night.shift@example.com")
	tab.Press("Tab", "ArrowDown", "Enter")
	tab.WaitFocus(browser.CSS(".result"))
	checkAtBothWidths(t, tab, "invitation")
	link := tab.Text(browser.CSS("#new-link"))

	guest := visitor(t, server, browser.WithoutJavaScript())
	guest.Open(link)
	guest.WaitText("with the operator role")
	typeInto(guest, "Name", "Night shift")
	typeInto(guest, "Password", app.Password+"\n")
	guest.WaitFor(browser.Field("Message"))
	equal(t, "status of a spent link", tab.Open(link), 404)
	tab.CheckAccessibility("spent link")

	tab.Open("/admin/people")
	checkAtBothWidths(t, tab, "people")
	pressByKeyboard(tab, browser.Link("Night shift"))
	tab.WaitFor(browser.Heading("Night shift"))
	pressByKeyboard(tab, browser.Button("Create reset link"))
	tab.WaitFocus(browser.CSS(".result"))
	checkAtBothWidths(t, tab, "person")
	reader := tab.StartReader()
	tab.TabTo(browser.Button("Disable account"))
	reader.WaitSpoken("button, Disable account")

	pressByKeyboard(tab, browser.Link("Delete account"))
	tab.WaitFor(browser.Heading("Delete Night shift?"))
	tab.CheckAccessibility("confirm")
	pressByKeyboard(tab, browser.Button("Delete account"))
	tab.WaitText("is deleted")
	guest.Reload()
	guest.WaitPath("/login")
}

func TestLinksNameTheHostInUseWithoutABaseURL(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.AtRoot())
	tab := signIn(t, server, server.AddUser("admin"), browser.WithoutJavaScript())
	tab.Open("/admin/people")
	typeInto(tab, "Email", "member@example.com\n")
	if link := tab.Text(browser.CSS("#new-link")); !strings.HasPrefix(link, server.URL+"/invite/") {
		t.Errorf("the invitation is %s", link)
	}
}
