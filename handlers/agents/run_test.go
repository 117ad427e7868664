package agents_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/scripted"
)

func TestFromATrialThroughAGateToTheDownload(t *testing.T) {
	f := newFixture(t, fillsCodes)
	ann := f.person("ann", account.Member)
	home := f.agent(ann, "gate_1", "on").Route
	f.upload(ann, home, "damaged.xlsx", "PK\x03\x04 and no more").Want(http.StatusBadRequest, "No runs yet")
	file := "Id;Name\n"
	for n := 1; n <= 60; n++ {
		file += fmt.Sprintf("%04d;<i>n%d\n", n, n)
	}
	draft := f.upload(ann, home, `Kö "list".html.csv`, file).Want(200, "How the file was read", "separated by semicolons", "header in row 1", "the first 10 of 60 rows")
	f.same("the preview", texts(draft.Find(".cells tr").Slice(0, 2).Children()), []string{"Row", "Id", "Name", "2", "0001", "<i>n1"})

	trial := draft.Submit("Trial on 20 rows").Route
	done := f.waitFor(ann, trial, "waits for your review").Submit("Approve")
	done.Want(200, "The trial is done", "Trial on 20 of 60 rows", "Estimate for all 60 rows", "Unknown")
	f.same("the trial's file", done.Follow("Download XLSX").Header.Get("Content-Disposition"), "attachment; filename*=utf-8''K%C3%B6-list-html-trial-result.xlsx")
	whole := done.Submit("Run all").Route
	ann.Get(trial).Follow("Open the whole run").WantRoute(whole)

	gate := f.waitFor(ann, whole, "waits for your review").Want(200, "Codes are in.", "60 cells changed, 1 column added. Added: “Code”.", "Changes 1 to 50 of 60")
	f.same("the first change", texts(gate.Find(".changes tr").Slice(0, 2).Children()),
		[]string{"Cell", "Before", "After", "Row 2, Code Filled · 0001", "empty", "=<I>N1"})
	gate.Submit("Next").Want(200, "Changes 51 to 60 of 60", "=<I>N60")
	turned := gate.Submit("Next", "comment", "Half a thought").Want(200, "Changes 51 to 60 of 60").Submit("Previous").Want(200, "Changes 1 to 50 of 60")
	f.same("the comment after turning pages", texts(turned.Find("textarea")), []string{"Half a thought"})
	ann.Get(whole+"?version=1&page=99999999999").Want(200, "Changes 51 to 60 of 60")
	f.checkDashboard(ann, whole)

	gate.Submit("Redo").WantInvalid("comment", "Say what")
	gate.Submit("Redo", "comment", "Once more.").Want(200, "You sent step 1 back")
	second := f.waitFor(ann, whole, "attempt 2, waits for your review")
	gate.Submit("Approve", "comment", "From an old tab.").Want(http.StatusConflict, "already been redone", "From an old tab.", "waits for your review")
	turned.Submit("Next").Want(http.StatusConflict, "no longer waits", "Half a thought")
	done = second.Submit("Approve").Want(200, "The run is done", "sent back to be redone", "You said: Once more.")

	version := done.Follow("Version 2").Want(200, "Rows 1 to 50 of 60")
	version.Follow("Next").Want(200, "Rows 51 to 60 of 60", "0060")
	version.Follow("What the step changed").Want(200, "Changes 1 to 50 of 60")
	f.same("the input's columns", texts(done.Follow("The input").Find(".cells thead th")), []string{"Row", "Id", "Name"})
	download := done.Follow("Download CSV")
	f.same("its type", []string{download.Header.Get("Content-Type"), download.Header.Get("X-Content-Type-Options")}, []string{"text/csv; charset=utf-8", "nosniff"})
	reader := csv.NewReader(strings.NewReader(download.Body))
	reader.Comma = ';'
	records, err := reader.ReadAll()
	f.same("reading it", err, nil)
	f.same("its rows, and the last", []any{len(records), records[60]}, []any{61, []string{"0060", "<i>n60", "'=<I>N60"}})
	for route, status := range map[string]int{"3": 404, "-1": 404, "0/changes": 404, "2?sheet=None": 400, "2/download?format=html": 400, "2/download?format=csv&sheet=None": 400} {
		refused := ann.Get(whole + "/versions/" + route).Want(status)
		f.same("the disposition of a refusal", refused.Header.Get("Content-Disposition"), "")
	}

	done.Submit("New run with this input").Want(200, "the first 10 of 60 rows")
	f.same("the runs", texts(ann.Get(home).Find("table .badge")), []string{"Not started", "Done", "Done"})
	f.same("the older runs", texts(ann.Get(home+"?before="+strings.TrimPrefix(whole, "/runs/")).Find("tbody th .hint")), []string{"Trial on 20 of 60 rows"})
	done.Follow("Delete run").Submit("Delete run").WantRoute(home)
	ann.Get(whole).Want(404)
}

