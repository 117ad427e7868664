package stream

import (
	"context"
	"errors"
	"hash/maphash"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// The events of a page's stream, as static/js/connection.js knows them.
const (
	eventPatch = "patch"
	// eventReset lets the cursor go back, for the patch that follows.
	eventReset = "reset"
	// eventPing is timed by the page, since EventSource shows neither comments nor a half-open socket.
	eventPing = "ping"
	// eventEnd says why the stream ends: "polled", "signed-out" or "gone".
	eventEnd = "end"
)

const (
	pingEvery   = 1500 * time.Millisecond
	listSpacing = 200 * time.Millisecond
	pollWait    = time.Second
)

// Page is all that one tab follows over its single connection.
type Page struct {
	// Join seats the viewer in the open conversation. It is nil on a page without one.
	Join func() *Seat
	// Watch tells when to call List, which renders the page's list whole.
	Watch func() chat.Watch
	List  func(context.Context, *Patch) error
	// Once ends the stream when the page is up to date, for tabs that poll.
	Once bool
}

// ServePage streams a page's fragments.
func (s *Server) ServePage(c *fiber.Ctx, pass Pass, page Page) error {
	return s.Serve(c, pass, func(ctx context.Context, w *Writer) {
		w.KeepAlive(ctx, pingEvery, s.ping)
		err := page.follow(ctx, w)
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		switch {
		case err == nil:
			w.Send(AppendEvent(nil, eventEnd, NoID, []byte("polled")))
		case errors.Is(err, ErrSignedOut):
			w.Send(AppendEvent(nil, eventEnd, NoID, []byte("signed-out")))
		case problem.Is(err, problem.NotFound), problem.Is(err, problem.Forbidden):
			w.Send(AppendEvent(nil, eventEnd, NoID, []byte("gone")))
		case ctx.Err() == nil && problem.Is(err, problem.Internal):
			s.log.Error("a page's stream failed", "error", err)
		}
	})
}

// ping says when the database is away, since nothing that a page shows can change until it is back.
func (s *Server) ping() []byte {
	health := "ok"
	if s.contact.Away() {
		health = "degraded"
	}
	return AppendEvent(nil, eventPing, NoID, []byte(health))
}

func (p Page) follow(ctx context.Context, w *Writer) error {
	watch := p.Watch()
	defer watch.Close()
	var seat *Seat
	var seatReady <-chan struct{}
	if p.Join != nil {
		seat = p.Join()
		defer seat.Leave()
		seatReady = seat.Ready()
	}
	list := listSender{render: p.List, seed: maphash.MakeSeed()}
	if err := list.send(ctx, w); err != nil || p.Once && seat == nil {
		return err
	}
	var listDue, pollOver <-chan time.Time
	if p.Once {
		pollOver = time.After(pollWait)
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pollOver:
			return nil
		case <-seatReady:
			events, err := seat.Take()
			if w.Send(events); err != nil || p.Once && len(events) > 0 {
				return err
			}
		case <-watch.Changed():
			if listDue == nil {
				listDue = time.After(time.Until(list.sentAt.Add(listSpacing)))
			}
		case <-listDue:
			listDue = nil
			watch.Take()
			if err := list.send(ctx, w); err != nil {
				return err
			}
		}
	}
}

// listSender sends a list only when it differs from the last one sent.
type listSender struct {
	render func(context.Context, *Patch) error
	seed   maphash.Seed
	sum    uint64
	sentAt time.Time
}

func (l *listSender) send(ctx context.Context, w *Writer) error {
	var patch Patch
	if err := l.render(ctx, &patch); err != nil {
		return err
	}
	html, err := patch.Bytes()
	l.sentAt = time.Now()
	if sum := maphash.Bytes(l.seed, html); err == nil && sum != l.sum {
		l.sum = sum
		w.Send(AppendEvent(nil, eventPatch, NoID, html))
	}
	return err
}
