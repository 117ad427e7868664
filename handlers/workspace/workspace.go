// Package workspace serves the pages for projects, assistants and prompts.
package workspace

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/db/workspacedb"
	"glassbox/handlers/kinds"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/tools"
	"glassbox/internal/turn"
	"glassbox/views/ui"
	"glassbox/views/workspaceview"
)

// Handlers serve the workspace.
type Handlers struct {
	Store  *workspacedb.Store
	Chats  *chatdb.Store
	Runner *turn.Runner
	// Toolsets, Models and Categories list what a person can pick.
	Toolsets   func(ctx context.Context, userID string) ([]tools.Toolset, error)
	Models     func(context.Context, account.Role) ([]ui.Option, error)
	Categories func(context.Context) ([]string, error)
}

// Mount adds the routes.
func (h Handlers) Mount(root fiber.Router) {
	h.projects().Mount(root)
	project := workspaceview.Projects.At(":id")
	root.Get(project, web.SignedIn, h.inProject(h.showProject))
	root.Post(project+"/pin", web.SignedIn, h.inProject(h.pin(true)))
	root.Post(project+"/unpin", web.SignedIn, h.inProject(h.pin(false)))
	root.Get(project+"/add", web.SignedIn, h.inProject(h.showMoveIn))
	root.Post(project+"/add", web.SignedIn, h.inProject(h.moveIn))
	root.Post(project+"/remove", web.SignedIn, h.inProject(h.moveOut))

	h.assistants().Mount(root)
	assistant, admin := workspaceview.Assistants.At(":id"), web.Require(account.Admin)
	root.Get(assistant, web.SignedIn, h.showAssistant)
	root.Post(assistant+"/supervise", web.SignedIn, admin, h.supervise(true))
	root.Post(assistant+"/unsupervise", web.SignedIn, admin, h.supervise(false))
	root.Post(assistant+"/unshare", web.SignedIn, admin, h.unshare)

	h.prompts().Mount(root)
}

// Listers are the three kinds, for search.
func (h Handlers) Listers() []kinds.Lister {
	return []kinds.Lister{h.projects().Items, h.assistants().Items, h.prompts().Items}
}

func (h Handlers) toolsets(c *fiber.Ctx) ([]tools.Toolset, error) {
	return h.Toolsets(c.UserContext(), web.User(c).ID)
}
