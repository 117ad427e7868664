package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func transcriptOf(tab *browser.Tab) string {
	return browser.Eval[string](tab, `[...document.querySelectorAll("article .parts")].map((parts) => parts.textContent.trim()).join("|")`)
}

func waitTranscript(tab *browser.Tab, want string) {
	tab.WaitUntil(fmt.Sprintf(`[...document.querySelectorAll("article .parts")].map((parts) => parts.textContent.trim()).join("|") == %q
		&& !document.querySelector("#stop")`, want))
}

// countingServer answers r1, r2 and so on.
func countingServer(t *testing.T, options ...app.Option) *app.Server {
	var count atomic.Int32
	return program.Serve(t, append(options, app.Script(func(scripted.Request) scripted.Reply {
		return scripted.Say(fmt.Sprint("r", count.Add(1)))
	}))...)
}

func TestEditSwitchMapAndDelete(t *testing.T) {
	t.Parallel()
	server := countingServer(t)
	email := server.AddUser("member")
	tab := signIn(t, server, email)
	say(tab, "a")
	waitTranscript(tab, "a|r1")
	say(tab, "b")
	waitTranscript(tab, "a|r1|b|r2")
	tab.Click(browser.Button("Retry").In(lastArticle))
	waitTranscript(tab, "a|r1|b|r3")
	reader := tab.StartReader()
	tab.TabTo(browser.Button("Previous version"))
	tab.Press("Enter")
	waitTranscript(tab, "a|r1|b|r2")
	tab.WaitFocus(browser.Button("Previous version"))
	reader.WaitSpoken("Version 1 of 2.")
	// That ends the virtual reader, which throws on a labelled element that has left the page.
	tab.Reload()
	other := signIn(t, server, email)
	other.Open(tab.Path())

	tab.Click(browser.Link("Edit").Nth(0))
	tab.WaitFocus(browser.Field("Edited message"))
	tab.CheckAccessibility("edit")
	tab.Fill(browser.Field("Edited message"), " ")
	tab.AllowErrors("status of 400", "Response Status Error Code 400")
	tab.Press("Enter")
	tab.WaitTextIn(browser.CSS("dialog"), "The message is empty.")
	tab.Fill(browser.Field("Edited message"), "c")
	tab.Press("Escape")
	tab.Click(browser.Link("Edit").Nth(0))
	tab.WaitFocus(browser.Field("Edited message"))
	tab.Press("Enter")
	waitTranscript(tab, "c|r4")
	tab.WaitTextIn(articles.Nth(0), "2 of 2")
	tab.Click(browser.Button("Previous version"))
	waitTranscript(tab, "a|r1|b|r2")
	waitTranscript(other, "a|r1|b|r2")

	tab.Click(browser.Link("Tree"))
	tab.WaitText("7 messages on 3 branches.")
	tab.CheckAccessibility("tree")
	tab.Press("Escape")
	tab.WaitFocus(browser.Link("Tree"))
	tab.Press("Enter")
	tab.TabTo(browser.Link("4. scripted-model r3"))
	tab.Press("Enter")
	waitTranscript(tab, "a|r1|b|r3")
	other.Reload()
	equal(t, "the stored branch after a deep link", transcriptOf(other), "a|r1|b|r2")

	for _, open := range []*browser.Tab{tab, other} {
		open.Click(browser.Link("More").In(articles.Nth(0)))
		open.Click(browser.Link("Delete…"))
		open.WaitText("This deletes it and the 4 messages below it")
	}
	other.CheckAccessibility("delete")
	other.Click(browser.Button("Delete 5 messages"))
	waitTranscript(other, "c|r4")
	waitTranscript(tab, "c|r4")
	tab.Click(browser.Button("Delete 5 messages"))
	tab.WaitTextGone("It cannot be undone")
	tab.Click(browser.Link("More").In(articles.Nth(0)))
	tab.Click(browser.Link("Delete…"))
	tab.Click(browser.Button("Delete 2 messages"))
	other.WaitCount(articles, 0)
	other.WaitFor(browser.Heading("Untitled"))
	say(other, "d")
	waitTranscript(tab, "d|r5")
}

