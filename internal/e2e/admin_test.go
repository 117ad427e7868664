package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func TestAdminSettingsReachEveryProcessByKeyboard(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	var lastPost atomic.Value
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		lastPost.Store(string(body))
		if broken.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(receiver.Close)
	// With this default, only the model's own threshold can raise the warning.
	server := program.Serve(t, app.Env("GLASSBOX_STUCK_AFTER", "10m"),
		inTurn(scripted.Say("Tested."), scripted.Stream(scripted.Text("Let me see"), scripted.Wait(nil))))
	peer := server.StartPeer()
	admin := signIn(t, server, server.AddUser("admin"))
	press := func(control browser.Locator, key string) {
		t.Helper()
		admin.TabTo(control)
		admin.Press(key)
	}
	check := func(state string) {
		t.Helper()
		admin.CheckAccessibility(state)
		admin.Set(browser.Viewport(360, 1100))
		admin.Screenshot(state + " on a phone")
		equal(t, state+" scrolls sideways", browser.Eval[bool](admin, "document.documentElement.scrollWidth > innerWidth"), false)
		admin.Set(browser.Viewport(1280, 1000))
	}

	admin.Open("/admin/settings")
	press(browser.Role("checkbox", "New chats are supervised by default"), "Space")
	press(browser.Button("Save settings"), "Enter")
	admin.WaitText("The settings are saved")
	typeInto(admin, "Webhook URL", "ftp://127.0.0.1/\n")
	admin.WaitText("Give a full address")
	admin.WaitFocus(browser.Field("Webhook URL"))
	check("refused webhook")
	reader := admin.StartReader()
	admin.Press("Shift+Tab", "Tab")
	reader.WaitSpoken("Give a full address")
	typeInto(admin, "Webhook URL", receiver.URL+"/hook-token\n")
	admin.WaitText("The webhook is saved")
	broken.Store(true)
	press(browser.Button("Send a test"), "Enter")
	admin.WaitText("The test failed. The receiver answered HTTP 502.")
	admin.WaitFocus(browser.CSS(".result"))
	check("failed test")
	broken.Store(false)

	admin.Open("/admin/providers/new?preset=other")
	admin.Fill(browser.Field("Base URL"), server.ProviderURL)
	admin.Fill(browser.Field("API key"), app.ProviderKey)
	admin.Follow(browser.Button("Connect"))
	admin.Follow(browser.Button("Continue"))
	press(browser.Role("checkbox", "I don't know the prices"), "Space")
	press(browser.Button("Abilities, limits and access"), "Enter")
	admin.WaitText("the server's default: 600 s")
	typeInto(admin, "Seconds until a silent reply counts as stuck", "1")
	check("model form")
	admin.Press("Enter")
	admin.WaitFor(messageBox)

	member := signIn(t, peer, server.AddUser("member"))
	equal(t, "the switch", browser.EvalOn[bool](member, browser.Role("switch", "Supervised"), "this.checked"), true)
	say(member, "My own business")
	member.WaitText("AI may be stuck")
	posted := func() string { return lastPost.Load().(string) }
	server.WaitUntil("the webhook to hear of it", func() bool { return gjson.Get(posted(), "needs").String() == "stuck" })
	for _, secret := range []string{"own business", "Let me see", "hook-token"} {
		equal(t, "the post or a log holds "+secret, strings.Contains(posted()+server.Log()+peer.Log(), secret), false)
	}

	admin.Open("/dashboard?c=" + gjson.Get(posted(), "conversation_id").String())
	admin.WaitText("Let me see")
	admin.Click(browser.Button("Take over"))
	member.WaitTextGone("AI may be stuck")
	admin.Open("/admin/audit")
	admin.WaitTextIn(browser.CSS("tbody tr").Nth(0), "Took over")
	check("audit log")
	admin.Select(browser.Field("Kind"), "Read the conversation")
	press(browser.Button("Filter"), "Enter")
	admin.WaitPath("/admin/audit?kind=look")
	press(browser.CSS("tbody a").Nth(0), "Enter")
	admin.WaitPath("/dashboard?c=")
	admin.WaitText("My own business")
}
