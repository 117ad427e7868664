package turn

import (
	"context"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
)

// Amendment is a change that a person makes themselves, which a model would make by calling a tool.
type Amendment struct {
	ConversationID string
	// Target is the message that it follows, by default the current leaf.
	Target string
	// Note says in the transcript what was changed.
	Note            string
	Tool, Arguments string
}

// Amend adds the change as the person's message and starts no reply: the model reads it on the next turn.
// It is refused while a turn runs.
func (r *Runner) Amend(ctx context.Context, viewer chat.Viewer, change Amendment) error {
	return r.publish(r.store.Change(ctx, viewer, change.ConversationID, func(tx *chatdb.Tx) error {
		parent, err := parentOf(ctx, tx, Request{Target: change.Target})
		if err != nil {
			return err
		}
		message := written(chat.User, parent, change.Note)
		call := &chat.ToolCall{ID: "own_" + message.ID, Name: change.Tool, Arguments: chat.Clean(change.Arguments)}
		message.Parts = append(message.Parts, chat.Part{Kind: chat.ToolCallPart, Call: call})
		turn := chat.Turn{ID: chatdb.NewID(), ConversationID: tx.Conversation.ID, After: tx.Conversation.Seq}
		if err := addUnanswered(ctx, tx, turn, message, tx.Conversation.WaitingOn); err != nil {
			return err
		}
		return tx.Choose(ctx, message.ID)
	}))
}
