// Package accounts serves signing in and out, one-time links, one's own settings and the admin's
// pages for people.
package accounts

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/workspacedb"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/views/ui"
)

// Handlers serves the account pages.
type Handlers struct {
	auth        *auth.Service
	workspace   *workspacedb.Store
	hasProvider func(context.Context) (bool, error)
	models      func(context.Context, account.Role) ([]ui.Option, error)
}

// New makes the handlers. hasProvider decides where set-up leads; models lists a role's choices for a
// default model, other than Auto.
func New(service *auth.Service, workspace *workspacedb.Store, hasProvider func(context.Context) (bool, error), models func(context.Context, account.Role) ([]ui.Option, error)) *Handlers {
	return &Handlers{auth: service, workspace: workspace, hasProvider: hasProvider, models: models}
}

// Mount adds the routes, each with its guard, to the router of the sub-path.
func (h *Handlers) Mount(root fiber.Router) {
	root.Get("/login", web.Public, h.showLogin)
	root.Post("/login", web.Public, h.signIn)
	root.Post("/logout", signOutOnce, web.SignedIn, h.signOut)
	for _, kind := range []account.LinkKind{account.Setup, account.Invite, account.Reset} {
		root.Get("/"+string(kind)+"/:secret", web.Public, h.showLink(kind))
		root.Post("/"+string(kind)+"/:secret", web.Public, h.redeemLink(kind))
	}

	settings := root.Group("/settings", web.SignedIn)
	settings.Get("", h.showSettings)
	settings.Post("", h.saveSettings)
	settings.Post("/instructions", h.saveInstructions)
	settings.Post("/password", h.changePassword)
	settings.Post("/tokens", h.createToken)
	settings.Post("/tokens/:id/revoke", h.revokeToken)

	root.Get("/admin", func(c *fiber.Ctx) error { return web.Redirect(c, "/admin/people") })
	people := root.Group("/admin/people", web.SignedIn, web.Require(account.Admin))
	people.Get("", h.showPeople)
	people.Post("", h.invite)
	people.Post("/invitations/:id/withdraw", h.withdrawInvitation)
	people.Get("/:id", h.showPerson)
	people.Post("/:id/role", h.setRole)
	people.Post("/:id/reset", h.issueResetLink)
	people.Post("/:id/disable", h.disable)
	people.Post("/:id/enable", h.enable)
	people.Get("/:id/delete", h.confirmDelete)
	people.Post("/:id/delete", h.delete)
}

func origin(c *fiber.Ctx) auth.Origin {
	return auth.Origin{Addr: web.ClientAddr(c), Browser: web.Browser(c)}
}
