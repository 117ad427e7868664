package providers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/gateway"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/views/providerview"
)

func (h *Handlers) showRoutes(c *fiber.Ctx) error {
	return h.renderRoutes(c, fiber.StatusOK, providerview.Routes{Edited: c.Query("category")})
}

func (h *Handlers) renderRoutes(c *fiber.Ctx, status int, routes providerview.Routes) (err error) {
	if routes.Chains, err = h.setup.Chains(c.UserContext()); err != nil {
		return err
	}
	if routes.Providers, err = h.setup.Providers(c.UserContext()); err != nil {
		return err
	}
	page := web.Page(c, "Routes")
	if _, shown := routes.Chains[routes.Edited]; shown {
		routes.Result, page.Flash = page.Flash, ""
	}
	return web.Render(c, status, providerview.RoutesPage(page, routes))
}

func (h *Handlers) refuseRoutes(c *fiber.Ctx, routes providerview.Routes, err error) error {
	fault, status, fixable := web.Fault(err)
	if !fixable {
		return err
	}
	routes.Fault = fault
	return h.renderRoutes(c, status, routes)
}

// routed returns to a category with a confirmation.
func routed(c *fiber.Ctx, category, message string) error {
	web.Flash(c, message)
	return web.Redirect(c, providerview.RoutesRoot, "category", category)
}

func (h *Handlers) addCategory(c *fiber.Ctx) error {
	name := strings.TrimSpace(c.FormValue("category"))
	if err := h.setup.AddCategory(c.UserContext(), name); err != nil {
		return h.refuseRoutes(c, providerview.Routes{NewName: name}, err)
	}
	return routed(c, name, "The category "+name+" was added.")
}

// editChain makes one change, named by model and not by place, so that a stale page cannot move or drop the wrong one.
func (h *Handlers) editChain(c *fiber.Ctx) error {
	category := c.Params("category")
	if provider.CheckCategory(category) != nil {
		return gateway.NoSuchCategory()
	}
	var action string
	for _, name := range []string{"add", "up", "down", "drop"} {
		if c.FormValue(name) != "" {
			action = name
		}
	}
	ref, _ := provider.ParseRef(c.FormValue(action))
	message := fmt.Sprintf("%s was taken out of %s.", ref, category)
	err := h.setup.EditChain(c.UserContext(), category, func(chain []provider.Ref) ([]provider.Ref, error) {
		chain, err := edited(chain, action, ref)
		if at := slices.Index(chain, ref); at >= 0 {
			message = fmt.Sprintf("%s is number %d of %d in %s.", ref, at+1, len(chain), category)
		}
		return chain, err
	})
	if err != nil {
		return h.refuseRoutes(c, providerview.Routes{Edited: category}, err)
	}
	return routed(c, category, message)
}

func edited(chain []provider.Ref, action string, ref provider.Ref) ([]provider.Ref, error) {
	at := slices.Index(chain, ref)
	switch {
	case ref.IsZero():
		return nil, problem.Invalid("chain", "Choose a model.")
	case action == "add":
		return append(chain, ref), nil
	case at < 0:
		return nil, problem.Invalid("chain", "That model is no longer in the chain. This is the chain as it is now.")
	case action == "drop":
		return slices.Delete(chain, at, at+1), nil
	}
	to := max(at-1, 0)
	if action == "down" {
		to = min(at+1, len(chain)-1)
	}
	chain[at], chain[to] = chain[to], chain[at]
	return chain, nil
}

func (h *Handlers) confirmCategoryRemoval(c *fiber.Ctx) error {
	category := c.Params("category")
	chains, err := h.setup.Chains(c.UserContext())
	if err != nil {
		return err
	}
	if _, exists := chains[category]; !exists || provider.BuiltIn(category) {
		return problem.New(problem.NotFound, "No admin has added a category of that name, or it was removed.")
	}
	return web.Render(c, fiber.StatusOK, providerview.RemoveCategoryPage(web.Page(c, "Remove the category "+category+"?"), category))
}

func (h *Handlers) removeCategory(c *fiber.Ctx) error {
	if err := h.setup.RemoveCategory(c.UserContext(), c.Params("category")); err != nil {
		return err
	}
	web.Flash(c, "The category "+c.Params("category")+" was removed.")
	return web.Redirect(c, providerview.RoutesRoot)
}
