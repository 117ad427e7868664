package turn

import (
	"context"
	"errors"

	"github.com/jmoiron/sqlx"

	"glassbox/db/chatdb"
	"glassbox/db/gatewaydb"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/problem"
)

const maxBatchBytes = 256 << 10

// Batch is the next piece of a relayed reply.
type Batch struct {
	// Number counts from 1. The output of one that was taken before is ignored, so a heartbeat repeats the last number.
	Number    int    `json:"number"`
	Text      string `json:"text"`
	Reasoning string `json:"reasoning"`
	// End is set once there is no more.
	End *Report `json:"end"`
}

// Take adds a batch to its reply, once however often it comes, and reports whether the browser should go on.
func (r *Relay) Take(ctx context.Context, viewer chat.Viewer, conversationID, turnID string, batch Batch) (running bool, err error) {
	if len(batch.Text)+len(batch.Reasoning) > maxBatchBytes {
		return false, problem.New(problem.TooLarge, "A batch holds at most %d KB of output.", maxBatchBytes>>10)
	}
	var outcome chat.Outcome
	var ending chat.Ending
	if batch.End != nil {
		if outcome, ending, err = batch.End.read(); err != nil {
			return false, err
		}
	}
	var relay chatdb.Relay
	change := func(fn func(*chatdb.Tx) error) error {
		return r.runner.publish(r.runner.store.Change(ctx, viewer, conversationID, func(tx *chatdb.Tx) (err error) {
			if relay, err = tx.Relay(ctx, turnID); err != nil {
				return err
			}
			return fn(tx)
		}))
	}
	if err := change(func(tx *chatdb.Tx) error { return r.advance(ctx, tx, &relay, batch) }); err != nil {
		return false, err
	}
	if relay.Bytes > maxReplyBytes {
		outcome, ending = r.runner.judge(gateway.Answer{}, errRunaway)
	} else if relay.Running && batch.End == nil {
		return true, nil
	}
	// A reply's row takes its text from the log, so it ends in a transaction after the one that wrote the last of it.
	var reply *chat.Message
	err = change(func(tx *chatdb.Tx) (err error) {
		if relay.Running {
			if _, err = endReplies(ctx, tx, "", outcome, ending); err != nil {
				return err
			}
		}
		reply, err = tx.Message(ctx, relay.ReplyID)
		return err
	})
	if err == nil {
		err = r.ledger.CloseRequest(ctx, turnID, ledgerOutcome(reply))
	}
	if problem.Is(err, problem.NotFound) {
		// The reply has been deleted, or its row summed.
		return false, nil
	}
	return false, err
}

// advance writes a batch's output and the status that follows, and renews both leases.
func (r *Relay) advance(ctx context.Context, tx *chatdb.Tx, relay *chatdb.Relay, batch Batch) error {
	if !relay.Running || relay.Bytes > maxReplyBytes {
		return nil
	}
	if batch.Number > relay.Batch+1 {
		return problem.Invalid("number", "Batch %d came before batch %d.", batch.Number, relay.Batch+1)
	}
	if batch.Number > relay.Batch {
		relay.Batch = batch.Number
		addOutput(tx, relay, chat.Delta(relay.ReplyID, batch.Text, batch.Reasoning))
	}
	showRelay(tx, *relay)
	tx.SetConcerns(func(c *chat.Concerns) { c.Stuck = relay.Now.Sub(relay.ProgressAt) >= r.stuckAfter })
	if err := tx.RenewRelay(ctx, *relay); err != nil {
		return err
	}
	return tx.Join(func(sql *sqlx.Tx) error { return gatewaydb.RenewDirect(ctx, sql, relay.TurnID) })
}

func addOutput(tx *chatdb.Tx, relay *chatdb.Relay, delta chat.Frame) {
	size := len(delta.TextDelta) + len(delta.ReasoningDelta)
	if relay.Bytes += size; size == 0 || relay.Bytes > maxReplyBytes {
		return
	}
	relay.ProgressAt, relay.WaitingOn = relay.Now, chat.OnReasoning
	if delta.TextDelta != "" {
		relay.TextAt, relay.WaitingOn = relay.Now, chat.OnNextToken
	}
	showRelay(tx, *relay)
	tx.Write(delta)
}

// showRelay writes the status that a relay's times imply, if that is new.
func showRelay(tx *chatdb.Tx, relay chatdb.Relay) {
	status, on := chat.Thinking, relay.WaitingOn
	if relay.Now.Sub(relay.TextAt) < chat.ReplyingFor {
		status, on = chat.Replying, ""
	}
	if status != tx.Conversation.Status {
		tx.Write(chat.Became(status, on))
	} else if on != tx.Conversation.WaitingOn {
		tx.Write(chat.Update(chat.Change{WaitingOn: chat.To(on)}))
	}
}

// hushRelays keeps the turn of a browser that has gone silent from counting as replying until its lease lapses.
func (r *Runner) hushRelays(ctx context.Context) error {
	leases, err := r.store.QuietRelays(ctx)
	failures := []error{err}
	for _, lease := range leases {
		err := r.publish(r.store.ChangeLeased(ctx, lease, func(tx *chatdb.Tx) error {
			relay, err := tx.Relay(ctx, lease.TurnID)
			if err == nil {
				showRelay(tx, relay)
			}
			return err
		}))
		if !errors.Is(err, chatdb.ErrFenced) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// endLapsed ends a turn whose lease has lapsed as interrupted, and says who let it lapse.
func endLapsed(ctx context.Context, tx *chatdb.Tx, lease chat.Lease) error {
	reason := tabGone
	_, err := tx.Relay(ctx, lease.TurnID)
	if problem.Is(err, problem.NotFound) {
		reason = "The server went down before the reply ended."
	} else if err != nil {
		return err
	}
	_, err = endReplies(ctx, tx, "", chat.Interrupted, chat.Ending{Reason: reason})
	return err
}
