// Package files takes in and serves attachments, for the chat page and the API alike.
package files

import (
	"mime"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/attachment"
	"glassbox/internal/chat"
	"glassbox/internal/document"
	"glassbox/internal/problem"
)

const (
	field = "file"
	// envelope is room for what a form holds beside its files.
	envelope = 8 << 20
)

// Handlers serve files.
type Handlers struct {
	Source    stream.ConversationSource
	Store     *chatdb.Store
	Documents *document.Reader
}

// OneFile goes before the guard of a route to Upload.
func OneFile() fiber.Handler {
	return web.Upload(chat.MaxFileBytes+1<<16, "That file is too big. A file can be up to 25 MB.")
}

// WithMessage goes before the guard of a route that calls Collect.
func WithMessage() fiber.Handler {
	return web.Upload(chat.MaxAttachments*chat.MaxFileBytes+envelope, "The files are too big. A message can have ten files of up to 25 MB each.")
}

// Upload stores one file, and answers with what a message will say of it.
func (h Handlers) Upload(c *fiber.Ctx) error {
	wrongForm := problem.Invalid(field, "Send one file, as multipart/form-data in the field named file.")
	var (
		name string
		data []byte
	)
	for file, err := range web.Files(c) {
		if err != nil {
			return err
		} else if name != "" || file.Field != field {
			return wrongForm
		}
		name = file.Name
		if data, err = read(file); err != nil {
			return err
		}
	}
	if name == "" {
		return wrongForm
	}
	stored, err := h.store(c, name, data)
	if err != nil {
		return err
	}
	return c.JSON(stored)
}

func read(file *web.File) ([]byte, error) {
	data, err := file.Bytes(chat.MaxFileBytes)
	if err != nil && problem.From(err).Field != "" {
		err = problem.New(problem.TooLarge, "%s is too big. A file can be up to 25 MB.", attachment.CleanName(file.Name))
	}
	return data, err
}

func (h Handlers) store(c *fiber.Ctx, name string, data []byte) (chat.Attachment, error) {
	ctx, ownerID := c.UserContext(), web.User(c).ID
	file, err := attachment.Read(ctx, h.Documents, name, data)
	if err != nil {
		return chat.Attachment{}, err
	}
	stored, err := h.Store.SaveFile(ctx, ownerID, file)
	if err != nil {
		return chat.Attachment{}, err
	}
	return stored, h.Store.TrimUploads(ctx, ownerID)
}

// Discard deletes an upload that was taken off its draft.
func (h Handlers) Discard(c *fiber.Ctx) error {
	if err := h.Store.DiscardUpload(c.UserContext(), web.User(c).ID, c.Params("id")); err != nil {
		return err
	}
	return c.SendStatus(fiber.StatusNoContent)
}

// Serve answers with a file, never as anything that a browser would run.
func (h Handlers) Serve(c *fiber.Ctx) error {
	ctx, viewer := c.UserContext(), web.Viewer(c)
	file, err := h.Store.LocateFile(ctx, viewer, c.Params("id"))
	if err == nil && file.OwnerID != viewer.ID {
		// Reading its message checks the permission, and records the look.
		_, err = h.Source.Snapshot(ctx, viewer, file.ConversationID, chat.View{Leaf: file.MessageID, Upto: true, Limit: 1})
	}
	if err != nil {
		return err
	}
	// A file never changes, but the right to it can, so a browser asks each time and is spared only the bytes.
	tag := `"` + file.ID + `"`
	c.Set(fiber.HeaderCacheControl, "private, no-cache")
	c.Set(fiber.HeaderContentSecurityPolicy, "sandbox; default-src 'none'; frame-ancestors 'none'")
	if c.Get(fiber.HeaderIfNoneMatch) == tag {
		return c.SendStatus(fiber.StatusNotModified)
	}
	data, err := h.Store.FileData(ctx, file.OwnerID, file.ID)
	if err != nil {
		return err
	}
	mediaType, disposition := fiber.MIMEOctetStream, "attachment"
	switch file.MediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		mediaType, disposition = file.MediaType, "inline"
	}
	c.Set(fiber.HeaderETag, tag)
	c.Set(fiber.HeaderContentType, mediaType)
	c.Set(fiber.HeaderContentDisposition, mime.FormatMediaType(disposition, map[string]string{"filename": file.Name}))
	c.Set(fiber.HeaderCrossOriginResourcePolicy, "same-origin")
	return c.Send(data)
}
