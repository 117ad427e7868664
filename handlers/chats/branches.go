package chats

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/handlers/files"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/turn"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

func (h Handlers) earlier(c *fiber.Ctx) error {
	articles, err := h.Renders.Earlier(c.UserContext(), h.Source, stream.Ticket{Viewer: owner(c), ConversationID: c.Params("id"), Scope: scope(c)}, c.Query("upto"))
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, articles)
}

// switchBranch leaves the reader at the message. Where the branch's latest messages don't reach back
// to it, that takes a new page.
func (h Handlers) switchBranch(c *fiber.Ctx) error {
	id, messageID := c.Params("id"), c.Params("message")
	if err := h.Runner.Switch(c.UserContext(), owner(c), id, messageID); err != nil {
		return err
	}
	branch, err := h.Source.Snapshot(c.UserContext(), owner(c), id, chat.View{Limit: chat.PageLength})
	if err != nil {
		return err
	}
	var around string
	if branch.Message(messageID) == nil {
		around = messageID
	} else if web.IsHTMX(c) {
		return h.done(c, id)
	}
	return web.RedirectURL(c, web.Paths(c).To("/c/"+id, "around", around)+"#"+url.PathEscape(cmp.Or(c.Query("focus"), chatview.ArticleID(messageID))))
}

// subject reads the message in the URL, with a composer that starts on the model that it, or the answer to it, used.
func (h Handlers) subject(c *fiber.Ctx) (s chatview.Subject, composer chatview.Composer, err error) {
	branch, err := h.Source.Snapshot(c.UserContext(), owner(c), c.Params("id"), chat.View{Leaf: c.Params("message"), Limit: chat.PageLength})
	if err != nil {
		return s, composer, err
	} else if branch.Conversation.RunID != "" {
		return s, composer, chatdb.ErrRun
	}
	if s = (chatview.Subject{ConversationID: branch.Conversation.ID, Message: branch.Message(c.Params("message"))}); s.Message == nil {
		return s, composer, fiber.ErrNotFound
	}
	branch.Messages = slices.DeleteFunc(branch.Messages, func(m *chat.Message) bool {
		return m.Depth > s.Depth && s.Role != chat.User || m.Depth > s.Depth+1 || m.Depth == s.Depth && m.ID != s.ID
	})
	return s, composer, h.fillComposer(c, &composer, branch)
}

func (h Handlers) more(c *fiber.Ctx) error {
	s, composer, err := h.subject(c)
	if err != nil {
		return err
	}
	return web.Dialog(c, "Message "+strconv.Itoa(s.Depth+1), nil, func(p ui.Page) templ.Component { return chatview.MoreDialog(p, s, composer) })
}

func (h Handlers) showEdit(c *fiber.Ctx) error { return h.editDialog(c, nil) }

func (h Handlers) editDialog(c *fiber.Ctx, refusal error) error {
	s, composer, err := h.subject(c)
	if err != nil {
		return err
	}
	attached := s.FileIDs()
	if composer.Draft = s.Text(); refusal != nil {
		draft, _ := web.Draft(c)
		composer.Draft, composer.Model, attached = chat.Clean(draft), choice(c, "model"), files.Listed(c)
	}
	if composer.Attachments, err = h.Store.Attachments(c.UserContext(), owner(c).ID, attached); err != nil {
		return err
	}
	return web.Dialog(c, "Edit message", refusal, func(p ui.Page) templ.Component { return chatview.EditDialog(p, s, composer) })
}

func (h Handlers) edit(c *fiber.Ctx) error {
	req := turn.Request{Action: turn.Edit, ConversationID: c.Params("id"), Target: c.Params("message")}
	if err := h.draft(c, &req, files.Listed(c)); err != nil {
		return err
	}
	id, err := h.start(c, &req)
	if err != nil {
		return h.editDialog(c, err)
	}
	return h.done(c, id)
}

func (h Handlers) showDeleteMessage(c *fiber.Ctx) error { return h.deleteMessageDialog(c, nil) }

func (h Handlers) deleteMessageDialog(c *fiber.Ctx, refusal error) error {
	s, _, err := h.subject(c)
	if err != nil {
		return err
	}
	count, err := h.Store.SubtreeSize(c.UserContext(), owner(c), s.ConversationID, s.ID)
	if err != nil {
		return err
	}
	return web.Dialog(c, "Delete "+ui.Count(count, "message")+"?", refusal, func(p ui.Page) templ.Component {
		return chatview.DeleteMessageDialog(p, s, count)
	})
}

func (h Handlers) deleteMessage(c *fiber.Ctx) error {
	id := c.Params("id")
	confirmed, _ := strconv.Atoi(c.FormValue("count"))
	err := h.Runner.DeleteMessage(c.UserContext(), owner(c), id, c.Params("message"), max(confirmed, 1))
	if problem.Is(err, problem.NotFound) {
		// Another tab may have been first, which leaves the same result.
		_, err = h.Source.Conversation(c.UserContext(), owner(c), id)
	}
	if err != nil {
		return h.deleteMessageDialog(c, err)
	}
	return h.done(c, id)
}
