package openai

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
)

const (
	// writeTimeout gives up on a client that has stopped reading.
	writeTimeout = time.Minute
	// keepAliveEvery stays under the read timeouts of common clients and proxies.
	keepAliveEvery = 5 * time.Second
)

// errHungUp is the cause of an exchange whose client has left.
var errHungUp = errors.New("the client hung up")

// wire is a connection whose status is not settled until something is sent. A body that is sent in
// pieces is chunked, so that a client can tell its end from a broken connection.
type wire struct {
	conn    net.Conn
	cancel  context.CancelCauseFunc
	headers []byte
	chunked bool

	mu           sync.Mutex
	begun, ended bool
	lastWrite    time.Time
	// deadlineSet is when the write deadline was last moved. Moving it for each token is costly.
	deadlineSet time.Time
	buffer      []byte
}

// takeOver runs body, which must not touch c, with the request's connection. Its context ends when the client
// leaves, which Fiber would not notice, or when the token ends or the server closes.
func (h Handlers) takeOver(c *fiber.Ctx, body func(context.Context, *wire)) {
	w := &wire{conn: c.Context().Conn(), chunked: c.Request().Header.IsHTTP11()}
	c.Set(fiber.HeaderCacheControl, "no-store, no-transform")
	c.Set("X-Accel-Buffering", "no")
	for name, value := range c.Response().Header.All() {
		if string(name) != fiber.HeaderContentType {
			w.headers = fmt.Appendf(w.headers, "%s: %s\r\n", name, value)
		}
	}
	pass := web.Pass(c)
	c.Context().HijackSetNoResponse(true)
	c.Context().Hijack(func(net.Conn) {
		defer func() { _ = w.conn.Close() }()
		h.Streams.Hold(pass, func(ctx context.Context, cancel context.CancelCauseFunc) {
			w.cancel = cancel
			go func() {
				_, _ = io.Copy(io.Discard, w.conn) // However it ends, the client is gone.
				cancel(errHungUp)
			}()
			body(ctx, w)
		})
	})
}

func (w *wire) head(status int, contentType, more string) []byte {
	w.begun = true
	return fmt.Appendf(nil, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Type: %s\r\n%s%s\r\n", status, http.StatusText(status), contentType, more, w.headers)
}

// whole sends a complete JSON answer. more holds further header lines.
func (w *wire) whole(status int, more string, body []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.write(append(w.head(status, fiber.MIMEApplicationJSON, fmt.Sprintf("%sContent-Length: %d\r\n", more, len(body))), body...))
}

// begin settles on 200, and from then on sends beat whenever the body has been silent for a while.
func (w *wire) begin(ctx context.Context, contentType, beat string) {
	var framing string
	if w.chunked {
		framing = "Transfer-Encoding: chunked\r\n"
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffer = w.head(http.StatusOK, contentType, framing)
	var timer *time.Timer
	timer = time.AfterFunc(keepAliveEvery, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.ended || ctx.Err() != nil {
			return
		}
		if time.Since(w.lastWrite) >= keepAliveEvery {
			w.writePiece([]byte(beat), "")
		}
		timer.Reset(keepAliveEvery - time.Since(w.lastWrite))
	})
}

// send writes a piece of the body, which is not empty.
func (w *wire) send(piece []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writePiece(piece, "")
}

// end writes the last piece.
func (w *wire) end(piece []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = true
	w.writePiece(piece, "0\r\n\r\n")
}

func (w *wire) writePiece(piece []byte, lastChunk string) {
	if w.chunked {
		w.buffer = append(strconv.AppendInt(w.buffer, int64(len(piece)), 16), "\r\n"...)
		w.buffer = append(append(append(w.buffer, piece...), "\r\n"...), lastChunk...)
	} else {
		w.buffer = append(w.buffer, piece...)
	}
	w.write(w.buffer)
	w.buffer = w.buffer[:0]
}

func (w *wire) write(data []byte) {
	if w.lastWrite = time.Now(); w.lastWrite.Sub(w.deadlineSet) > time.Second {
		w.deadlineSet = w.lastWrite
		_ = w.conn.SetWriteDeadline(w.lastWrite.Add(writeTimeout)) // On a closed connection the write fails too.
	}
	if _, err := w.conn.Write(data); err != nil {
		w.cancel(errHungUp)
	}
}
