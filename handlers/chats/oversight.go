package chats

import (
	"context"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/paths"
	"glassbox/views/chatview"
)

const actsPerPage = 100

// oversight spares a private conversation the query for an audience that it cannot have.
func (h Handlers) oversight(ctx context.Context, viewer chat.Viewer, site paths.Paths, c chat.Conversation) (o chatview.Oversight, err error) {
	if o = (chatview.Oversight{Paths: site, Conversation: c}); c.Supervised {
		o.Audience, err = h.Store.Audience(ctx, viewer, c.ID)
	}
	return o, err
}

func (h Handlers) fullOversight(c *fiber.Ctx) (o chatview.Oversight, err error) {
	o.Paths = web.Paths(c)
	if o.Conversation, err = h.Source.Conversation(c.UserContext(), owner(c), c.Params("id")); err == nil {
		o.Audience, err = h.Store.Audience(c.UserContext(), owner(c), o.Conversation.ID)
	}
	return o, err
}

func (h Handlers) askPage(c *fiber.Ctx) error {
	o, err := h.fullOversight(c)
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, chatview.AskPage(web.Page(c, "Ask for a human"), o))
}

func (h Handlers) privacyPage(c *fiber.Ctx) error {
	o, err := h.fullOversight(c)
	if err != nil {
		return err
	}
	acts, err := h.Store.Acts(c.UserContext(), owner(c), chatdb.ActQuery{
		ConversationID: o.Conversation.ID, Before: int64(c.QueryInt("before")), Limit: actsPerPage + 1,
	})
	if err != nil {
		return err
	}
	var older string
	if len(acts) > actsPerPage {
		acts = acts[:actsPerPage]
		older = o.Paths.To("/c/"+o.Conversation.ID+"/privacy", "before", strconv.FormatInt(acts[actsPerPage-1].ID, 10))
	}
	return web.Render(c, fiber.StatusOK, chatview.PrivacyPage(web.Page(c, "Privacy"), o, acts, older))
}
