package turn

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
)

// maxReplyBytes ends a model that never stops.
const maxReplyBytes = 4 << 20

var errRunaway = errors.New("the reply is too long")

// job is a turn that has been stored and is ready to run.
type job struct {
	turn  chat.Turn
	lease chat.Lease
	reply *chat.Message
	route gateway.Route
	// written says that there is a reply to run, and that only the commit was left to do.
	written bool
}

// runIfStored settles a start whose commit was in doubt.
func (r *Runner) runIfStored(j job) {
	var running []string
	err := db.Persist(r.working, func() (err error) {
		running, err = r.store.RenewLeases(r.working, []string{j.turn.ID})
		return err
	})
	if err != nil || len(running) == 0 {
		r.busy.Done()
		return
	}
	r.run(j)
}

func (r *Runner) run(j job) {
	defer r.busy.Done()
	// A turn that panics lets its lease lapse, and the sweeper ends it.
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Error("a turn panicked", "conversation", j.lease.ConversationID, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
		}
	}()
	ctx, cancel := r.hold(j.lease)
	defer r.release(j.lease)
	defer cancel(nil)

	var history []*chat.Message
	var answer gateway.Answer
	err := db.Persist(ctx, func() (err error) {
		history, err = r.store.Context(ctx, j.lease, string(j.reply.ParentID))
		return err
	})
	if err == nil {
		answer, err = r.ask(ctx, cancel, j, history)
	}
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, chatdb.ErrFenced) {
		return
	}
	outcome, ending := r.judge(answer, err)
	var commit chatdb.Commit
	var replies []*chat.Message
	err = db.Persist(r.recording, func() (err error) {
		r.ending <- struct{}{}
		defer func() { <-r.ending }()
		commit, err = r.store.ChangeLeased(r.recording, j.lease, func(tx *chatdb.Tx) (err error) {
			replies, err = endTurn(r.recording, tx, outcome, ending)
			return err
		})
		return r.publish(commit, err)
	})
	if err != nil && !errors.Is(err, chatdb.ErrFenced) {
		r.log.Error("could not end a reply", "conversation", j.lease.ConversationID, "error", err)
	}
	if err == nil && (outcome == chat.Complete || outcome == chat.Incomplete) {
		r.title(commit.Conversation, append(history, replies...))
	}
}

// ask streams the model's answer into the log, and returns once all of it is committed.
func (r *Runner) ask(ctx context.Context, cancel context.CancelCauseFunc, j job, history []*chat.Message) (gateway.Answer, error) {
	pen := r.writer.Pen(j.lease, cancel)
	pulse := newPulse(func(frame chat.Frame) { pen.Write(frame) }, j.route.Model, func(stuck bool) error {
		return r.publish(r.store.ChangeLeased(r.recording, j.lease, func(tx *chatdb.Tx) error {
			tx.SetConcerns(func(c *chat.Concerns) { c.Stuck = stuck })
			return nil
		}))
	})
	defer pulse.stop()
	messages, written := prompt(history), 0
	pen.Write(chat.Frame{Type: chat.MessageUpdate, MessageID: j.reply.ID, Sent: &chat.Sent{At: chat.Now(), Digest: digest(messages)}})
	answer, err := r.gateway.Chat(ctx, gateway.Call{
		Route: j.route, UserID: j.lease.OwnerID, ConversationID: j.lease.ConversationID, MessageID: j.reply.ID,
		Purpose: ledger.PurposeChat, Category: j.reply.Category, Messages: messages,
	}, gateway.Observer{
		Sending: pulse.sending,
		Retry: func(retry gateway.Retry) {
			pulse.backOff()
			pen.Write(chat.Frame{Type: chat.MessageUpdate, MessageID: j.reply.ID, Retry: &chat.Retry{
				Attempt: retry.Attempt, BackoffMS: retry.Backoff.Milliseconds(), Reason: chat.Clean(retry.Reason),
			}})
		},
		Delta: func(delta llm.Delta) {
			pulse.progress(delta)
			if delta == (llm.Delta{}) {
				return
			}
			if written += len(delta.Text) + len(delta.Reasoning); written > maxReplyBytes {
				cancel(errRunaway)
			} else if !pen.Write(chat.Delta(j.reply.ID, delta.Text, delta.Reasoning)) {
				pulse.pauseFor(func() { _ = pen.Flush(ctx) }) // A failure also cancels ctx.
			}
		},
	})
	if written > maxReplyBytes {
		err = errRunaway
	}
	pulse.stop()
	if flushErr := pen.Flush(r.recording); flushErr != nil {
		return answer, flushErr
	}
	return answer, err
}

// judge says how a reply ended.
func (r *Runner) judge(answer gateway.Answer, err error) (chat.Outcome, chat.Ending) {
	ending := chat.Ending{Usage: (*chat.Usage)(answer.Usage), Cost: answer.Cost}
	failure, failed := errors.AsType[*llm.Error](err)
	switch {
	case failed:
		ending.Error = &chat.Failure{Code: failure.Code, Message: chat.Clean(failure.Message), Retryable: failure.Retryable}
		return chat.Errored, ending
	case errors.Is(err, errShutdown):
		ending.Reason = "Glassbox was shut down before the reply ended."
		return chat.Interrupted, ending
	case errors.Is(err, errRunaway):
		ending.Reason = "The reply reached the limit of 4 MB."
		return chat.Incomplete, ending
	case err != nil:
		r.log.Error("a turn failed", "error", err)
		known := problem.From(err)
		ending.Error = &chat.Failure{Code: string(known.Code), Message: known.Message, Retryable: true}
		return chat.Errored, ending
	case answer.Incomplete != "":
		ending.Reason = chat.Clean(answer.Incomplete)
		return chat.Incomplete, ending
	case len(answer.ToolCalls) > 0:
		ending.Reason = "The model asked for a tool, but none was offered."
		return chat.Incomplete, ending
	}
	return chat.Complete, ending
}
