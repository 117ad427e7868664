package turn

import (
	"context"
	"slices"
	"time"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
)

const (
	holdingAuthor = "Glassbox"
	// The reference that follows makes each one unique, so that a history which ends in it leads back to its conversation.
	holdingText = "A person has taken over this conversation, and has not answered your last message yet. Write again in a moment to get their answer. Reference: "
	// notePatience is how long a note about an exchange waits for the database.
	notePatience = 5 * time.Second
)

// Given records what the application got as its reply, so that a history which ends in it joins this conversation.
func (x *Exchange) Given(messageID string, reply llm.Message) {
	if mark := x.Request.Mark(x.token.ID, &reply); mark != nil {
		x.note("mark a reply", func(ctx context.Context) error { return x.runner.store.MarkReply(ctx, messageID, mark) })
	}
}

// Await records that the request stays open so long for an operator, or with 0 that it no longer does.
func (x *Exchange) Await(wait time.Duration) {
	x.note("note a waiting request", func(ctx context.Context) error { return x.runner.store.AwaitAnswer(ctx, x.MessageID, wait) })
}

// Abandon stops the request's reply, if one runs, since nobody is left to read it.
func (x *Exchange) Abandon(reason string) {
	x.note("stop an abandoned reply", func(ctx context.Context) error {
		return x.runner.oversee(ctx, x.Viewer, x.ConversationID, func(tx *chatdb.Tx) error {
			open, err := tx.OpenReplies(ctx)
			if err != nil || !slices.ContainsFunc(open, func(reply *chat.Message) bool { return string(reply.ParentID) == x.MessageID }) {
				return err
			}
			return cutOff(ctx, tx, reason)
		})
	})
}

// note makes a write that outlives the request, and whose failure must not cost the application its reply.
func (x *Exchange) note(task string, write func(context.Context) error) {
	ctx, cancel := context.WithTimeout(x.runner.recording, notePatience)
	defer cancel()
	if err := db.Persist(ctx, func() error { return write(ctx) }); !problem.Is(err, problem.NotFound) {
		x.runner.report(ctx, task, err)
	}
}

// Resume has the model answer the request once a person has handed back, and sets ReplyID.
func (x *Exchange) Resume(ctx context.Context) error {
	return x.start(ctx, x.ConversationID, func(tx *chatdb.Tx, j *job) error {
		if err := j.open(ctx, tx, x.Viewer, Request{Action: Regenerate, Target: x.MessageID}); err != nil {
			return err
		}
		return x.runner.allow(ctx, tx, j, false)
	})
}

// Hold adds the message that stands in for an operator's answer. It gives nil if the conversation has moved past the seq that was seen.
func (x *Exchange) Hold(ctx context.Context, seen int64) (message *chat.Message, err error) {
	err = x.runner.oversee(ctx, x.Viewer, x.ConversationID, func(tx *chatdb.Tx) error {
		if tx.Conversation.Seq != seen {
			return nil
		}
		message = written(chat.Operator, tx.Conversation.CurrentLeafID, holdingText+x.MessageID[len(x.MessageID)-8:])
		message.Author = holdingAuthor
		tx.SetConcerns(func(c *chat.Concerns) { c.Asked = true })
		return addUnanswered(ctx, tx, chat.Turn{ID: chatdb.NewID()}, message, chat.OnOperator)
	})
	return message, err
}
