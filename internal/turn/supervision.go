package turn

import (
	"context"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// AskForHuman opens the viewer's own conversation to operators, and tells them that it needs one.
func (r *Runner) AskForHuman(ctx context.Context, viewer chat.Viewer, conversationID string) error {
	return r.publish(r.store.Change(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		if tx.Conversation.Concerns.Asked || tx.Conversation.Handler == chat.ByHuman {
			return nil
		} else if tx.Conversation.RunID != "" {
			return chatdb.ErrRun
		}
		if err := supervise(ctx, tx, viewer); err != nil {
			return err
		}
		tx.SetConcerns(func(c *chat.Concerns) { c.Asked = true })
		return tx.Audit(ctx, viewer, chat.Asked, "")
	}))
}

// Withdraw takes back the request for a human, and the conversation from one who has taken over. The conversation stays supervised.
func (r *Runner) Withdraw(ctx context.Context, viewer chat.Viewer, conversationID string) error {
	return r.publish(r.store.Change(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		if !tx.Conversation.Concerns.Asked && tx.Conversation.Handler == chat.ByAI {
			return nil
		}
		handBack(tx)
		tx.SetConcerns(func(c *chat.Concerns) { c.Asked = false })
		return tx.Audit(ctx, viewer, chat.Withdrew, "")
	}))
}

// EndSupervision makes the viewer's own conversation private, and the AI its handler.
func (r *Runner) EndSupervision(ctx context.Context, viewer chat.Viewer, conversationID string) error {
	return r.publish(r.store.Change(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		if !tx.Conversation.Supervised {
			return nil
		} else if tx.Conversation.SupervisionFixed() {
			return problem.New(problem.Forbidden, "An admin has made this conversation's assistant a supervised one. Take the assistant off it first.")
		}
		handBack(tx)
		tx.SetConcerns(func(c *chat.Concerns) { c.Asked = false })
		tx.Write(chat.Update(chat.Change{Supervised: chat.To(false)}))
		return tx.Audit(ctx, viewer, chat.Closed, "")
	}))
}

func supervise(ctx context.Context, tx *chatdb.Tx, viewer chat.Viewer) error {
	if tx.Conversation.Supervised {
		return nil
	}
	tx.Write(chat.Update(chat.Change{Supervised: chat.To(true)}))
	return tx.Audit(ctx, viewer, chat.Opened, "")
}
