package e2e

import (
	"net/http"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func TestARunsConversationIsOnlyARecord(t *testing.T) {
	t.Parallel()
	const run = "0b0e7c1e-0000-4000-8000-000000000001"
	server := program.Serve(t, app.Always(scripted.Say("Sorted.")))
	email := server.AddUser("member")
	events := server.API(email).Chat(map[string]any{"message": "Sort the rows."})
	meta := events[len(events)-1]
	server.ExecSQL(`WITH a AS (INSERT INTO agents SELECT gen_random_uuid(), owner_id, 'Sorter', '', '', '', '', '[]' FROM conversations RETURNING id, owner_id),
		r AS (INSERT INTO runs (id, owner_id, agent_id, file_name, state) SELECT $1, owner_id, id, '', 'review' FROM a RETURNING id)
		UPDATE conversations SET run_id = (SELECT id FROM r), waiting_on = 'review'`, run)

	tab := signIn(t, server, email)
	page := "/c/" + meta.JSON("session_id").String()
	tab.Open(page)
	tab.WaitTextIn(statusLine, "Waiting for your review")
	for _, control := range []browser.Locator{
		messageBox, browser.Link("Edit"), browser.Button("Retry"), browser.Link("More"), browser.Link("Ask for a human"), browser.Link("Conversation options"),
	} {
		tab.WaitCount(control, 0)
	}
	tab.WaitFor(browser.Link("Receipt"))
	equal(t, "the notice leads to the run", strings.HasSuffix(browser.EvalOn[string](tab, browser.Link("Go to the run"), "this.href"), "/runs/"+run), true)
	tab.CheckAccessibility("run-record")
	tab.AllowErrors("400")
	equal(t, "the page that would delete a message", tab.Open(page+"/messages/"+meta.JSON("message_id").String()+"/delete"), http.StatusBadRequest)
}
