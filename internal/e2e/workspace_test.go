package e2e

import (
	"slices"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
	"glassbox/internal/tools/mcptest"
)

// toolUser calls echo or artifact when asked to, and otherwise says whether it has tools.
func toolUser(request scripted.Request) scripted.Reply {
	call := func(suffix, arguments string) scripted.Reply {
		at := slices.IndexFunc(request.Tools, func(tool scripted.Tool) bool { return strings.HasSuffix(tool.Name, suffix) })
		if at < 0 {
			return scripted.Say("I have no " + suffix + ".")
		}
		return scripted.Stream(scripted.ToolCall("call-1", request.Tools[at].Name, arguments), scripted.Finish("tool_calls"))
	}
	switch last := request.Last(); {
	case request.Messages[len(request.Messages)-1].Role == "tool":
		return scripted.Say("The tool said: " + last)
	case strings.HasPrefix(last, "Echo"):
		return call("echo", `{"message":"ping"}`)
	case strings.HasPrefix(last, "Draft "):
		return call("artifact", `{"id":"plan","title":"Plan","type":"markdown","content":"Go by `+strings.TrimPrefix(last, "Draft ")+`."}`)
	case len(request.Tools) > 0:
		return scripted.Say("Noted, with tools.")
	}
	return scripted.Say("Noted, without tools.")
}

// createInWorkspace fills in a kind's form, from pairs of label and value. An empty value ticks a box.
func createInWorkspace(tab *browser.Tab, list, noun string, fields ...string) {
	tab.Open("/workspace/" + list + "/new")
	for pair := range slices.Chunk(fields, 2) {
		if pair[1] == "" {
			tab.Click(browser.CSS(pair[0]))
		} else {
			tab.Fill(browser.Field(pair[0]), pair[1])
		}
	}
	tab.Follow(browser.Button("Create " + noun))
}