func TestBranchesWithoutJavaScript(t *testing.T) {
	t.Parallel()
	server := countingServer(t)
	email := server.AddUser("member")
	api := server.API(email)
	id := api.Chat(app.Object{"message": "a"}).Join("meta", "session_id")
	api.Chat(app.Object{"message": "b", "session_id": id})
	tab := signIn(t, server, email, browser.WithoutJavaScript())
	settled := func() string {
		api.WaitJSON("/v1/conversations/"+id, "status", "waiting")
		tab.Open("/c/" + id)
		return transcriptOf(tab)
	}
	settled()
	tab.Follow(browser.Link("More").In(lastArticle))
	tab.Select(browser.Field("Retry with"), "default / scripted-model")
	tab.Follow(browser.Button("Retry"))
	equal(t, "after a retry", settled(), "a|r1|b|r3")
	tab.Follow(browser.Link("Edit").Nth(0))
	tab.Fill(browser.Field("Edited message"), "c")
	tab.Follow(browser.Button("Send edit"))
	equal(t, "after an edit", settled(), "c|r4")
	tab.Follow(browser.Button("Previous version"))
	equal(t, "after a switch", transcriptOf(tab), "a|r1|b|r3")
	tab.WaitFocus(browser.Button("Previous version").Nth(0))
	tab.Follow(browser.Link("More").In(lastArticle))
	tab.Follow(browser.Link("Delete…"))
	tab.Follow(browser.Button("Delete 1 message"))
	equal(t, "after a delete", transcriptOf(tab), "a|r1|b|r2")
	tab.Follow(browser.Link("Tree"))
	tab.Follow(browser.Link("1. You c"))
	equal(t, "after a jump", transcriptOf(tab), "c|r4")
	tab.Open("/c/" + id + "?leaf=gone")
	tab.WaitText("That message does not exist")

	tab.Follow(browser.Link("Conversation options"))
	tab.Follow(browser.Button("Archive"))
	tab.Follow(browser.Link("Archive"))
	tab.Follow(browser.Button("Unarchive"))
	tab.WaitText("Nothing is archived.")
}

func TestCompareStreamsSideBySide(t *testing.T) {
	t.Parallel()
	slow, release := held("Slow", " but sure.")
	server := program.Serve(t, inTurn(slow, scripted.Say("Quick."), scripted.Fail(http.StatusNotFound, "model_not_found", "No."), scripted.Say("Onward.")))
	tab := signIn(t, server, server.AddUser("member"))
	tab.Click(browser.Button("Compare"))
	tab.Select(browser.Field("Model 2"), "default / scripted-model")
	tab.Select(browser.Field("Model 4"), "default / scripted-model")
	say(tab, "Race")
	for _, text := range []string{"Slow", "Quick.", "Failed."} {
		tab.WaitText(text)
	}
	tab.WaitFor(browser.Button("Stop"))
	equal(t, "rows of replies", browser.Eval[int](tab, `new Set([...document.querySelectorAll("[data-beside]")].map((a) => a.offsetTop)).size`), 1)
	tab.CheckAccessibility("comparing")
	release()
	tab.WaitText("Slow but sure.")
	waitIdle(tab, 4)

	chosen := browser.CSS("article:has([id$=choose]):has(.answer)").Last()
	want := browser.EvalOn[string](tab, chosen, `this.querySelector(".answer").textContent.trim()`)
	tab.Click(browser.Button("Go on from this one").In(chosen))
	tab.WaitUntil(`document.querySelector("#model").value == "default/scripted-model"`)
	say(tab, "More")
	waitTranscript(tab, "Race|"+want+"|More|Onward.")
	tab.WaitTextIn(articles.Nth(1), "of 3")
}

