package turn

import (
	"context"
	"strings"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// open writes the turn's first frames.
func (j *job) open(ctx context.Context, tx *chatdb.Tx, viewer chat.Viewer, req Request) (err error) {
	if req.Action == Replace {
		if req.Target, err = j.displace(ctx, tx, viewer, req.Target); err != nil {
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
	first := j.replies[0]
	change := chat.Change{
		CurrentLeafID: chat.To(chat.Optional(first.ID)), Category: chat.To(first.Category),
		Model: chat.To(chat.Optional(first.plan.Routes[0].Model.String())), ErrorCode: chat.To[chat.Optional](""),
	}
	if tx.Conversation.Archived {
		change.Archived = chat.To(false)
	}
	if tx.Conversation.Seq == 0 {
		change.Supervised = chat.To(req.Supervised)
		if req.ProjectID != "" || req.AssistantID != "" {
			change.ProjectID, change.AssistantID = chat.To(chat.Optional(req.ProjectID)), chat.To(chat.Optional(req.AssistantID))
			change.SupervisedByAssistant = chat.To(j.setup.bound.Supervised)
		}
	} else if req.Supervised {
		if err := supervise(ctx, tx, viewer); err != nil {
			return err
		}
	}
	if req.KeepTools.Set && req.KeepTools.Value != tx.Conversation.Tools {
		change.Tools = req.KeepTools
	}
	// The message keeps what was picked for it, for when it is asked again.
	req.Tools = j.setup.picked
	atLeaf := req.Target == "" || req.Target == string(tx.Conversation.CurrentLeafID)
	parent, err := place(ctx, tx, req)
	if err != nil {
		return err
	}
	if tx.Conversation.Title == "" && parent.Depth == 0 && parent.Role == chat.User {
		change.Title = chat.To(draftTitle(parent))
	}
	for _, reply := range j.replies {
		reply.ParentID = chat.Optional(parent.ID)
		if err := tx.AddMessage(ctx, reply.Message); err != nil {
			return err
		}
	}
	tx.Write(chat.Update(change))
	// At the leaf, the path is already the chosen one and the newest child wins, so a long path is not walked.
	if !atLeaf || first.Compared {
		if err := tx.Choose(ctx, first.ID); err != nil {
			return err
		}
	}
	tx.SetConcerns(func(c *chat.Concerns) { c.Failed = false })
	tx.Write(chat.Became(chat.Thinking, chat.OnFirstToken))
	j.written = true
	return nil
}

// displace cuts off the latest reply for another model's, and returns its id.
func (j *job) displace(ctx context.Context, tx *chatdb.Tx, viewer chat.Viewer, seen string) (string, error) {
	c := tx.Conversation
	if err := mayInterrupt(viewer, c, seen); err != nil {
		return "", err
	}
	// The owner may have switched to another branch while the reply runs.
	open, err := tx.OpenReplies(ctx)
	if err == nil && len(open) == 0 {
		open = make([]*chat.Message, 1)
		open[0], err = tx.Message(ctx, string(c.CurrentLeafID))
	}
	if err != nil {
		return "", err
	}
	latest, next := open[0], j.replies[0]
	switch {
	case viewer.Owns(c):
		return latest.ID, cutOff(ctx, tx, "The reply was stopped, to be retried.")
	case latest.Picked && latest.Provider != next.Provider && !c.Supervised:
		return "", problem.Invalid("model", "The owner picked the provider %s for this private reply. Retry on one of its models, or stop the reply.", latest.Provider)
	}
	// The owner's own choice of model stands for their next message.
	next.Pick = latest.Pick
	next.Picked, next.Why = latest.Picked && latest.Provider == next.Provider, viewer.Name+", an operator, retried the reply on it."
	if err := cutOff(ctx, tx, viewer.Name+" stopped the reply, to retry it."); err != nil {
		return "", err
	}
	return latest.ID, tx.Audit(ctx, viewer, chat.Retried, next.plan.Routes[0].Model.String())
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
	message, err := composed(ctx, tx, parent, req)
	if err != nil {
		return err
	}
	// That counts and announces it, in case the operator has looked away.
	tx.SetConcerns(func(c *chat.Concerns) { c.Asked = true })
	if err := addUnanswered(ctx, tx, j.turn, message, chat.OnOperator); err != nil || req.Target == "" {
		return err
	}
	return tx.Choose(ctx, message.ID)
}

// written is a person's message.
func written(role chat.Role, parent chat.Optional, text string) *chat.Message {
	return &chat.Message{
		ID: chatdb.NewID(), ParentID: parent, Role: role,
		Parts: []chat.Part{{Kind: chat.TextPart, Text: chat.Clean(text)}}, Outcome: chat.Complete,
	}
}

// composed is the message that a request sends, with its attachments.
func composed(ctx context.Context, tx *chatdb.Tx, parent chat.Optional, req Request) (*chat.Message, error) {
	message := written(chat.User, parent, req.Text)
	if message.Tools = req.Tools; strings.TrimSpace(req.Text) == "" {
		message.Parts = nil
	}
	files, err := tx.Attachments(ctx, req.Attachments)
	for _, file := range files {
		message.Parts = append(message.Parts, chat.Part{Kind: chat.AttachmentPart, File: &file})
	}
	return message, err
}

// parentOf is the message under which a request sends.
func parentOf(ctx context.Context, tx *chatdb.Tx, req Request) (chat.Optional, error) {
	if leaf := tx.Conversation.CurrentLeafID; req.Target == "" || req.Target == string(leaf) {
		return leaf, nil
	}
	target, err := tx.Message(ctx, req.Target)
	return chat.Optional(target.ID), err
}

// place returns the parent of the new replies, adding the person's message if the request has one.
func place(ctx context.Context, tx *chatdb.Tx, req Request) (*chat.Message, error) {
	add := func(parent chat.Optional) (*chat.Message, error) {
		message, err := composed(ctx, tx, parent, req)
		if err != nil {
			return nil, err
		}
		return message, tx.AddMessage(ctx, message)
	}
	if req.Action == Send {
		parent, err := parentOf(ctx, tx, req)
		if err != nil {
			return nil, err
		}
		return add(parent)
	}
	target, err := tx.Message(ctx, req.Target)
	switch {
	case err != nil:
		return nil, err
	case req.Action == Edit && target.Role != chat.User:
		return nil, problem.New(problem.BadRequest, "Only your own messages can be edited. Retry a reply instead.")
	case req.Action == Edit:
		return add(target.ParentID)
	case target.Role == chat.User && req.Action != Continue:
		return target, nil
	case target.Role != chat.Assistant:
		return nil, problem.New(problem.BadRequest, "That message is not a reply from the AI.")
	case req.Action != Continue && target.ParentID == "":
		return nil, problem.New(problem.BadRequest, "That reply answers no message, so it cannot be asked for again.")
	case req.Action != Continue:
		return tx.Message(ctx, string(target.ParentID))
	case target.Outcome == chat.Complete:
		return nil, problem.New(problem.BadRequest, "That reply is complete, so there is nothing to continue.")
	}
	return target, nil
}
