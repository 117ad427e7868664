// Package chats serves the chat page, its stream and its actions.
package chats

import (
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/gateway"
	"glassbox/internal/turn"
	"glassbox/views/chatview"
)

// Handlers serve the chat page.
type Handlers struct {
	Source  stream.ConversationSource
	Rooms   *stream.Rooms
	Renders *stream.Renders
	Streams *stream.Server
	Runner  *turn.Runner
	Catalog *gateway.Catalog
}

// Mount adds the routes.
func (h Handlers) Mount(router fiber.Router) {
	router.Get("/", web.SignedIn, h.show)
	router.Get("/c/:id", web.SignedIn, h.show)
	router.Get("/c/:id/latest", web.SignedIn, h.latest)
	router.Get("/c/:id/messages/:message/text", web.SignedIn, h.text)
	router.Get("/events", web.SignedIn, h.events)
	router.Post("/send", web.SignedIn, h.send)
	router.Post("/c/:id/stop", web.SignedIn, h.stop)
	router.Post("/c/:id/messages/:message/retry", web.SignedIn, h.rerun(turn.Regenerate))
	router.Post("/c/:id/messages/:message/continue", web.SignedIn, h.rerun(turn.Continue))
}

func scope(c *fiber.Ctx) chatview.Scope { return chatview.Scope{Paths: web.Paths(c)} }
