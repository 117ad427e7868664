package e2e

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"glassbox/handlers/about"
	"glassbox/internal/chat"
	"glassbox/internal/demo/simulation"
	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
	"glassbox/views/markdown"
)

var faultEffect = browser.CSS("#effect")

// figure reads one of the numbers beside the simulated conversation.
func figure(t *testing.T, tab *browser.Tab, id string) int {
	t.Helper()
	n, err := strconv.Atoi(tab.Text(browser.CSS("#" + id)))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func waitFigureAbove(tab *browser.Tab, id string, n int) {
	tab.WaitUntil(fmt.Sprintf(`Number(document.getElementById(%q).textContent) > %d`, id, n))
}

// simulatedLog plays a seed to its end with no gate, and gives each message's HTML.
func simulatedLog(t *testing.T, seed uint64) (messages []string) {
	t.Helper()
	source, owner, renderer := simulation.NewSource(), chat.Viewer{ID: "owner"}, markdown.New()
	simulation.NewPlayer(source, "c", owner, simulation.Plot{Seed: seed, Turns: about.Turns}).SkipTo(math.MaxInt64)
	branch, err := source.Snapshot(t.Context(), owner, "c", chat.View{})
	if err != nil {
		t.Fatal(err)
	}
	for _, message := range branch.Messages {
		messages = append(messages, renderer.Render("m", message.Text()))
	}
	return messages
}

func TestAboutMapAndFaults(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	email := server.AddUser("member")
	tab := signIn(t, server, email, browser.Viewport(1280, 1750))
	tab.Open("/about?seed=7")
	reader := tab.StartReader()

	const shownRoles = `[...document.querySelectorAll("[role=tooltip]")].filter((role) => role.checkVisibility()).map((role) => role.id).join()`
	tab.Hover(browser.CSS("[data-node=ledger] button"))
	tab.Hover(browser.CSS("#role-ledger"))
	equal(t, "the role under the pointer", browser.Eval[string](tab, shownRoles), "role-ledger")
	tab.Press("Escape")
	equal(t, "the dismissed role is shown", strings.Contains(browser.Eval[string](tab, shownRoles), "role-ledger"), false)
	tab.Hover(browser.Heading("About Glassbox"))
	tab.TabTo(browser.Button("7 Gate once, in order"))
	equal(t, "the role of the focused node", browser.Eval[string](tab, shownRoles), "role-gate")
	reader.WaitSpoken("on a jump backfills from the source")
	tab.CheckAccessibility("about")

	for _, fault := range []struct{ button, effect, moves string }{
		{"Drop", "was lost", "backfilled"}, {"Double", "was sent twice", "dropped"}, {"Reorder", "was sent after frame", "backfilled"},
	} {
		before := figure(t, tab, fault.moves)
		tab.Click(browser.Button(fault.button))
		reader.WaitSpoken(fault.effect)
		waitFigureAbove(tab, fault.moves, before)
	}
	tab.Click(browser.Button("Stall"))
	tab.WaitUntil(`document.querySelector("#log-at").textContent - document.querySelector("#gate-at").textContent > 3`)
	waitFigureAbove(tab, "gate-at", figure(t, tab, "log-at"))

	// Patches that arrive during the pause are seen on a second stream, and not on the page.
	tab.Click(browser.Button("Pause"))
	text, passed := tab.Text(browser.CSS("#messages")), figure(t, tab, "passed")
	browser.Eval[bool](tab, fmt.Sprintf(`new Promise((done) => {
		const stream = new EventSource(document.querySelector("#live").getAttribute("sse-connect"));
		stream.addEventListener("patch", (event) => event.lastEventId > %d && (stream.close(), done(true)));
	})`, figure(t, tab, "log-at")+15))
	equal(t, "the paused text", tab.Text(browser.CSS("#messages")), text)
	tab.Click(browser.Button("Burst"))
	tab.WaitTextIn(faultEffect, "frames were sent at once")
	waitFigureAbove(tab, "passed", passed+simulation.BurstSize-1)

	// A fault that is asked of another process reaches this one.
	elsewhere := signIn(t, server.StartPeer(), email)
	elsewhere.Open("/about?seed=7")
	elsewhere.Click(browser.Button("Double"))
	elsewhere.WaitTextIn(faultEffect, "was sent twice")
	elsewhere.Open("/settings")
	tab.WaitTextIn(faultEffect, "was sent twice")

	tab.Set(browser.Viewport(360, 2400))
	tab.Click(browser.Button("Ledger every request"))
	tab.CheckAccessibility("about-narrow")
	equal(t, "the page's width", browser.Eval[int](tab, `document.documentElement.scrollWidth`), 360)

	// A process that has never heard of the conversation takes it up at the page's cursor.
	server.Kill()
	server.Start()
	tab.WaitUntil(fmt.Sprintf(`document.querySelector("#tally h3").textContent.match(/\d+/)[0] > %d`, simulation.BurstSize))
	for browser.Eval[bool](tab, `!document.querySelector("#fire-burst[aria-disabled]")`) {
		before := figure(t, tab, "log-at")
		browser.Eval[bool](tab, `document.querySelector("#fire-drop").click(), document.querySelector("#fire-burst").click(), true`)
		tab.WaitUntil(fmt.Sprintf(`document.querySelector("#log-at").textContent > %d || document.querySelector("#fire-burst[aria-disabled]") !== null`, before+simulation.BurstSize))
	}
	tab.WaitTextIn(faultEffect, "The conversation has ended")
	tab.WaitCount(browser.CSS(`.message-foot[data-outcome="complete"]`), 2*about.Turns)
	for i, html := range simulatedLog(t, 7) {
		texts := browser.Eval[[2]string](tab, fmt.Sprintf(`[document.querySelectorAll("article .parts")[%d], new DOMParser().parseFromString(%q, "text/html").body]
			.map((element) => element.textContent.trim())`, i, html))
		equal(t, fmt.Sprint("message ", i+1), texts[0], texts[1])
	}
	equal(t, "controls in the transcript", browser.Eval[int](tab, `document.querySelectorAll("#messages :is(a, button)").length`), 0)
	for _, phrase := range reader.Announced() {
		if strings.Contains(phrase, "Assistant") || strings.Contains(phrase, "?") {
			t.Errorf("simulated text was spoken: %q", phrase)
		}
	}
}

func TestAboutWithoutJavaScript(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Always(scripted.Stream(scripted.Text("Working"), scripted.Wait(nil))), app.Env("GLASSBOX_STUCK_AFTER", "1h"))
	defer server.Kill()
	member, other := server.AddUser("member"), "other@example.com"
	server.AddUserAs(other, "member")
	id := server.API(other).Stream(http.MethodPost, "/v1/chat", app.Object{"message": "A secret plan"}).Header.Get("X-Session-Id")

	tab := signIn(t, server, member, browser.WithoutJavaScript(), browser.Viewport(1280, 2200))
	tab.Follow(browser.Link("About"))
	tab.WaitText("on a jump backfills from the source")
	tab.WaitCount(browser.CSS(".about-live a"), 0)
	text := tab.Text(browser.CSS("#messages"))
	tab.Follow(browser.Button("Drop"))
	tab.WaitTextIn(faultEffect, "was lost")
	if dropped, backfilled := figure(t, tab, "dropped"), figure(t, tab, "backfilled"); dropped < 1 || backfilled < 2 {
		t.Errorf("after a drop the gate had dropped %d frames and backfilled %d", dropped, backfilled)
	}
	tab.Follow(browser.Button("Burst"))
	waitFigureAbove(tab, "passed", simulation.BurstSize-1)
	if now := tab.Text(browser.CSS("#messages")); len(now) <= len(text) || now[:40] != text[:40] {
		t.Errorf("the transcript went from %q to %q", text, now)
	}
	tab.Screenshot("about-plain")
	equal(t, "the status of an unknown fault", tab.Open("/about?fault=flood"), http.StatusBadRequest)
	tab.WaitText("The fault must be drop, double, reorder, burst or stall.")

	operator := signIn(t, server, server.AddUser("operator"), browser.WithoutJavaScript(), browser.Viewport(360, 4200))
	operator.Open("/about")
	operator.Screenshot("about-plain-narrow")
	operator.WaitTextIn(browser.CSS(".about-live"), "Private conversation")
	operator.Follow(browser.CSS(".about-live a"))
	operator.WaitPath("/dashboard?c=" + id)
	operator.Set(browser.Viewport(1280, 900))
	operator.Open("/dashboard?source=simulation")
	operator.Follow(browser.CSS(`.row[data-needs=stuck] a`))
	operator.WaitTextIn(articles.Nth(0), "Simulated user 1")
	operator.Screenshot("simulated-dashboard")
}
