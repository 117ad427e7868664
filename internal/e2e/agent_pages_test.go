package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
	"glassbox/internal/tools/mcptest"
)

func ordersWorkbook(t *testing.T) browser.File {
	book := excelize.NewFile()
	mustSucceed(t, book.SetSheetName("Sheet1", "Orders"))
	mustSucceed(t, book.SetSheetRow("Orders", "A1", &[]any{"Order", "Item", "Price", "Double"}))
	for row := 2; row <= 25; row++ {
		mustSucceed(t, book.SetSheetRow("Orders", fmt.Sprint("A", row), &[]any{fmt.Sprintf("%05d", row), []string{"kettle", "<b>teapot</b>", "mug"}[row%3], float64(row) + 0.5}))
		mustSucceed(t, book.SetCellFormula("Orders", fmt.Sprint("D", row), fmt.Sprintf("C%d*2", row)))
	}
	_, err := book.NewSheet("Notes")
	mustSucceed(t, err)
	data, err := book.WriteToBuffer()
	mustSucceed(t, err)
	return browser.File{Name: "orders.xlsx", Data: data.Bytes()}
}

// relabels is a model that fills Item anew, in capitals once a reviewer asks for that, and in its second step calls a tool. A fill waits for release.
func relabels(release <-chan struct{}) app.Option {
	return app.Script(func(r scripted.Request) scripted.Reply {
		call := func(name, arguments string) scripted.Reply {
			return scripted.Stream(scripted.ToolCall("call", name, arguments), scripted.Usage(10, 5))
		}
		switch rows := r.FillRows(); {
		case len(rows) > 0:
			reply := scripted.Fill(rows, func(row scripted.FillRow) string {
				if strings.Contains(r.Messages[0].Text, "Shout") {
					return "=" + strings.ToUpper(row.Cells["Item"])
				}
				return "a " + row.Cells["Item"]
			})
			return scripted.Stream(append([]scripted.Step{scripted.Wait(release)}, reply.Steps...)...)
		case r.Messages[len(r.Messages)-1].Role == "tool":
			return scripted.Say("That is done.")
		case strings.HasPrefix(r.Last(), "Step 2"):
			return call("echo", `{"message":"The labels are ready."}`)
		case strings.Contains(r.Last(), "In capitals"):
			return call("fill_column", `{"column":"Item","prompt":"Shout {{Item}}","overwrite":true}`)
		}
		return call("fill_column", `{"column":"Item","prompt":"Label {{Item}}","overwrite":true}`)
	})
}

