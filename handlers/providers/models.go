package providers

import (
	"cmp"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/views/providerview"
	"glassbox/views/ui"
)

// list asks for the provider's models, unless an earlier step found that it has no list to give.
func (h *Handlers) list(c *fiber.Ctx, s subject) ([]llm.ListedModel, error) {
	if c.Query("list") == "off" {
		return nil, nil
	}
	return h.setup.List(c.UserContext(), s.Provider)
}

func (h *Handlers) showChoice(c *fiber.Ctx, s subject) error {
	return h.renderChoice(c, fiber.StatusOK, s, ui.Fault{})
}

func (h *Handlers) renderChoice(c *fiber.Ctx, status int, s subject, fault ui.Fault) error {
	form := providerview.Choice{Subject: s.view(), Typed: c.Query("typed"), Fault: fault}
	listed, err := h.list(c, s)
	for _, model := range listed {
		form.Listed = append(form.Listed, model.ID)
	}
	if err != nil {
		form.Unlisted = "The list of models is not available. " + err.Error()
	} else if len(listed) == 0 && c.Query("list") != "off" {
		form.Unlisted = "The provider answered, but it lists no chat models. Give it one and reload this page, or type an id."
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
		model = suggest(s.view().Preset, id, listed)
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
	_, stored := s.Model(form.ID)
	form.Subject, form.Stored = s.view(), stored
	model, err := parseModel(form)
	if err != nil {
		form.Fault, _, _ = web.Fault(err)
		return h.renderModel(c, fiber.StatusBadRequest, form)
	}
	if !stored {
		return h.addModel(c, s, model, form)
	}
	if err := h.setup.SaveModel(c.UserContext(), model, false); err != nil {
		return err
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
			return err
		}
		return done(c, model.String()+" answered, and was added.")
	}
	err = h.setup.AddProvider(ctx, userID, s.Provider, model, makeDefault)
	if problem.Is(err, problem.BadRequest) {
		// Another admin took the name meanwhile.
		form.Fault = ui.Fault{Message: problem.From(err).Message + " The name is under “Change address or key”."}
		return h.renderModel(c, fiber.StatusBadRequest, form)
	} else if err != nil {
		return err
	}
	web.Flash(c, model.String()+" answered, and is ready to chat.")
	return web.Redirect(c, "/")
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
