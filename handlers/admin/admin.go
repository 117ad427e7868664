// Package admin serves the instance's settings and its audit log.
package admin

import (
	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/db/settingsdb"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/webhook"
	"glassbox/views/adminview"
)

// Handlers serves the settings page and the audit log.
type Handlers struct {
	Settings *settingsdb.Store
	Webhook  *webhook.Service
	Chats    *chatdb.Store
}

// Mount adds the routes, each with its guard, to the router of the sub-path.
func (h Handlers) Mount(root fiber.Router) {
	settings := root.Group(adminview.SettingsRoute, web.SignedIn, web.Require(account.Admin))
	settings.Get("", h.showSettings)
	settings.Post("", h.saveSettings)
	settings.Post("/webhook", h.setWebhook)
	settings.Post("/webhook/test", h.testWebhook)
	settings.Get("/webhook/remove", h.confirmRemoveWebhook)
	settings.Post("/webhook/remove", h.removeWebhook)

	root.Get(adminview.AuditRoute, web.SignedIn, web.Require(account.Admin), h.showAudit)
}
