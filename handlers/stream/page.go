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
	pingEvery = 1500 * time.Millisecond
	pollWait  = time.Second
)

// Page is all that one tab follows over its single connection.
type Page struct {
	// Ticket names the open conversation, if there is one, among Rooms.
	Rooms  *Rooms
	Ticket Ticket
	// Outlasts keeps the stream going while the conversation cannot be read, with its transcript emptied.
	Outlasts bool
	// Watch tells when to call List, which renders all that is the viewer's own, whole.
	Watch func() *chat.Watch
	List  func(context.Context, *Patch) error
	// Spacing is the least time between two lists, and Refresh, if set, the most.
	Spacing, Refresh time.Duration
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
	open := transcript{rooms: p.Rooms, ticket: p.Ticket, outlasts: p.Outlasts}
	defer open.leave()
	list := listSender{render: p.List, seed: maphash.MakeSeed()}
	if err := errors.Join(list.send(ctx, w), open.join(ctx, w)); err != nil || p.Once && open.seat == nil {
		return err
	}
	var listDue, refresh, pollOver <-chan time.Time
	if p.Once {
		pollOver = time.After(pollWait)
	} else if p.Refresh > 0 {
		refresh = time.Tick(p.Refresh)
	}
	relist := func() {
		if listDue == nil {
			listDue = time.After(time.Until(list.sentAt.Add(p.Spacing)))
		}
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pollOver:
			return nil
		case <-open.ready():
			events, err := open.seat.Take()
			if w.Send(events); err != nil {
				err = open.lose(err, w)
				relist()
			}
			if err != nil || p.Once && len(events) > 0 {
				return err
			}
		case <-watch.Changed():
			relist()
		case <-refresh:
			relist()
		case <-listDue:
			listDue = nil
			watch.Take()
			if err := errors.Join(list.send(ctx, w), open.join(ctx, w)); err != nil {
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
	l.sentAt = time.Now()
	var patch Patch
	if err := l.render(ctx, &patch); err != nil {
		return err
	}
	html, err := patch.Bytes()
	if sum := maphash.Bytes(l.seed, html); err == nil && sum != l.sum {
		l.sum = sum
		w.Send(AppendEvent(nil, eventPatch, NoID, html))
	}
	return err
}
