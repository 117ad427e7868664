package turn

import (
	"context"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// Stop ends the running turn, on whichever process holds it. With none running it does nothing.
func (r *Runner) Stop(ctx context.Context, viewer chat.Viewer, conversationID string) error {
	return r.oversee(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		switch {
		case !viewer.Interrupts(tx.Conversation):
			return errNotStuck
		case !tx.Conversation.Busy():
			return nil
		case viewer.Owns(tx.Conversation):
			return cutOff(ctx, tx, "The reply was stopped.")
		}
		if err := cutOff(ctx, tx, viewer.Name+" stopped the reply."); err != nil {
			return err
		}
		return tx.Audit(ctx, viewer, chat.StoppedReply, "")
	})
}

var errNotStuck = problem.New(problem.Forbidden, "This conversation is private, so an operator can stop or retry its reply only while it is stuck.")

// oversee commits a change that may end the running turn. Any holder finds that out at its next
// write or renewal; one in this process need not wait for it.
func (r *Runner) oversee(ctx context.Context, viewer chat.Viewer, conversationID string, fn func(*chatdb.Tx) error) error {
	commit, err := r.store.Oversee(ctx, viewer, conversationID, fn)
	if r.publish(commit, err) != nil {
		return err
	}
	for _, turn := range r.heldTurns() {
		if turn.lease.ConversationID == commit.Conversation.ID && turn.lease.Epoch < commit.Epoch {
			turn.cancel(chatdb.ErrFenced)
		}
	}
	return nil
}

// cutOff ends the running turn, if there is one, as stopped.
func cutOff(ctx context.Context, tx *chatdb.Tx, reason string) error {
	if !tx.Conversation.Busy() {
		return nil
	}
	_, err := endTurn(ctx, tx, chat.Stopped, chat.Ending{Reason: reason})
	return err
}

// endTurn ends each open reply with the output that the log holds, and fences the holder.
func endTurn(ctx context.Context, tx *chatdb.Tx, outcome chat.Outcome, ending chat.Ending) ([]*chat.Message, error) {
	replies, err := tx.OpenReplies(ctx)
	if err != nil {
		return nil, err
	}
	for _, reply := range replies {
		if err := tx.EndReply(ctx, reply, outcome, ending); err != nil {
			return nil, err
		}
	}
	if ending.Error != nil {
		tx.Write(chat.Update(chat.Change{ErrorCode: chat.To(chat.Optional(ending.Error.Code))}))
	} else if outcome == chat.Interrupted {
		tx.Write(chat.Update(chat.Change{ErrorCode: chat.To(chat.Optional(outcome))}))
	}
	tx.SetConcerns(func(c *chat.Concerns) {
		c.Stuck, c.Approval = false, false
		c.Failed = outcome == chat.Errored || outcome == chat.Interrupted
	})
	tx.Write(chat.Became(chat.Waiting, ""))
	return replies, tx.EndTurn(ctx)
}
