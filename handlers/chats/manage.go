package chats

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/turn"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

// back is the page from which a conversation's options were opened.
func back(c *fiber.Ctx) string {
	from, err := url.Parse(cmp.Or(c.Query("back"), c.Get("HX-Current-URL"), c.Get(fiber.HeaderReferer)))
	if err != nil || from.Path == "" || strings.HasSuffix(from.Path, "/manage") || strings.HasSuffix(from.Path, "/delete") {
		return web.Paths(c).To("/c/" + url.PathEscape(c.Params("id")))
	}
	return web.Paths(c).Local(from.RequestURI())
}

func (h Handlers) showManage(c *fiber.Ctx) error { return h.manageDialog(c, nil) }

func (h Handlers) manageDialog(c *fiber.Ctx, refusal error) error {
	conversation, err := h.Source.Conversation(c.UserContext(), owner(c), c.Params("id"))
	if err != nil {
		return err
	}
	shelf, err := h.Workspace.Shelf(c.UserContext(), owner(c).ID)
	if err != nil {
		return err
	}
	if refusal != nil && c.Request().PostArgs().Has("project") {
		conversation.ProjectID, conversation.AssistantID = chat.Optional(c.FormValue("project")), chat.Optional(c.FormValue("assistant"))
	}
	return web.Dialog(c, "Conversation options", refusal, func(p ui.Page) templ.Component {
		return chatview.ManageDialog(p, conversation, shelf, c.FormValue("title", string(conversation.Title)), back(c))
	})
}

func (h Handlers) manage(c *fiber.Ctx) error {
	form := c.Request().PostArgs()
	flag := func(name string) chat.Field[bool] {
		return chat.Field[bool]{Set: form.Has(name), Value: c.FormValue(name) == "true"}
	}
	id := func(name string) chat.Field[chat.Optional] {
		return chat.Field[chat.Optional]{Set: form.Has(name), Value: chat.Optional(chat.Clean(string(form.Peek(name))))}
	}
	to := turn.Arrangement{
		Title: chat.Field[string]{Set: form.Has("title"), Value: c.FormValue("title")}, Pinned: flag("pinned"), Archived: flag("archived"),
		ProjectID: id("project"), AssistantID: id("assistant"),
	}
	if err := h.Runner.Arrange(c.UserContext(), owner(c), c.Params("id"), to); err != nil {
		return h.manageDialog(c, err)
	}
	if web.IsHTMX(c) {
		return c.SendStatus(fiber.StatusNoContent)
	}
	if to.Archived == chat.To(false) {
		web.Flash(c, "The conversation is back in the sidebar.")
	}
	return web.RedirectURL(c, back(c))
}

func (h Handlers) showDelete(c *fiber.Ctx) error {
	conversation, err := h.Source.Conversation(c.UserContext(), owner(c), c.Params("id"))
	if err != nil {
		return err
	}
	return web.Dialog(c, "Delete this conversation?", nil, func(p ui.Page) templ.Component { return chatview.DeleteDialog(p, conversation, back(c)) })
}

func (h Handlers) delete(c *fiber.Ctx) error {
	if err := h.Runner.DeleteConversation(c.UserContext(), owner(c), c.Params("id")); err != nil {
		return err
	}
	target := back(c)
	if strings.HasPrefix(target, web.Paths(c).To("/c/"+c.Params("id"))) {
		target = web.Paths(c).To("/")
	} else if web.IsHTMX(c) {
		return c.SendStatus(fiber.StatusNoContent)
	}
	web.Flash(c, "The conversation was deleted.")
	return web.RedirectURL(c, target)
}

func (h Handlers) archive(c *fiber.Ctx) error {
	listing, err := h.Source.List(c.UserContext(), owner(c), chat.Filter{Archived: true, Cursor: c.Query("cursor"), Limit: sidebarLength})
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, chatview.ArchivePage(web.Page(c, "Archive"), listing))
}
