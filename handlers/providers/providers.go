// Package providers serves the admin's pages for providers, models, prices and routes.
package providers

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/views/providerview"
	"glassbox/views/ui"
)

// Handlers serves /admin/providers and /admin/routes.
type Handlers struct {
	// LocalHost replaces localhost in the addresses that are suggested for local model servers.
	LocalHost string

	setup *gateway.Setup
}

// New makes the handlers.
func New(setup *gateway.Setup) *Handlers { return &Handlers{setup: setup} }

// Mount adds the routes. The provider being added goes through the same model routes as a stored
// one, under the name "new".
func (h *Handlers) Mount(router fiber.Router) {
	add := func(method, path string, handler fiber.Handler) {
		router.Add(method, providerview.Root+path, web.SignedIn, web.Require(account.Admin), handler)
	}
	add(fiber.MethodGet, "", h.showOverview)
	add(fiber.MethodPost, "", h.setDefault)
	add(fiber.MethodGet, "/"+provider.DraftName, h.showDraft)
	add(fiber.MethodPost, "/"+provider.DraftName, h.connectDraft)
	add(fiber.MethodGet, "/"+provider.PricesName, showPrices)
	router.Post(providerview.PricesRoute, pricesUpload(), web.SignedIn, web.Require(account.Admin), h.loadPrices)
	add(fiber.MethodGet, "/:name", h.editing(h.showConnection))
	add(fiber.MethodPost, "/:name", h.editing(h.saveConnection))
	add(fiber.MethodGet, "/:name/models", h.editing(h.showChoice))
	add(fiber.MethodGet, "/:name/model", h.editing(h.showModel))
	add(fiber.MethodPost, "/:name/model", h.editing(h.saveModel))
	add(fiber.MethodPost, "/:name/test", h.test)
	add(fiber.MethodGet, "/:name/remove", h.stored(h.confirmRemoval))
	add(fiber.MethodPost, "/:name/remove", h.stored(h.remove))
	add(fiber.MethodGet, "/:name/several", h.stored(h.showSeveral))
	add(fiber.MethodPost, "/:name/several", h.stored(h.addSeveral))
	add(fiber.MethodPost, "/:name/refresh", h.stored(h.refresh))
	add(fiber.MethodPost, "/:name/disable", h.stored(h.disable))
	add(fiber.MethodPost, "/:name/enable", h.stored(h.enable))

	routes := router.Group(providerview.RoutesRoot, web.SignedIn, web.Require(account.Admin))
	routes.Get("", h.showRoutes)
	routes.Post("", h.addCategory)
	routes.Post("/:category", h.editChain)
	routes.Get("/:category/remove", h.confirmCategoryRemoval)
	routes.Post("/:category/remove", h.removeCategory)
}

// subject is the provider that a request is about.
type subject struct {
	provider.Provider
	draft bool
}

func (s subject) view() providerview.Subject {
	preset, _ := provider.FindPreset(s.Preset)
	preset.Kind = cmp.Or(s.Kind, preset.Kind)
	return providerview.Subject{Name: s.Name, Preset: preset, Draft: s.draft, HasKey: s.SealedKey != nil, KeyLost: s.KeyLost}
}

// editing gives a handler the provider that the path names, which must be one that can be changed.
func (h *Handlers) editing(handle func(*fiber.Ctx, subject) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		switch c.Params("name") {
		case provider.EnvironmentName:
			return problem.New(problem.Forbidden, "That provider is set by the server's variables. To change it, change those and restart.")
		case provider.DraftName:
			draft, err := h.setup.Draft(c.UserContext(), web.User(c).ID)
			if problem.Is(err, problem.NotFound) {
				web.Flash(c, "That form was already finished, or it expired.")
				return web.Redirect(c, providerview.Root)
			} else if err != nil {
				return err
			}
			return handle(c, subject{Provider: draft, draft: true})
		}
		found, err := h.named(c)
		if err != nil {
			return err
		}
		return handle(c, subject{Provider: found})
	}
}

// stored is editing for what cannot be done to a draft.
func (h *Handlers) stored(handle func(*fiber.Ctx, subject) error) fiber.Handler {
	return h.editing(func(c *fiber.Ctx, s subject) error {
		if s.draft {
			return fiber.ErrNotFound
		}
		return handle(c, s)
	})
}

func (h *Handlers) named(c *fiber.Ctx) (provider.Provider, error) {
	all, err := h.setup.Providers(c.UserContext())
	if err != nil {
		return provider.Provider{}, err
	}
	at := slices.IndexFunc(all, func(p provider.Provider) bool { return p.Name == c.Params("name") })
	if at < 0 {
		return provider.Provider{}, problem.New(problem.NotFound, "There is no provider of that name. It may have been removed.")
	}
	return all[at], nil
}

