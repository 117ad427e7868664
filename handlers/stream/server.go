package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/internal/problem"
)

// ErrSignedOut is the cause of a stream that ended with its viewer's sign-in or token.
var ErrSignedOut = errors.New("the sign-in has ended")

// ErrDemoted is the cause of a stream that was opened with a role that its viewer has since lost.
var ErrDemoted = errors.New("the role has changed")

// Pass is a viewer's right to keep a stream open.
type Pass struct {
	UserID string
	// Key, if set, is the same for passes whose Check is.
	Key string
	// Expires is zero for a pass that lasts until it is revoked.
	Expires time.Time
	// Check fails once the pass no longer holds.
	Check func(context.Context) error
}

// Server runs this process's open streams.
type Server struct {
	contact *db.Contact
	log     *slog.Logger
	serving context.Context
	stop    context.CancelFunc
	lists   *lists

	mu   sync.Mutex
	open map[*openStream]struct{}
}

type openStream struct {
	pass   *Pass
	cancel context.CancelCauseFunc
	expiry *time.Timer
}

// NewServer makes a server.
func NewServer(contact *db.Contact, log *slog.Logger) *Server {
	s := &Server{contact: contact, log: log, lists: newLists(), open: map[*openStream]struct{}{}}
	s.serving, s.stop = context.WithCancel(context.Background())
	return s
}

// Serve answers 200 with the headers set so far, then runs body, which must not touch c.
// Its context ends when the viewer leaves, their pass ends, or the server closes.
//
// It takes over the connection: Fiber's own streaming adds a pipe and a goroutine to each write,
// and is slow to notice a viewer who has left.
func (s *Server) Serve(c *fiber.Ctx, pass Pass, body func(context.Context, *Writer)) error {
	c.Set(fiber.HeaderContentType, "text/event-stream; charset=utf-8")
	c.Set(fiber.HeaderCacheControl, "no-store, no-transform")
	c.Set("X-Accel-Buffering", "no")
	if c.Method() == fiber.MethodHead {
		return nil
	}
	head := []byte("HTTP/1.1 200 OK\r\nConnection: close\r\n")
	for name, value := range c.Response().Header.All() {
		head = fmt.Appendf(head, "%s: %s\r\n", name, value)
	}
	conn := c.Context().Conn()
	c.Context().HijackSetNoResponse(true)
	c.Context().Hijack(func(net.Conn) {
		// Returning frees the request and its buffers.
		go s.serve(conn, append(head, "\r\n"...), &pass, body)
	})
	return nil
}

// serve stays on the stack for the stream's life. Go halves an idle 8 KB stack only if under 1.2 KB of it is in use,
// so this and the body keep their frames few and small.
func (s *Server) serve(conn net.Conn, head []byte, pass *Pass, body func(context.Context, *Writer)) {
	defer func() { _ = conn.Close() }()
	defer s.contain()
	ctx, stream := s.admit(pass)
	defer s.release(stream)
	go func() {
		_, err := conn.Read(make([]byte, 1))
		stream.cancel(errors.Join(err, io.EOF))
	}()
	writer := &Writer{conn: conn, cancel: stream.cancel}
	writer.Send(head)
	body(ctx, writer)
}

// Hold runs a stream of any kind for as long as its pass holds and the server is open.
func (s *Server) Hold(pass Pass, body func(context.Context, context.CancelCauseFunc)) {
	defer s.contain()
	ctx, stream := s.admit(&pass)
	defer s.release(stream)
	body(ctx, stream.cancel)
}

func (s *Server) admit(pass *Pass) (context.Context, *openStream) {
	ctx, cancel := context.WithCancelCause(s.serving)
	stream := &openStream{pass: pass, cancel: cancel}
	if !pass.Expires.IsZero() {
		stream.expiry = time.AfterFunc(time.Until(pass.Expires), func() { cancel(ErrSignedOut) })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[stream] = struct{}{}
	return ctx, stream
}

func (s *Server) release(stream *openStream) {
	if stream.cancel(nil); stream.expiry != nil {
		stream.expiry.Stop()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, stream)
}

// contain keeps a fault in one stream from ending the process.
func (s *Server) contain() {
	if cause := recover(); cause != nil {
		s.log.Error("a stream panicked", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
	}
}

// Open counts the streams.
func (s *Server) Open() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.open)
}

// Notice checks again the passes that a change to an account may have ended.
func (s *Server) Notice(notice db.Notice) {
	if notice.Kind != db.NoticeAccount && notice.Kind != db.NoticeMissed {
		return
	}
	var affected []*openStream
	s.mu.Lock()
	for stream := range s.open {
		if notice.Kind == db.NoticeMissed || slices.Contains(notice.Subjects, stream.pass.UserID) {
			affected = append(affected, stream)
		}
	}
	s.mu.Unlock()
	go func() {
		verdicts := map[string]error{}
		for _, stream := range affected {
			err, known := verdicts[stream.pass.Key]
			if !known || stream.pass.Key == "" {
				err = db.Persist(s.serving, func() error { return stream.pass.Check(s.serving) })
				verdicts[stream.pass.Key] = err
			}
			if problem.Is(err, problem.Unauthorized) {
				err = ErrSignedOut
			}
			if err != nil {
				stream.cancel(err)
			}
		}
	}()
}

// Close gives streams that are about to end a moment to send their last events, then ends the rest.
func (s *Server) Close() {
	time.Sleep(4 * renderSpacing)
	s.stop()
}