func TestSidebarChangesShowAtOnceAndRollBack(t *testing.T) {
	t.Parallel()
	server := namedServer(t, app.BehindProxy())
	email := server.AddUser("member")
	api := server.API(email)
	for _, text := range []string{"one", "two", "three"} {
		api.Chat(app.Object{"message": text})
	}
	tab := signIn(t, server, email)
	tab.AllowErrors("status of 400", "Response Status Error Code 400")
	waitList := func(want string) {
		tab.WaitUntil(fmt.Sprintf(`[...document.querySelectorAll("#conversations li:not([hidden]) .name")].map((name) => name.textContent).join() == %q`, want))
	}
	// The list must change while the server can hear nothing.
	atOnce := func(button, want string) {
		tab.WaitFor(browser.Button(button))
		thaw := server.Proxy.Freeze()
		defer thaw()
		tab.Click(browser.Button(button))
		waitList(want)
	}
	options := browser.Link("Options")
	tab.Click(options.Last())
	tab.WaitFor(browser.Button("Pin"))
	tab.CheckAccessibility("options")
	atOnce("Pin", "one,three,two")
	api.WaitJSON("/v1/conversations", "conversations.0.title", "one")

	long := strings.Repeat("x", 201)
	tab.Click(options.Last())
	tab.Fill(browser.Field("Title"), long)
	atOnce("Rename", "one,three,"+long)
	tab.WaitText("Could not rename “two”. A title has 1 to 200 characters.")
	waitList("one,three,two")
	tab.Click(options.Last())
	tab.Fill(browser.Field("Title"), "<b>2</b>")
	atOnce("Rename", "one,three,<b>2</b>")

	tab.Click(options.Nth(1))
	atOnce("Archive", "one,<b>2</b>")
	api.WaitJSON("/v1/conversations", "conversations.#", "2")
	tab.Click(options.Nth(0))
	tab.Click(browser.Link("Delete…"))
	atOnce("Delete conversation", "<b>2</b>")
	api.WaitJSON("/v1/conversations", "conversations.#", "1")
	tab.Follow(browser.Link("Archive"))
	tab.CheckAccessibility("archive")
	tab.Follow(browser.Button("Unarchive"))
	tab.Open("/")
	waitList("three,<b>2</b>")
}

func TestLongConversationLoadsInPages(t *testing.T) {
	t.Parallel()
	server := countingServer(t)
	email := server.AddUser("member")
	api := server.API(email)
	var id, early string
	for i := range 50 {
		events := api.Chat(app.Object{"message": fmt.Sprint("m", i+1), "session_id": id})
		if id = events.Join("meta", "session_id"); i == 4 {
			early = events.Join("meta", "message_id")
		}
	}
	tab := signIn(t, server, email)
	tab.Open("/c/" + id)
	tab.WaitCount(articles, 40)
	tab.Focus(browser.Link("Earlier messages"))
	const top = `Math.round([...document.querySelectorAll("article")].find((a) => a.innerText.includes("m31")).getBoundingClientRect().top)`
	before := browser.Eval[int](tab, top)
	tab.Press("Enter")
	tab.WaitCount(articles, 80)
	equal(t, "where the reader's message stands", browser.Eval[int](tab, top), before)
	say(tab, "last")
	waitIdle(tab, 82)
	tab.Click(browser.Link("Earlier messages"))
	tab.WaitCount(articles, 102)
	tab.WaitTextGone("Earlier messages")

	tab.Open("/c/" + id + "?leaf=" + early + "#m-" + early)
	tab.WaitUntil(`document.querySelector("article:target").getBoundingClientRect().top < innerHeight / 2`)
	tab.WaitCount(articles, 30)
	tab.Follow(browser.Link("Later messages"))
	tab.WaitTextIn(lastArticle, "r25")
	say(tab, "from the middle")
	tab.WaitTextIn(lastArticle, "104. Assistant r52")
	tab.WaitTextGone("Later messages")
}
