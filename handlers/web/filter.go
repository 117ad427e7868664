package web

import (
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// Filter reads status=, needs=, q= and cursor= for a list of conversations.
func Filter(c *fiber.Ctx) (chat.Filter, error) {
	filter := chat.Filter{
		Status: chat.Status(c.Query("status")), Needs: chat.Need(c.Query("needs")),
		Query: strings.TrimSpace(chat.Clean(c.Query("q"))), Cursor: c.Query("cursor"),
	}
	if !slices.Contains([]chat.Status{"", chat.Thinking, chat.Replying, chat.Waiting}, filter.Status) {
		return chat.Filter{}, problem.Invalid("status", "The status filter must be thinking, replying or waiting.")
	}
	if filter.Needs != "" && !slices.Contains(chat.Needs(), filter.Needs) {
		return chat.Filter{}, problem.Invalid("needs", "The needs filter must be approval, stuck, asked or failed.")
	}
	return filter, nil
}
