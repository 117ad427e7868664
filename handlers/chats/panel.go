package chats

import (
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/views/chatview"
	"glassbox/views/receiptview"
)

// panel is what the URL opens beside the conversation.
func (h Handlers) panel(c *fiber.Ctx, at place) (chatview.Panel, error) {
	panel := chatview.Panel{CloseURL: web.Paths(c).To("/c/"+at.id, "leaf", at.view.Leaf)}
	if messageID := c.Query("receipt"); messageID != "" {
		receipt, err := h.receipt(c.UserContext(), owner(c), at.id, messageID)
		panel.Title, panel.Body = "Receipt", receiptview.Body(receipt)
		panel.CloseURL += "#" + chatview.ArticleID(messageID)
		return panel, err
	}
	return panel, nil
}

// panelAlone serves a script that opens the panel without reloading the page.
func (h Handlers) panelAlone(c *fiber.Ctx) error {
	panel, err := h.panel(c, placeOf(c, c.Params("id")))
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, chatview.SidePanel(panel))
}
