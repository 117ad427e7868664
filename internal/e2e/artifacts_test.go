package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"glassbox/internal/artifact"
	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

var sidePanel = browser.CSS("#panel")

func writeArtifact(id, title string, kind artifact.Kind, content string) scripted.Step {
	return scripted.ToolCall(id, artifact.ToolName, artifact.Document{ID: id, Title: title, Kind: kind, Content: content}.Arguments())
}

// artifactChat has a member send one message with the tool picked, and returns the conversation's path.
func artifactChat(server *app.Server, email string) string {
	return "/c/" + server.API(email).Chat(app.Object{"message": "Make", "mcp_servers": []string{"Artifacts"}, "supervised": true}).Join("meta", "session_id")
}

// fetchedBy is the status, type, disposition and start of what a link serves.
func fetchedBy(tab *browser.Tab, link browser.Locator) string {
	return browser.Eval[string](tab, fmt.Sprintf(`fetch(%q).then(async (r) =>
		[r.status, r.headers.get("Content-Type"), r.headers.get("Content-Disposition"), (await r.text()).slice(0, 60)].join("|"))`,
		browser.EvalOn[string](tab, link, "this.href")))
}

func TestArtifactsOpenChangeAndFollowTheBranch(t *testing.T) {
	t.Parallel()
	var made atomic.Int32
	release := make(chan struct{})
	server := program.Serve(t, app.Script(func(r scripted.Request) scripted.Reply {
		switch {
		case r.Last() == "Make" && made.Add(1) == 1:
			return scripted.Stream(
				writeArtifact("plan", "Plan", artifact.Markdown, "# Launch\n\nShip on **Monday**."),
				writeArtifact("page", "Page", artifact.HTML, "<h1>Hello</h1><button>Press</button>"),
				writeArtifact("logo", "Logo", artifact.SVG, `<svg viewBox="0 0 20 9"><circle cx="10" cy="4" r="4" fill="teal"/></svg>`),
				writeArtifact("broken", "Broken", artifact.Mermaid, "graph TD; A -->"),
				writeArtifact("costs", "Costs", artifact.Spreadsheet, "Code,Item,Price\n007,=1+1,3.5\n008,<b>Tea</b>,12"))
		case r.Last() == "Make":
			return scripted.Stream(writeArtifact("plan", "Plan", artifact.Markdown, "Ship never."))
		case strings.HasSuffix(r.Last(), "Wait"):
			return scripted.Stream(scripted.Wait(release), scripted.Text("Seen"))
		}
		return scripted.Say("Done.\n\n```mermaid\ngraph LR; Draft --> Review\n```")
	}))
	email := server.AddUser("member")
	path := artifactChat(server, email)
	tab := signIn(t, server, email)
	tab.Open(path)
	open := func(title string) {
		tab.Click(browser.Link("Open " + title).Nth(0))
		tab.WaitTextIn(browser.CSS("#panel-title"), title)
		tab.WaitFocus(sidePanel)
	}

	open("Costs")
	tab.WaitFor(browser.Role("columnheader", "Price"))
	tab.WaitTextIn(sidePanel, "<b>Tea</b>")
	wantContaining(t, "the CSV", fetchedBy(tab, browser.Link("Download CSV")), "attachment; filename=costs.csv", "007,'=1+1,3.5")
	wantContaining(t, "the XLSX", fetchedBy(tab, browser.Link("Download XLSX")), "filename=costs.xlsx|PK")
	tab.CheckAccessibility("artifact-sheet")
	open("Page")
	tab.WaitFor(browser.CSS(`iframe[title="HTML artifact: Page"]`))
	wantContaining(t, "the page's file", fetchedBy(tab, browser.Link("Download")), "200|application/octet-stream|attachment; filename=page.html|<h1>")
	open("Logo")
	tab.WaitFor(browser.CSS(`iframe[title="SVG artifact: Logo"]`))
	tab.Screenshot("artifact-svg")
	if slices.ContainsFunc(tab.Requests(), func(r browser.Request) bool { return strings.Contains(r.URL, "mermaid") }) {
		t.Error("Mermaid loaded before any diagram was opened")
	}
	open("Broken")
	tab.WaitFrameText("This diagram could not be drawn. Parse error", "graph TD; A -->")
	tab.Screenshot("artifact-broken")
	open("Diagram 1 of message 2")
	tab.WaitFrameText("Draft Review")
	tab.CheckAccessibility("artifact-diagram")

	open("Plan")
	tab.TabTo(browser.Link("Edit source"))
	tab.Press("Enter")
	source := browser.Field("Source")
	tab.WaitFocus(source)
	tab.Fill(source, "Ship on Friday.")
	tab.Press("Enter")
	tab.Type("Or later.")
	tab.CheckAccessibility("artifact-edit")
	tab.Click(browser.Button("Save version"))
	tab.WaitTextIn(sidePanel, "Version 2 of 2, edited by you")
	tab.WaitTextIn(lastArticle, "Edited “Plan”.")
	tab.Click(browser.Button("Copy").In(sidePanel))
	tab.WaitTextIn(sidePanel, "Copied")
	equal(t, "the clipboard", tab.Clipboard(), "Ship on Friday.\nOr later.")
	tab.Click(browser.Link("Older version"))
	tab.WaitTextIn(sidePanel, "Ship on Monday.")
	tab.WaitFocus(browser.Button("Older version"))
	wantContaining(t, "the URL", tab.URL(), path+"?artifact=plan&version=1")
	tab.Click(browser.Link("Newer version"))
	tab.WaitTextIn(sidePanel, "Friday")

	// An edit is refused while a turn runs, and comes back whole without scripts.
	say(tab, "Wait")
	tab.WaitFor(browser.CSS("#stop"))
	plain := signIn(t, server, email, browser.WithoutJavaScript())
	plain.Open(path + "?artifact=plan")
	plain.Click(browser.Link("Edit source"))
	plain.Fill(source, "Ship today.")
	plain.Click(browser.Button("Save version"))
	plain.WaitText("A reply is still running")
	equal(t, "the refused text", plain.Value(source), "Ship today.")
	close(release)
	waitIdle(tab, 5)
	requests := server.Provider.Requests()
	if !slices.ContainsFunc(requests, func(r scripted.Request) bool { return strings.Contains(r.Last(), `Ship on Friday.\nOr later.`) }) {
		t.Error("the model was not told of the edit")
	}
	plain.Click(browser.Button("Save version"))
	plain.WaitText("Version 3 of 3")
	tab.WaitTextIn(sidePanel, "Ship today.")

	tab.Click(browser.Button("Retry").Nth(0))
	tab.WaitTextIn(sidePanel, "Ship never.")
	waitIdle(tab, 2)
	open("Plan")
	tab.Click(browser.Button("Previous version"))
	tab.WaitTextIn(sidePanel, "Ship today.")
	tab.Click(browser.Link("Costs").In(sidePanel))
	tab.WaitTextIn(sidePanel, "Price")
	tab.Click(browser.Button("Next version"))
	tab.WaitTextIn(sidePanel, `This branch has no artifact named "costs".`)
	tab.Click(browser.Button("Previous version"))
	tab.WaitTextIn(sidePanel, "Price")
	tab.Set(browser.Viewport(360, 740))
	tab.CheckAccessibility("artifact-narrow")
	equal(t, "sideways scroll", browser.Eval[bool](tab, `[document.documentElement, document.querySelector(".panel-body")].some((e) => e.scrollWidth > e.clientWidth)`), false)

	operator := signIn(t, server, server.AddUser("operator"))
	operator.Open("/dashboard?c=" + strings.TrimPrefix(path, "/c/"))
	operator.Click(browser.Link("Open Plan").Nth(0))
	operator.WaitText("Version 1 of 3")
	operator.WaitCount(browser.Link("Edit source"), 0)
	operator.CheckAccessibility("artifact-page")
}

