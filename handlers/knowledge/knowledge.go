// Package knowledge serves the pages of knowledge bases, their documents and the passages in those.
package knowledge

import (
	"context"
	"log/slog"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/kinds"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/corpus"
	"glassbox/internal/knowledge"
	"glassbox/views/knowledgeview"
	"glassbox/views/ui"
)

// formRoom is for what a form sends besides its files.
const formRoom = 1 << 20

// Handlers serve knowledge bases.
type Handlers struct {
	Knowledge *knowledge.Service
	Log       *slog.Logger
}

// Mount adds the routes.
func (h Handlers) Mount(root fiber.Router) {
	h.pages().Mount(root)
	base := knowledgeview.Bases.At(":id")
	root.Get(base, web.SignedIn, h.show)
	root.Post(base+"/documents", web.Upload(corpus.MaxUploadBytes+formRoom, knowledgeview.UploadTooLarge), web.SignedIn, h.upload)
	root.Post(base+"/unshare", web.SignedIn, web.Require(account.Admin), h.unshare)
	root.Post(base+"/reindex/stop", web.SignedIn, h.reindex(h.Knowledge.StopReindex, "Re-indexing is stopped. The old index goes on serving."))
	root.Post(base+"/reindex/resume", web.SignedIn, h.reindex(h.Knowledge.ResumeReindex, "Re-indexing goes on."))

	document := knowledgeview.DocumentRoute(":id")
	root.Get(document, web.SignedIn, h.reading(h.showPassage))
	root.Get(document+"/file", web.SignedIn, h.reading(h.download))
	root.Post(document+"/cancel", web.SignedIn, h.changing(h.cancel))
	root.Post(document+"/retry", web.SignedIn, h.changing(h.retry))
	root.Get(document+"/replace", web.SignedIn, h.changing(showReplace))
	root.Post(document+"/replace", web.Upload(corpus.MaxFileBytes+formRoom, knowledgeview.FileTooLarge), web.SignedIn, h.changing(h.replace))
	root.Get(document+"/delete", web.SignedIn, h.changing(confirmDelete))
	root.Post(document+"/delete", web.SignedIn, h.changing(h.delete))
}

// Lister is the kind, for search.
func (h Handlers) Lister() kinds.Lister { return h.pages().Items }

func (h Handlers) pages() kinds.Pages[corpus.Base] {
	return kinds.Pages[corpus.Base]{
		Kind: knowledgeview.Bases, Item: knowledgeview.Item, Consequence: knowledgeview.Deleted,
		List: h.Knowledge.Bases, Get: h.Knowledge.Base, Delete: h.Knowledge.DeleteBase,
		Save: func(c *fiber.Ctx, base *corpus.Base) error {
			base.Name, base.Description, base.Shared = kinds.Text(c, "name"), kinds.Text(c, "description"), kinds.Ticked(c, "shared")
			return h.Knowledge.SaveBase(c.UserContext(), web.User(c).ID, base)
		},
		Fields: func(_ *fiber.Ctx, _ ui.Page, base corpus.Base, fault ui.Fault) (templ.Component, error) {
			return knowledgeview.Fields(base, fault), nil
		},
	}
}

func (h Handlers) show(c *fiber.Ctx) error {
	ctx, userID := c.UserContext(), web.User(c).ID
	// The base comes first: where it says that the work has ended, the documents then say so too.
	base, err := h.Knowledge.Base(ctx, userID, c.Params("id"))
	if err != nil {
		return err
	}
	shown := knowledgeview.Base{Base: base, Shelf: knowledgeview.ShelfOf(base, c.Query("status"), c.QueryInt("page"))}
	if shown.Shelf.Shown, err = h.Knowledge.Documents(ctx, userID, base.ID, shown.Shelf.Pick()); err != nil {
		return err
	}
	p := web.Page(c, base.Name)
	// A refresh must not pay for the query's embedding again.
	if c.Get("HX-Target") == knowledgeview.DocumentsID {
		return web.Render(c, fiber.StatusOK, knowledgeview.Documents(p, shown))
	}
	if c.Query("upload") == partly {
		shown.Refusals, p.Flash = p.Flash, ""
	}
	if shown.Trial, err = h.try(c, base); err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, knowledgeview.Page(p, shown))
}

func (h Handlers) try(c *fiber.Ctx, base corpus.Base) (trial knowledgeview.Trial, err error) {
	if trial.Typed = strings.TrimSpace(chat.Clean(c.Query("q"))); trial.Typed == "" {
		return trial, nil
	}
	trial.Result, err = h.Knowledge.Search(c.UserContext(), corpus.Query{UserID: web.User(c).ID, BaseIDs: []string{base.ID}, Text: trial.Typed})
	if fault, _, ok := web.Fault(err); ok {
		trial.Failure, err = fault.Message, nil
	}
	return trial, err
}

func (h Handlers) unshare(c *fiber.Ctx) error {
	if err := h.Knowledge.Unshare(c.UserContext(), web.Viewer(c), c.Params("id")); err != nil {
		return err
	}
	web.Flash(c, "The knowledge base is no longer shared.")
	return web.Redirect(c, knowledgeview.Bases.Route)
}

func (h Handlers) reindex(change func(ctx context.Context, userID, baseID string) error, done string) fiber.Handler {
	return func(c *fiber.Ctx) error {
		ctx, userID := c.UserContext(), web.User(c).ID
		if err := change(ctx, userID, c.Params("id")); err != nil {
			return err
		}
		base, err := h.Knowledge.Base(ctx, userID, c.Params("id"))
		if err != nil {
			return err
		} else if base.Reindex == nil {
			return back(c, base.ID, "Re-indexing has ended.")
		}
		return back(c, base.ID, done)
	}
}

// back returns to the page of the base's documents that the button was on.
func back(c *fiber.Ctx, baseID, outcome string) error {
	web.Flash(c, outcome)
	var from url.Values
	if page, err := url.Parse(c.FormValue(ui.PageField)); err == nil {
		from = page.Query()
	}
	return web.Redirect(c, knowledgeview.Bases.At(baseID), "status", from.Get("status"), "page", from.Get("page"))
}