func TestFromAWorkbookThroughAGateToTheDownload(t *testing.T) {
	t.Parallel()
	release := make(chan struct{}, 2)
	server := program.Serve(t, relabels(release))
	pricedChain(server)
	tab := signIn(t, server, server.AddUser("admin"))
	server.ExecSQL(`WITH s AS (INSERT INTO mcp_servers (owner_id, url, public) SELECT id, $1, false FROM users RETURNING *)
		INSERT INTO mcp_uses (user_id, server_id, name, url) SELECT owner_id, id, 'notes', url FROM s`, mcptest.Start(t, "notes").URL)
	look := func(state string) {
		t.Helper()
		tab.Set(browser.Viewport(360, 1500))
		tab.Screenshot(state + " on a phone")
		equal(t, state+" scrolls sideways", browser.Eval[bool](tab, `[document.documentElement, document.querySelector("main")].some(e => e.scrollWidth > e.clientWidth)`), false)
		tab.Set(browser.Viewport(1280, 1100))
		tab.CheckAccessibility(state)
	}
	press := func(button string) {
		t.Helper()
		tab.TabTo(browser.Button(button))
		tab.Press("Enter")
	}

	tab.Follow(browser.Link("Workspace"))
	tab.Follow(browser.Link("Agents"))
	tab.Screenshot("no agents")
	tab.Follow(browser.Link("New agent"))
	tab.Fill(browser.Field("Prompt for step 1"), "Tell the shop.")
	tab.Click(browser.CSS(".step-fields summary"))
	tab.Click(browser.CSS(".step-fields .choice").Last())
	press("Add a step")
	tab.WaitFocus(browser.Field("Prompt for step 2"))
	tab.Type("Give each item a label.")
	tab.Press("Tab", "Space")
	press("Move up: step 2")
	tab.WaitFocus(browser.Button("Move up: step 1"))
	look("an agent's form")
	tab.Fill(browser.Field("Name"), "Labeller")
	tab.Press("Enter")
	tab.WaitText("“Labeller” is saved")

	tab.ChooseFiles(browser.Button("Workbook"), ordersWorkbook(t))
	press("Upload and preview")
	tab.WaitText("the first 10 of 24 rows")
	look("a preview")
	press("Run all")
	tab.WaitText("“Item”: 0 of 24 rows filled")
	tab.Screenshot("a running step")
	reader := tab.StartReader()
	release <- struct{}{}
	reader.WaitSpoken("Step 1 of 2 waits for your review.")
	equal(t, "the first change", strings.Fields(tab.Text(browser.CSS(".changes tbody tr").Nth(0))), strings.Fields("Row 2, Item Changed · 00002 mug a mug"))
	tab.Fill(browser.Field("Comment"), "In capitals, please.")

	// A stream that connects again sends everything afresh.
	browser.Eval[any](tab, `document.querySelector("#run-summary").dataset.old = "", document.dispatchEvent(new Event("visibilitychange"))`)
	tab.WaitCount(browser.CSS("[data-old]"), 0)
	equal(t, "the comment", tab.Value(browser.Field("Comment")), "In capitals, please.")
	equal(t, "times the gate was announced", len(slices.DeleteFunc(reader.Announced(), func(said string) bool { return !strings.Contains(said, "your review") })), 1)
	look("a gate")
	release <- struct{}{}
	press("Redo")
	tab.WaitText("attempt 2, waits for your review")
	press("Approve")

	tab.WaitText("Go to the tool request")
	tab.Screenshot("a tool request")
	reader = tab.StartReader()
	tab.Press("Alt+Shift+L")
	tab.WaitFocus(browser.CSS(".approval [tabindex]"))
	press("Allow once")
	reader.WaitSpoken("The run is done")
	tab.WaitFocus(browser.CSS("#run-summary"))
	look("a result")

	link := browser.EvalOn[string](tab, browser.Link("Download XLSX"), "this.href")
	data, err := base64.StdEncoding.DecodeString(browser.Eval[string](tab, fmt.Sprintf("fetch(%q).then(r => r.bytes()).then(b => b.toBase64())", link)))
	mustSucceed(t, err)
	book, err := excelize.OpenReader(bytes.NewReader(data))
	mustSucceed(t, err)
	rows, err := book.GetRows("Orders")
	mustSucceed(t, err)
	equal(t, "the sheets", book.GetSheetList(), []string{"Orders", "Notes"})
	equal(t, "the first and last rows", [][]string{rows[1][:3], rows[len(rows)-1][:3]}, [][]string{{"00002", "=MUG", "2.5"}, {"00025", "=<B>TEAPOT</B>", "25.5"}})
	for cell, want := range map[string]string{"B2": "", "D25": "C25*2"} {
		formula, err := book.GetCellFormula("Orders", cell)
		mustSucceed(t, err)
		equal(t, "the formula of "+cell, formula, want)
	}

	tab.Follow(browser.CSS("[id$=-receipt]").Last())
	tab.Follow(browser.Link("Back to the run"))
	tab.Follow(browser.Link("Version 1"))
	tab.WaitText("a mug")
	look("a version")
	tab.Follow(browser.Link("Agents"))
	tab.Follow(browser.Link("Labeller"))
	// Three turns of 8 tokens out, and two fills of 120.
	tab.WaitTextIn(browser.CSS("tbody"), "$0.265")
	look("an agent")
}
