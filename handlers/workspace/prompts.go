package workspace

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/kinds"
	"glassbox/handlers/web"
	"glassbox/internal/workspace"
	"glassbox/views/ui"
	"glassbox/views/workspaceview"
)

func (h Handlers) prompts() kinds.Pages[workspace.Prompt] {
	return kinds.Pages[workspace.Prompt]{
		Kind: workspaceview.Prompts, Item: workspaceview.PromptItem, Consequence: workspaceview.PromptDeleted,
		List: h.Store.Prompts, Get: h.Store.Prompt, Delete: h.Store.DeletePrompt,
		Save: func(c *fiber.Ctx, prompt *workspace.Prompt) error {
			prompt.Name, prompt.Shortcut, prompt.Text = kinds.Text(c, "name"), kinds.Text(c, "shortcut"), kinds.Text(c, "text")
			return h.Store.SavePrompt(c.UserContext(), web.User(c).ID, prompt)
		},
		Fields: func(_ *fiber.Ctx, _ ui.Page, prompt workspace.Prompt, fault ui.Fault) (templ.Component, error) {
			return workspaceview.PromptFields(prompt, fault), nil
		},
	}
}
