package e2e

import (
	"net/http"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

const (
	atlasID   = "00000000-0000-4000-8000-00000000000a"
	supportID = "00000000-0000-4000-8000-00000000000b"
)

var (
	paletteNote  = browser.CSS("#palette-note")
	activeOption = browser.CSS("[role=option][aria-selected=true]")
	settingBar   = browser.CSS("#setting")
	toolsSummary = browser.CSS("#toolbox summary")
)

// stockWorkspace gives the only account a pinned project, two assistants, one of them supervised, and two prompts.
func stockWorkspace(server *app.Server) {
	server.ExecSQL(`INSERT INTO projects (id, owner_id, name, instructions, pinned) SELECT $1, id, 'Atlas', 'Use metres.', true FROM users`, atlasID)
	server.ExecSQL(`INSERT INTO assistants (id, owner_id, name, handle, supervised) SELECT $1, id, 'Support', 'support', true FROM users`, supportID)
	server.ExecSQL(`INSERT INTO assistants (owner_id, name, handle) SELECT id, 'Editor', 'editor' FROM users`)
	server.ExecSQL(`INSERT INTO prompts (owner_id, name, shortcut, text) SELECT id, 'Translate', 'tr', 'Put {{text}} into {{language}}.' FROM users`)
	server.ExecSQL(`INSERT INTO prompts (owner_id, name, shortcut, text) SELECT id, 'Stand-up', 'up', 'What <b>changed</b>?' FROM users`)
}

func waitDraft(tab *browser.Tab, want string) {
	tab.WaitUntil("document.querySelector('#message').value == `" + want + "`")
	tab.WaitFocus(messageBox)
}

func TestPaletteWorksByKeyboardWhileAReplyRuns(t *testing.T) {
	t.Parallel()
	reply, release := held("Still ", "going.")
	server := program.Serve(t, inTurn(reply, scripted.Say("Done.")))
	email := server.AddUser("member")
	stockWorkspace(server)
	tab := signIn(t, server, email, browser.Viewport(360, 740))
	tab.CheckAccessibility("composer-narrow")
	tab.Click(browser.Link("Start in a project, or with an assistant"))
	tab.Select(browser.Field("Project"), "Atlas")
	tab.Select(browser.Field("Assistant"), "Support (supervised)")
	tab.Follow(browser.Button("Start chat"))
	tab.WaitText("Operators can read this chat")
	tab.CheckAccessibility("composer-supervised")
	say(tab, "@editor hello")
	tab.WaitTextIn(lastArticle, "Still")
	tab.WaitText("Supervised: operators can read")
	tab.WaitTextGone("Operators can read this chat")

	tab.Type("/")
	tab.WaitTextIn(browser.CSS("#announce-status"), "2 prompts.")
	tab.Press("ArrowDown")
	tab.WaitTextIn(activeOption, "Stand-up")
	equal(t, "the active descendant", browser.EvalOn[bool](tab, activeOption, `document.activeElement.getAttribute("aria-activedescendant") == this.id`), true)
	tab.CheckAccessibility("palette-narrow")
	tab.PressEnterAsIME()
	tab.WaitTextIn(activeOption, "Stand-up")
	tab.Press("Escape")
	tab.WaitTextGone("Stand-up")
	release()
	tab.WaitTextIn(lastArticle, "Still going.")

	tab.Fill(messageBox, "")
	tab.Press("Backspace")
	tab.Type("/stand")
	tab.WaitTextIn(paletteNote, "1 prompt.")
	tab.Press("Tab")
	waitDraft(tab, "What <b>changed</b>?")
	tab.Click(browser.Link("Prompts"))
	tab.Click(browser.Link("/tr Translate"))
	tab.WaitFocus(browser.Field("text"))
	tab.Type("this\nWelsh\n")
	waitDraft(tab, "What <b>changed</b>?Put this into Welsh.")
	tab.Fill(messageBox, "/nothing")
	tab.WaitUntil(`document.querySelector("#palette-note").textContent == "No prompts."`)
	tab.Press("Enter")
	waitIdle(tab, 4)

	// The @ of the first message did not loosen the bound assistant's supervision.
	tab.Follow(browser.Link("Privacy"))
	tab.WaitText("supervision lasts as long as that assistant is bound")
	tab.WaitCount(browser.Button("End supervision"), 0)
	tab.Follow(browser.Link("Back to " + app.Title))
	tab.Click(browser.Link("Change project or assistant"))
	tab.Select(browser.Field("Assistant"), "Editor")
	tab.CheckAccessibility("options-narrow")
	tab.Click(browser.Button("Apply"))
	tab.WaitTextIn(settingBar, "Editor")
	tab.Follow(browser.Link("Privacy"))
	tab.WaitFor(browser.Button("End supervision"))
}

func TestComposerWithoutJavaScript(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Script(func(request scripted.Request) scripted.Reply {
		if len(request.Tools) == 0 {
			return scripted.Say("No tools.")
		}
		return scripted.Say(request.Messages[0].Text + " " + request.Tools[0].Name)
	}))
	email := server.AddUser("member")
	stockWorkspace(server)
	tab := signIn(t, server, email, browser.WithoutJavaScript())
	tab.Open("/?project=" + supportID)
	tab.WaitText("That project does not exist")
	tab.Open("/?project=" + atlasID)
	tab.Click(toolsSummary)
	tab.Select(browser.Field("Artifacts"), "This message")
	tab.AllowErrors("status of 400")
	equal(t, "the status of an empty message", tab.Follow(browser.Button("Send")), http.StatusBadRequest)
	tab.WaitTextIn(toolsSummary, "1 on")
	tab.WaitTextIn(settingBar, "Atlas")

	tab.Follow(browser.Link("Prompts"))
	tab.Follow(browser.Link("/tr Translate"))
	tab.Fill(browser.Field("text"), "this")
	tab.Fill(browser.Field("language"), " ")
	tab.Follow(browser.Button("Insert"))
	tab.WaitText("Fill in language.")
	tab.Fill(browser.Field("language"), "Welsh")
	tab.Follow(browser.Button("Insert"))
	tab.Click(toolsSummary)
	tab.Select(browser.Field("Artifacts"), "This conversation")
	tab.Follow(browser.Button("Send"))
	id, _, _ := strings.Cut(strings.TrimPrefix(tab.Path(), "/c/"), "#")
	server.API(email).WaitJSON("/v1/conversations/"+id, "status", "waiting")
	tab.Reload()
	equal(t, "the transcript", transcriptOf(tab), "Put this into Welsh.|Use metres. artifact")
	tab.WaitTextIn(toolsSummary, "1 on")

	tab.Follow(browser.Link("Change project or assistant"))
	tab.Select(browser.Field("Project"), "None")
	tab.Select(browser.Field("Assistant"), "Support (supervised)")
	tab.Follow(browser.Button("Apply"))
	tab.WaitText("Support answers only in supervised chats")
	tab.Select(browser.Field("Assistant"), "None")
	tab.Follow(browser.Button("Apply"))
	tab.WaitFor(messageBox)
	tab.WaitTextGone("Project:")
}
