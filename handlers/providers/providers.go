// Package providers serves the admin's pages for providers, models and prices.
package providers

import (
	"errors"
	"slices"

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

// Handlers serves /admin/providers.
type Handlers struct{ setup *gateway.Setup }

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
	add(fiber.MethodGet, "/:name", h.editing(h.showConnection))
	add(fiber.MethodPost, "/:name", h.editing(h.saveConnection))
	add(fiber.MethodGet, "/:name/models", h.editing(h.showChoice))
	add(fiber.MethodGet, "/:name/model", h.editing(h.showModel))
	add(fiber.MethodPost, "/:name/model", h.editing(h.saveModel))
	add(fiber.MethodPost, "/:name/test", h.test)
	add(fiber.MethodGet, "/:name/remove", h.editing(h.confirmRemoval))
	add(fiber.MethodPost, "/:name/remove", h.editing(h.remove))
}

// subject is the provider that a request is about.
type subject struct {
	provider.Provider
	draft bool
}

func (s subject) view() providerview.Subject {
	preset, _ := provider.FindPreset(s.Preset)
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
	return h.renderOverview(c, fiber.StatusOK, ui.Fault{})
}

func (h *Handlers) renderOverview(c *fiber.Ctx, status int, fault ui.Fault) error {
	all, err := h.setup.Providers(c.UserContext())
	if err != nil {
		return err
	}
	current, err := h.setup.Default(c.UserContext())
	if err != nil {
		return err
	}
	overview := providerview.Overview{Providers: all, Default: current, Fault: fault}
	return web.Render(c, status, providerview.OverviewPage(web.Page(c, "Providers"), overview))
}

func (h *Handlers) setDefault(c *fiber.Ctx) error {
	ref, _ := provider.ParseRef(c.FormValue("model"))
	if err := h.setup.SetDefault(c.UserContext(), ref); err != nil {
		if fault, status, ok := web.Fault(err); ok {
			return h.renderOverview(c, status, fault)
		}
		return err
	}
	return done(c, ref.String()+" is now the default model.")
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
		return h.renderOverview(c, fiber.StatusOK, ui.Fault{Message: model.String() + " failed its test. " + err.Error()})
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
	takesDefault := current.Provider == s.Name && (id == "" || id == current.Model)
	return web.Render(c, fiber.StatusOK, providerview.RemovePage(web.Page(c, "Remove "+name+"?"), s.Name, id, takesDefault))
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
	if s.draft {
		return "", fiber.ErrNotFound
	}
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
