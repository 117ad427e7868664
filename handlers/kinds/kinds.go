// Package kinds serves the list, create, edit and delete pages of any kind of thing in the workspace.
package kinds

import (
	"context"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/problem"
	"glassbox/views/kindview"
	"glassbox/views/ui"
)

// Pages are what differs from one kind of record to the next.
type Pages[T any] struct {
	kindview.Kind

	// List, Get and Delete act as the user, and so are a store's own methods.
	List   func(ctx context.Context, userID string) ([]T, error)
	Get    func(ctx context.Context, userID, id string) (T, error)
	Delete func(ctx context.Context, userID, id string) error
	// Save reads the posted form into the record, all of it before it refuses any, and stores it.
	// A new record arrives zero and leaves with its id. A problem.Invalid brings the form back.
	Save func(c *fiber.Ctx, record *T) error
	// Revise, if set, sees a posted form first. Where its button only changes the form, say by adding a row,
	// Revise reads the form into the record and reports true, and the form comes back unsaved.
	Revise func(c *fiber.Ctx, record *T) (bool, error)

	// Item is how a list shows the record to a user.
	Item func(record T, userID string) kindview.Item
	// Fields are the inside of the form, filled from the record.
	Fields func(c *fiber.Ctx, p ui.Page, record T, fault ui.Fault) (templ.Component, error)
	// Consequence says what deleting the record does to whatever uses it.
	Consequence func(record T) string
	// Below, if set, is shown under the list.
	Below func(c *fiber.Ctx, p ui.Page) (templ.Component, error)
}

// Mount adds the list, /new, /:id/edit and /:id/delete. Add a record's own page, at /:id, afterwards.
func (k Pages[T]) Mount(root fiber.Router) {
	root.Get(k.Route, web.SignedIn, k.list)
	root.Get(k.Route+"/new", web.SignedIn, k.open(k.showForm))
	root.Post(k.Route+"/new", web.SignedIn, k.open(k.save))
	root.Get(k.Route+"/:id/edit", web.SignedIn, k.open(k.showForm))
	root.Post(k.Route+"/:id/edit", web.SignedIn, k.open(k.save))
	root.Get(k.Route+"/:id/delete", web.SignedIn, k.open(k.confirm))
	root.Post(k.Route+"/:id/delete", web.SignedIn, k.open(k.delete))
}

// Lister gives what a user's list of one kind holds, whatever its record. Pages.Items is one.
type Lister func(ctx context.Context, userID string) (kindview.Kind, []kindview.Item, error)

// Items are the user's list.
func (k Pages[T]) Items(ctx context.Context, userID string) (kindview.Kind, []kindview.Item, error) {
	records, err := k.List(ctx, userID)
	items := make([]kindview.Item, len(records))
	for i, record := range records {
		items[i] = k.Item(record, userID)
	}
	return k.Kind, items, err
}

func (k Pages[T]) list(c *fiber.Ctx) error {
	_, items, err := k.Items(c.UserContext(), web.User(c).ID)
	if err != nil {
		return err
	}
	p := web.Page(c, k.Title)
	var below templ.Component
	if k.Below != nil {
		if below, err = k.Below(c, p); err != nil {
			return err
		}
	}
	return web.Render(c, fiber.StatusOK, kindview.List(p, k.Kind, items, below))
}

// open hands on the record that the route names, if the user may change it, and its item. Without an id both are zero.
func (k Pages[T]) open(next func(*fiber.Ctx, T, kindview.Item) error) fiber.Handler {
	return func(c *fiber.Ctx) (err error) {
		var record T
		var stored kindview.Item
		if id := c.Params("id"); id != "" {
			if record, err = k.Get(c.UserContext(), web.User(c).ID, id); err != nil {
				return err
			}
			if stored = k.Item(record, web.User(c).ID); stored.ReadOnly {
				return problem.New(problem.Forbidden, "This %s is not yours, so you can't change it.", k.Noun)
			}
		}
		return next(c, record, stored)
	}
}

func (k Pages[T]) showForm(c *fiber.Ctx, record T, stored kindview.Item) error {
	return k.form(c, fiber.StatusOK, record, stored, ui.Fault{})
}

func (k Pages[T]) form(c *fiber.Ctx, status int, record T, stored kindview.Item, fault ui.Fault) error {
	title, route, submit := "New "+k.Noun, k.Route+"/new", "Create "+k.Noun
	if stored.ID != "" {
		title, route, submit = "Edit "+stored.Name, k.At(stored.ID)+"/edit", "Save "+k.Noun
	}
	p := web.Page(c, title)
	fields, err := k.Fields(c, p, record, fault)
	if err != nil {
		return err
	}
	return web.Render(c, status, kindview.Form(p, route, submit, k.home(stored), fault, fields))
}

func (k Pages[T]) save(c *fiber.Ctx, record T, stored kindview.Item) error {
	if k.Revise != nil {
		if revised, err := k.Revise(c, &record); err != nil {
			return err
		} else if revised {
			return k.showForm(c, record, stored)
		}
	}
	err := k.Save(c, &record)
	if fault, status, ok := web.Fault(err); ok {
		return k.form(c, status, record, stored, fault)
	} else if err != nil {
		return err
	}
	saved := k.Item(record, web.User(c).ID)
	web.Flash(c, "The "+k.Noun+" “"+saved.Name+"” is saved.")
	return web.Redirect(c, k.home(saved))
}

// home is where an item is seen.
func (k Pages[T]) home(item kindview.Item) string {
	if item.Page {
		return k.At(item.ID)
	}
	return k.Route
}

func (k Pages[T]) confirm(c *fiber.Ctx, record T, stored kindview.Item) error {
	p := web.Page(c, "Delete the "+k.Noun+" “"+stored.Name+"”?")
	return web.Render(c, fiber.StatusOK, kindview.Delete(p, k.Kind, stored.ID, k.Consequence(record)))
}

func (k Pages[T]) delete(c *fiber.Ctx, _ T, stored kindview.Item) error {
	if err := k.Delete(c.UserContext(), web.User(c).ID, stored.ID); err != nil {
		return err
	}
	web.Flash(c, "The "+k.Noun+" “"+stored.Name+"” is deleted.")
	return web.Redirect(c, k.Route)
}
