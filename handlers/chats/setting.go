package chats

import (
	"context"
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/paths"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

// maxKitBytes holds some hundreds of toolsets.
const maxKitBytes = 16 << 10

// setting reads what a conversation's page shows of the workspace. It contacts no MCP server.
func (h Handlers) setting(ctx context.Context, viewer chat.Viewer, site paths.Paths, c chat.Conversation) (s chatview.Setting, err error) {
	s = chatview.Setting{Paths: site, ConversationID: c.ID, Kept: c.Tools}
	if s.Shelf, err = h.Workspace.Shelf(ctx, viewer.ID); err != nil {
		return s, err
	}
	s.Project, s.Assistant = s.Shelf.Project(string(c.ProjectID)), s.Shelf.Assistant(string(c.AssistantID))
	s.Toolsets, err = h.Tools.Toolsets(ctx, viewer.ID)
	return s, err
}

// fillSetting gives a page its setting, with the picks of a refused form. The notice says what a new chat cannot have.
func (h Handlers) fillSetting(c *fiber.Ctx, page *chatview.Chat, at place) (notice string, err error) {
	conversation := page.Branch.Conversation
	if at.id == "" {
		conversation.ProjectID, conversation.AssistantID = chat.Optional(at.projectID), chat.Optional(at.assistantID)
	}
	s, err := h.setting(c.UserContext(), owner(c), web.Paths(c), conversation)
	if once, kept := pickedTools(c); kept.Set {
		s.Once, s.Kept = once, kept.Value
	}
	page.Setting = s
	if at.id != "" {
		return "", err
	}
	// A default model would be sent as a pick, and overrule the assistant's.
	if page.Composer.Error == "" && (s.Assistant.Model != "" || s.Assistant.Category != "") {
		page.Composer.Model, page.Composer.Category = "", s.Assistant.Category
	}
	if s.Project.ID != at.projectID {
		notice = "That project does not exist, or it was deleted. "
	}
	if s.Assistant.ID != at.assistantID {
		notice += "That assistant does not exist, or it is no longer shared."
	}
	return strings.TrimSpace(notice), err
}

// pickedTools reads the toolbox. A form without one leaves the conversation's tools as they are.
func pickedTools(c *fiber.Ctx) (once chat.Kit, kept chat.Field[chat.Kit]) {
	picks := posted(c, "tool")
	kit := func(prefix string) chat.Kit {
		var keys []string
		for _, pick := range picks {
			if key, ok := strings.CutPrefix(pick, prefix); ok {
				keys = append(keys, key)
			}
		}
		return chat.KitOf(keys...)
	}
	return kit(chatview.PickOnce), chat.Field[chat.Kit]{Set: len(picks) > 0, Value: kit(chatview.PickKept)}
}

// posted lists the values of a repeated field.
func posted(c *fiber.Ctx, name string) (values []string) {
	for _, value := range c.Request().PostArgs().PeekMulti(name) {
		values = append(values, chat.Clean(string(value)))
	}
	return values
}

func (h Handlers) showStart(c *fiber.Ctx) error {
	shelf, err := h.Workspace.Shelf(c.UserContext(), owner(c).ID)
	if err != nil {
		return err
	}
	return web.Dialog(c, "Project and assistant", nil, func(p ui.Page) templ.Component {
		return chatview.StartDialog(p, shelf, c.Query("project"), c.Query("assistant"))
	})
}
