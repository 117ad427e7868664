package workspace

import (
	"math"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/kinds"
	"glassbox/handlers/web"
	"glassbox/internal/problem"
	"glassbox/internal/workspace"
	"glassbox/views/ui"
	"glassbox/views/workspaceview"
)

func (h Handlers) assistants() kinds.Pages[workspace.Assistant] {
	return kinds.Pages[workspace.Assistant]{
		Kind: workspaceview.Assistants, Item: workspaceview.AssistantItem, Consequence: workspaceview.AssistantDeleted,
		List: h.Store.Assistants, Get: h.Store.Assistant, Delete: h.Store.DeleteAssistant, Save: h.saveAssistant, Fields: h.assistantFields,
		Below: func(*fiber.Ctx, ui.Page) (templ.Component, error) { return workspaceview.Legend(), nil },
	}
}

func (h Handlers) offer(c *fiber.Ctx) (offer workspaceview.Offer, err error) {
	if offer.Toolsets, err = h.toolsets(c); err != nil {
		return offer, err
	}
	if offer.Models, err = h.Models(c.UserContext(), web.User(c).Role); err != nil {
		return offer, err
	}
	categories, err := h.Categories(c.UserContext())
	for _, category := range categories {
		offer.Categories = append(offer.Categories, ui.Option{Value: category, Label: category})
	}
	return offer, err
}

func (h Handlers) assistantFields(c *fiber.Ctx, p ui.Page, a workspace.Assistant, fault ui.Fault) (templ.Component, error) {
	numbers := workspaceview.NumbersOf(a.Sampling)
	if fault.Message != "" {
		numbers = typedNumbers(c)
	}
	offer, err := h.offer(c)
	return workspaceview.AssistantFields(p, a, numbers, offer, fault), err
}

func (h Handlers) saveAssistant(c *fiber.Ctx, a *workspace.Assistant) error {
	offer, err := h.offer(c)
	if err != nil {
		return err
	}
	stored := *a
	a.Name, a.Handle, a.Avatar = kinds.Text(c, "name"), kinds.Text(c, "handle"), kinds.Text(c, "avatar")
	a.Instructions, a.Model, a.Category = kinds.Text(c, "instructions"), kinds.Text(c, "model"), kinds.Text(c, "category")
	a.Sampling, a.Tools, a.Shared = sampling(typedNumbers(c)), kinds.Picked(c, offer.Toolsets), kinds.Ticked(c, "shared")
	if web.Viewer(c).Admin {
		a.Supervised = kinds.Ticked(c, "supervised")
	}
	switch {
	case a.Model != stored.Model && !workspaceview.Offers(offer.Models, a.Model):
		return problem.Invalid("model", "That model is not available. Choose another.")
	case a.Category != stored.Category && !workspaceview.Offers(offer.Categories, a.Category):
		return problem.Invalid("category", "That category does not exist. Choose another.")
	}
	return h.Store.SaveAssistant(c.UserContext(), web.Viewer(c), a)
}

func typedNumbers(c *fiber.Ctx) workspaceview.Numbers {
	typed := func(field string) string { return strings.TrimSpace(c.FormValue(field)) }
	return workspaceview.Numbers{Temperature: typed("temperature"), TopP: typed("top_p"), MaxOutputTokens: typed("max_output_tokens")}
}

// sampling turns what is no number into one out of range, so that both get the same advice.
func sampling(typed workspaceview.Numbers) workspace.Sampling {
	s := workspace.Sampling{Temperature: fraction(typed.Temperature), TopP: fraction(typed.TopP)}
	if tokens, err := strconv.Atoi(typed.MaxOutputTokens); err == nil && tokens > 0 {
		s.MaxOutputTokens = tokens
	} else if typed.MaxOutputTokens != "" {
		s.MaxOutputTokens = -1
	}
	return s
}

func fraction(typed string) *float64 {
	if typed == "" {
		return nil
	}
	// Many phones' number pads have only a comma.
	value, err := strconv.ParseFloat(strings.Replace(typed, ",", ".", 1), 64)
	if err != nil {
		value = math.NaN()
	}
	return &value
}

func (h Handlers) showAssistant(c *fiber.Ctx) error {
	a, err := h.Store.Assistant(c.UserContext(), web.User(c).ID, c.Params("id"))
	if err != nil {
		return err
	}
	sets, err := h.toolsets(c)
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, workspaceview.Assistant(web.Page(c, a.Name), a, sets))
}

func (h Handlers) supervise(supervised bool) fiber.Handler {
	outcome := "The assistant is no longer supervised."
	if supervised {
		outcome = "The assistant is now supervised."
	}
	return func(c *fiber.Ctx) error {
		if err := h.Store.Supervise(c.UserContext(), web.Viewer(c), c.Params("id"), supervised); err != nil {
			return err
		}
		web.Flash(c, outcome)
		return web.Redirect(c, workspaceview.Assistants.At(c.Params("id")))
	}
}

func (h Handlers) unshare(c *fiber.Ctx) error {
	if err := h.Store.Unshare(c.UserContext(), web.Viewer(c), c.Params("id")); err != nil {
		return err
	}
	web.Flash(c, "The assistant is no longer shared.")
	return web.Redirect(c, workspaceview.Assistants.Route)
}
