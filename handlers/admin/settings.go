package admin

import (
	"strconv"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/settings"
	"glassbox/views/adminview"
)

func (h Handlers) showSettings(c *fiber.Ctx) error {
	return h.renderSettings(c, fiber.StatusOK, adminview.WebhookForm{})
}

func (h Handlers) renderSettings(c *fiber.Ctx, status int, hook adminview.WebhookForm) error {
	current, err := h.Settings.Settings(c.UserContext())
	if err != nil {
		return err
	}
	wait := strconv.Itoa(int(current.OperatorWait().Seconds()))
	return h.renderForms(c, status, adminview.ChatsForm{SupervisedByDefault: current.SupervisedByDefault, OperatorWait: wait}, hook)
}

func (h Handlers) renderForms(c *fiber.Ctx, status int, chats adminview.ChatsForm, hook adminview.WebhookForm) (err error) {
	if hook.Stored, err = h.Settings.Webhook(c.UserContext()); err != nil {
		return err
	}
	return web.Render(c, status, adminview.SettingsPage(web.Page(c, "Instance settings"), chats, hook))
}

func (h Handlers) saveSettings(c *fiber.Ctx) error {
	form := adminview.ChatsForm{SupervisedByDefault: c.FormValue("supervised_by_default") != "", OperatorWait: c.FormValue("operator_wait_seconds")}
	wait, err := settings.ParseOperatorWait(form.OperatorWait)
	if fault, status, ok := web.Fault(err); ok {
		form.Fault = fault
		return h.renderForms(c, status, form, adminview.WebhookForm{})
	}
	changed := settings.Settings{SupervisedByDefault: form.SupervisedByDefault, OperatorWaitSeconds: wait}
	if err := h.Settings.Save(c.UserContext(), changed); err != nil {
		return err
	}
	return done(c, "The settings are saved.")
}

func (h Handlers) setWebhook(c *fiber.Ctx) error {
	form := adminview.WebhookForm{URL: c.FormValue("url"), Secret: c.FormValue("secret")}
	if err := h.Webhook.Set(c.UserContext(), form.URL, form.Secret); err != nil {
		return h.refuse(c, form, err)
	}
	return done(c, "The webhook is saved. Send a test to check it.")
}

func (h Handlers) testWebhook(c *fiber.Ctx) error {
	delivery, err := h.Webhook.Test(c.UserContext())
	if err != nil {
		return h.refuse(c, adminview.WebhookForm{}, err)
	}
	return h.renderSettings(c, fiber.StatusOK, adminview.WebhookForm{Tested: &delivery})
}

func (h Handlers) confirmRemoveWebhook(c *fiber.Ctx) error {
	hook, err := h.Settings.Webhook(c.UserContext())
	if err != nil {
		return err
	} else if !hook.IsSet() {
		return done(c, "There is no webhook to remove.")
	}
	return web.Render(c, fiber.StatusOK, adminview.RemoveWebhookPage(web.Page(c, "Remove the webhook?"), hook.Host))
}

func (h Handlers) removeWebhook(c *fiber.Ctx) error {
	if err := h.Settings.RemoveWebhook(c.UserContext()); err != nil {
		return err
	}
	return done(c, "The webhook is removed.")
}

// refuse shows the form again with its fault, if other input could mend err.
func (h Handlers) refuse(c *fiber.Ctx, form adminview.WebhookForm, err error) error {
	fault, status, ok := web.Fault(err)
	if !ok {
		return err
	}
	form.Fault = fault
	return h.renderSettings(c, status, form)
}

func done(c *fiber.Ctx, message string) error {
	web.Flash(c, message)
	return web.Redirect(c, adminview.SettingsRoute)
}
