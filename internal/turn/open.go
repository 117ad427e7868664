package turn

import (
	"context"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// open writes the turn's first frames.
func (j *job) open(ctx context.Context, tx *chatdb.Tx, viewer chat.Viewer, req Request) (err error) {
	if req.Action == Replace {
		if req.Target, err = j.displace(ctx, tx, viewer); err != nil {
			return err
		}
	}
	j.turn.ConversationID, j.turn.After = tx.Conversation.ID, tx.Conversation.Seq
	if tx.Conversation.Handler == chat.ByHuman {
		return j.leaveForOperator(ctx, tx, req)
	}
	if j.lease, err = tx.StartTurn(ctx, j.turn); err != nil {
		return err
	}
	change := chat.Change{
		CurrentLeafID: chat.To(chat.Optional(j.reply.ID)), Category: chat.To(j.reply.Category),
		Model: chat.To(chat.Optional(j.route.Model.String())), ErrorCode: chat.To[chat.Optional](""),
	}
	if tx.Conversation.Seq == 0 {
		change.Title, change.Supervised = chat.To(draftTitle(req.Text)), chat.To(req.Supervised)
	} else if req.Supervised {
		if err := supervise(ctx, tx, viewer); err != nil {
			return err
		}
	}
	if j.reply.ParentID, err = place(ctx, tx, req); err != nil {
		return err
	}
	if err := tx.AddMessage(ctx, j.reply); err != nil {
		return err
	}
	tx.Write(chat.Update(change))
	tx.SetConcerns(func(c *chat.Concerns) { c.Failed = false })
	tx.Write(chat.Became(chat.Thinking, chat.OnFirstToken))
	j.written = true
	return nil
}

// displace cuts off the latest reply for another model's, and returns its id.
func (j *job) displace(ctx context.Context, tx *chatdb.Tx, viewer chat.Viewer) (string, error) {
	c := tx.Conversation
	if !viewer.Interrupts(c) {
		return "", errNotStuck
	}
	latest, err := tx.Message(ctx, string(c.CurrentLeafID))
	switch {
	case err != nil:
		return "", err
	case viewer.Owns(c):
		return latest.ID, cutOff(ctx, tx, "The reply was stopped, to be retried.")
	case latest.Picked && latest.Provider != j.reply.Provider && !c.Supervised:
		return "", problem.Invalid("model", "The owner picked the provider %s for this private reply. Retry on one of its models, or stop the reply.", latest.Provider)
	}
	// The owner's own choice of model stands for their next message.
	j.reply.Picked, j.reply.Why = latest.Picked && latest.Provider == j.reply.Provider, viewer.Name+", an operator, retried the reply on it."
	if err := cutOff(ctx, tx, viewer.Name+" stopped the reply, to retry it."); err != nil {
		return "", err
	}
	return latest.ID, tx.Audit(ctx, viewer, chat.Retried, j.route.Model.String())
}

func (j *job) leaveForOperator(ctx context.Context, tx *chatdb.Tx, req Request) error {
	if req.Action != Send {
		return handledBy(tx.Conversation)
	}
	if req.Shown {
		req.Target = ""
	}
	parent, err := parentOf(ctx, tx, req)
	if err != nil {
		return err
	}
	j.turn.ReplyIDs = nil
	return addUnanswered(ctx, tx, j.turn, written(chat.User, parent, req.Text), chat.OnOperator)
}

// written is a person's message.
func written(role chat.Role, parent chat.Optional, text string) *chat.Message {
	return &chat.Message{
		ID: chatdb.NewID(), ParentID: parent, Role: role,
		Parts: []chat.Part{{Kind: chat.TextPart, Text: chat.Clean(text)}}, Outcome: chat.Complete,
	}
}

// parentOf is the message under which a request sends.
func parentOf(ctx context.Context, tx *chatdb.Tx, req Request) (chat.Optional, error) {
	if leaf := tx.Conversation.CurrentLeafID; req.Target == "" || req.Target == string(leaf) {
		return leaf, nil
	}
	target, err := tx.Message(ctx, req.Target)
	return chat.Optional(target.ID), err
}

// place returns the parent of the new reply, adding the person's message if the request has one.
func place(ctx context.Context, tx *chatdb.Tx, req Request) (chat.Optional, error) {
	if req.Action == Send {
		parent, err := parentOf(ctx, tx, req)
		if err != nil {
			return "", err
		}
		message := written(chat.User, parent, req.Text)
		return chat.Optional(message.ID), tx.AddMessage(ctx, message)
	}
	target, err := tx.Message(ctx, req.Target)
	switch {
	case err != nil:
		return "", err
	case target.Role == chat.User && req.Action != Continue:
		return chat.Optional(target.ID), nil
	case target.Role != chat.Assistant:
		return "", problem.New(problem.BadRequest, "That message is not a reply from the AI.")
	case req.Action != Continue:
		return target.ParentID, nil
	case target.Outcome == chat.Complete:
		return "", problem.New(problem.BadRequest, "That reply is complete, so there is nothing to continue.")
	}
	return chat.Optional(target.ID), nil
}
