// Package api serves /v1.
package api

import (
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/db/gatewaydb"
	"glassbox/handlers/files"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/gateway"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
	"glassbox/internal/turn"
)

const (
	sessionHeader = "X-Session-Id"
	// keepAliveEvery stays under the idle limits of common proxies.
	keepAliveEvery = 15 * time.Second
)

func keepAlive() []byte { return []byte(": keep-alive\n\n") }

// Handlers serve the API.
type Handlers struct {
	Source  stream.ConversationSource
	Streams *stream.Server
	Runner  *turn.Runner
	Catalog *gateway.Catalog
	Tools   *tools.Box
	Store   *chatdb.Store
	Ledger  *gatewaydb.Store
	Files   files.Handlers
}

// Mount adds the routes.
func (h Handlers) Mount(router fiber.Router) {
	router.Get("/openapi.json", describe)
	router.Post("/v1/files", files.OneFile(), web.Bearer, h.Files.Upload)
	v1 := router.Group("/v1", web.Bearer)
	v1.Get("/files/:id", h.Files.Serve)
	v1.Post("/chat", h.chat)
	v1.Get("/conversations", h.list)
	v1.Get("/conversations/:id", h.conversation)
	v1.Get("/conversations/:id/messages", h.messages)
	v1.Get("/conversations/:id/stream", h.frames)
	v1.Get("/conversations/:id/ws", h.socket)
	v1.Post("/conversations/:id/stop", h.act(h.Runner.Stop))
	v1.Post("/conversations/:id/takeover", h.act(h.Runner.TakeOver))
	v1.Post("/conversations/:id/release", h.act(h.Runner.Release))
	v1.Post("/conversations/:id/dismiss", h.act(h.Runner.Dismiss))
	v1.Post("/conversations/:id/messages", h.answer)
	v1.Post("/conversations/:id/ask", h.act(h.Runner.AskForHuman))
	v1.Delete("/conversations/:id/ask", h.act(h.Runner.Withdraw))
	v1.Delete("/conversations/:id/supervision", h.act(h.Runner.EndSupervision))
	v1.Patch("/conversations/:id", h.arrange)
	v1.Delete("/conversations/:id", h.deleteConversation)
	v1.Post("/messages/:id/regenerate", h.redo(turn.Regenerate))
	v1.Post("/messages/:id/edit", h.redo(turn.Edit))
	v1.Delete("/messages/:id", h.deleteMessage)
	v1.Post("/permissions/:id", h.decide)
	v1.Post("/permissions/:id/extend", h.extend)
	v1.Get("/events", h.events)
	v1.Get("/ledger", h.ledger)
}

// decode reads a JSON body, whatever its declared type.
func decode(c *fiber.Ctx, into any) error {
	err := json.Unmarshal(c.Body(), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return problem.Invalid(wrong.Field, "The field %s cannot be a JSON %s.", wrong.Field, wrong.Value)
	} else if ok {
		return problem.New(problem.BadRequest, "The body must be a JSON object.")
	} else if err != nil {
		return problem.New(problem.BadRequest, "The body is not valid JSON: %v.", err)
	}
	return nil
}

// count reads a whole number that is not negative. Empty text is 0.
func count(name, text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, problem.Invalid(name, "%s must be a whole number, 0 or more.", name)
	}
	return n, nil
}
