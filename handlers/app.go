// Package handlers assembles the HTTP app from the areas in its subpackages.
package handlers

import (
	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/handlers/about"
	"glassbox/handlers/accounts"
	"glassbox/handlers/admin"
	"glassbox/handlers/agents"
	"glassbox/handlers/api"
	"glassbox/handlers/artifacts"
	"glassbox/handlers/budgets"
	"glassbox/handlers/chats"
	"glassbox/handlers/dashboard"
	"glassbox/handlers/direct"
	"glassbox/handlers/knowledge"
	"glassbox/handlers/mcpservers"
	"glassbox/handlers/metrics"
	"glassbox/handlers/openai"
	"glassbox/handlers/providers"
	"glassbox/handlers/search"
	"glassbox/handlers/transfer"
	"glassbox/handlers/usage"
	"glassbox/handlers/web"
	"glassbox/handlers/workspace"
	"glassbox/internal/gateway"
	"glassbox/static"
)

// Areas are all the groups of routes. Their zero value mounts too, which lets a test list every route.
type Areas struct {
	Accounts  *accounts.Handlers
	Providers *providers.Handlers
	Admin     admin.Handlers
	Usage     usage.Handlers
	Budgets   budgets.Handlers
	BudgetAPI api.Budgets
	Chats     chats.Handlers
	Artifacts artifacts.Handlers
	Direct    direct.Handlers
	Search    search.Handlers
	Workspace workspace.Handlers
	Tools     mcpservers.Handlers
	Knowledge knowledge.Handlers
	Transfer  transfer.Handlers
	Agents    agents.Handlers
	Dashboard dashboard.Handlers
	About     about.Handlers
	Metrics   metrics.Handlers
	OpenAI    openai.Handlers
	API       api.Handlers

	ProviderAPI  api.Providers
	KnowledgeAPI api.Knowledge
}

func (a Areas) mount(root fiber.Router) {
	a.Accounts.Mount(root)
	a.Providers.Mount(root)
	a.Admin.Mount(root)
	a.Usage.Mount(root)
	a.Budgets.Mount(root)
	a.BudgetAPI.Mount(root)
	a.Chats.Mount(root)
	a.Artifacts.Mount(root)
	a.Direct.Mount(root)
	a.Search.Mount(root)
	a.Workspace.Mount(root)
	a.Tools.Mount(root)
	a.Knowledge.Mount(root)
	a.Transfer.Mount(root)
	a.Agents.Mount(root)
	a.Dashboard.Mount(root)
	a.About.Mount(root)
	a.Metrics.Mount(root)
	a.ProviderAPI.Mount(root)
	a.KnowledgeAPI.Mount(root)
	a.OpenAI.Mount(root)
	a.API.Mount(root)
}

// Site is what the app needs besides its areas.
type Site struct {
	web.Config
	Assets *static.Assets
	// InstanceID lets the gateway recognise this Glassbox behind any address.
	InstanceID string
	Contact    *db.Contact
	// Draining reports whether the server has been told to stop.
	Draining func() bool
}

// NewApp mounts the areas under the site's sub-path.
func NewApp(site Site, areas Areas) (*fiber.App, error) {
	site.Headers = map[string]string{gateway.InstanceHeader: site.InstanceID}
	app, err := web.NewApp(site.Config)
	if err != nil {
		return nil, err
	}
	root := app.Group(site.Paths.Prefix())
	root.Get("/static/:version/*", web.Asset, site.Assets.Handler())
	root.Get("/health", site.health)
	root.Get("/ready", site.ready)
	areas.mount(root)
	return app, nil
}

func (s Site) health(c *fiber.Ctx) error {
	if s.Contact.Away() {
		return c.Status(fiber.StatusServiceUnavailable).JSON(fiber.Map{"status": "degraded"})
	}
	return c.JSON(fiber.Map{"status": "ok"})
}

// ready is for a load balancer. A stopping process is still healthy, but takes no new turns.
func (s Site) ready(c *fiber.Ctx) error {
	if s.Draining() {
		return c.Status(fiber.StatusServiceUnavailable).JSON(fiber.Map{"status": "stopping"})
	}
	return s.health(c)
}
