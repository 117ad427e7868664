package transform

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"glassbox/db/transformdb"
	"glassbox/internal/agent"
	"glassbox/internal/problem"
	"glassbox/internal/scripted"
	"glassbox/internal/tools"
)

// swap trades two headers, and so undoes itself if it is applied twice.
var swap = []string{rename("Name", "Spare"), rename("Number", "Name"), rename("Spare", "Number")}

func has(rows []scripted.FillRow, name string) bool {
	return slices.ContainsFunc(rows, func(row scripted.FillRow) bool { return row.Cells["Name"] == name })
}

// holdAt answers the batch that has a name only once release is closed.
func holdAt(name string, release <-chan struct{}) func([]scripted.FillRow) scripted.Reply {
	return func(rows []scripted.FillRow) scripted.Reply {
		reply := shouts(rows)
		if has(rows, name) {
			reply.Steps = slices.Insert(reply.Steps, 0, scripted.Wait(release))
		}
		return reply
	}
}

func (r *rig) untilFilled(rows int) {
	r.Helper()
	r.until("the fill's progress", func() bool { progress := r.run().Progress; return progress != nil && progress.Done == rows })
}

func TestProviderFailureAndResume(t *testing.T) {
	mail := tools.Tool{Key: "mail", Name: "mail", Run: func(context.Context, json.RawMessage, func(string)) tools.Result { return tools.Result{Text: "Sent."} }}
	r, ctx := newRig(t, mail), t.Context()
	r.agent.Tools = "others"
	r.fillWith(func(rows []scripted.FillRow) scripted.Reply {
		if has(rows, "n130") {
			return scripted.Fail(http.StatusUnauthorized, "invalid_api_key", "The key was revoked")
		}
		return shouts(rows)
	})
	r.start(200, calls(slices.Concat([]string{"mail {}", `fill_column {"column":"First","prompt":"Shout {{Number}}"}`}, swap, []string{
		`fill_column {"column":"Loud","prompt":"Shout {{Name}}","inputs":["Number"]}`}, swap, []string{`fill_column {"column":"Last","prompt":"Shout {{Name}}"}`, sortCall})...))
	run := r.finish(agent.Failed)
	r.holds("the reason", run.Reason, "The key was revoked")
	r.same("failed", r.standing(), "waiting on= needs=failed")
	r.same("versions", len(run.Versions), 1)
	r.ok(r.Resume(ctx, r.owner, r.id))
	r.same("resumed", r.standing(), "waiting on=run needs=")
	r.finish(agent.Failed)

	r.fillWith(shouts)
	r.ok(r.Resume(ctx, r.owner, r.id))
	r.finish(agent.Done)
	table := r.table()
	r.same("the header and the first row", table[:2], "[[Name Number First Loud Last] [n200 200  200 N200]]")
	r.same("unfilled", r.unshouted(200), "[]")
	r.same("the replies", r.outcomes(), "[error error complete complete]")
	// Only the batch that failed was asked again, and the first fill, which has no names, once for each row.
	r.same("rows asked for again", []int{r.askedAgain() - 1, r.asked[""]}, []int{maxBatchRows, 200})
	r.holds("the last prompt", r.whole().Messages[6].Text(), "already done", "- mail {} gave: Sent.", `Filled 200 rows of "Last"`)
	r.same("what is left of the journal", r.count("run_calls")+r.count("run_answers"), 0)
}

func TestStopAndResume(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.priced(0)
	r.exec(`UPDATE models SET stuck_after_ms = 1500`)
	r.fillWith(holdAt("n50", nil))
	r.start(100, calls(shoutCall))
	r.ok(r.Stop(ctx, r.owner, r.id))
	r.finish(agent.Stopped)
	r.same("stopped in the queue", []any{r.standing(), len(r.provider.Requests())}, "[waiting on= needs= 0]")

	operator, id := r.user("operator"), r.run().ConversationID
	r.ok(r.Resume(ctx, r.owner, r.id))
	r.refused("an operator stopping it before it is stuck", r.Runner.Stop(ctx, operator, id), problem.Forbidden)
	ended := r.workOn(r.Service, 1)
	r.untilFilled(60)
	r.until("it stuck", func() bool { return r.standing() == "thinking on=tool needs=stuck" })
	runs, _, err := r.Store.Runs(ctx, r.owner.ID, r.agent.ID, "")
	r.ok(err)
	r.same("what the list says that it needs", runs[0].Needs, "stuck")
	r.same("the call's progress", r.whole().Messages[1].Calls()[0].State.Progress, "60 of 100 rows filled")
	r.ok(r.Runner.Stop(ctx, operator, id))
	r.ok(<-ended)
	run := r.run()
	r.same("stopped", []any{run.State, run.Reason, r.standing()}, "[stopped The operator, an operator, stopped the run. waiting on= needs=]")

	r.fillWith(shouts)
	r.ok(r.Resume(ctx, r.owner, r.id))
	r.finish(agent.Done)
	r.same("unfilled, and asked again", []any{r.unshouted(100), r.askedAgain()}, []any{"[]", maxBatchRows})
}

