package chats

import (
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/artifacts"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/views/chatview"
	"glassbox/views/receiptview"
)

// panel is what the URL opens beside the conversation.
func (h Handlers) panel(c *fiber.Ctx, at place) (chatview.Panel, error) {
	if c.Query("artifact") != "" {
		return artifacts.Handlers{Source: h.Source, Renders: h.Renders}.Panel(c, at.id, at.view)
	}
	panel := chatview.Panel{CloseURL: web.Paths(c).To("/c/"+at.id, "leaf", at.view.Leaf, "around", at.view.Around)}
	if messageID := c.Query("receipt"); messageID != "" {
		receipt, err := h.receipt(c, owner(c), at.id, messageID)
		panel.Title, panel.Body = "Receipt", receiptview.Body(receipt)
		panel.CloseURL += "#" + chatview.ArticleID(messageID)
		return panel, err
	}
	if c.Query("tree") == "" {
		return panel, nil
	}
	shown, err := h.Source.Snapshot(c.UserContext(), owner(c), at.id, chat.View{Leaf: at.view.Leaf, Limit: 1})
	if err != nil {
		return panel, err
	}
	all, err := stream.ReadAll(c.UserContext(), h.Source, owner(c), at.id)
	panel.Title, panel.Body = "Tree", chatview.Tree(chatview.TreeMapOf(scope(c), all, shown.Tip))
	return panel, err
}

// panelAlone serves a script that opens the panel without reloading the page.
func (h Handlers) panelAlone(c *fiber.Ctx) error {
	panel, err := h.panel(c, placeOf(c, c.Params("id")))
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, chatview.SidePanel(panel))
}
