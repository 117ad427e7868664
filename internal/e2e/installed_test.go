package e2e

import (
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

// `make test-dist` holds the archive and `go install` to the same.
func TestChatOutsideTheCheckoutWithNoNode(t *testing.T) {
	t.Parallel()
	chatAsANewOwner(t, app.Installed(t, program.Path()))
}

// chatAsANewOwner goes from the set-up link to a reply, which it must see before it has ended: that takes the page's scripts.
func chatAsANewOwner(t *testing.T, installed *app.Program, options ...app.Option) *app.Server {
	t.Helper()
	seen := make(chan struct{})
	reply := scripted.Stream(scripted.Text("It streams "), scripted.Wait(seen), scripted.Text("and it ends."))
	server := installed.Serve(t, append(options, app.AtRoot(), app.Always(reply))...)
	tab := visitor(t, server)
	tab.Open(server.SetupLink())
	tab.Fill(browser.Field("Email"), "owner@example.com")
	typeInto(tab, "Password", app.Password+"\n")
	tab.Fill(browser.Field("Message"), "hello")
	tab.Click(browser.Button("Send"))
	tab.WaitTextIn(browser.Role("article", "").Last(), "It streams")
	close(seen)
	tab.WaitTextIn(browser.Role("article", "").Last(), "It streams and it ends.")
	return server
}
