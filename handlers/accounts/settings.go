package accounts

import (
	"slices"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/kinds"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/problem"
	"glassbox/views/accountview"
	"glassbox/views/ui"
)

func (h *Handlers) showSettings(c *fiber.Ctx) error {
	return h.renderSettings(c, fiber.StatusOK, accountview.SettingsPage{})
}

func (h *Handlers) renderSettings(c *fiber.Ctx, status int, page accountview.SettingsPage) (err error) {
	if page.Profile.ID == "" {
		page.Profile = web.User(c)
	}
	if page.Models, err = h.modelChoices(c); err != nil {
		return err
	}
	if !offers(page.Models, page.Profile.DefaultModel) {
		page.Profile.DefaultModel = ""
	}
	if page.InstructionsFault.Message == "" {
		if page.Instructions, err = h.workspace.Instructions(c.UserContext(), web.User(c).ID); err != nil {
			return err
		}
	}
	if page.Tokens, err = h.auth.Tokens(c.UserContext(), web.User(c).ID); err != nil {
		return err
	}
	return web.Render(c, status, accountview.Settings(web.Page(c, "Settings"), page))
}

func (h *Handlers) modelChoices(c *fiber.Ctx) ([]ui.Option, error) {
	models, err := h.models(c.UserContext(), web.User(c).Role)
	return append([]ui.Option{{Label: "Auto"}}, models...), err
}

func offers(choices []ui.Option, value string) bool {
	return slices.ContainsFunc(choices, func(choice ui.Option) bool { return choice.Value == value })
}

func (h *Handlers) saveSettings(c *fiber.Ctx) error {
	profile := web.User(c)
	profile.Name, profile.DefaultModel = c.FormValue("name"), c.FormValue("default_model")
	profile.Theme, profile.Announce = c.FormValue("theme"), c.FormValue("announce")
	err := h.saveProfile(c, profile)
	if fault, status, ok := web.Fault(err); ok {
		return h.renderSettings(c, status, accountview.SettingsPage{Profile: profile, ProfileFault: fault})
	}
	if err != nil {
		return err
	}
	web.Flash(c, "Your settings are saved.")
	return web.Redirect(c, "/settings")
}

func (h *Handlers) saveProfile(c *fiber.Ctx, profile account.User) error {
	choices, err := h.modelChoices(c)
	if err != nil {
		return err
	}
	if !offers(choices, profile.DefaultModel) {
		return problem.Invalid("default_model", "That model is not available. Choose another.")
	}
	return h.auth.SaveSettings(c.UserContext(), profile)
}

func (h *Handlers) saveInstructions(c *fiber.Ctx) error {
	text := kinds.Text(c, "instructions")
	err := h.workspace.SaveInstructions(c.UserContext(), web.User(c).ID, text)
	if fault, status, ok := web.Fault(err); ok {
		return h.renderSettings(c, status, accountview.SettingsPage{Instructions: text, InstructionsFault: fault})
	}
	if err != nil {
		return err
	}
	web.Flash(c, "Your instructions are saved.")
	return web.Redirect(c, "/settings")
}

func (h *Handlers) changePassword(c *fiber.Ctx) error {
	user, err := h.auth.ChangePassword(c.UserContext(), web.User(c), c.FormValue("current_password"), c.FormValue("new_password"), origin(c))
	if fault, status, ok := web.Fault(err); ok {
		return h.renderSettings(c, status, accountview.SettingsPage{PasswordFault: fault})
	}
	if err != nil {
		return err
	}
	if err := web.StartSession(c, user); err != nil {
		return err
	}
	web.Flash(c, "Your password is changed, and you are signed out everywhere else.")
	return web.Redirect(c, "/settings")
}

func (h *Handlers) createToken(c *fiber.Ctx) error {
	asked := account.Token{Name: c.FormValue("token_name"), Supervised: c.FormValue("token_supervised") != ""}
	secret, err := h.auth.IssueToken(c.UserContext(), web.User(c).ID, asked)
	if fault, status, ok := web.Fault(err); ok {
		return h.renderSettings(c, status, accountview.SettingsPage{TokenName: asked.Name, TokenSupervised: asked.Supervised, TokenFault: fault})
	}
	if err != nil {
		return err
	}
	// No redirect: the secret would have to be kept somewhere on the way.
	return h.renderSettings(c, fiber.StatusOK, accountview.SettingsPage{NewToken: secret})
}

func (h *Handlers) revokeToken(c *fiber.Ctx) error {
	name, err := h.auth.RevokeToken(c.UserContext(), web.User(c).ID, c.Params("id"))
	if err != nil {
		return err
	}
	web.Flash(c, "The token “"+name+"” is revoked.")
	return web.Redirect(c, "/settings")
}
