package turn

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/completion"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
)

// job is a turn that has been stored and is ready to run.
type job struct {
	turn    chat.Turn
	lease   chat.Lease
	replies []*reply
	tokenID string
	setup   setup
	// tools are open while the turn runs. Those with a key in inDoubt ask, whatever was allowed before.
	inDoubt []string
	tools   tools.Open
	// sent is another application's request, if the turn answers one.
	sent *completion.Request
	// step is set in the conversation of an agent's run. Its turn ends when abandoned does.
	step      *Step
	abandoned context.Context
	// history leads to the replies. It is nil until it has been read.
	history []*chat.Message
	// written says that there are replies to run, and that only the commit was left to do.
	written bool
}

// reply is one of a turn's replies, as it was stored, with the models that may give it.
type reply struct {
	*chat.Message
	plan gateway.Plan
	// hold is its first reservation, under a budget.
	hold *gateway.Hold
}

func (j *job) call(about *reply, purpose, category string, messages []llm.Message) gateway.Call {
	return gateway.Call{
		UserID: j.lease.OwnerID, TokenID: j.tokenID, ConversationID: j.lease.ConversationID, MessageID: about.ID,
		Purpose: purpose, Category: category, Messages: messages,
	}
}

// runIfStored settles a start whose commit was in doubt.
func (r *Runner) runIfStored(j job) {
	var running []string
	err := db.Persist(r.working, func() (err error) {
		running, err = r.store.RenewLeases(r.working, []string{j.turn.ID})
		return err
	})
	if err != nil || len(running) == 0 {
		r.releaseHolds(j)
		r.busy.Done()
		return
	}
	r.run(j)
}

func (r *Runner) run(j job) {
	defer r.busy.Done()
	ctx, cancel := r.hold(j.lease)
	defer r.release(j.lease)
	defer cancel(nil)
	if j.step != nil {
		defer context.AfterFunc(j.abandoned, func() { cancel(context.Cause(j.abandoned)) })()
	}

	readyErr := db.Persist(ctx, func() (err error) {
		if j.history == nil {
			j.history, err = r.store.Context(ctx, j.lease, string(j.replies[0].ParentID))
		}
		return err
	})
	pen := r.writer.Pen(j.lease, cancel)
	if readyErr == nil && j.sent == nil && j.setup.kit() != "" {
		if readyErr = r.openTools(ctx, &j, pen); j.tools.Close != nil {
			defer j.tools.Close()
		}
	}
	voices := newChorus(len(j.replies), func(frame chat.Frame) { pen.Write(frame) }, func(stuck bool) error {
		return r.publish(r.store.ChangeLeased(r.recording, j.lease, func(tx *chatdb.Tx) error {
			tx.SetConcerns(func(c *chat.Concerns) { c.Stuck = stuck })
			return nil
		}))
	})
	var replies sync.WaitGroup
	var titled atomic.Bool
	for i, reply := range j.replies {
		replies.Go(func() {
			defer r.contain(j.lease, cancel)
			answer, err := gateway.Answer{}, readyErr
			if err == nil {
				a := asker{runner: r, job: &j, reply: reply, pen: pen, pulse: voices.pulse(i, reply.plan.Routes[0].Model, r.lastOutage)}
				if j.step != nil && j.step.Call != nil {
					answer, err = a.perform(ctx)
				} else {
					answer, err = a.ask(ctx)
				}
				voices.leave(i)
			}
			r.gateway.Release(ctx, reply.hold)
			if flushErr := pen.Flush(r.recording); flushErr != nil {
				err = flushErr
			} else if ctx.Err() != nil && err != nil {
				err = context.Cause(ctx)
			}
			if conversation, ended := r.end(j.lease, reply.ID, answer, err); ended != nil && j.sent == nil && j.step == nil && titled.CompareAndSwap(false, true) {
				r.title(conversation, j.tokenID, append(slices.Clip(j.history), ended))
			}
		})
	}
	replies.Wait()
}

// contain lets the lease of a turn that panics lapse, so that the sweeper ends it.
func (r *Runner) contain(lease chat.Lease, cancel context.CancelCauseFunc) {
	if cause := recover(); cause != nil {
		r.log.Error("a turn panicked", "conversation", lease.ConversationID, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
		cancel(chatdb.ErrFenced)
	}
}

// end records how a reply ended, unless its turn was fenced. It returns the reply if the model answered.
func (r *Runner) end(lease chat.Lease, replyID string, answer gateway.Answer, err error) (chat.Conversation, *chat.Message) {
	if errors.Is(err, chatdb.ErrFenced) {
		return chat.Conversation{}, nil
	}
	outcome, ending := r.judge(answer, err)
	var commit chatdb.Commit
	var ended *chat.Message
	record := func() (err error) {
		commit, err = r.store.ChangeLeased(r.recording, lease, func(tx *chatdb.Tx) (err error) {
			ended, err = endReplies(r.recording, tx, replyID, outcome, ending)
			return err
		})
		return r.publish(commit, err)
	}
	err = db.Persist(r.recording, func() error { return r.ending.pass(r.recording, record) })
	if err != nil && !errors.Is(err, chatdb.ErrFenced) {
		r.log.Error("could not end a reply", "conversation", lease.ConversationID, "error", err)
	}
	if err != nil || outcome != chat.Complete && outcome != chat.Incomplete {
		return chat.Conversation{}, nil
	}
	return commit.Conversation, ended
}

// judge says how a reply ended.
func (r *Runner) judge(answer gateway.Answer, err error) (chat.Outcome, chat.Ending) {
	ending := chat.Ending{Usage: (*chat.Usage)(answer.Usage), Cost: answer.Cost}
	failure, failed := errors.AsType[*llm.Error](err)
	switch {
	case failed:
		ending.Error = &chat.Failure{Code: failure.Code, Message: chat.Clean(failure.Message), Retryable: failure.Retryable}
		return chat.Errored, ending
	case errors.Is(err, ErrShutdown):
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
