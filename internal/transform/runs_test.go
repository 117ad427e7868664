package transform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/xuri/excelize/v2"

	"glassbox/db/chatdb"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
	"glassbox/internal/turn"
)

const sortCall = `sort_rows {"by":[{"column":"Number","descending":true}]}`

func rename(from, to string) string {
	return fmt.Sprintf(`rename_column {"column":%q,"name":%q}`, from, to)
}

// twice does the same from two tabs at once.
func (r *rig) twice(do func() error) {
	r.Helper()
	var both sync.WaitGroup
	var first, second error
	both.Go(func() { first = do() })
	both.Go(func() { second = do() })
	both.Wait()
	r.ok(errors.Join(first, second))
}

func TestStepsAndGates(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	// Each call needs the one before it.
	chain := []string{shoutCall, rename("Loud", "Step0")}
	for n := range 20 {
		chain = append(chain, rename(fmt.Sprint("Step", n), fmt.Sprint("Step", n+1)))
	}
	r.upload(3, gated(calls(chain...)), calls(sortCall), gated(agent.Step{Prompt: "Only look."}))
	r.twice(func() error { return r.Start(ctx, r.owner, r.id, false) })
	r.same("conversations and jobs", []int{r.count("conversations"), r.count("river_job")}, "[1 1]")
	r.same("queued", r.standing(), "waiting on=run needs=")
	r.agent.Steps[1].Prompt = "Changed since."
	r.ok(r.Store.SaveAgent(ctx, r.owner.ID, &r.agent))

	run := r.finish(agent.Review)
	r.ok(r.Runner.Dismiss(ctx, r.owner, run.ConversationID))
	r.ok(r.Stop(ctx, r.owner, r.id))
	r.same("at the gate", r.standing(), "waiting on=review needs=approval")
	diff, err := r.Diff(ctx, run, 1, 0, 10)
	r.ok(err)
	r.same("the changes", []any{diff.Sheets[0].ColumnsAdded, diff.Total}, "[[Step20] 3]")
	r.same("the result before a verdict", r.table()[0], "[Name Number]")

	r.refused("a redo with no comment", r.Decide(ctx, r.owner, r.id, 1, agent.Redone, " "), problem.BadRequest)
	r.refused("someone else's verdict", r.Decide(ctx, r.user("admin"), r.id, 1, agent.Approved, ""), problem.NotFound)
	r.twice(func() error { return r.Decide(ctx, r.owner, r.id, 1, agent.Redone, "Louder, please.") })
	r.finish(agent.Review)
	r.refused("a verdict from a stale tab", r.Decide(ctx, r.owner, r.id, 1, agent.Approved, ""), problem.TurnInFlight)
	r.twice(func() error { return r.Decide(ctx, r.owner, r.id, 2, agent.Approved, "") })
	r.finish(agent.Review)
	r.ok(r.Decide(ctx, r.owner, r.id, 4, agent.Refused, ""))
	run = r.finish(agent.Rejected)
	r.refused("resuming it", r.Resume(ctx, r.owner, r.id), problem.TurnInFlight)
	r.same("at the end", r.standing(), "waiting on= needs=")
	r.same("the result", r.table(), "[[Name Number Step20] [n3 3 N3] [n2 2 N2] [n1 1 N1]]")
	var versions []string
	for _, v := range run.Versions {
		versions = append(versions, fmt.Sprint(v.Step, "<", v.Parent, " ", v.Verdict))
	}
	r.same("steps, parents and verdicts", strings.Join(versions, ", "), "0<0 , 1<0 redone, 1<0 approved, 2<2 , 3<3 rejected")

	messages := r.whole().Messages
	for i, message := range messages {
		r.same("the depth on the one path", message.Depth, i)
	}
	r.holds("the redo's prompt", messages[2].Text(), "Louder, please.")
	given, err := r.Runner.Context(ctx, r.whole().Conversation, messages[:5], messages[5])
	r.ok(err)
	r.same("the receipt is exact", given.Exact, true)
	for _, request := range r.provider.Requests() {
		r.holds("a system prompt", request.Messages[0].Text, "The shared context.")
		if strings.HasPrefix(request.Last(), "Step 2") {
			r.same("the messages of the second step", len(request.Messages), 2)
			r.holds("its prompt", request.Last(), sortCall, "Noted: Filled 3 rows", "Step20")
			r.same("it holds the first step's transcript", strings.Contains(request.Last(), "Aside") || strings.Contains(request.Last(), "Louder"), false)
		}
	}
	r.same("ledger rows of other purposes or conversations", r.count(`ledger WHERE purpose NOT IN ('chat', 'fill') OR conversation_id IS NULL`), 0)
}

