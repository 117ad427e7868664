package workspace

import (
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/kinds"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/turn"
	"glassbox/internal/workspace"
	"glassbox/views/chatview"
	"glassbox/views/ui"
	"glassbox/views/workspaceview"
)

const chatsPerPage = 25

func (h Handlers) projects() kinds.Pages[workspace.Project] {
	return kinds.Pages[workspace.Project]{
		Kind: workspaceview.Projects, Item: workspaceview.ProjectItem, Consequence: workspaceview.ProjectDeleted,
		List: h.Store.Projects, Get: h.Store.Project, Delete: h.Store.DeleteProject, Save: h.saveProject,
		Fields: func(c *fiber.Ctx, p ui.Page, project workspace.Project, fault ui.Fault) (templ.Component, error) {
			sets, err := h.toolsets(c)
			return workspaceview.ProjectFields(p, project, sets, fault), err
		},
	}
}

func (h Handlers) saveProject(c *fiber.Ctx, project *workspace.Project) error {
	sets, err := h.toolsets(c)
	if err != nil {
		return err
	}
	project.Name, project.Instructions = kinds.Text(c, "name"), kinds.Text(c, "instructions")
	project.Tools, project.Pinned = kinds.Picked(c, sets), kinds.Ticked(c, "pinned")
	return h.Store.SaveProject(c.UserContext(), web.User(c).ID, project)
}

type projectHandler func(*fiber.Ctx, workspace.Project) error

// inProject hands on the project that the route names, if it is the user's.
func (h Handlers) inProject(next projectHandler) fiber.Handler {
	return func(c *fiber.Ctx) error {
		project, err := h.Store.Project(c.UserContext(), web.User(c).ID, c.Params("id"))
		if err != nil {
			return err
		}
		return next(c, project)
	}
}

func (h Handlers) pin(pinned bool) projectHandler {
	return func(c *fiber.Ctx, project workspace.Project) error {
		if err := h.Store.PinProject(c.UserContext(), web.User(c).ID, project.ID, pinned); err != nil {
			return err
		}
		state := "pinned"
		if !pinned {
			state = "no longer pinned"
		}
		web.Flash(c, "“"+project.Name+"” is "+state+".")
		return web.Redirect(c, workspaceview.Projects.Route)
	}
}

func (h Handlers) chats(c *fiber.Ctx, project workspace.Project, filter chat.Filter) (workspaceview.Chats, error) {
	filter.Cursor, filter.Limit = c.Query("cursor"), chatsPerPage
	listing, err := h.Chats.List(c.UserContext(), web.Viewer(c), filter)
	return workspaceview.Chats{Project: project, Filter: filter, Listing: listing}, err
}

func (h Handlers) showProject(c *fiber.Ctx, project workspace.Project) error {
	chats, err := h.chats(c, project, chat.Filter{ProjectID: project.ID, Archived: c.Query("archived") != ""})
	if err != nil {
		return err
	}
	sets, err := h.toolsets(c)
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, workspaceview.Project(web.Page(c, project.Name), chats, sets))
}

func (h Handlers) showMoveIn(c *fiber.Ctx, project workspace.Project) error {
	chats, err := h.chats(c, project, chat.Filter{Query: strings.TrimSpace(chat.Clean(c.Query("q")))})
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, workspaceview.MoveIn(web.Page(c, "Move conversations into "+project.Name), chats))
}

func (h Handlers) moveIn(c *fiber.Ctx, project workspace.Project) error {
	conversation, err := h.posted(c)
	if err != nil {
		return err
	}
	return h.move(c, conversation, project.ID, "is now in "+project.Name+".")
}

func (h Handlers) moveOut(c *fiber.Ctx, project workspace.Project) error {
	conversation, err := h.posted(c)
	if err != nil {
		return err
	}
	if in := string(conversation.ProjectID); in != "" && in != project.ID {
		return problem.New(problem.BadRequest, "That conversation has since moved to another project, and stays there.")
	}
	return h.move(c, conversation, "", "is kept, outside any project.")
}

func (h Handlers) posted(c *fiber.Ctx) (chat.Conversation, error) {
	return h.Chats.Conversation(c.UserContext(), web.Viewer(c).AsOwner(), c.FormValue("conversation"))
}

// move returns to the page of the list that the button was on.
func (h Handlers) move(c *fiber.Ctx, conversation chat.Conversation, projectID, outcome string) error {
	to := turn.Arrangement{ProjectID: chat.To(chat.Optional(projectID))}
	if err := h.Runner.Arrange(c.UserContext(), web.Viewer(c).AsOwner(), conversation.ID, to); err != nil {
		return err
	}
	web.Flash(c, "“"+chatview.Title(conversation)+"” "+outcome)
	return web.RedirectURL(c, c.FormValue(ui.PageField))
}
