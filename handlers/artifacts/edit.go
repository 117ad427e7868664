package artifacts

import (
	"net/url"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/artifact"
	"glassbox/internal/chat"
	"glassbox/internal/turn"
	"glassbox/views/artifactview"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

func (h Handlers) showEdit(c *fiber.Ctx) error {
	shown, _, err := h.exactly(c, owner(c))
	if err != nil {
		return err
	}
	return editDialog(c, shown, shown.Content, nil)
}

func editDialog(c *fiber.Ctx, shown artifactview.Shown, draft string, refusal error) error {
	return web.Dialog(c, "Edit "+shown.Title, refusal, func(p ui.Page) templ.Component { return artifactview.EditDialog(p, shown, draft) })
}

func (h Handlers) edit(c *fiber.Ctx) error {
	shown, branch, err := h.exactly(c, owner(c))
	if err != nil {
		return err
	}
	draft, _ := web.Draft(c)
	edited := shown.Document
	edited.Content = chat.Clean(draft)
	if err := h.save(c, branch, edited); err != nil {
		return editDialog(c, shown, edited.Content, err)
	}
	if !web.IsHTMX(c) {
		return web.RedirectURL(c, shown.URL(shown.ID))
	}
	// The page stays where it is in the transcript, and its panel moves on to the latest version.
	if page, err := url.Parse(c.Get("HX-Current-URL")); err == nil {
		shown.Around = page.Query().Get("around")
	}
	panel, err := h.panel(c, selection{Place: shown.Place, name: shown.ID})
	if err != nil {
		return err
	}
	c.Set("HX-Retarget", "#panel")
	c.Set("HX-Reswap", "outerHTML")
	c.Set("HX-Replace-Url", shown.URL(shown.ID))
	return web.Render(c, fiber.StatusOK, chatview.SidePanel(panel))
}

// save adds a version at the end of the branch, unless the latest is the same: a form may be posted twice.
func (h Handlers) save(c *fiber.Ctx, branch chat.Branch, edited artifact.Document) error {
	if err := edited.Check(); err != nil {
		return err
	}
	for _, each := range artifact.Derive(branch.Messages) {
		if each.Latest().Document == edited {
			return nil
		}
	}
	change := turn.Amendment{ConversationID: branch.Conversation.ID, Note: "Edited “" + edited.Title + "”.", Tool: artifact.ToolName, Arguments: edited.Arguments()}
	if branch.Tip != string(branch.Conversation.CurrentLeafID) {
		change.Target = branch.Tip
	}
	return h.Runner.Amend(c.UserContext(), owner(c), change)
}
