package providers

import (
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/provider"
	"glassbox/views/providerview"
	"glassbox/views/ui"
)

func (h *Handlers) showSeveral(c *fiber.Ctx, s subject) error {
	listed, err := h.setup.Discover(c.UserContext(), s.Provider)
	form := providerview.Several{Listed: listed}
	if err != nil {
		form.Unlisted = "The list of models is not available. " + err.Error()
	}
	return renderSeveral(c, fiber.StatusOK, s, form)
}

func renderSeveral(c *fiber.Ctx, status int, s subject, form providerview.Several) error {
	form.Subject, form.Query = s.view(), strings.TrimSpace(chat.Clean(c.FormValue("q")))
	form.Listed = slices.DeleteFunc(form.Listed, func(model provider.Model) bool {
		_, stored := s.Model(model.Model)
		return stored || !form.Ticked[model.Model] && !strings.Contains(strings.ToLower(model.Model), strings.ToLower(form.Query))
	})
	return web.Render(c, status, providerview.SeveralPage(web.Page(c, "Add models to "+s.Name), form))
}

func (h *Handlers) addSeveral(c *fiber.Ctx, s subject) error {
	form := providerview.Several{Ticked: map[string]bool{}}
	var ticked []provider.Model
	for _, id := range c.Request().PostArgs().PeekMulti("model") {
		if provider.CheckModelID(string(id)) == nil {
			form.Ticked[string(id)] = true
			ticked = append(ticked, provider.Model{Ref: provider.Ref{Model: string(id)}})
		}
	}
	listed, err := h.setup.Discover(c.UserContext(), s.Provider)
	if err != nil {
		form.Listed, form.Fault = ticked, ui.Fault{Message: "The list of models is not available, so none was added. " + err.Error()}
		return renderSeveral(c, fiber.StatusBadRequest, s, form)
	}
	chosen := slices.DeleteFunc(slices.Clone(listed), func(model provider.Model) bool { return !form.Ticked[model.Model] })
	if len(chosen) == 0 || len(chosen) < len(form.Ticked) {
		form.Listed, form.Fault = listed, ui.Fault{Message: "None was added. Tick at least one model, from those that the provider lists now."}
		return renderSeveral(c, fiber.StatusBadRequest, s, form)
	}
	added, err := h.setup.AddModels(c.UserContext(), chosen)
	if err != nil {
		return err
	}
	return done(c, "Added "+ui.Count(len(added), "model")+" to "+s.Name+", without a test.")
}

func (h *Handlers) refresh(c *fiber.Ctx, s subject) error {
	report, err := h.setup.Refresh(c.UserContext(), s.Provider)
	if failureCode(err) != "" {
		return h.renderFailure(c, s.Name+" could not be refreshed. "+err.Error())
	} else if err != nil {
		return err
	}
	result := []string{s.Name + " lists nothing new about its models. What an admin typed is kept."}
	if len(report.Changed) > 0 {
		result[0] = "Updated from " + s.Name + ": " + strings.Join(report.Changed, ", ") + ". What an admin typed is kept."
	}
	if len(report.Unlisted) > 0 {
		result = append(result, "Not in its list, and left as they are: "+strings.Join(report.Unlisted, ", ")+".")
	}
	return h.renderOverview(c, fiber.StatusOK, providerview.Overview{Result: result})
}
