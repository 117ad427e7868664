package agents

import (
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/kinds"
	"glassbox/handlers/web"
	"glassbox/internal/agent"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
	"glassbox/views/agentview"
	"glassbox/views/ui"
	"glassbox/views/workspaceview"
)

// Pages are the list, create, edit and delete pages.
func (h Handlers) Pages() kinds.Pages[agent.Agent] {
	return kinds.Pages[agent.Agent]{
		Kind: agentview.Agents, Item: agentview.Item, Consequence: agentview.Deleted,
		List: h.Store.Agents, Get: h.Store.Agent, Delete: h.Runs.DeleteAgent,
		Save: h.save, Revise: h.arrange, Fields: h.fields, Below: h.introduce,
	}
}

func (h Handlers) introduce(c *fiber.Ctx, p ui.Page) (templ.Component, error) {
	all, err := h.Store.Agents(c.UserContext(), web.User(c).ID)
	if err != nil || len(all) > 0 {
		return nil, err
	}
	return agentview.Introduction(p), nil
}

// offer is a form that holds only what can be picked.
func (h Handlers) offer(c *fiber.Ctx) (form agentview.Form, err error) {
	if form.Toolsets, err = h.Toolsets(c.UserContext(), web.User(c).ID); err != nil {
		return form, err
	}
	if form.Models, err = h.Models(c.UserContext(), web.User(c).Role); err != nil {
		return form, err
	}
	categories, err := h.Categories(c.UserContext())
	for _, category := range categories {
		form.Categories = append(form.Categories, ui.Option{Value: category, Label: category})
	}
	return form, err
}

func (h Handlers) fields(c *fiber.Ctx, p ui.Page, a agent.Agent, fault ui.Fault) (templ.Component, error) {
	if len(a.Steps) == 0 && c.Query("example") != "" {
		a = agentview.Example()
	} else if len(a.Steps) == 0 {
		a.Steps = make([]agent.Step, 1)
	}
	form, err := h.offer(c)
	form.Agent, form.Fault, form.Pressed = a, fault, pressed(c)
	form.Made = form.Pressed.Possible(postedSteps(c))
	return agentview.Fields(p, form), err
}

// postedSteps counts no further than one too many.
func postedSteps(c *fiber.Ctx) (n int) {
	for n <= agent.MaxSteps && c.Request().PostArgs().Has(agent.PromptField(n+1)) {
		n++
	}
	return n
}

func read(c *fiber.Ctx, a *agent.Agent, offered []tools.Toolset) {
	a.Name, a.Context, a.Model, a.Category = kinds.Text(c, "name"), kinds.Text(c, "context"), kinds.Text(c, "model"), kinds.Text(c, "category")
	a.Tools, a.Steps = kinds.Picked(c, offered), make([]agent.Step, postedSteps(c))
	for i := range a.Steps {
		a.Steps[i] = agent.Step{
			Prompt: kinds.Text(c, agent.PromptField(i+1)), Tools: kinds.PickedIn(c, agentview.ToolsField(i+1), offered), Gate: kinds.Ticked(c, agentview.GateField(i+1)),
		}
	}
}

func (h Handlers) save(c *fiber.Ctx, a *agent.Agent) error {
	offer, err := h.offer(c)
	if err != nil {
		return err
	}
	stored := *a
	switch read(c, a, offer.Toolsets); {
	case a.Model != stored.Model && !workspaceview.Offers(offer.Models, a.Model):
		return problem.Invalid("model", "That model is not available. Choose another.")
	case a.Category != stored.Category && !workspaceview.Offers(offer.Categories, a.Category):
		return problem.Invalid("category", "That category does not exist. Choose another.")
	}
	return h.Store.SaveAgent(c.UserContext(), web.User(c).ID, a)
}

// pressed is zero unless the form was posted by one of the buttons that arrange steps.
func pressed(c *fiber.Ctx) agentview.Move {
	way, number, _ := strings.Cut(string(c.Request().PostArgs().Peek(agentview.ArrangeField)), "-")
	step, _ := strconv.Atoi(number) // What is no number names no step.
	return agentview.Move{Way: agentview.Way(way), Step: step}
}

func (h Handlers) arrange(c *fiber.Ctx, a *agent.Agent) (bool, error) {
	move := pressed(c)
	if move.Way == "" {
		return false, nil
	}
	offered, err := h.Toolsets(c.UserContext(), web.User(c).ID)
	if read(c, a, offered); err != nil || !move.Possible(len(a.Steps)) {
		return true, err
	}
	switch i := move.Step - 1; move.Way {
	case agentview.Add:
		a.Steps = append(a.Steps, agent.Step{})
	case agentview.Remove:
		a.Steps = slices.Delete(a.Steps, i, i+1)
	case agentview.Up:
		slices.Reverse(a.Steps[i-1 : i+1])
	case agentview.Down:
		slices.Reverse(a.Steps[i : i+2])
	}
	return true, nil
}
