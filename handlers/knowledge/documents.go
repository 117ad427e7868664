package knowledge

import (
	"mime"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/corpus"
	"glassbox/internal/problem"
	"glassbox/views/knowledgeview"
)

// errNoDocument is the same for each cause, so that it tells a stranger nothing.
var errNoDocument = problem.New(problem.NotFound,
	"This document cannot be shown. It was deleted or replaced by a newer version, or its knowledge base is not shared with you.")

type documentHandler func(*fiber.Ctx, corpus.Document) error

// reading hands on the document that the route names, if the user may read it.
func (h Handlers) reading(next documentHandler) fiber.Handler {
	return func(c *fiber.Ctx) error {
		document, err := h.Knowledge.Document(c.UserContext(), web.User(c).ID, c.Params("id"))
		if problem.Is(err, problem.NotFound) {
			return errNoDocument
		} else if err != nil {
			return err
		}
		return next(c, document)
	}
}

// changing is reading for the base's owner alone.
func (h Handlers) changing(next documentHandler) fiber.Handler {
	return h.reading(func(c *fiber.Ctx, document corpus.Document) error {
		if err := h.Knowledge.CheckOwner(c.UserContext(), web.User(c).ID, document.BaseID); err != nil {
			return err
		}
		return next(c, document)
	})
}

// download answers with the original, never as anything that a browser would show or run.
func (h Handlers) download(c *fiber.Ctx, document corpus.Document) error {
	file, err := h.Knowledge.File(c.UserContext(), web.User(c).ID, document.ID)
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderContentType, fiber.MIMEOctetStream)
	c.Set(fiber.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	c.Set(fiber.HeaderContentSecurityPolicy, "sandbox; default-src 'none'; frame-ancestors 'none'")
	c.Set(fiber.HeaderCrossOriginResourcePolicy, "same-origin")
	return c.Send(file.Data)
}

func (h Handlers) cancel(c *fiber.Ctx, document corpus.Document) error {
	ctx, userID := c.UserContext(), web.User(c).ID
	if err := h.Knowledge.Cancel(ctx, userID, document.ID); err != nil {
		return err
	}
	// Cancelling one that was being replaced deletes it.
	if now, err := h.Knowledge.Document(ctx, userID, document.ID); err != nil && !problem.Is(err, problem.NotFound) {
		return err
	} else if err == nil && now.State != corpus.Cancelled {
		return back(c, document.BaseID, "The indexing of "+quoted(document.Name)+" had already ended.")
	}
	return back(c, document.BaseID, "The indexing of "+quoted(document.Name)+" is cancelled.")
}

func (h Handlers) retry(c *fiber.Ctx, document corpus.Document) error {
	if !document.State.CanRetry() {
		return back(c, document.BaseID, quoted(document.Name)+" no longer needs another try.")
	}
	if err := h.Knowledge.Retry(c.UserContext(), web.User(c).ID, document.ID); err != nil {
		return err
	}
	return back(c, document.BaseID, quoted(document.Name)+" is being tried again.")
}

func confirmDelete(c *fiber.Ctx, document corpus.Document) error {
	return web.Render(c, fiber.StatusOK, knowledgeview.Delete(web.Page(c, "Delete the document "+quoted(document.Name)+"?"), document))
}

func (h Handlers) delete(c *fiber.Ctx, document corpus.Document) error {
	if err := h.Knowledge.DeleteDocument(c.UserContext(), web.User(c).ID, document.ID); err != nil {
		return err
	}
	return back(c, document.BaseID, "The document "+quoted(document.Name)+" is deleted.")
}

func quoted(name string) string { return "“" + name + "”" }