func (h *Handlers) showOverview(c *fiber.Ctx) error {
	return h.renderOverview(c, fiber.StatusOK, providerview.Overview{})
}

// renderOverview completes an overview that holds the last request's result, if it has one.
func (h *Handlers) renderOverview(c *fiber.Ctx, status int, overview providerview.Overview) (err error) {
	if overview.Providers, err = h.setup.Providers(c.UserContext()); err != nil {
		return err
	}
	if overview.Default, err = h.setup.Default(c.UserContext()); err != nil {
		return err
	}
	return web.Render(c, status, providerview.OverviewPage(web.Page(c, "Providers"), overview))
}

func (h *Handlers) renderFailure(c *fiber.Ctx, message string) error {
	return h.renderOverview(c, fiber.StatusOK, providerview.Overview{Fault: ui.Fault{Message: message}})
}

func (h *Handlers) setDefault(c *fiber.Ctx) error {
	ref, _ := provider.ParseRef(c.FormValue("model"))
	if err := h.setup.SetDefault(c.UserContext(), ref); err != nil {
		if fault, status, ok := web.Fault(err); ok {
			return h.renderOverview(c, status, providerview.Overview{Fault: fault})
		}
		return err
	}
	chains, err := h.setup.Chains(c.UserContext())
	if err != nil {
		return err
	}
	message := ref.String() + " is now the default model."
	own := slices.DeleteFunc(provider.Categories(), func(category string) bool { return len(chains[category]) == 0 || chains[category][0] == ref })
	if len(own) > 0 {
		message += " These categories keep their own chains: " + strings.Join(own, ", ") + "."
	}
	return done(c, message)
}

func (h *Handlers) disable(c *fiber.Ctx, s subject) error {
	if err := h.setup.SetDisabled(c.UserContext(), s.Name, true); err != nil {
		return err
	}
	return done(c, s.Name+" is disabled. Chains pass over its models, and nobody can pick them.")
}

func (h *Handlers) enable(c *fiber.Ctx, s subject) error {
	if err := h.setup.SetDisabled(c.UserContext(), s.Name, false); err != nil {
		return err
	}
	return done(c, s.Name+" is enabled.")
}

func (h *Handlers) test(c *fiber.Ctx) error {
	found, err := h.named(c)
	if err != nil {
		return err
	}
	model, ok := found.Model(c.Query("model"))
	if !ok {
		return noSuchModel()
	}
	if err := h.setup.Test(c.UserContext(), web.User(c).ID, found, model); err != nil {
		return h.renderFailure(c, model.String()+" failed its test. "+err.Error())
	}
	return done(c, model.String()+" answered, so its address, key and id are right.")
}

func (h *Handlers) confirmRemoval(c *fiber.Ctx, s subject) error {
	id := c.Query("model")
	name, err := removable(s, id)
	if err != nil {
		return err
	}
	current, err := h.setup.Default(c.UserContext())
	if err != nil {
		return err
	}
	chains, err := h.setup.Chains(c.UserContext())
	if err != nil {
		return err
	}
	goes := func(ref provider.Ref) bool { return ref.Provider == s.Name && (id == "" || id == ref.Model) }
	leaves := slices.DeleteFunc(chains.Names(), func(category string) bool { return !slices.ContainsFunc(chains[category], goes) })
	return web.Render(c, fiber.StatusOK, providerview.RemovePage(web.Page(c, "Remove "+name+"?"), s.Name, id, goes(current), leaves))
}

func (h *Handlers) remove(c *fiber.Ctx, s subject) error {
	id := c.Query("model")
	name, err := removable(s, id)
	if err != nil {
		return err
	}
	if id == "" {
		err = h.setup.RemoveProvider(c.UserContext(), s.Name)
	} else {
		err = h.setup.RemoveModel(c.UserContext(), provider.Ref{Provider: s.Name, Model: id})
	}
	if err != nil {
		return err
	}
	return done(c, name+" was removed.")
}

// removable names the stored model with the given id or, if that is empty, the stored provider.
func removable(s subject, id string) (string, error) {
	if id == "" {
		return s.Name, nil
	}
	if model, ok := s.Model(id); ok {
		return model.String(), nil
	}
	return "", noSuchModel()
}

func noSuchModel() error {
	return problem.New(problem.NotFound, "The provider has no such model. It may have been removed.")
}

// done returns to the list with a confirmation.
func done(c *fiber.Ctx, message string) error {
	web.Flash(c, message)
	return web.Redirect(c, providerview.Root)
}

// failureCode is the code of a provider's failure, or "" for any other error.
func failureCode(err error) string {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Code
	}
	return ""
}
