package e2e

import (
	"path"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func TestSettingUpAWorkspace(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Script(func(r scripted.Request) scripted.Reply { return scripted.Say(r.Messages[0].Text) }))
	email := server.AddUser("admin")
	tab := signIn(t, server, email)
	tab.Open("/settings")
	tab.Fill(browser.Field("Your instructions"), "Be brief.")
	tab.Follow(browser.Button("Save instructions"))

	tab.Follow(browser.Link("Workspace"))
	tab.Follow(browser.Link("New project"))
	tab.Fill(browser.Field("Instructions"), "The garden faces north.")
	tab.Fill(browser.Field("Name"), "Garden")
	tab.Press("Enter")
	tab.WaitText("“Garden” is saved")
	project := tab.Path()

	tab.Follow(browser.Link("Assistants"))
	tab.Follow(browser.Link("New assistant"))
	tab.Fill(browser.Field("Name"), "Head Gardener")
	tab.Fill(browser.Field("Instructions"), "Name each garden plant in Latin too.")
	tab.Click(browser.CSS("#shared"))
	tab.Fill(browser.Field("Temperature"), "3")
	tab.Press("Enter")
	tab.WaitText("Enter a number from 0 to 2")
	tab.WaitFocus(browser.Field("Temperature"))
	tab.CheckAccessibility("assistant-form")
	tab.Fill(browser.Field("Temperature"), "0.3")
	tab.Press("Enter")
	tab.WaitText("“Head Gardener” is saved")
	tab.CheckAccessibility("assistant")

	reply := server.API(email).Chat(app.Object{"message": "@head-gardener What grows in shade?", "project_id": path.Base(project)})
	equal(t, "the system prompt", reply.Join("chunk", "text"), "Be brief.\n\nThe garden faces north.\n\nName each garden plant in Latin too.")
	tab.Open(project)
	tab.WaitCount(browser.CSS(".kind-list li"), 1)
	tab.CheckAccessibility("project")
	reader := tab.StartReader()
	tab.TabTo(browser.Link("Delete Garden"))
	reader.WaitSpoken("Delete Garden")
	tab.Open("/search?q=garden")
	tab.WaitText("1 assistant")
	tab.CheckAccessibility("search")

	tab.Set(browser.Viewport(360, 700))
	tab.Open("/workspace/assistants")
	tab.CheckAccessibility("assistants-narrow")
	tab.Open(project + "/add")
	tab.CheckAccessibility("move-in-narrow")
}