func TestFrozenWorkerIsFenced(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	thaw, goOn := make(chan struct{}), make(chan struct{})
	r.fillWith(func(rows []scripted.FillRow) scripted.Reply {
		if !has(rows, "n50") {
			return shouts(rows)
		}
		return scripted.Stream(append([]scripted.Step{scripted.Wait(thaw)}, scripted.Fill(rows, func(scripted.FillRow) string { return "stale" }).Steps...)...)
	})
	r.start(100, calls(shoutCall))
	frozen := r.workOn(r.process(), 1)
	r.untilFilled(60)
	old, err := r.Store.Peek(ctx, r.id)
	r.ok(err)

	r.fillWith(holdAt("n50", goOn))
	successor := r.workOn(r.Service, 2)
	r.until("the successor's request", func() bool { return r.askedAgain() > 0 })
	r.same("while it is taken over", r.standing(), "thinking on=tool needs=")
	close(thaw)
	r.ok(<-frozen)
	r.same("a write of the old worker's", r.Store.Record(ctx, old.Claim(), agent.Call{N: 9}, nil), transformdb.ErrFenced)
	r.same("the run after the old worker has gone", []any{r.run().State, r.run().Progress.Done}, "[running 60]")
	close(goOn)
	r.ok(<-successor)
	r.same("the replies", r.outcomes(), "[interrupted complete complete]")
	r.same("unfilled, and asked again", []any{r.unshouted(100), r.askedAgain()}, []any{"[]", maxBatchRows})
}

func TestShutdownKeepsTheBatchesUnderWay(t *testing.T) {
	r := newRig(t)
	release := make(chan struct{})
	r.fillWith(func(rows []scripted.FillRow) scripted.Reply { return holdAt(rows[0].Cells["Name"], release)(rows) })
	r.start(400, calls(shoutCall))
	stopping := r.process()
	ended := r.workOn(stopping, 1)
	r.until("every batch under way", func() bool { return len(r.provider.Requests()) == 1+batchesAtOnce })
	go stopping.Runner.Drain(time.Minute)
	r.until("the drain", stopping.Runner.Draining)
	close(release)
	if _, snoozed := errors.AsType[*river.JobSnoozeError](<-ended); !snoozed {
		t.Fatal("the job was not put back")
	}
	r.same("while no server runs", []any{r.standing(), r.run().Progress.Done}, []any{"waiting on=run needs=", batchesAtOnce * maxBatchRows})
	r.finish(agent.Done)
	r.same("unfilled, and asked again", []any{r.unshouted(400), r.askedAgain()}, "[[] 0]")
}

func TestAStepWaitsForTheRateLimit(t *testing.T) {
	r := newRig(t)
	r.exec(`UPDATE limits SET requests_a_minute = 1`)
	r.exec(`INSERT INTO request_counts VALUES ($1, now() + interval '1 hour', 0)`, r.owner.ID)
	r.start(100, calls(shoutCall), calls(sortCall))
	if snooze, snoozed := errors.AsType[*river.JobSnoozeError](<-r.workOn(r.Service, 1)); !snoozed || snooze.Duration < time.Minute {
		t.Fatalf("the job was not put back until the limit lifts: %v", snooze)
	}
	r.same("while it waits", []any{r.standing(), r.run().Step, r.outcomes()}, "[waiting on=run needs= 2 [complete]]")
	r.exec(`UPDATE request_counts SET ends_at = now()`)
	r.finish(agent.Done)
	r.same("unfilled, and asked again", []any{r.unshouted(100), r.askedAgain()}, "[[] 0]")
}

func TestOnlyACompleteReplyEndsAStep(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.start(2, calls("ramble"))
	run := r.finish(agent.Failed)
	r.holds("the reason", run.Reason, "did not finish")
	r.same("versions", len(run.Versions), 1)
	r.ok(r.Resume(ctx, r.owner, r.id))
	r.ok(<-r.workOn(r.Service, maxAttempts+1))
	r.holds("the reason after many crashes", r.run().Reason, "several times")

	r.start(2, calls("dither"))
	r.holds("the reason after many rounds", r.finish(agent.Failed).Reason, "16 rounds of tool calls. Resume lets it go on.")

	// A reply that was complete when its version could not be stored is not paid for again.
	r.start(2, calls(shoutCall))
	r.exec(`ALTER TABLE run_versions ADD CONSTRAINT broken CHECK (number < 1)`)
	r.finish(agent.Failed)
	r.exec(`ALTER TABLE run_versions DROP CONSTRAINT broken`)
	requests := len(r.provider.Requests())
	r.ok(r.Resume(ctx, r.owner, r.id))
	r.holds("the note", r.finish(agent.Done).Result().Note, "Noted: Filled 2 rows")
	r.same("unfilled, and new requests", []any{r.unshouted(2), len(r.provider.Requests()) - requests}, "[[] 0]")
	r.same("stored blobs: the file, the input and the result", r.count(`run_chunks WHERE run_id = '`+r.id+`'`), 3)
}