// shelf offers a search for the base "maps", and no other.
type shelf struct{ tools.Library }

func (shelf) Open(_ context.Context, _ string, ids []string) (open tools.Open) {
	for _, id := range ids {
		if id == "maps" {
			open.Tools = append(open.Tools, tools.Tool{Name: "search_maps"})
		} else {
			open.Notes = append(open.Notes, "The base "+id+" was left out.")
		}
	}
	return open
}

func TestEachStepHasTheAgentsKitAndItsOwn(t *testing.T) {
	r := newRig(t, tools.Tool{Name: "mail"})
	r.box = r.box.WithLibrary(shelf{})
	r.Service, r.agent.Tools = r.process(), "kb:maps"
	r.start(1, agent.Step{Prompt: "First.", Tools: "others kb:lost"}, agent.Step{Prompt: "Second."})
	versions := r.finish(agent.Done).Versions
	r.same("the warnings", []any{versions[1].Warnings, versions[2].Warnings}, "[[The base lost was left out.] []]")
	var offered [][]string
	for _, request := range r.provider.Requests() {
		var names []string
		for _, tool := range request.Tools {
			names = append(names, tool.Name)
		}
		offered = append(offered, slices.Sorted(slices.Values(names[slices.Index(names, fillName)+1:])))
	}
	r.same("the tools after the workbook's", offered, "[[mail search_maps] [search_maps]]")
}

