// Package openai serves the part of /v1 that other applications reach with OpenAI's clients.
package openai

import (
	"github.com/gofiber/fiber/v2"

	"glassbox/db/gatewaydb"
	"glassbox/db/settingsdb"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/gateway"
	"glassbox/internal/turn"
)

const sessionHeader = "X-Session-Id"

// Handlers serve OpenAI's API.
type Handlers struct {
	Source   stream.ConversationSource
	Streams  *stream.Server
	Runner   *turn.Runner
	Catalog  *gateway.Catalog
	Gateway  *gateway.Gateway
	Limits   *gatewaydb.Store
	Settings *settingsdb.Store
}

// Mount adds the routes. It goes before the rest of /v1, whose group would run the guard twice.
func (h Handlers) Mount(router fiber.Router) {
	router.Post(web.CompletionsRoute, web.Bearer, web.LargeBody, h.complete)
	router.Post(web.EmbeddingsRoute, web.Bearer, web.LargeBody, h.embed)
	router.Get(web.ModelsRoute, web.Bearer, h.models)
	router.Get(web.ModelsRoute+"/*", web.Bearer, h.model)
}
