package providers

import (
	"cmp"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/views/providerview"
	"glassbox/views/ui"
)

// list asks for the provider's models, unless an earlier step found that it has no list to give.
func (h *Handlers) list(c *fiber.Ctx, s subject) ([]provider.Model, error) {
	if c.Query("list") == "off" {
		return nil, nil
	}
	return h.setup.Discover(c.UserContext(), s.Provider)
}

func (h *Handlers) showChoice(c *fiber.Ctx, s subject) error {
	return h.renderChoice(c, fiber.StatusOK, s, ui.Fault{})
}

func (h *Handlers) renderChoice(c *fiber.Ctx, status int, s subject, fault ui.Fault) error {
	form := providerview.Choice{Subject: s.view(), Typed: c.Query("typed"), Fault: fault}
	listed, err := h.list(c, s)
	form.Listed = listed
	if err != nil {
		form.Unlisted = "The list of models is not available. " + err.Error()
	} else if len(listed) == 0 && c.Query("list") != "off" {
		form.Unlisted = "The provider answered, but it lists no models. Give it one and reload this page, or type an id."
	}
	return web.Render(c, status, providerview.ChoicePage(web.Page(c, "Choose a model"), form))
}

func (h *Handlers) showModel(c *fiber.Ctx, s subject) error {
	id := cmp.Or(strings.TrimSpace(c.Query("typed")), c.Query("model"))
	if id == "" {
		return h.renderChoice(c, fiber.StatusBadRequest, s, ui.Fault{Message: "Choose a model, or type its id."})
	} else if err := provider.CheckModelID(id); err != nil {
		return h.renderChoice(c, fiber.StatusBadRequest, s, ui.Fault{Message: err.Error()})
	}
	model, stored := s.Model(id)
	if !stored {
		// The list only saves typing, and the test that follows reports what is wrong with the provider.
		listed, _ := h.list(c, s)
		var known bool
		if model, known = (provider.Provider{Models: listed}).Model(id); !known {
			model = gateway.Describe(s.Provider, llm.ListedModel{ID: id})
		}
	}
	form := formOf(model)
	form.Subject, form.Stored, form.MakeDefault = s.view(), stored, s.draft
	form.PriceUnknown = stored && !model.Prices.Known()
	return h.renderModel(c, fiber.StatusOK, form)
}

func (h *Handlers) saveModel(c *fiber.Ctx, s subject) error {
	form := typedModel(c)
	if err := provider.CheckModelID(form.ID); err != nil {
		return err
	}
	former, stored := s.Model(form.ID)
	form.Subject, form.Stored, form.PriceSource, form.PricedAt = s.view(), stored, former.PriceSource, former.PricedAt
	model, err := parseModel(form)
	if err != nil {
		return h.refuseModel(c, form, err)
	}
	if !stored {
		return h.addModel(c, s, credit(model, offered(form)), form)
	}
	if err := h.setup.SaveModel(c.UserContext(), credit(model, former), false); err != nil {
		return h.refuseModel(c, form, err)
	}
	return done(c, model.String()+" is saved.")
}

// addModel stores a model, and with it a draft provider, once the model has answered.
func (h *Handlers) addModel(c *fiber.Ctx, s subject, model provider.Model, form providerview.Model) error {
	ctx, userID := c.UserContext(), web.User(c).ID
	if err := h.setup.Test(ctx, userID, s.Provider, model); err != nil {
		form.Fault = ui.Fault{Message: "The test failed, so the model was not added. " + err.Error()}
		return h.renderModel(c, fiber.StatusBadRequest, form)
	}
	current, err := h.setup.Default(ctx)
	if err != nil {
		return err
	}
	makeDefault := form.MakeDefault || current.IsZero()
	if !s.draft {
		if err := h.setup.SaveModel(ctx, model, makeDefault); err != nil {
			return h.refuseModel(c, form, err)
		}
		return done(c, model.String()+" answered, and was added.")
	}
	err = h.setup.AddProvider(ctx, userID, s.Provider, model, makeDefault)
	if err != nil && problem.From(err).Field == "name" {
		// Another admin took the name meanwhile.
		form.Fault = ui.Fault{Message: problem.From(err).Message + " The name is under “Change address or key”."}
		return h.renderModel(c, fiber.StatusBadRequest, form)
	} else if err != nil {
		return h.refuseModel(c, form, err)
	} else if model.Embeds {
		return done(c, model.String()+" answered, and was added. To use it, put it in the embedding chain on the Routes page.")
	}
	web.Flash(c, model.String()+" answered, and is ready to chat.")
	return web.Redirect(c, "/")
}

// refuseModel returns the form as it was typed, with the field at fault.
func (h *Handlers) refuseModel(c *fiber.Ctx, form providerview.Model, err error) error {
	fault, status, fixable := web.Fault(err)
	if !fixable {
		return err
	}
	form.Fault = fault
	return h.renderModel(c, status, form)
}

func (h *Handlers) renderModel(c *fiber.Ctx, status int, form providerview.Model) error {
	current, err := h.setup.Default(c.UserContext())
	if err != nil {
		return err
	}
	form.OnlyChoice, form.DefaultStuckAfter = current.IsZero(), h.setup.StuckAfter()
	title := "Set up " + form.ID
	if form.Stored {
		title = "Edit " + provider.Ref{Provider: form.Name, Model: form.ID}.String()
	}
	return web.Render(c, status, providerview.ModelPage(web.Page(c, title), form))
}
