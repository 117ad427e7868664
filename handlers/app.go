// Package handlers assembles the HTTP app from the areas in its subpackages.
package handlers

import (
	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/handlers/web"
	"glassbox/internal/gateway"
	"glassbox/static"
)

// Area is a group of routes.
type Area interface {
	Mount(fiber.Router)
}

// Site is what the app needs besides its areas.
type Site struct {
	web.Config
	Assets *static.Assets
	// InstanceID lets the gateway recognise this Glassbox behind any address.
	InstanceID string
	Contact    *db.Contact
}

// NewApp mounts the areas under the site's sub-path.
func NewApp(site Site, areas ...Area) (*fiber.App, error) {
	site.Headers = map[string]string{gateway.InstanceHeader: site.InstanceID}
	app, err := web.NewApp(site.Config)
	if err != nil {
		return nil, err
	}
	root := app.Group(site.Paths.Prefix())
	root.Get("/static/:version/*", site.Assets.Handler())
	root.Get("/health", site.health)
	for _, area := range areas {
		area.Mount(root)
	}
	return app, nil
}

func (s Site) health(c *fiber.Ctx) error {
	if s.Contact.Away() {
		return c.Status(fiber.StatusServiceUnavailable).JSON(fiber.Map{"status": "degraded"})
	}
	return c.JSON(fiber.Map{"status": "ok"})
}
