// Package transfer serves the import and export page, the reports of imports, and downloads.
package transfer

import (
	"log/slog"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/transferdb"
	"glassbox/handlers/web"
	"glassbox/internal/problem"
	"glassbox/internal/transfer"
	"glassbox/internal/transfer/report"
	"glassbox/internal/transfer/unpack"
	"glassbox/views/transferview"
	"glassbox/views/ui"
)

// formRoom is for what a form sends besides its file.
const formRoom = 1 << 20

// Handlers serve imports and exports.
type Handlers struct {
	Uploads  *transfer.Uploads
	Imports  *transferdb.Store
	Exporter transfer.Exporter
	Log      *slog.Logger
}

// Mount adds the routes.
func (h Handlers) Mount(root fiber.Router) {
	root.Get(transferview.Route, web.SignedIn, h.show)
	root.Post(transferview.Route, web.Upload(unpack.MaxBytes+formRoom, transferview.TooLarge), web.SignedIn, h.upload)
	root.Get(transferview.ImportRoute(":id"), web.SignedIn, h.showImport)
	root.Post(transferview.ImportRoute(":id")+"/stop", web.SignedIn, h.stop)
	root.Get(transferview.ExportRoute, web.SignedIn, h.exportAll)
	root.Get("/c/:id/export", web.SignedIn, h.exportOne)
}

func (h Handlers) show(c *fiber.Ctx) error { return h.render(c, fiber.StatusOK, ui.Fault{}) }

func (h Handlers) render(c *fiber.Ctx, status int, fault ui.Fault) error {
	recent, err := h.Imports.Recent(c.UserContext(), web.User(c).ID)
	if err != nil {
		return err
	}
	return web.Render(c, status, transferview.Page(web.Page(c, "Import and export"), recent, fault))
}

func (h Handlers) upload(c *fiber.Ctx) error {
	id, err := h.receive(c)
	if fault, status, ok := web.Fault(err); ok && !web.IsHTMX(c) {
		return h.render(c, status, fault)
	} else if err != nil {
		return err
	}
	return web.Redirect(c, transferview.ImportRoute(id))
}

func (h Handlers) receive(c *fiber.Ctx) (id string, err error) {
	for file, err := range web.Files(c) {
		if err == nil {
			id, err = h.Uploads.Receive(c.UserContext(), web.User(c).ID, file.Name, file)
		}
		if err != nil {
			return "", err
		}
	}
	if id == "" {
		return "", problem.Invalid(transferview.FileField, "Choose the ZIP or JSON file to import.")
	}
	return id, nil
}

func (h Handlers) showImport(c *fiber.Ctx) error {
	found, err := h.Imports.Import(c.UserContext(), web.User(c).ID, c.Params("id"))
	if err != nil {
		return err
	}
	shown := transferview.Report{Import: found, Fate: transferview.FateToShow(found.Tally, c.Query("show"))}
	if !found.Underway() {
		shown.Entries, err = h.Imports.Entries(c.UserContext(), found, shown.Fate, int64(c.QueryInt("after")), transferview.EntriesPerPage+1)
		if err != nil {
			return err
		}
	}
	return web.Render(c, fiber.StatusOK, transferview.ReportPage(web.Page(c, "Import of "+found.FileName), shown))
}

func (h Handlers) stop(c *fiber.Ctx) error {
	found, err := h.Imports.Import(c.UserContext(), web.User(c).ID, c.Params("id"))
	if err == nil {
		err = h.Imports.End(c.UserContext(), found.ID, report.Stopped, "")
	}
	if err != nil {
		return err
	}
	return web.Redirect(c, transferview.ImportRoute(found.ID))
}
