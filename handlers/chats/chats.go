// Package chats serves the chat page, its stream and its actions.
package chats

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/db/gatewaydb"
	"glassbox/db/workspacedb"
	"glassbox/handlers/files"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/tools"
	"glassbox/internal/turn"
	"glassbox/views/chatview"
)

// Handlers serve the chat page.
type Handlers struct {
	Source    stream.ConversationSource
	Rooms     *stream.Rooms
	Renders   *stream.Renders
	Streams   *stream.Server
	Runner    *turn.Runner
	Catalog   *gateway.Catalog
	Store     *chatdb.Store
	Ledger    *gatewaydb.Store
	Files     files.Handlers
	Workspace *workspacedb.Store
	Tools     *tools.Box
	// SupervisedByDefault says where a new chat's switch starts.
	SupervisedByDefault func(context.Context) (bool, error)
}

// Mount adds the routes.
func (h Handlers) Mount(router fiber.Router) {
	router.Get("/", web.SignedIn, h.show)
	router.Get("/c/:id", web.SignedIn, h.show)
	router.Get("/c/:id/latest", web.SignedIn, h.latest)
	router.Get("/c/:id/messages/:message/text", web.SignedIn, h.text)
	router.Get("/events", web.SignedIn, h.events)
	router.Post("/send", files.WithMessage(), web.SignedIn, h.send)
	router.Post("/files", files.OneFile(), web.SignedIn, h.Files.Upload)
	router.Get("/files/:id", web.SignedIn, h.Files.Serve)
	router.Post("/files/:id/discard", web.SignedIn, h.Files.Discard)
	router.Get("/c/:id/messages/:message/receipt", web.SignedIn, h.receiptPage)
	router.Post("/c/:id/stop", web.SignedIn, h.act(h.Runner.Stop))
	router.Get("/c/:id/ask", web.SignedIn, h.askPage)
	router.Post("/c/:id/ask", web.SignedIn, h.act(h.Runner.AskForHuman))
	router.Post("/c/:id/withdraw", web.SignedIn, h.act(h.Runner.Withdraw))
	router.Get("/c/:id/privacy", web.SignedIn, h.privacyPage)
	router.Post("/c/:id/privacy", web.SignedIn, h.act(h.Runner.EndSupervision))
	router.Post("/c/:id/messages/:message/retry", web.SignedIn, h.rerun(turn.Regenerate))
	router.Get("/c/:id/earlier", web.SignedIn, h.earlier)
	router.Post("/c/:id/messages/:message/switch", web.SignedIn, h.switchBranch)
	router.Get("/c/:id/messages/:message/more", web.SignedIn, h.more)
	router.Get("/c/:id/messages/:message/edit", web.SignedIn, h.showEdit)
	router.Post("/c/:id/messages/:message/edit", web.SignedIn, h.edit)
	router.Get("/c/:id/messages/:message/delete", web.SignedIn, h.showDeleteMessage)
	router.Post("/c/:id/messages/:message/delete", web.SignedIn, h.deleteMessage)
	router.Get("/c/:id/manage", web.SignedIn, h.showManage)
	router.Post("/c/:id/manage", web.SignedIn, h.manage)
	router.Get("/c/:id/delete", web.SignedIn, h.showDelete)
	router.Post("/c/:id/delete", web.SignedIn, h.delete)
	router.Post("/permissions/:permission", web.SignedIn, h.decide)
	router.Get("/start", web.SignedIn, h.showStart)
	router.Get("/palette", web.SignedIn, h.palette)
	router.Get("/prompts", web.SignedIn, h.listPrompts)
	router.Get("/prompts/use", web.SignedIn, h.usePrompt)
	router.Post("/prompts/use", web.SignedIn, h.usePrompt)
	router.Get("/archive", web.SignedIn, h.archive)
	router.Post("/c/:id/messages/:message/continue", web.SignedIn, h.rerun(turn.Continue))
}

// owner is the viewer of a chat page, which shows nobody else's conversation.
func owner(c *fiber.Ctx) chat.Viewer { return web.Viewer(c).AsOwner() }

func scope(c *fiber.Ctx) chatview.Scope { return chatview.Scope{Paths: web.Paths(c)} }