func TestWorkspaceFromSetUpToDeletion(t *testing.T) {
	t.Parallel()
	server, peer := program.Serve(t, app.Script(toolUser)), mcptest.Start(t, "desk")
	// Only an admin's server may be on loopback.
	email := server.AddUser("admin")
	tab := signIn(t, server, email)
	tab.Open("/settings")
	tab.Fill(browser.Field("Your instructions"), "Be brief.")
	tab.Follow(browser.Button("Save instructions"))
	createInWorkspace(tab, "assistants", "assistant", "Name", "Guide", "Instructions", "Know the way.")
	createInWorkspace(tab, "assistants", "assistant", "Name", "Critic", "Instructions", "Find fault.")
	createInWorkspace(tab, "prompts", "prompt", "Name", "Route", "Text", "Plan a route to {{place}}.")
	createInWorkspace(tab, "projects", "project", "Name", "Atlas", "Instructions", "Use metres.", "[name=pinned]", "", "[value=artifacts]", "")
	createInWorkspace(tab, "tools", "server", "Name", "Desk", "Address", peer.URL)

	tab.Open("/")
	tab.WaitFor(browser.Link("Atlas").In(browser.CSS("#sidebar")))
	tab.Click(browser.Link("Start in a project, or with an assistant"))
	tab.Select(browser.Field("Project"), "Atlas")
	tab.Select(browser.Field("Assistant"), "Guide")
	tab.Follow(browser.Button("Start chat"))
	tab.WaitTextIn(settingBar, "Guide")
	tab.WaitFocus(messageBox)
	// One's own prompts come first, even when a server's arrive before them.
	browser.Eval[bool](tab, `{
		const real = fetch, served = Promise.withResolvers();
		window.fetch = async (url, options) => {
			const answer = await real(url, options);
			if (url.endsWith("of=mcp")) setTimeout(served.resolve, 200);
			if (url.endsWith("of=prompts")) await served.promise, window.fetch = real;
			return answer;
		};
		true
	}`)
	tab.Type("/r")
	tab.WaitTextIn(browser.CSS("#palette"), "Reviews code.")
	tab.CheckAccessibility("workspace-palette")
	tab.Press("Enter")
	tab.WaitFocus(browser.Field("place"))
	tab.Type("Oslo\n")
	waitDraft(tab, "Plan a route to Oslo.")
	tab.Press("Enter")
	waitIdle(tab, 2)
	receiptShows := func(system string) {
		tab.Click(browser.Link("Receipt").In(lastArticle))
		tab.WaitTextIn(browser.CSS("#panel"), system)
		tab.Click(browser.Link("Close Receipt"))
		tab.WaitTextGone("Context sent")
	}
	receiptShows("Be brief. Use metres. Know the way.")

	tab.Fill(messageBox, "@cr")
	tab.Click(browser.Role("option", "@critic Critic"))
	waitDraft(tab, "@critic ")
	tab.Type("Well?\n")
	waitIdle(tab, 4)
	receiptShows("Be brief. Use metres. Find fault.")

	tab.Fill(messageBox, "/review")
	tab.WaitTextIn(activeOption, "Desk")
	tab.Press("Enter")
	tab.WaitFocus(browser.Field("code"))
	tab.Type("x := 1\n")
	waitDraft(tab, "Review this  code: x := 1")

	tab.Click(toolsSummary)
	tab.WaitText("On, from the project Atlas")
	tab.Select(browser.Field("Desk"), "This message")
	tab.WaitTextIn(toolsSummary, "2 on")
	tab.Set(browser.Viewport(360, 740))
	tab.Screenshot("workspace-tools-narrow")
	tab.Set(browser.Viewport(1280, 800))
	say(tab, "Echo")
	announced := browser.CSS("#announce-status")
	tab.WaitTextIn(announced, "to run? Alt+Shift+L")
	tab.WaitTextIn(toolsSummary, "1 on")
	toRequest := browser.Button("Review tool request")
	tab.WaitFor(toRequest)

	other := signIn(t, server, email)
	other.Open("/dashboard")
	other.WaitTextIn(browser.CSS("#count-approval"), "1")
	other.Open(tab.Path())
	other.WaitTextIn(announced, "to run? Alt+Shift+L")
	other.WaitFor(toRequest)
	other.CheckAccessibility("workspace-approval")
	other.Press("Alt+Shift+L", "Tab")
	other.WaitFocus(browser.Button("Allow once"))
	other.Press("Enter")
	other.WaitFocus(messageBox)
	tab.WaitTextIn(lastArticle, "The tool said: desk: ping")
	waitIdle(tab, 6)
	tab.WaitCount(toRequest, 0)

	tab.Click(toolsSummary)
	tab.Select(browser.Field("Desk"), "This conversation")
	say(tab, "Draft rail")
	tab.WaitTextIn(lastArticle, "Saved plan.")
	waitIdle(tab, 8)
	other.WaitTextIn(toolsSummary, "2 on")
	tab.Focus(browser.Link("Edit").In(articles.Nth(6)))
	tab.Press("Enter")
	tab.Fill(browser.Field("Edited message"), "Draft sea")
	tab.Press("Enter")
	tab.WaitText("2 of 2")
	tab.WaitTextIn(lastArticle, "Saved plan.")
	waitIdle(tab, 8)
	tab.Click(browser.Link("Open Plan"))
	tab.WaitTextIn(browser.CSS("#panel"), "Go by sea.")
	tab.WaitUntil(atBottom) // The panel makes the text wrap, and the view moves only in the next frame.
	tab.Click(browser.Button("Previous version").In(browser.CSS("#messages")))
	tab.WaitTextIn(browser.CSS("#panel"), "Go by rail.")

	// The other device fails to fill a prompt of a dead server, and keeps its input.
	other.Fill(messageBox, "/review")
	other.WaitTextIn(activeOption, "Desk")
	other.Press("Enter")
	other.Fill(browser.Field("code"), "y := 2")
	peer.Stop()
	other.AllowErrors("status of 400", "Response Status Error Code 400")
	other.Click(browser.Button("Insert"))
	other.WaitTextIn(browser.CSS("#dialog-error"), "Desk")
	equal(t, "the argument", other.Value(browser.Field("code")), "y := 2")
	other.CheckAccessibility("workspace-fill")

	for _, gone := range [][3]string{{"projects", "project", "Atlas"}, {"assistants", "assistant", "Guide"}, {"tools", "server", "Desk"}} {
		other.Open("/workspace/" + gone[0])
		other.Follow(browser.Link("Delete " + gone[2]))
		other.Follow(browser.Button("Delete " + gone[1]))
	}
	say(tab, "Still there?")
	tab.WaitTextIn(lastArticle, "Noted, without tools.")
	tab.WaitTextGone("Project:")
}
