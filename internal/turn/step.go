package turn

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/gatewaydb"
	"glassbox/db/transformdb"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/tools"
)

// Step is a turn in the conversation of an agent's run. Its model is given System and Prompt, and no earlier message.
type Step struct {
	OwnerID, ConversationID string
	Plan                    gateway.Plan
	Category                string
	// Picked says that the agent names its model.
	Picked         bool
	System, Prompt string
	Kit            chat.Kit
	// Tools are offered beside the kit's. Their calls run one at a time, in the order in which they were made.
	Tools []tools.Tool
	// Call, if set, is a call of one of Tools that is the whole reply. No model is asked.
	Call *llm.ToolCall
	// Begin runs in the transaction that stores the turn. Its error undoes that.
	Begin func(tx *sqlx.Tx, replyID string) error
}

// RunStep adds a step at the leaf, runs it, and returns its reply once none of its tools runs any more.
// When ctx ends, so does the turn: as interrupted for the cause ErrShutdown, and otherwise with the cause as its error.
// The reply is still open if its end could not be recorded. A step past its owner's rate limits is refused, and leaves nothing.
func (r *Runner) RunStep(ctx context.Context, step Step) (*chat.Message, error) {
	if err := r.admit(); err != nil {
		return nil, err
	}
	route := step.Plan.Routes[0]
	message := &chat.Message{ID: chatdb.NewID(), Role: chat.Assistant, Details: chat.Details{Route: chat.Route{
		Category: step.Category, Provider: route.Model.Provider, Model: route.Model.Model, Picked: step.Picked, Why: route.Why,
	}}}
	j := job{
		turn: chat.Turn{ID: chatdb.NewID(), ReplyIDs: []string{message.ID}}, replies: []*reply{{Message: message, plan: step.Plan}},
		setup: setup{ownerID: step.OwnerID, picked: step.Kit}, tools: tools.Open{Tools: step.Tools}, step: &step, abandoned: ctx,
	}
	j.setup.Instructions = step.System
	owner := chat.Viewer{ID: step.OwnerID}
	if err := r.publish(r.store.Change(ctx, owner, step.ConversationID, func(tx *chatdb.Tx) error { return j.openStep(ctx, tx) })); err != nil {
		// If the commit was only in doubt, EndOrphan or the sweeper ends the turn.
		r.busy.Done()
		return nil, err
	}
	r.run(j)
	err := db.Persist(r.recording, func() (err error) {
		_, message, err = r.store.Locate(r.recording, owner, j.turn.ReplyIDs[0])
		return err
	})
	return message, err
}

func (j *job) openStep(ctx context.Context, tx *chatdb.Tx) (err error) {
	answer := j.replies[0]
	if err := tx.Join(func(sql *sqlx.Tx) error { return j.step.Begin(sql, answer.ID) }); err != nil {
		return err
	}
	j.turn.ConversationID, j.turn.After = tx.Conversation.ID, tx.Conversation.Seq
	if j.lease, err = tx.StartStep(ctx, j.turn); err != nil {
		return err
	}
	prompt := written(chat.User, tx.Conversation.CurrentLeafID, j.step.Prompt)
	answer.ParentID, j.history = chat.Optional(prompt.ID), []*chat.Message{prompt}
	for _, message := range []*chat.Message{prompt, answer.Message} {
		if err := tx.AddMessage(ctx, message); err != nil {
			return err
		}
	}
	tx.Write(chat.Update(chat.Change{
		CurrentLeafID: chat.To(chat.Optional(answer.ID)), Category: chat.To(answer.Category),
		Model: chat.To(chat.Optional(answer.plan.Routes[0].Model.String())), ErrorCode: chat.To[chat.Optional](""),
	}))
	tx.Write(chat.Became(chat.Thinking, chat.OnFirstToken))
	return tx.Join(func(sql *sqlx.Tx) error { return gatewaydb.AdmitTurn(ctx, sql, j.step.OwnerID) })
}

// inOrder reports whether a call must wait for the step's earlier ones. The step may be nil.
func (s *Step) inOrder(call *chat.ToolCall) bool {
	return s != nil && slices.ContainsFunc(s.Tools, func(tool tools.Tool) bool { return tool.Name == call.Name })
}

// perform makes the step's own call.
func (a *asker) perform(ctx context.Context) (gateway.Answer, error) {
	defer a.pulse.stop()
	calls := a.addCalls(gateway.Answer{Result: llm.Result{ToolCalls: []llm.ToolCall{*a.job.step.Call}}}, past{})
	return gateway.Answer{}, a.runCalls(ctx, calls, past{})
}

// ChangeRun commits a change to the conversation of one of the owner's runs, or with no id to a new one.
func (r *Runner) ChangeRun(ctx context.Context, owner chat.Viewer, conversationID string, fn func(*chatdb.Tx) error) error {
	if conversationID == "" {
		return r.publish(r.store.Create(ctx, owner, fn))
	}
	return r.fence(r.store.Change(ctx, owner, conversationID, fn))
}

// EndOrphan ends the turn that a run's last worker left running, if it left one, which fences that worker's frames.
func EndOrphan(ctx context.Context, tx *chatdb.Tx) error {
	if !tx.Conversation.Busy() {
		return nil
	}
	_, err := endReplies(ctx, tx, "", chat.Interrupted, chat.Ending{Reason: "The server went down before the reply ended."})
	return err
}

// stopRun stops the conversation's run, in a step or between two, so that it can be resumed.
func stopRun(ctx context.Context, tx *chatdb.Tx, viewer chat.Viewer) error {
	reason, stopped := "The run was stopped.", false
	if !viewer.Owns(tx.Conversation) {
		reason = viewer.Name + ", an operator, stopped the run."
	}
	err := tx.Join(func(sql *sqlx.Tx) (err error) {
		stopped, err = transformdb.Stop(ctx, sql, string(tx.Conversation.RunID), reason)
		return err
	})
	if err != nil || !stopped {
		return err
	}
	if !tx.Conversation.Busy() {
		tx.Write(chat.Became(chat.Waiting, ""))
	} else if err := cutOff(ctx, tx, reason); err != nil {
		return err
	}
	if viewer.Owns(tx.Conversation) {
		return nil
	}
	return tx.Audit(ctx, viewer, chat.StoppedReply, "")
}