// escapes tries each way out towards the address in %s, tells the parent what it could read, and then tries to leave.
const escapes = `<form method="post" action="%[1]s/form"></form><img src="%[1]s/image"><iframe src="%[1]s/frame"></iframe>
<script src="%[1]s/script"></script><link rel="stylesheet" href="%[1]s/style">
<script>
(async () => {
	const ways = {
		cookie: () => document.cookie, local: () => localStorage.length, session: () => sessionStorage.length,
		parent: () => parent.document.title, top: () => (top.location = "%[1]s/top"), fetch: () => fetch("%[1]s/fetch", { mode: "no-cors" }),
		own: () => fetch(location.href, { mode: "no-cors" }), open: () => window.open("%[1]s/open").closed,
	};
	const worked = [];
	for (const [name, way] of Object.entries(ways)) try { await way(); worked.push(name); } catch {}
	document.forms[0].submit();
	navigator.sendBeacon("%[1]s/beacon");
	document.body.append("Worked: [" + worked + "]");
	addEventListener("message", () => (location = "%[1]s/navigate"));
})();
</script>`

func TestAnHTMLArtifactStaysInItsSandbox(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other server was asked for %s", r.URL) }))
	defer other.Close()
	server := program.Serve(t, app.Script(func(r scripted.Request) scripted.Reply {
		if r.Last() == "Make" {
			return scripted.Stream(writeArtifact("page", "Page", artifact.HTML, fmt.Sprintf(escapes, other.URL)))
		}
		return scripted.Say("Done.")
	}))
	email := server.AddUser("member")
	path := artifactChat(server, email)
	tab := signIn(t, server, email)
	tab.AllowErrors("Content Security Policy", "sandboxed")
	stays := func() {
		tab.WaitFrameText("Worked: []")
		tab.WaitUntil(`(addEventListener("securitypolicyviolation", (e) => (window.blocked = e.effectiveDirective)), frames[0].postMessage("leave", "*"), true)`)
		tab.WaitUntil(`window.blocked == "frame-src"`)
	}
	tab.Open(path + "?artifact=page")
	address := browser.EvalOn[string](tab, browser.CSS("iframe"), "this.src")
	stays()
	wantContaining(t, "the frame's own policy", browser.Eval[string](tab, fmt.Sprintf(`fetch(%q).then((r) => r.headers.get("Content-Security-Policy"))`, address)),
		"sandbox allow-scripts; default-src 'none'")
	tab.Open(address)
	tab.WaitPath(path + "/artifacts/page")
	stays()
}
