// Package agents serves the pages of transform agents and their runs.
package agents

import (
	"context"
	"fmt"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/transformdb"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
	"glassbox/internal/transform"
	"glassbox/internal/turn"
	"glassbox/views/agentview"
	"glassbox/views/ui"
)

// formRoom is for what a form sends besides its file.
const formRoom = 1 << 20

var tooLarge = fmt.Sprintf("This file is too big. A run's file can be up to %d MB.", transform.MaxFileBytes>>20)

// Handlers serve agents and runs.
type Handlers struct {
	Store   *transformdb.Store
	Runs    *transform.Service
	Runner  *turn.Runner
	Source  stream.ConversationSource
	Rooms   *stream.Rooms
	Renders *stream.Renders
	Streams *stream.Server
	// Toolsets, Models and Categories list what a person can pick.
	Toolsets   func(ctx context.Context, userID string) ([]tools.Toolset, error)
	Models     func(context.Context, account.Role) ([]ui.Option, error)
	Categories func(context.Context) ([]string, error)
}

// Mount adds the routes.
func (h Handlers) Mount(root fiber.Router) {
	h.Pages().Mount(root)
	one := agentview.Agents.At(":id")
	root.Get(one, web.SignedIn, h.showAgent)
	root.Post(one+"/runs", web.Upload(transform.MaxFileBytes+formRoom, tooLarge), web.SignedIn, h.upload)
	root.Post(one+"/runs/empty", web.SignedIn, h.blank)

	run := agentview.RunRoute(":id")
	root.Get(run, web.SignedIn, h.withRun(h.showRun))
	root.Post(run, web.SignedIn, h.act(h.review))
	root.Get(run+"/events", web.SignedIn, h.withRun(h.events))
	root.Get(run+"/earlier", web.SignedIn, h.withRun(h.earlier))
	root.Post(run+"/start", web.SignedIn, h.act(h.start))
	root.Post(run+"/whole", web.SignedIn, h.act(h.startWhole))
	root.Post(run+"/again", web.SignedIn, h.act(h.again))
	root.Post(run+"/cancel", web.SignedIn, h.act(h.cancel))
	root.Post(run+"/resume", web.SignedIn, h.act(h.resume))
	root.Post(run+"/permissions/:permission", web.SignedIn, h.act(h.permit))
	root.Get(run+"/delete", web.SignedIn, h.withRun(confirmDelete))
	root.Post(run+"/delete", web.SignedIn, h.withRun(h.delete))

	version := run + "/versions/:number"
	root.Get(version, web.SignedIn, h.withVersion(h.showVersion))
	root.Get(version+"/changes", web.SignedIn, h.withVersion(h.showChanges))
	root.Get(version+"/download", web.SignedIn, h.withVersion(h.download))
}

// owner is the viewer of these pages, which show nobody else's run.
func owner(c *fiber.Ctx) chat.Viewer { return web.Viewer(c).AsOwner() }

// withRun hands on the run that the route names, if it is the user's.
func (h Handlers) withRun(next func(*fiber.Ctx, agent.Run) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		run, err := h.Store.Run(c.UserContext(), web.User(c).ID, c.Params("id"))
		if err != nil {
			return err
		}
		return next(c, run)
	}
}

func (h Handlers) showAgent(c *fiber.Ctx) error { return h.agentPage(c, fiber.StatusOK, ui.Fault{}) }

func (h Handlers) agentPage(c *fiber.Ctx, status int, fault ui.Fault) (err error) {
	ctx, userID, before := c.UserContext(), web.User(c).ID, c.Query("before")
	o := agentview.Overview{Paged: before != "", Fault: fault}
	if o.Agent, err = h.Store.Agent(ctx, userID, c.Params("id")); err != nil {
		return err
	}
	if o.Toolsets, err = h.Toolsets(ctx, userID); err != nil {
		return err
	}
	if o.Runs, o.More, err = h.Store.Runs(ctx, userID, o.Agent.ID, before); err != nil {
		return err
	}
	o.Upload = ui.Upload{Route: agentview.Agents.At(o.Agent.ID) + "/runs", Submit: "Upload and preview", Limit: transform.MaxFileBytes, TooLarge: tooLarge}
	return web.Render(c, status, agentview.Agent(web.Page(c, o.Agent.Name), o))
}

func (h Handlers) upload(c *fiber.Ctx) error {
	id, err := h.receive(c)
	if fault, status, ok := web.Fault(err); ok && !web.IsHTMX(c) {
		fault.Field = agentview.FileField
		return h.agentPage(c, status, fault)
	} else if err != nil {
		return err
	}
	return web.Redirect(c, agentview.RunRoute(id))
}

// receive reads no file for an agent that is not the user's, and makes no draft until all of the form has come.
func (h Handlers) receive(c *fiber.Ctx) (id string, err error) {
	a, err := h.Store.Agent(c.UserContext(), web.User(c).ID, c.Params("id"))
	if err != nil {
		return "", err
	}
	var name string
	var data []byte
	for file, err := range web.Files(c) {
		if err != nil {
			return "", err
		} else if name != "" {
			return "", problem.Invalid(agentview.FileField, "A run takes one file.")
		}
		if data, err = file.Bytes(transform.MaxFileBytes); err != nil {
			return "", err
		}
		name = file.Name
	}
	if name == "" {
		return "", problem.Invalid(agentview.FileField, "Choose a CSV or XLSX file.")
	}
	return h.Runs.Upload(c.UserContext(), owner(c), a.ID, name, data)
}

func (h Handlers) blank(c *fiber.Ctx) error {
	id, err := h.Runs.Blank(c.UserContext(), owner(c), c.Params("id"))
	if err != nil {
		return err
	}
	return web.Redirect(c, agentview.RunRoute(id))
}
