package turn

import (
	"context"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// Stop ends the running turn, on whichever process holds it. With none running it does nothing.
// In the conversation of an agent's run it stops the run.
func (r *Runner) Stop(ctx context.Context, viewer chat.Viewer, conversationID string) error {
	return r.StopAt(ctx, viewer, conversationID, "")
}

// StopAt is Stop for someone who saw the conversation at a leaf, and means no later reply.
func (r *Runner) StopAt(ctx context.Context, viewer chat.Viewer, conversationID, leaf string) error {
	return r.oversee(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		switch err := mayInterrupt(viewer, tx.Conversation, leaf); {
		case err != nil:
			return err
		case tx.Conversation.RunID != "":
			return stopRun(ctx, tx, viewer)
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

func mayInterrupt(viewer chat.Viewer, c chat.Conversation, leaf string) error {
	if !viewer.Interrupts(c) {
		return problem.New(problem.Forbidden, "This conversation is private, so an operator can stop or retry its reply only while it is stuck.")
	} else if leaf != "" && leaf != string(c.CurrentLeafID) {
		return problem.New(problem.TurnInFlight, "The conversation has moved on to another reply, so nothing was changed.")
	}
	return nil
}

// oversee commits a change that may end the running turn.
func (r *Runner) oversee(ctx context.Context, viewer chat.Viewer, conversationID string, fn func(*chatdb.Tx) error) error {
	return r.fence(r.store.Oversee(ctx, viewer, conversationID, fn))
}

// fence publishes a commit and cancels a turn that it ended. Any holder finds that out at its next
// write or renewal; one in this process need not wait for it.
func (r *Runner) fence(commit chatdb.Commit, err error) error {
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
	_, err := endReplies(ctx, tx, "", chat.Stopped, chat.Ending{Reason: reason})
	return err
}

// endReplies ends one open reply, or with no id all, with the output that the log holds, and returns
// the last that it ended. Once none is open it ends the turn, which fences the holder.
func endReplies(ctx context.Context, tx *chatdb.Tx, id string, outcome chat.Outcome, ending chat.Ending) (ended *chat.Message, err error) {
	replies, err := tx.OpenReplies(ctx)
	if err != nil {
		return nil, err
	}
	running := false
	for _, reply := range replies {
		if id != "" && reply.ID != id {
			running = true
		} else if ended, err = reply, tx.EndReply(ctx, reply, outcome, ending); err != nil {
			return nil, err
		}
	}
	// A run goes on by itself, or else says that it has failed.
	ofRun := tx.Conversation.RunID != ""
	if ending.Error != nil {
		tx.Write(chat.Update(chat.Change{ErrorCode: chat.To(chat.Optional(ending.Error.Code))}))
	} else if outcome == chat.Interrupted && !ofRun {
		tx.Write(chat.Update(chat.Change{ErrorCode: chat.To(chat.Optional(outcome))}))
	}
	tx.SetConcerns(func(c *chat.Concerns) {
		c.Failed = c.Failed || !ofRun && (outcome == chat.Errored || outcome == chat.Interrupted)
		c.Stuck, c.Approval = c.Stuck && running, c.Approval && running
	})
	if running {
		return ended, nil
	}
	var next chat.Wait
	if ofRun && outcome != chat.Stopped {
		next = chat.OnRun
	}
	tx.Write(chat.Became(chat.Waiting, next))
	return ended, tx.EndTurn(ctx)
}
