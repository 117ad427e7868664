package web

import (
	"errors"
	"io"
	"iter"
	"mime/multipart"
	"os"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// maxParts bounds the fields and files of one form.
const maxParts = 1000

// Upload lets a route take a multipart body of up to limit bytes, as a stream. A longer one gets
// 413 with the message tooLarge: at once if it declares its length, and otherwise when it gets there.
// An upload may take any time, so long as it never pauses for two minutes.
//
// It goes before the guard, so its route is added before any group that has one. The handler reads
// the files with Files:
//
//	root.Post("/import", web.Upload(2<<30, "An export can be up to 2 GB."), web.SignedIn, h.upload)
//
//	for file, err := range web.Files(c) {
//		if err != nil {
//			return err
//		}
//		data, err := file.Bytes(25 << 20) // or file.Spool(dir), or read file itself
//	}
//
// No file is read before the guard has passed, so the CSRF token must be in the header or in a
// field before the first file. Those fields are in c.FormValue from the start, and later ones once
// Files has passed them. A body that is not multipart is read as on any route, and holds no files.
func Upload(limit int64, tooLarge string) fiber.Handler {
	refusal := problem.New(problem.TooLarge, "%s", tooLarge)
	return func(c *fiber.Ctx) error {
		boundary := string(c.Request().Header.MultipartFormBoundary())
		if boundary == "" {
			return c.Next()
		}
		v := visitOf(c)
		v.body.limit, v.body.tooLarge, v.body.patient = limit, refusal, true
		v.upload = &upload{body: &v.body, parts: multipart.NewReader(&v.body, boundary), room: bodyLimit}
		over := v.body.declared > limit
		// A window's fields are read even so: the error page gives back the draft among them.
		if !over || strings.Contains(c.Get(fiber.HeaderAccept), fiber.MIMETextHTML) {
			if err := v.upload.advance(c); err != nil && !over {
				return err
			}
		}
		if over {
			return refusal
		}
		return c.Next()
	}
}

// upload is the place reached in a multipart body.
type upload struct {
	body  *body
	parts *multipart.Reader
	count int
	// room is what the fields may still take.
	room int64
	// next is nil at the end.
	next *File
}

// advance reads fields into the request's form, up to the next file or the end.
func (u *upload) advance(c *fiber.Ctx) error {
	for u.next = nil; u.count < maxParts; u.count++ {
		part, err := u.parts.NextRawPart()
		// A wrapped EOF is a body that ends before its last boundary.
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a body that was cut short.
			_, err = io.Copy(io.Discard, u.body)
			return err
		}
		if err != nil {
			return u.explain(err)
		}
		if name := part.FileName(); name != "" {
			u.count++
			u.next = &File{Field: part.FormName(), Name: chat.Clean(name), part: part, upload: u}
			return nil
		}
		value, err := io.ReadAll(io.LimitReader(part, u.room+1))
		if err != nil {
			return u.explain(err)
		}
		if u.room -= int64(len(value) + len(part.FormName())); u.room < 0 {
			return errTooLarge
		}
		c.Request().PostArgs().AddBytesV(part.FormName(), value)
	}
	return problem.New(problem.TooLarge, "A form can hold up to %d fields and files.", maxParts)
}

func (u *upload) explain(err error) error {
	if u.body.err != nil && !u.body.ended() {
		return u.body.err
	}
	return &problem.Error{Code: problem.BadRequest, Message: "The upload is not a whole multipart form. Send it again.", Cause: err}
}

// Files yields the files of a request to an Upload route, in order. Each can be read until the next is
// asked for, and what is left of it is skipped. An error is a problem, and comes last.
// A file input in which nothing was chosen yields nothing.
func Files(c *fiber.Ctx) iter.Seq2[*File, error] {
	return func(yield func(*File, error) bool) {
		u := visitOf(c).upload
		for u != nil && u.next != nil && yield(u.next, nil) {
			if err := u.advance(c); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// File is one file of an upload, as it arrives. The errors of reading it are problems.
type File struct {
	// Field is the form's name for it.
	Field string
	// Name is the sender's name for it: valid text with no folder, but never safe as a path.
	Name string

	part   *multipart.Part
	upload *upload
}

func (f *File) Read(p []byte) (int, error) {
	n, err := f.part.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = f.upload.explain(err)
	}
	return n, err
}

// Bytes reads the file into memory. Past limit, a whole number of MB, it returns a TooLarge problem
// whose Field is the file's; the files after it can still be read.
func (f *File) Bytes(limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		tooLarge := problem.From(problem.New(problem.TooLarge, "This file is too big. A file can be up to %d MB.", limit>>20))
		tooLarge.Field = f.Field
		return nil, tooLarge
	}
	return data, err
}

// Spool copies the file to a new temporary file in dir ("" for the system's), which it returns open
// at its start, with its size. The caller closes and removes it.
func (f *File) Spool(dir string) (*os.File, int64, error) {
	spool, err := os.CreateTemp(dir, "glassbox-upload-*")
	if err != nil {
		return nil, 0, err
	}
	size, err := io.Copy(spool, f)
	if err == nil {
		_, err = spool.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, 0, errors.Join(err, spool.Close(), os.Remove(spool.Name()))
	}
	return spool, size, nil
}
