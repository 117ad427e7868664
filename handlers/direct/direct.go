// Package direct serves the page on which a browser calls a provider with a person's own key, and
// takes the text that it relays. No route here accepts a key.
package direct

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/db/gatewaydb"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/turn"
	"glassbox/views/chatview"
	"glassbox/views/directview"
)

// Handlers serve the direct page, and the admin's list of its providers.
type Handlers struct {
	Source    stream.ConversationSource
	Rooms     *stream.Rooms
	Renders   *stream.Renders
	Streams   *stream.Server
	Relay     *turn.Relay
	Chats     *chatdb.Store
	Providers *gatewaydb.Store
	// SupervisedByDefault says where a new chat's switch starts.
	SupervisedByDefault func(context.Context) (bool, error)
}

// Mount adds the routes.
func (h Handlers) Mount(root fiber.Router) {
	root.Get("/direct", web.SignedIn, h.show)
	root.Get("/direct/events", web.SignedIn, h.events)
	root.Post("/direct/turns", web.SignedIn, h.start)
	root.Post("/direct/:id/turns/:turn", web.SignedIn, h.take)

	admin := root.Group(directview.AdminRoute, web.SignedIn, web.Require(account.Admin))
	admin.Get("", h.showProviders)
	admin.Post("", h.addProvider)
	admin.Post("/remove", h.removeProvider)
}

func owner(c *fiber.Ctx) chat.Viewer { return web.Viewer(c).AsOwner() }

func scope(c *fiber.Ctx) chatview.Scope { return chatview.Scope{Paths: web.Paths(c), Direct: true} }
