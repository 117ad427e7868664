// Package static embeds the stylesheet, scripts and icons, and serves them
// under a version that changes whenever any of them does.
package static

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/gofiber/fiber/v2"
)

//go:embed css/app.css js vendor *.svg
var embedded embed.FS

// Assets is the set of embedded files.
type Assets struct {
	version string
	files   map[string]file
}

// New indexes the embedded files.
func New() *Assets {
	assets, err := load(embedded)
	if err != nil {
		panic(fmt.Sprintf("static: the embedded files are unreadable: %v", err))
	}
	return assets
}

func load(tree fs.FS) (*Assets, error) {
	files := map[string]file{}
	hash := sha256.New()
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := tree.Open(name)
		if err != nil {
			return err
		}
		size, err := io.Copy(hash, content)
		hash.Write(fmt.Appendf(nil, "%s %d\n", name, size))
		files[name] = newFile(tree, name)
		return errors.Join(err, content.Close())
	})
	if err != nil {
		return nil, err
	}
	return &Assets{version: hex.EncodeToString(hash.Sum(nil)[:6]), files: files}, nil
}

// Version is a hash of every asset's name and content.
func (a *Assets) Version() string { return a.version }

// Handler serves the route /static/:version/*. Another version still gets the
// current file, so a page from before an upgrade loads, but nothing may cache it.
func (a *Assets) Handler() fiber.Handler {
	return func(c *fiber.Ctx) error {
		f, ok := a.files[c.Params("*")]
		if !ok {
			return fiber.ErrNotFound
		}
		if c.Params("version") == a.version {
			c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable")
		} else {
			c.Set(fiber.HeaderCacheControl, "no-store")
		}
		c.Set(fiber.HeaderContentType, f.contentType)
		c.Vary(fiber.HeaderAcceptEncoding)
		form := f.plain
		if accepts(c, "br") {
			form = f.brotli
			c.Set(fiber.HeaderContentEncoding, "br")
		} else if accepts(c, "gzip") {
			form = f.gzip
			c.Set(fiber.HeaderContentEncoding, "gzip")
		}
		body, err := form()
		if err != nil {
			return err
		}
		return c.Send(body)
	}
}

// accepts asks about one encoding at a time because browsers list gzip before
// the smaller brotli. Fiber takes a missing header to accept anything; curl doesn't.
func accepts(c *fiber.Ctx, encoding string) bool {
	return c.Get(fiber.HeaderAcceptEncoding) != "" && c.AcceptsEncodings(encoding) == encoding
}
