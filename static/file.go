package static

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"math/bits"
	"path"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/gofiber/fiber/v2"
)

// file is one asset. Each compressed form is made on first use, and kept.
type file struct {
	contentType         string
	plain, brotli, gzip func() ([]byte, error)
}

func newFile(tree fs.FS, name string) file {
	plain := func() ([]byte, error) { return fs.ReadFile(tree, name) }
	compressed := func(writer func(to io.Writer, size int) io.WriteCloser) func() ([]byte, error) {
		return sync.OnceValues(func() ([]byte, error) {
			content, readErr := plain()
			var out bytes.Buffer
			w := writer(&out, len(content))
			_, writeErr := w.Write(content)
			err := errors.Join(readErr, writeErr, w.Close())
			return out.Bytes(), err
		})
	}
	return file{contentType(name), plain, compressed(brotliWriter), compressed(gzipWriter)}
}

// brotliWriter fits its window to the file: the usual one takes 40 MB, however small that is.
func brotliWriter(to io.Writer, size int) io.WriteCloser {
	options := brotli.WriterOptions{Quality: brotli.BestCompression, LGWin: min(max(bits.Len(uint(size)), 16), 22)}
	if size > 512<<10 {
		// The best level would keep the first visitor waiting many seconds for a large library.
		options.Quality = 4
	}
	return brotli.NewWriterOptions(to, options)
}

func gzipWriter(to io.Writer, _ int) io.WriteCloser {
	w, _ := gzip.NewWriterLevel(to, gzip.BestCompression) // Only an unknown level fails.
	return w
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
