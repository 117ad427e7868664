package direct

import (
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/views/directview"
)

func (h Handlers) showProviders(c *fiber.Ctx) error {
	return h.renderProviders(c, fiber.StatusOK, directview.Listing{})
}

func (h Handlers) renderProviders(c *fiber.Ctx, status int, page directview.Listing) (err error) {
	if page.Providers, err = h.Providers.DirectProviders(c.UserContext()); err != nil {
		return err
	}
	return web.Render(c, status, directview.AdminPage(web.Page(c, "Direct providers"), page))
}

func (h Handlers) addProvider(c *fiber.Ctx) error {
	entered := provider.Direct{Name: c.FormValue("name"), BaseURL: c.FormValue("base_url")}
	added, err := provider.NewDirect(entered.Name, entered.BaseURL)
	if err == nil && isOurs(c, added) {
		err = problem.Invalid("base_url", "That is this Glassbox's own address, which people's keys must never reach.")
	}
	if err == nil {
		err = h.Providers.AddDirectProvider(c.UserContext(), added)
	}
	if fault, status, ok := web.Fault(err); ok {
		return h.renderProviders(c, status, directview.Listing{Entered: entered, Fault: fault})
	} else if err != nil {
		return err
	}
	web.Flash(c, added.Name+" is listed.")
	return web.Redirect(c, directview.AdminRoute)
}

func isOurs(c *fiber.Ctx, p provider.Direct) bool {
	return strings.EqualFold(p.Origin(), c.BaseURL()) || strings.HasPrefix(web.Paths(c).Absolute("/"), p.Origin()+"/")
}

func (h Handlers) removeProvider(c *fiber.Ctx) error {
	name := c.FormValue("name")
	baseURL, err := h.Providers.RemoveDirectProvider(c.UserContext(), name)
	if err != nil {
		return err
	}
	web.Flash(c, name+" is removed. Its address was "+baseURL)
	return web.Redirect(c, directview.AdminRoute)
}
