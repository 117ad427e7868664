// Package mcpservers serves the pages of MCP servers.
package mcpservers

import (
	"context"
	"slices"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/kinds"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
	"glassbox/internal/toolserver"
	"glassbox/views/kindview"
	"glassbox/views/toolview"
	"glassbox/views/ui"
)

// Handlers serve /workspace/tools.
type Handlers struct{ Servers *tools.Servers }

// Mount adds the routes.
func (h Handlers) Mount(root fiber.Router) {
	h.Pages().Mount(root)
	const server = toolview.Route + "/:id"
	root.Get(server, web.SignedIn, h.show)
	root.Post(server+"/allow", web.SignedIn, h.allow)
	root.Get(server+"/add", web.SignedIn, h.listed(showAdding))
	root.Post(server+"/add", web.SignedIn, h.listed(h.add))
	root.Get(server+"/remove", web.SignedIn, h.listed(confirmRemoval))
	root.Post(server+"/remove", web.SignedIn, h.listed(h.remove))
}

// list puts the servers that a user has before those that they could add.
func (h Handlers) list(ctx context.Context, userID string) ([]toolview.Entered, error) {
	servers, err := h.Servers.List(ctx, userID)
	var added, others []toolview.Entered
	for _, server := range servers {
		if server.Added {
			added = append(added, toolview.Entered{Server: server})
		} else {
			others = append(others, toolview.Entered{Server: server})
		}
	}
	return slices.Concat(added, others), err
}

func (h Handlers) get(ctx context.Context, userID, id string) (toolview.Entered, error) {
	server, err := h.Servers.Server(ctx, userID, id)
	return toolview.Entered{Server: server}, err
}

func (h Handlers) save(c *fiber.Ctx, e *toolview.Entered) error {
	draft := toolserver.Draft{
		Name: kinds.Text(c, "name"), URL: kinds.Text(c, "url"), Headers: kinds.Text(c, "headers"),
		DropHeaders: kinds.Ticked(c, "drop_headers"), Public: kinds.Ticked(c, "public"),
	}
	e.Name, e.TypedHeaders, e.DropHeaders = draft.Name, draft.Headers != "", draft.DropHeaders
	if e.Own || e.ID == "" {
		e.URL, e.Public = draft.URL, draft.Public
	}
	id, err := h.Servers.Save(c.UserContext(), web.User(c).ID, e.ID, draft)
	if err == nil {
		e.ID, e.Added = id, true
	}
	return err
}

func consequence(e toolview.Entered) string {
	text := "Its headers are erased. Chats, projects and assistants that use it go on without its tools."
	if e.Public {
		text += " It is public, so everyone who added it loses it too."
	}
	return text
}

func (h Handlers) show(c *fiber.Ctx) error {
	server, err := h.Servers.Server(c.UserContext(), web.User(c).ID, c.Params("id"))
	if err != nil {
		return err
	}
	found, err := h.Servers.Inspect(c.UserContext(), web.User(c).ID, server)
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, toolview.Server(web.Page(c, server.Name), server, found))
}

func (h Handlers) allow(c *fiber.Ctx) error {
	var keys []string
	for _, key := range c.Request().PostArgs().PeekMulti("allow") {
		keys = append(keys, chat.Clean(string(key)))
	}
	if err := h.Servers.Allow(c.UserContext(), web.User(c).ID, c.Params("id"), keys); err != nil {
		return err
	}
	web.Flash(c, "Your allowed tools are saved. They apply from your next message.")
	return web.Redirect(c, toolview.Kind().At(c.Params("id")))
}

// listed hands on the route's server, if it is someone else's public one.
func (h Handlers) listed(next func(*fiber.Ctx, toolview.Entered) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		e, err := h.get(c.UserContext(), web.User(c).ID, c.Params("id"))
		if err != nil {
			return err
		} else if e.Own || !e.Public {
			return problem.New(problem.BadRequest, "Only someone else's public server can be added or removed.")
		}
		return next(c, e)
	}
}

func showAdding(c *fiber.Ctx, e toolview.Entered) error {
	return renderAdding(c, fiber.StatusOK, e.Name, e, ui.Fault{})
}

func renderAdding(c *fiber.Ctx, status int, name string, e toolview.Entered, fault ui.Fault) error {
	p, submit := web.Page(c, "Add "+name), "Add server"
	if e.Added {
		p.Title, submit = "Edit "+name, "Save server"
	}
	return web.Render(c, status, kindview.Form(p, toolview.Kind().At(e.ID)+"/add", submit, toolview.Route, fault, toolview.Fields(p, e, fault)))
}

func (h Handlers) add(c *fiber.Ctx, e toolview.Entered) error {
	name := e.Name
	err := h.save(c, &e)
	if fault, status, ok := web.Fault(err); ok {
		return renderAdding(c, status, name, e, fault)
	} else if err != nil {
		return err
	}
	web.Flash(c, "The server “"+e.Name+"” is saved.")
	return web.Redirect(c, toolview.Kind().At(e.ID))
}

func confirmRemoval(c *fiber.Ctx, e toolview.Entered) error {
	return web.Render(c, fiber.StatusOK, toolview.Remove(web.Page(c, "Remove the server “"+e.Name+"”?"), e.Server))
}

func (h Handlers) remove(c *fiber.Ctx, e toolview.Entered) error {
	if err := h.Servers.Remove(c.UserContext(), web.User(c).ID, e.ID); err != nil {
		return err
	}
	web.Flash(c, "The server “"+e.Name+"” is removed.")
	return web.Redirect(c, toolview.Route)
}

// Pages are the servers as a kind, which search lists too.
func (h Handlers) Pages() kinds.Pages[toolview.Entered] {
	return kinds.Pages[toolview.Entered]{
		Kind: toolview.Kind(), List: h.list, Get: h.get, Delete: h.Servers.Remove, Save: h.save, Consequence: consequence,
		Item: func(e toolview.Entered, _ string) kindview.Item { return toolview.Item(e.Server) },
		Fields: func(_ *fiber.Ctx, p ui.Page, e toolview.Entered, fault ui.Fault) (templ.Component, error) {
			return toolview.Fields(p, e, fault), nil
		},
	}
}
