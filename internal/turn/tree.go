package turn

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/workspace"
)

// MaxTitleRunes is the length of the longest title that a person can give.
const MaxTitleRunes = 200

// Switch makes the branch through a message the current one, at the leaf last viewed there.
func (r *Runner) Switch(ctx context.Context, viewer chat.Viewer, conversationID, messageID string) error {
	return r.publish(r.store.Change(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		leaf, err := tx.LeafBelow(ctx, messageID)
		if err != nil || leaf == string(tx.Conversation.CurrentLeafID) {
			return err
		}
		tx.Write(chat.Update(chat.Change{CurrentLeafID: chat.To(chat.Optional(leaf))}))
		return tx.Choose(ctx, leaf)
	}))
}

// DeleteMessage deletes a message with all that descends from it. A reply running there is cut off.
// With confirmed above 0, it refuses to take more messages than that.
func (r *Runner) DeleteMessage(ctx context.Context, viewer chat.Viewer, conversationID, messageID string, confirmed int) error {
	return r.fence(r.store.Change(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		if tx.Conversation.RunID != "" {
			return chatdb.ErrRun
		}
		message, err := tx.Message(ctx, messageID)
		if err != nil {
			return err
		}
		ids, err := tx.Subtree(ctx, message.ID)
		if err != nil {
			return err
		} else if confirmed > 0 && len(ids) > confirmed {
			return problem.New(problem.BadRequest, "More messages have been added below this one, so nothing was deleted. It would now take %d: cancel, and delete it again.", len(ids))
		}
		open, err := tx.OpenReplies(ctx)
		if err == nil && slices.ContainsFunc(open, func(reply *chat.Message) bool { return slices.Contains(ids, reply.ID) }) {
			err = cutOff(ctx, tx, "The reply was stopped when another of its turn was deleted.")
		}
		if err != nil {
			return err
		}
		return remove(ctx, tx, message, ids)
	}))
}

func remove(ctx context.Context, tx *chatdb.Tx, message *chat.Message, subtree []string) error {
	nearest, err := tx.DeleteMessages(ctx, subtree, message.ParentID)
	if err != nil {
		return err
	}
	change := chat.Change{CurrentLeafID: chat.To(tx.Conversation.CurrentLeafID)}
	if slices.Contains(subtree, string(tx.Conversation.CurrentLeafID)) {
		change.CurrentLeafID, change.ErrorCode = chat.To(chat.Optional(nearest)), chat.To[chat.Optional]("")
		if tx.Conversation.WaitingOn == chat.OnNobody {
			change.WaitingOn = chat.To[chat.Wait]("")
		}
	}
	// Unless the owner gave it, the title was made from the first root.
	if message.Depth == 0 && !tx.Conversation.Named {
		if first, err := tx.FirstRoot(ctx); err != nil {
			return err
		} else if first == nil {
			change.Title = chat.To[chat.Optional]("")
		} else if first.Position > message.Position {
			change.Title = chat.To(draftTitle(first))
		}
	}
	if tx.Write(chat.Update(change)); change.ErrorCode.Set {
		tx.SetConcerns(func(c *chat.Concerns) { c.Failed = false })
	}
	return nil
}

// DeleteConversation deletes one of the viewer's own conversations. Its ledger rows stay.
func (r *Runner) DeleteConversation(ctx context.Context, viewer chat.Viewer, conversationID string) error {
	return r.fence(r.store.Delete(ctx, viewer, conversationID))
}

// Arrangement is what an owner can set on a conversation.
type Arrangement struct {
	Title    chat.Field[string] `json:"title"`
	Pinned   chat.Field[bool]   `json:"pinned"`
	Archived chat.Field[bool]   `json:"archived"`
	// An empty ProjectID or AssistantID takes it out of the one, or the other off it.
	ProjectID   chat.Field[chat.Optional] `json:"project_id"`
	AssistantID chat.Field[chat.Optional] `json:"assistant_id"`
}

// Arrange renames, pins, archives or moves a conversation, or binds an assistant to it.
func (r *Runner) Arrange(ctx context.Context, viewer chat.Viewer, conversationID string, to Arrangement) error {
	change := chat.Change{Pinned: to.Pinned, Archived: to.Archived, ProjectID: to.ProjectID, AssistantID: to.AssistantID}
	if to.Title.Set {
		title := strings.Join(words(to.Title.Value), " ")
		if title == "" || utf8.RuneCountInString(title) > MaxTitleRunes {
			return problem.Invalid("title", "A title has 1 to %d characters.", MaxTitleRunes)
		}
		change.Title, change.Named = chat.To(chat.Optional(title)), chat.To(true)
	}
	var s setup
	binding := Request{ProjectID: string(to.ProjectID.Value), AssistantID: string(to.AssistantID.Value)}
	if binding.ProjectID != "" || binding.AssistantID != "" {
		var err error
		if s.Setting, err = r.workspace.Setting(ctx, viewer.ID, binding.ProjectID, binding.AssistantID, ""); err != nil {
			return err
		}
	}
	return r.publish(r.store.Change(ctx, viewer, conversationID, func(tx *chatdb.Tx) error {
		if tx.Conversation.RunID != "" && (binding.ProjectID != "" || binding.AssistantID != "") {
			return chatdb.ErrRun
		}
		if to.AssistantID.Value == tx.Conversation.AssistantID {
			binding.AssistantID, s.Assistant, change.AssistantID = "", workspace.Assistant{}, chat.Field[chat.Optional]{}
		} else if to.AssistantID.Set {
			change.SupervisedByAssistant = chat.To(s.Assistant.Supervised)
		}
		if err := s.check(tx.Conversation, binding); err != nil {
			return err
		}
		if change != (chat.Change{}) {
			tx.Write(chat.Update(change))
		}
		return nil
	}))
}
