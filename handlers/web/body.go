package web

import (
	"bytes"
	"errors"
	"io"
	"net"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"glassbox/internal/problem"
)

const (
	// bodyLimit fits a 1 MB message whose every byte is escaped to six, as in \u001b or %0D%0A.
	bodyLimit = 7 << 20
	// largeLimit is for other applications' requests, which hold a whole history with its images.
	largeLimit = 50 << 20
	// readTimeout bounds the whole of an ordinary request, and each pause in an upload.
	readTimeout = 2 * time.Minute
	// lingerTime is how long a refused sender may go on sending before it is cut off.
	lingerTime = 10 * time.Second
	// oversized marks a request whose declared length is past its limit.
	oversized = "Glassbox-Oversized"
)

var (
	errTooLarge  = problem.New(problem.TooLarge, "That is too large to send. A message can be up to 1 MB.")
	errPastLarge = problem.New(problem.TooLarge, "A request can be up to %d MB.", largeLimit>>20)
	errCutShort  = problem.New(problem.BadRequest, "The request did not arrive whole. Send it again.")
)

// limitFor goes by the address alone, since no route has been chosen yet.
func limitFor(header *fasthttp.RequestHeader) (limit int64, tooLarge error) {
	path, _, _ := bytes.Cut(header.RequestURI(), []byte("?"))
	if path = bytes.TrimSuffix(path, []byte("/")); bytes.HasSuffix(path, []byte(CompletionsRoute)) || bytes.HasSuffix(path, []byte(EmbeddingsRoute)) {
		return largeLimit, errPastLarge
	}
	return bodyLimit, errTooLarge
}

// LargeBody reads the body of a route that has the large limit. It follows the guard, so that no stranger's is read.
func LargeBody(c *fiber.Ctx) error {
	visitOf(c).body.withheld = false
	if err := buffer(c); err != nil {
		return err
	}
	return c.Next()
}

// markOversized spares such a request the wait for its first bytes, which fasthttp reads before any handler runs.
func markOversized(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if limit, _ := limitFor(header); int64(header.ContentLength()) > limit && len(header.MultipartFormBoundary()) == 0 {
		header.SetContentLength(0)
		header.Set(oversized, "true")
	}
	return fasthttp.RequestConfig{}
}

// body is a request's body as it comes off the connection. Its errors are problems, and final.
type body struct {
	stream io.Reader
	conn   net.Conn
	// declared is the Content-Length, or negative for a chunked body.
	declared int64
	limit    int64
	tooLarge error
	// patient restarts the timeout at each read.
	patient bool
	// withheld leaves it unread until LargeBody.
	withheld bool

	read int64
	// err is io.EOF once all of the body has been read.
	err error
}

// takeBody takes the stream away from the request, whose own methods would read it with no limit.
func takeBody(c *fiber.Ctx) body {
	request := c.Request()
	b := body{stream: request.BodyStream(), conn: c.Context().Conn(), declared: int64(request.Header.ContentLength())}
	b.limit, b.tooLarge = limitFor(&request.Header)
	b.withheld = b.limit == largeLimit
	switch {
	case len(request.Header.Peek(oversized)) > 0:
		b.err = b.tooLarge
	case b.stream == nil || b.declared == 0:
		b.err = io.EOF
	}
	request.SetBodyRaw([]byte{})
	return b
}

func (b *body) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	if b.patient || b.read == 0 {
		_ = b.conn.SetReadDeadline(time.Now().Add(readTimeout)) // On a closed connection the read fails too.
	}
	n, err = b.stream.Read(p)
	b.read += int64(n)
	switch {
	case b.read > b.limit:
		n, b.err = 0, b.tooLarge
	case errors.Is(err, io.EOF) && b.read >= b.declared:
		b.err = io.EOF
		_ = b.conn.SetReadDeadline(time.Time{})
	case err != nil:
		b.err = errCutShort
	}
	return n, b.err
}

func (b *body) ended() bool { return errors.Is(b.err, io.EOF) }

// buffer reads the body into the request, unless the route takes it as an upload.
func buffer(c *fiber.Ctx) error {
	v := visitOf(c)
	if v.upload != nil || v.body.withheld || v.body.ended() {
		return nil
	}
	if v.body.declared > v.body.limit {
		return v.body.tooLarge
	}
	var whole bytes.Buffer
	if _, err := whole.ReadFrom(&v.body); err != nil {
		return err
	}
	c.Request().SetBodyRaw(whole.Bytes())
	return nil
}

// hangUp ends a connection whose body was not all read, once the answer is ready. Closing at once
// would reset it, and a client that is still sending would lose the answer.
func hangUp(request *fasthttp.RequestCtx) {
	conn := request.Conn()
	request.HijackSetNoResponse(true)
	request.Hijack(func(net.Conn) {
		defer func() { _ = conn.Close() }()
		_ = conn.SetDeadline(time.Now().Add(lingerTime))
		request.Response.SetConnectionClose()
		if _, err := request.Response.WriteTo(conn); err != nil {
			return
		}
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.CloseWrite()
		}
		_, _ = io.Copy(io.Discard, conn)
	})
}
