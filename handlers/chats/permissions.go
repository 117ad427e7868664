package chats

import (
	"github.com/gofiber/fiber/v2"

	"glassbox/internal/chat"
)

// decide answers a tool's permission request, or extends it.
func (h Handlers) decide(c *fiber.Ctx) (err error) {
	var conversationID string
	if decision := c.Query("decision"); decision == "extend" {
		conversationID, err = h.Runner.Extend(c.UserContext(), owner(c), c.Params("permission"))
	} else {
		conversationID, err = h.Runner.Decide(c.UserContext(), owner(c), c.Params("permission"), chat.Decision(decision))
	}
	if err != nil {
		return err
	}
	return h.done(c, conversationID)
}
