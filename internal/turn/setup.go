package turn

import (
	"cmp"
	"context"
	"slices"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/workspace"
)

// setup is what a turn is given besides its messages, worked out before it is stored.
type setup struct {
	workspace.Setting
	ownerID, category string
	// picked are the toolsets of the person's message, and kept those of the conversation. The project and the assistant add theirs.
	picked, kept chat.Kit
	// bound is the assistant that a new conversation starts with, even if its first message calls another.
	bound workspace.Assistant
}

func (s setup) kit() chat.Kit {
	return chat.KitOf(s.picked, s.kept, s.Project.Tools, s.Assistant.Tools)
}

// borrowed reports whether someone else writes the assistant's instructions.
func (s setup) borrowed() bool { return s.Assistant.ID != "" && s.Assistant.OwnerID != s.ownerID }

func (s setup) persona() *chat.Persona {
	if s.Assistant.ID == "" {
		return nil
	}
	return &chat.Persona{ID: s.Assistant.ID, Name: s.Assistant.Name, Avatar: s.Assistant.Avatar}
}

// setUp reads a request's setting. Asking again keeps the tools and the @ of the message that was asked.
func (r *Runner) setUp(ctx context.Context, viewer chat.Viewer, req Request) (s setup, err error) {
	c := chat.Conversation{OwnerID: viewer.ID, ProjectID: chat.Optional(req.ProjectID), AssistantID: chat.Optional(req.AssistantID)}
	if req.ConversationID != "" {
		reader := viewer.AsOwner()
		if req.Action == Replace {
			reader = viewer
		}
		if c, err = r.store.Unredacted(ctx, reader, req.ConversationID); err != nil {
			return s, err
		} else if c.RunID != "" {
			return s, chatdb.ErrRun
		}
	}
	s.ownerID, s.picked, s.kept = c.OwnerID, req.Tools, c.Tools
	if req.KeepTools.Set {
		s.kept = req.KeepTools.Value
	}
	text := req.Text
	if target := cmp.Or(req.Target, string(c.CurrentLeafID)); req.Action != Send && target != "" {
		exchange, err := r.store.Exchange(ctx, c, target)
		if err != nil {
			return s, err
		}
		s.picked = chat.KitOf(s.picked, exchange[0].Tools)
		if req.Action != Edit {
			text = exchange[0].Text()
		}
	}
	if s.Setting, err = r.workspace.Setting(ctx, c.OwnerID, string(c.ProjectID), string(c.AssistantID), chat.Clean(workspace.Mention(text))); err != nil {
		return s, err
	}
	if err := s.check(c, req); err != nil {
		return s, err
	}
	if req.ConversationID == "" && req.AssistantID != "" {
		if s.bound, err = r.bind(ctx, c, req, s); err != nil {
			return s, err
		}
	}
	s.category, err = r.category(ctx, req.Category, s.Assistant.Category, c.Category)
	return s, err
}

// bind checks a new conversation's own assistant, which an @ in its first message leaves out of the setting.
func (r *Runner) bind(ctx context.Context, c chat.Conversation, req Request, s setup) (_ workspace.Assistant, err error) {
	if s.Assistant.ID != req.AssistantID {
		if s.Setting, err = r.workspace.Setting(ctx, c.OwnerID, req.ProjectID, req.AssistantID, ""); err != nil {
			return s.Assistant, err
		}
	}
	return s.Assistant, s.check(c, req)
}

// check never lets an assistant open a conversation to operators without its owner having been told.
func (s setup) check(c chat.Conversation, req Request) error {
	fresh, called := req.ConversationID == "", s.Assistant.ID != string(c.AssistantID)
	switch {
	case fresh && req.ProjectID != "" && s.Project.ID == "":
		return problem.Invalid("project", "That project does not exist, or it was deleted.")
	case fresh && req.AssistantID != "" && s.Assistant.ID == "":
		return problem.Invalid("assistant", "That assistant does not exist, or it is no longer shared.")
	case s.Assistant.Supervised && (fresh || called) && !c.Supervised && !req.Supervised:
		return problem.Invalid("assistant", "%s answers only in supervised chats, which operators can read. Start a new chat with it.", s.Assistant.Name)
	}
	return nil
}

// category is the assistant's, else the request's, else the conversation's last. An admin may have removed a stored one.
func (r *Runner) category(ctx context.Context, asked, assistants, last string) (string, error) {
	if wanted := cmp.Or(assistants, asked, last, provider.Categories()[0]); wanted == asked || slices.Contains(provider.Categories(), wanted) {
		return wanted, nil
	}
	known, err := r.catalog.Categories(ctx)
	for _, category := range []string{assistants, asked, last} {
		if category != "" && (category == asked || slices.Contains(known, category)) {
			return category, err
		}
	}
	return provider.Categories()[0], err
}
