package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"runtime/debug"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/transfer"
)

// stallLimit drops a download that nobody reads.
const stallLimit = 2 * time.Minute

func (h Handlers) exportOne(c *fiber.Ctx) error {
	download, err := h.Exporter.One(c.UserContext(), web.Viewer(c), c.Params("id"), c.Query("format", "markdown"))
	if err != nil {
		return err
	}
	return h.send(c, download)
}

func (h Handlers) exportAll(c *fiber.Ctx) error {
	download, err := h.Exporter.All(c.UserContext(), web.Viewer(c))
	if err != nil {
		return err
	}
	return h.send(c, download)
}

// send streams through a pipe, whose error breaks the connection: a download that fails midway must not look whole.
func (h Handlers) send(c *fiber.Ctx, download transfer.Download) error {
	c.Set(fiber.HeaderContentType, download.MediaType)
	c.Set(fiber.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": download.Name}))
	reader, writer := io.Pipe()
	go func() {
		var err error
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
			}
			if err != nil && !errors.Is(err, io.ErrClosedPipe) {
				h.Log.Error("an export failed", "error", err)
			}
			// Not err itself, which fasthttp would take for the end if it were an EOF.
			if err != nil {
				writer.CloseWithError(errBrokeOff)
			} else {
				_ = writer.Close()
			}
		}()
		err = download.Write(context.Background(), writer)
	}()
	return c.SendStream(impatient{reader, c.Context().Conn()})
}

var errBrokeOff = errors.New("the export broke off")

// impatient gives the connection a deadline for each piece that is read to be sent.
type impatient struct {
	pipe *io.PipeReader
	conn net.Conn
}

func (i impatient) Read(p []byte) (int, error) {
	n, err := i.pipe.Read(p)
	_ = i.conn.SetWriteDeadline(time.Now().Add(stallLimit)) // On a closed connection the write fails too.
	return n, err
}

func (i impatient) Close() error {
	_ = i.conn.SetWriteDeadline(time.Time{})
	return i.pipe.Close()
}
