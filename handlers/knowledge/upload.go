package knowledge

import (
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/attachment"
	"glassbox/internal/chat"
	"glassbox/internal/corpus"
	"glassbox/internal/problem"
	"glassbox/views/knowledgeview"
	"glassbox/views/ui"
)

// partly, as the query's upload, makes the flash a warning.
const partly = "partly"

var errFileTooLarge = problem.Invalid(knowledgeview.FileField, "%s", knowledgeview.FileTooLarge)

func (h Handlers) upload(c *fiber.Ctx) error {
	baseID := c.Params("id")
	if err := h.Knowledge.CheckOwner(c.UserContext(), web.User(c).ID, baseID); err != nil {
		return err
	}
	var report knowledgeview.Report
	if err := h.receive(c, baseID, &report); err != nil {
		if report.Empty() {
			return err
		}
		// What has arrived is kept, so the person needs the report more than an error page.
		if problem.From(err).Code.Status() >= fiber.StatusInternalServerError {
			h.Log.Error("an upload broke off", "error", err)
		}
		report.BrokeOff(problem.From(err).Message)
	}
	for _, name := range c.Request().PostArgs().PeekMulti(ui.OversizedField) {
		report.Refuse(attachment.CleanName(chat.Clean(string(name))), knowledgeview.FileTooLarge)
	}
	web.Flash(c, report.String())
	if report.Whole() {
		return web.Redirect(c, knowledgeview.Bases.At(baseID))
	}
	return web.Redirect(c, knowledgeview.Bases.At(baseID), "upload", partly)
}

// receive adds each file that it can. Its error is one that the files after it would meet too.
func (h Handlers) receive(c *fiber.Ctx, baseID string, report *knowledgeview.Report) error {
	for file, err := range web.Files(c) {
		if err != nil {
			return err
		}
		name := attachment.CleanName(file.Name)
		added, err := h.add(c, file, corpus.Upload{BaseID: baseID})
		if fault, _, ok := web.Fault(err); ok {
			report.Refuse(name, fault.Message)
		} else if err != nil {
			return err
		} else {
			report.Add(name, added)
		}
	}
	return nil
}

func (h Handlers) add(c *fiber.Ctx, file *web.File, upload corpus.Upload) (added corpus.Added, err error) {
	upload.Name = file.Name
	if upload.Data, err = file.Bytes(corpus.MaxFileBytes); err != nil {
		if problem.From(err).Field != "" {
			err = errFileTooLarge
		}
		return added, err
	}
	return h.Knowledge.Add(c.UserContext(), web.User(c).ID, upload)
}

func showReplace(c *fiber.Ctx, document corpus.Document) error {
	return replaceForm(c, fiber.StatusOK, document, ui.Fault{})
}

func replaceForm(c *fiber.Ctx, status int, document corpus.Document, fault ui.Fault) error {
	return web.Render(c, status, knowledgeview.Replace(web.Page(c, "Replace "+quoted(document.Name)), document, fault))
}

func (h Handlers) replace(c *fiber.Ctx, document corpus.Document) error {
	added, err := h.receiveReplacement(c, document)
	if fault, status, ok := web.Fault(err); ok && !web.IsHTMX(c) {
		return replaceForm(c, status, document, ui.Fault{Field: knowledgeview.FileField, Message: fault.Message})
	} else if err != nil {
		return err
	}
	return back(c, document.BaseID, quoted(added.Name)+" is uploaded to take the place of "+quoted(document.Name)+".")
}

func (h Handlers) receiveReplacement(c *fiber.Ctx, document corpus.Document) (added corpus.Added, err error) {
	for file, err := range web.Files(c) {
		if err == nil {
			added, err = h.add(c, file, corpus.Upload{BaseID: document.BaseID, Replaces: document.ID})
		}
		if err == nil && added.Duplicate {
			err = problem.Invalid(knowledgeview.FileField, "That file is already here as %s, so nothing was replaced.", quoted(added.Name))
		}
		return added, err
	}
	return added, problem.Invalid(knowledgeview.FileField, "Choose the file that takes its place.")
}
