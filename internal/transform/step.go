package transform

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/jmoiron/sqlx"

	"glassbox/db/chatdb"
	"glassbox/db/transformdb"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/transform/workbook"
	"glassbox/internal/turn"
)

// session is one worker's go at one step.
type session struct {
	*Service
	run    transformdb.Held
	models gateway.Plan
	// book is the version that the step started from, with the journal's finished calls applied.
	book    *workbook.Workbook
	journal []agent.Call
	// earlier are the calls from before the model's present turn, which it may try to make again.
	earlier []agent.Call
	// filled counts the rows of the journal's finished fills, and filledWhole those that they stand for in a trial.
	filled, filledWhole float64
	// abandon ends the present turn.
	abandon context.CancelCauseFunc
}

// step takes the run through its present step, from wherever that was left, and returns it as it is afterwards.
func (s *Service) step(ctx context.Context, run transformdb.Held) (_ transformdb.Held, err error) {
	x := &session{Service: s, run: run}
	if x.book, err = s.load(ctx, run.ID, run.Result()); err != nil {
		return run, err
	} else if err := x.replay(ctx); err != nil {
		return run, err
	}
	reply, err := x.converse(ctx)
	if err != nil {
		return run, err
	}
	return x.end(ctx, reply)
}

// converse returns the complete reply that ends the step.
func (x *session) converse(ctx context.Context) (reply *chat.Message, err error) {
	if x.run.ReplyID != "" {
		// The last worker may have got as far as that.
		if _, reply, err = x.Chats.Locate(ctx, x.owner(), x.run.ReplyID); err != nil || reply.Outcome == chat.Complete {
			return reply, err
		}
	}
	if x.models, err = x.plan(ctx, x.run.Agent); err != nil {
		return nil, err
	}
	if cut := x.cutOff(); cut != nil {
		call := &llm.ToolCall{Name: cut.Tool, Arguments: json.RawMessage(cut.Arguments)}
		if _, err := x.turn(ctx, turn.Step{Prompt: x.heading() + "\n\nFinish the fill that was cut off.", Call: call}); err != nil {
			return nil, err
		} else if x.cutOff() != nil {
			return nil, fmt.Errorf("call %d of the journal could not be taken up again", cut.N)
		}
	}
	prompt, err := x.prompt(ctx)
	if err != nil {
		return nil, err
	}
	x.earlier = append([]agent.Call(nil), x.journal...)
	return x.turn(ctx, turn.Step{System: x.system(), Prompt: prompt, Kit: chat.KitOf(x.run.Agent.Tools, x.task().Tools)})
}

func (x *session) owner() chat.Viewer { return chat.Viewer{ID: x.run.OwnerID} }

func (x *session) task() agent.Step { return x.run.Agent.Steps[x.run.Step-1] }

// turn runs one turn with the workbook's tools. A reply that is not complete is an error.
func (x *session) turn(ctx context.Context, step turn.Step) (*chat.Message, error) {
	step.OwnerID, step.ConversationID, step.Tools = x.run.OwnerID, x.run.ConversationID, x.tools()
	step.Plan, step.Category, step.Picked = x.models.Requiring(gateway.Needs{Tools: true}), categoryOf(x.run.Agent), x.run.Agent.Model != ""
	step.Begin = func(sql *sqlx.Tx, replyID string) error {
		if step.Call != nil {
			replyID = ""
		}
		return transformdb.BeginTurn(ctx, sql, x.run.Claim(), replyID)
	}
	turnCtx, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abandon(nil)
	defer context.AfterFunc(ctx, func() { abandon(turn.ErrShutdown) })()
	x.abandon = abandon
	reply, err := x.Runner.RunStep(turnCtx, step)
	switch {
	case err != nil:
		return nil, err
	case reply.Outcome == chat.Complete:
		return reply, nil
	case reply.Outcome == chat.Stopped:
		return nil, transformdb.ErrFenced
	case reply.Outcome == chat.Interrupted:
		// If it was a successor that ended the turn, putting the job back would start a third worker, and so on.
		if now, err := x.Store.Peek(ctx, x.run.ID); err == nil && now.Epoch != x.run.Epoch {
			return nil, transformdb.ErrFenced
		}
		return nil, errInterrupted
	case reply.Error != nil:
		return nil, problem.New(problem.BadRequest, "%s", reply.Error.Message)
	}
	return nil, problem.New(problem.BadRequest, "The model did not finish the step. %s", cmp.Or(reply.Reason, "Its reply was never ended."))
}

// end stores the step's version, and moves the run on.
func (x *session) end(ctx context.Context, reply *chat.Message) (next transformdb.Held, err error) {
	parent := x.run.Result()
	version := agent.Version{Blob: parent.Blob, Size: parent.Size, Rows: parent.Rows}
	if len(x.journal) > 0 {
		if version, err = x.save(ctx, x.run.ID, x.book); err != nil {
			return next, err
		}
	}
	version.Number, version.Step, version.Parent = len(x.run.Versions), x.run.Step, parent.Number
	version.ReplyID, version.Note, version.Warnings = reply.ID, noteOf(reply), x.warnings()
	version.FillScale = x.filledWhole / max(1, x.filled)
	if reply.Sent != nil {
		// These name the tools and knowledge bases that the step had to do without.
		version.Warnings = append(version.Warnings, reply.Sent.Notes...)
	}
	state, step := after(x.run.Run, agent.Running)
	if x.task().Gate {
		state, step, version.Verdict = agent.Review, x.run.Step, agent.Pending
	}
	err = x.changeClaimed(ctx, x.run, func(tx *chatdb.Tx, sql *sqlx.Tx) (err error) {
		if err := transformdb.EndStep(ctx, sql, x.run.ID, version); err != nil {
			return err
		} else if err := x.move(ctx, tx, sql, x.run, state, step, ""); err != nil {
			return err
		}
		next, err = transformdb.Lock(ctx, sql, x.run.ID)
		return err
	})
	return next, err
}

// warnings keeps only the last word on each subject.
func (x *session) warnings() (warnings []string) {
	last := map[string]int{}
	for i, call := range x.journal {
		last[call.Subject] = i
	}
	for i, call := range x.journal {
		if call.Warning != "" && last[call.Subject] == i {
			warnings = append(warnings, call.Warning)
		}
	}
	if count := x.book.Uncalculated(); count > 0 && len(x.journal) > 0 {
		warnings = append(warnings, fmt.Sprintf("The results of %s are unknown until a spreadsheet program opens the XLSX download.", counted(count, "formula")))
	}
	return warnings
}