func TestARunIsNoChat(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.owner = r.user("operator")
	r.start(1, agent.Step{Prompt: "Only look."})
	id, messages := r.finish(agent.Done).ConversationID, r.whole().Messages
	start := func(action turn.Action, target string) error {
		_, err := r.Runner.Start(ctx, r.owner, turn.Request{Action: action, ConversationID: id, Target: target, Text: "Hello"})
		return err
	}
	for what, err := range map[string]error{
		"send": start(turn.Send, ""), "edit": start(turn.Edit, messages[0].ID), "regenerate": start(turn.Regenerate, messages[1].ID), "replace": start(turn.Replace, ""),
		"amend":     r.Runner.Amend(ctx, r.owner, turn.Amendment{ConversationID: id, Note: "Mine"}),
		"delete":    r.Runner.DeleteMessage(ctx, r.owner, id, messages[1].ID, 0),
		"ask":       r.Runner.AskForHuman(ctx, r.owner, id),
		"take over": r.Runner.TakeOver(ctx, r.owner, id),
	} {
		if !errors.Is(err, chatdb.ErrRun) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	for triage, want := range map[bool]int{false: 0, true: 1} {
		listing, err := r.Chats.List(ctx, r.owner, chat.Filter{Triage: triage, Limit: 10})
		r.ok(err)
		r.same(fmt.Sprint("listed with triage ", triage), len(listing.Conversations), want)
	}

	other := r.user("admin")
	r.refused("someone else deleting it", r.Delete(ctx, other, r.id), problem.NotFound)
	_, err := r.Again(ctx, other, r.id)
	r.refused("someone else copying it", err, problem.NotFound)
	left := func() []int { return []int{r.count("runs"), r.count("conversations"), min(r.count("run_chunks"), 1)} }
	for what, remove := range map[string]func() error{
		"the run":          func() error { return r.Delete(ctx, r.owner, r.id) },
		"its conversation": func() error { return r.Runner.DeleteConversation(ctx, r.owner, r.run().ConversationID) },
	} {
		r.ok(remove())
		r.same("left after deleting "+what, left(), "[0 0 0]")
		r.ok(<-r.workOn(r.Service, 1))
		r.start(1, agent.Step{Prompt: "Only look."})
	}
	r.upload(1, agent.Step{Prompt: "Only look."})
	r.ok(r.DeleteAgent(ctx, r.owner.ID, r.agent.ID))
	r.same("left after deleting the agent", left(), "[0 0 0]")
	r.same("the ledger's rows", r.count("ledger"), 1)
}

func TestTrial(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.upload(100, calls(shoutCall))
	r.ok(r.Start(ctx, r.owner, r.id, true))
	r.refused("starting it whole too", r.Start(ctx, r.owner, r.id, false), problem.TurnInFlight)
	run := r.finish(agent.Done)
	r.same("with no price", []any{run.Rows, run.WholeRows, run.Estimate == nil, run.Spent.Unknown}, "[20 100 true 3]")

	r.priced(0)
	r.agent.Steps[0].Gate = true
	r.ok(r.Store.SaveAgent(ctx, r.owner.ID, &r.agent))
	var err error
	r.id, err = r.Again(ctx, r.owner, r.id)
	r.ok(err)
	r.ok(r.Start(ctx, r.owner, r.id, true))
	r.same("an estimate before the end", r.finish(agent.Review).Estimate == nil, true)
	r.ok(r.Decide(ctx, r.owner, r.id, 1, agent.Redone, "Again."))
	r.finish(agent.Review)
	r.ok(r.Decide(ctx, r.owner, r.id, 2, agent.Approved, ""))
	trial := r.run()
	// Each attempt is two requests of 100 tokens, and 15 tokens for each row.
	r.same("spent and estimated", []any{trial.State, trial.Spent.Cost, trial.Estimate}, "[done 0.001 0.0017]")

	r.twice(func() error {
		_, err := r.StartWhole(ctx, r.owner, trial.ID)
		return err
	})
	r.id = r.run().WholeRunID
	r.ok(r.Delete(ctx, r.owner, trial.ID))
	r.finish(agent.Review)
	r.ok(r.Decide(ctx, r.owner, r.id, 1, agent.Approved, ""))
	r.same("the whole run's cost", r.run().Spent.Cost, trial.Estimate)
	r.same("unfilled", r.unshouted(100), "[]")
	runs, more, err := r.Store.Runs(ctx, r.owner.ID, r.agent.ID, "")
	r.ok(err)
	r.same("the past runs", []any{len(runs), runs[0].ID == r.id, runs[1].Trial, more}, "[2 true true false]")
}

// twoSheets has 100 names, each with a formula that has no saved result, and 30 notes.
func (r *rig) twoSheets() []byte {
	file := excelize.NewFile()
	_, err := file.NewSheet("Notes")
	r.ok(errors.Join(err, file.SetSheetRow("Sheet1", "A1", &[]any{"Name", "Length"}), file.SetCellStr("Notes", "A1", "Name")))
	for row := 2; row <= 101; row++ {
		name := fmt.Sprint("A", row)
		r.ok(errors.Join(file.SetCellStr("Sheet1", name, fmt.Sprint("n", row)), file.SetCellFormula("Sheet1", fmt.Sprint("B", row), "LEN("+name+")")))
		if row <= 31 {
			r.ok(file.SetCellStr("Notes", name, "A note"))
		}
	}
	data, err := file.WriteToBuffer()
	r.ok(err)
	return data.Bytes()
}

func TestAnEstimateScalesEachFillByItsOwnSheet(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.priced(0)
	r.upload(1, calls(shoutCall, `fill_column {"column":"Size","prompt":"Judge {{Length}}"}`), calls(shoutCall[:len(shoutCall)-1]+`,"sheet":"Notes"}`))
	var err error
	r.id, err = r.Upload(ctx, r.owner, r.agent.ID, "two.xlsx", r.twoSheets())
	r.ok(err)
	r.ok(r.Start(ctx, r.owner, r.id, true))
	trial := r.finish(agent.Done)
	r.holds("a fill from formulas with no result", trial.Versions[1].Note, "The result of the formula in Sheet1!B2 is unknown")
	r.id, err = r.StartWhole(ctx, r.owner, trial.ID)
	r.ok(err)
	r.same("the estimate", trial.Estimate, r.finish(agent.Done).Spent.Cost)
}

func TestLimitsAndUpkeep(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.upload(1, agent.Step{Prompt: "Only look."})
	_, err := r.Upload(ctx, r.owner, r.agent.ID, "broken.xlsx", []byte("PK\x03\x04 and no more"))
	r.refused("a damaged file", err, problem.BadRequest)
	for n := range 17 {
		r.id, err = r.Blank(ctx, r.owner, r.agent.ID)
		if r.ok(err); n < 5 {
			r.ok(r.Start(ctx, r.owner, r.id, false))
		}
	}
	r.refused("a sixth run", r.Start(ctx, r.owner, r.id, false), problem.RateLimited)
	r.same("drafts and conversations", []int{r.count("runs WHERE state = 'draft'"), r.count("conversations")}, "[10 5]")

	r.exec(`UPDATE runs SET created_at = now() - interval '25 hours' WHERE id <> $1`, r.id)
	r.exec(`UPDATE river_job SET state = 'completed', finalized_at = now() WHERE id = (SELECT min(id) FROM river_job)`)
	r.ok(r.tidy(ctx))
	r.same("runs and their jobs after upkeep", []int{r.count("runs"), r.count("river_job WHERE state = 'available'")}, "[6 5]")
	r.exec(`UPDATE users SET disabled = true`)
	r.ok(r.tidy(ctx))
	r.same("a disabled account's stopped runs", r.count("runs WHERE state = 'stopped'"), 5)
}
