package turn

import (
	"context"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
)

// Stop ends the running turn, on whichever process holds it. With none running it does nothing.
func (r *Runner) Stop(ctx context.Context, viewer chat.Viewer, conversationID string) error {
	holders := r.heldTurns()
	commit, err := r.store.Change(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		if !tx.Conversation.Busy() {
			return nil
		}
		_, err := endTurn(ctx, tx, chat.Stopped, chat.Ending{Reason: "The reply was stopped."})
		return err
	})
	if r.publish(commit, err) != nil || len(commit.Frames) == 0 {
		return err
	}
	// Any holder finds out at its next write or renewal. One in this process need not wait for that.
	for _, turn := range holders {
		if turn.lease.ConversationID == commit.Conversation.ID {
			turn.cancel(chatdb.ErrFenced)
		}
	}
	return nil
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
	tx.SetConcerns(func(c *chat.Concerns) {
		c.Stuck, c.Approval = false, false
		c.Failed = outcome == chat.Errored || outcome == chat.Interrupted
	})
	tx.Write(chat.Became(chat.Waiting, ""))
	return replies, tx.EndTurn(ctx)
}
