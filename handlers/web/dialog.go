package web

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/internal/problem"
	"glassbox/views/ui"
)

// Dialog answers with a dialog: its inside for a script, and otherwise its own page. With a refusal,
// which a script shows by itself, it is the answer to the dialog's own form.
func Dialog(c *fiber.Ctx, title string, refusal error, body func(ui.Page) templ.Component) error {
	switch {
	case IsHTMX(c) && refusal != nil:
		return refusal
	case IsHTMX(c):
		return Render(c, fiber.StatusOK, ui.Dialog(title, body(Page(c, title))))
	}
	page, status, message := Page(c, title), fiber.StatusOK, ""
	if refusal != nil {
		status, message = problem.From(refusal).Code.Status(), problem.From(refusal).Message
	}
	return Render(c, status, ui.DialogPage(page, message, body(page)))
}
