package turn

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

var errNotOperator = problem.New(problem.Forbidden, "That needs the operator role. An admin can change your role.")

func handledBy(c chat.Conversation) error {
	return problem.New(problem.TurnInFlight, "%s has taken over this conversation.", c.HandlerName)
}

// TakeOver makes the operator the conversation's handler. It cuts off a running reply in the same
// transaction, so that no token lands after it.
func (r *Runner) TakeOver(ctx context.Context, viewer chat.Viewer, conversationID string) error {
	return r.oversee(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		switch c := tx.Conversation; {
		case !viewer.Operator:
			return errNotOperator
		case !viewer.Reads(c):
			return chatdb.ErrPrivate
		case c.RunID != "":
			return chatdb.ErrRun
		case viewer.Handles(c):
			return nil
		case c.Handler == chat.ByHuman:
			return handledBy(c)
		}
		if err := cutOff(ctx, tx, viewer.Name+" took over."); err != nil {
			return err
		}
		tx.Write(chat.Update(chat.Change{
			Handler: chat.To(chat.ByHuman), HandlerID: chat.To(chat.Optional(viewer.ID)), HandlerName: chat.To(chat.Optional(viewer.Name)),
			ErrorCode: chat.To[chat.Optional](""),
		}))
		tx.SetConcerns(func(c *chat.Concerns) { c.Asked, c.Failed = false, false })
		tx.Write(chat.Became(chat.Waiting, chat.OnOperator))
		return tx.Audit(ctx, viewer, chat.TookOver, "")
	})
}

// Answer adds the words of the operator who has taken over. A repeat with the same key and text adds nothing.
func (r *Runner) Answer(ctx context.Context, viewer chat.Viewer, conversationID, text, key string) (repeated bool, err error) {
	if err := (Request{Action: Send, Text: text, Key: key}).validate(); err != nil {
		return false, err
	}
	err = r.oversee(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		switch c := tx.Conversation; {
		case !viewer.Operator:
			return errNotOperator
		case !viewer.Reads(c):
			return chatdb.ErrPrivate
		case c.Handler != chat.ByHuman:
			return problem.New(problem.Forbidden, "The AI is handling this conversation. Take it over before you answer.")
		case !viewer.Handles(c):
			return problem.New(problem.Forbidden, "%s has taken over this conversation, so only they can answer.", c.HandlerName)
		}
		if key != "" {
			key = fmt.Sprintf("answer-%x", sha256.Sum256([]byte(viewer.ID+conversationID+key+"\x00"+text)))
		}
		message := written(chat.Operator, tx.Conversation.CurrentLeafID, text)
		message.Author = viewer.Name
		if err := addUnanswered(ctx, tx, chat.Turn{ID: chatdb.NewID(), Key: key}, message, ""); err != nil {
			return err
		}
		tx.SetConcerns(func(c *chat.Concerns) { c.Asked = false })
		return tx.Audit(ctx, viewer, chat.Answered, "")
	})
	if errors.Is(err, chatdb.ErrKeyTaken) {
		return true, nil
	}
	return false, err
}

// addUnanswered adds a message while a person handles the conversation. Its turn has no replies and
// ends at once: it only holds the request's key.
func addUnanswered(ctx context.Context, tx *chatdb.Tx, turn chat.Turn, message *chat.Message, then chat.Wait) error {
	turn.ReplyIDs = []string{}
	if _, err := tx.StartTurn(ctx, turn); err != nil {
		return err
	}
	if err := tx.AddMessage(ctx, message); err != nil {
		return err
	}
	tx.Write(chat.Update(chat.Change{CurrentLeafID: chat.To(chat.Optional(message.ID))}))
	if tx.Conversation.WaitingOn != then {
		tx.Write(chat.Became(chat.Waiting, then))
	}
	return tx.EndTurn(ctx)
}

// Release hands the conversation back to the AI.
func (r *Runner) Release(ctx context.Context, viewer chat.Viewer, conversationID string) error {
	return r.oversee(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		switch c := tx.Conversation; {
		case !viewer.Operator:
			return errNotOperator
		case !viewer.Reads(c):
			return chatdb.ErrPrivate
		case c.Handler != chat.ByHuman:
			return nil
		case !viewer.Releases(c):
			return problem.New(problem.Forbidden, "Only %s or an admin can hand this conversation back.", c.HandlerName)
		}
		handBack(tx)
		return tx.Audit(ctx, viewer, chat.HandedBack, "")
	})
}

func handBack(tx *chatdb.Tx) {
	if tx.Conversation.Handler != chat.ByHuman {
		return
	}
	tx.Write(chat.Update(chat.Change{Handler: chat.To(chat.ByAI), HandlerID: chat.To[chat.Optional](""), HandlerName: chat.To[chat.Optional]("")}))
	if tx.Conversation.Concerns.Asked {
		tx.Write(chat.Became(chat.Waiting, chat.OnNobody))
	} else if tx.Conversation.WaitingOn != "" {
		tx.Write(chat.Became(chat.Waiting, ""))
	}
	tx.SetConcerns(func(c *chat.Concerns) { c.Asked = false })
}

// reclaim hands back the conversations of operators who were demoted, disabled or deleted, and asks for another.
func (r *Runner) reclaim(ctx context.Context) error {
	abandoned, err := r.store.Abandoned(ctx)
	failures := []error{err}
	for _, c := range abandoned {
		failures = append(failures, r.publish(r.store.Change(ctx, chat.Viewer{ID: c.OwnerID}, c.ID, func(tx *chatdb.Tx) error {
			if tx.Conversation.HandlerID == c.HandlerID {
				handBack(tx)
				tx.SetConcerns(func(c *chat.Concerns) { c.Asked = true })
			}
			return nil
		})))
	}
	return errors.Join(failures...)
}

// Dismiss takes a failed conversation off the list of those that need a person.
func (r *Runner) Dismiss(ctx context.Context, viewer chat.Viewer, conversationID string) error {
	return r.oversee(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		failed := tx.Conversation.Concerns.Failed
		if tx.SetConcerns(func(c *chat.Concerns) { c.Failed = false }); !failed || viewer.Owns(tx.Conversation) {
			return nil
		}
		return tx.Audit(ctx, viewer, chat.Dismissed, "")
	})
}
