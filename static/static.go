// Package static embeds the stylesheet, scripts and icons, and serves them
// under a version that changes whenever any of them does.
package static

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"sync"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

//go:embed css/app.css js vendor *.svg
var embedded embed.FS

// Assets is the set of embedded files.
type Assets struct {
	version string
	files   map[string]file
}

// file is one asset. Each compressed form is made on first use, and kept.
type file struct {
	contentType  string
	plain        []byte
	brotli, gzip func() []byte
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
		plain, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		hash.Write(fmt.Appendf(nil, "%s %d\n", name, len(plain)))
		hash.Write(plain)
		files[name] = newFile(name, plain)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Assets{version: hex.EncodeToString(hash.Sum(nil)[:6]), files: files}, nil
}

func newFile(name string, plain []byte) file {
	// The best level would keep the first visitor waiting many seconds for a large library.
	level := fasthttp.CompressBrotliBestCompression
	if len(plain) > 512<<10 {
		level = fasthttp.CompressBrotliDefaultCompression
	}
	return file{
		contentType: contentType(name),
		plain:       plain,
		brotli: sync.OnceValue(func() []byte {
			return fasthttp.AppendBrotliBytesLevel(nil, plain, level)
		}),
		gzip: sync.OnceValue(func() []byte {
			return fasthttp.AppendGzipBytesLevel(nil, plain, fasthttp.CompressBestCompression)
		}),
	}
}

// contentType doesn't ask package mime, whose answers depend on the host:
// browsers refuse a module that is served with the wrong type.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".css":
		return "text/css; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	case ".woff2":
		return "font/woff2"
	case ".txt":
		return "text/plain; charset=utf-8"
	default:
		return fiber.MIMEOctetStream
	}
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
		switch {
		case accepts(c, "br"):
			c.Set(fiber.HeaderContentEncoding, "br")
			return c.Send(f.brotli())
		case accepts(c, "gzip"):
			c.Set(fiber.HeaderContentEncoding, "gzip")
			return c.Send(f.gzip())
		default:
			return c.Send(f.plain)
		}
	}
}

// accepts asks about one encoding at a time because browsers list gzip before
// the smaller brotli. Fiber takes a missing header to accept anything; curl doesn't.
func accepts(c *fiber.Ctx, encoding string) bool {
	return c.Get(fiber.HeaderAcceptEncoding) != "" && c.AcceptsEncodings(encoding) == encoding
}
