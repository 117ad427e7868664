package providers

import (
	"fmt"
	"slices"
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

// showDraft offers the presets, or the connection form of the one that was picked.
func (h *Handlers) showDraft(c *fiber.Ctx) error {
	preset, ok := provider.FindPreset(c.Query("preset"))
	if !ok {
		return renderPresets(c, c.Query("preset") != "")
	}
	draft, _, err := h.draftFor(c, preset)
	if err != nil {
		return err
	}
	return h.showConnection(c, draft)
}

func renderPresets(c *fiber.Ctx, refused bool) error {
	status, fault := fiber.StatusOK, ui.Fault{}
	if refused {
		status, fault = fiber.StatusBadRequest, ui.Fault{Field: "preset", Message: "Choose one of these."}
	}
	return web.Render(c, status, providerview.PresetPage(web.Page(c, "Add a provider"), fault))
}

// draftFor resumes the user's draft of a preset, or starts one under a free name. It also returns the names in use.
func (h *Handlers) draftFor(c *fiber.Ctx, preset provider.Preset) (subject, []string, error) {
	all, err := h.setup.Providers(c.UserContext())
	if err != nil {
		return subject{}, nil, err
	}
	taken := make([]string, len(all))
	for i, p := range all {
		taken[i] = p.Name
	}
	draft, err := h.setup.Draft(c.UserContext(), web.User(c).ID)
	if err != nil && !problem.Is(err, problem.NotFound) {
		return subject{}, nil, err
	}
	if draft.Preset != preset.ID {
		draft = provider.Provider{Name: preset.ID, Preset: preset.ID, BaseURL: preset.SuggestedURL(h.LocalHost)}
		for n := 2; slices.Contains(taken, draft.Name); n++ {
			draft.Name = fmt.Sprintf("%s-%d", preset.ID, n)
		}
	}
	return subject{Provider: draft, draft: true}, taken, nil
}

// connectDraft saves the key before it checks anything else, so that a failed step doesn't ask for it again.
func (h *Handlers) connectDraft(c *fiber.Ctx) error {
	preset, ok := provider.FindPreset(c.FormValue("preset"))
	if !ok {
		return renderPresets(c, true)
	}
	draft, taken, err := h.draftFor(c, preset)
	if err != nil {
		return err
	}
	if draft.Provider, err = h.setup.Connect(draft.Provider, typedConnection(c)); err != nil {
		return refuseConnection(c, draft, err)
	}
	name := strings.TrimSpace(c.FormValue("name"))
	badName := provider.CheckName(name)
	if badName == nil && slices.Contains(taken, name) {
		badName = provider.NameTaken(name)
	}
	if badName == nil {
		draft.Name = name
	}
	if err := h.setup.SaveDraft(c.UserContext(), web.User(c).ID, draft.Provider); err != nil {
		return err
	}
	if badName != nil {
		return refuseConnection(c, draft, badName)
	}
	if _, err := h.setup.List(c.UserContext(), draft.Provider); err != nil {
		return refuseConnection(c, draft, err)
	}
	return web.Redirect(c, draft.view().Route()+"/models")
}

func (h *Handlers) showConnection(c *fiber.Ctx, s subject) error {
	return renderConnection(c, fiber.StatusOK, providerview.Connection{Subject: s.view(), BaseURL: s.BaseURL})
}

// saveConnection keeps the old connection only if the new one is certainly wrong. A provider that
// is merely down must not stop an admin from fixing its address or key.
func (h *Handlers) saveConnection(c *fiber.Ctx, s subject) error {
	changed, err := h.setup.Connect(s.Provider, typedConnection(c))
	if err != nil {
		return refuseConnection(c, s, err)
	}
	var failure error
	if len(changed.Models) > 0 {
		failure = h.setup.Test(c.UserContext(), web.User(c).ID, changed, changed.Models[0])
	} else {
		_, failure = h.setup.List(c.UserContext(), changed)
	}
	if code := failureCode(failure); code == gateway.CodeOwnAddress || code == llm.CodeAuth {
		return refuseConnection(c, s, failure)
	}
	if err := h.setup.SaveConnection(c.UserContext(), changed); err != nil {
		return err
	}
	if failure != nil {
		form := providerview.Connection{Subject: subject{Provider: changed}.view(), BaseURL: changed.BaseURL, Warning: failure.Error()}
		return renderConnection(c, fiber.StatusOK, form)
	}
	return done(c, "The connection to "+s.Name+" is saved, and the provider answered.")
}

func typedConnection(c *fiber.Ctx) gateway.Connection {
	return gateway.Connection{BaseURL: c.FormValue("base_url"), Key: c.FormValue("api_key"), NoKey: c.FormValue("no_key") != ""}
}

// refuseConnection returns the form as it was typed, but for the key, with the field at fault.
func refuseConnection(c *fiber.Ctx, s subject, err error) error {
	typed := typedConnection(c)
	form := providerview.Connection{Subject: s.view(), BaseURL: typed.BaseURL, NoKey: typed.NoKey}
	code := failureCode(err)
	if s.draft {
		form.Name = c.FormValue("name")
		form.CanSkipList = code != "" && code != gateway.CodeOwnAddress
	}
	switch code {
	case "":
		var fixable bool
		if form.Fault, _, fixable = web.Fault(err); !fixable {
			return err
		}
	case llm.CodeAuth:
		form.Fault = ui.Fault{Field: "api_key", Message: err.Error()}
	case llm.CodeUnreachable, llm.CodeTimeout, gateway.CodeOwnAddress:
		form.Fault = ui.Fault{Field: "base_url", Message: err.Error()}
	default:
		form.Fault = ui.Fault{Message: err.Error()}
	}
	return renderConnection(c, fiber.StatusBadRequest, form)
}

func renderConnection(c *fiber.Ctx, status int, form providerview.Connection) error {
	title := "Connection to " + form.Name
	if form.Draft && form.Preset.ID == provider.OtherPreset {
		title = "Connect to your provider"
	} else if form.Draft {
		title = "Connect to " + form.Preset.Label
	}
	return web.Render(c, status, providerview.ConnectionPage(web.Page(c, title), form))
}