// checkDashboard looks at a run that waits at a gate, as its owner and as an operator.
func (f *fixture) checkDashboard(owner *webtest.Client, run string) {
	f.t.Helper()
	open := func(by *webtest.Client) *webtest.Page {
		row := by.Get("/dashboard?needs=approval").Want(200, "Waits for review", "Agent run").Find(".row a")
		pane := by.Get(strings.TrimPrefix(row.AttrOr("href", ""), webtest.Prefix))
		f.same("the ways to step in", pane.Find("#do-takeover, #do-stop, #open-chat, [data-can-retry]").Length(), 0)
		return pane
	}
	open(owner).Follow("Open the run").WantRoute(run)
	watched := open(f.person("olga", account.Operator)).Want(200, "Private run")
	for _, secret := range []string{"Coder", "Kö", "Codes", "Open the run"} {
		f.same("an operator sees "+secret, strings.Contains(watched.Find("main").Text(), secret), false)
	}
}

func TestCancellingFailingResumingAllowingAndRejecting(t *testing.T) {
	var asked atomic.Int32
	f := newFixture(t, func(r scripted.Request) scripted.Reply {
		switch asked.Add(1) {
		case 1:
			return scripted.Stream(scripted.Text("Looking"), scripted.Wait(nil))
		case 2:
			return scripted.Fail(400, "invalid_request", "Not today.")
		case 3:
			return scripted.Stream(scripted.ToolCall("call", "send", "{}"))
		case 5:
			return scripted.Say("```mermaid\ngraph TD; A-->B\n```")
		}
		return scripted.Say(r.Last())
	})
	ann := f.person("ann", account.Member)
	run := f.agent(ann, "gate_1", "on", "tools_1", "post", "prompt_2", "Never reached.").Submit("Start from an empty workbook").Submit("Run all").Route
	running := f.waitFor(ann, run, "Looking").Want(200, "Step 1 of 2 is under way")
	running.Submit("Cancel run").Want(200, "Step 1 of 2 was cancelled").Submit("Resume")
	f.waitFor(ann, run, "Step 1 of 2 failed").Want(200, "Not today.").Submit("Resume")

	asking := f.waitFor(ann, run, "Go to the tool request").Want(200, "Needs approval", "Allow for this run")
	f.same("the page speaks of a conversation", strings.Contains(asking.Find("main").Text(), "conversation"), false)
	f.same("its state in the list", texts(asking.Follow("The agent and its runs").Find("table .badge")), []string{"Needs approval"})
	allow := asking.Find(".approval .btn-primary").AttrOr("formaction", "")
	ann.Post(strings.TrimPrefix(allow, webtest.Prefix)).WantRoute(run)
	gate := f.waitFor(ann, run, "waits for your review").Want(200, "It went out.", "changed nothing")
	running.Submit("Cancel run").Want(http.StatusConflict, "nothing was cancelled")
	rejected := gate.Submit("Reject").Want(200, "was rejected")
	f.same("the steps", texts(rejected.Find("#run-steps .badge")), []string{"Rejected", "Not run"})
	f.same("the ways on", rejected.Find("#resume, #download-xlsx").Length(), 0)

	idle := f.agent(ann).Submit("Start from an empty workbook").Submit("Run all").Route
	f.waitFor(ann, idle, "The run is done").Want(200, "The run is done. It changed nothing in the workbook.")
	drawing := ann.Get(idle).Find(".artifact-link").AttrOr("href", "")
	ann.Get(strings.TrimPrefix(drawing, webtest.Prefix)).Follow("Back to the run").WantRoute(idle)
}
