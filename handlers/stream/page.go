package stream

import (
	"context"
	"errors"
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
	// ListKey, if set, is comparable and holds all that List depends on. Pages with the same key share a
	// render, which waits its turn among all such and may outlast the page that asked for it.
	ListKey any
	// Spacing is the least time between two lists, and Refresh, if set, the most.
	Spacing, Refresh time.Duration
	// Once ends the stream when the page is up to date, for tabs that poll.
	Once bool
}

// ServePage streams a page's fragments.
func (s *Server) ServePage(c *fiber.Ctx, pass Pass, page Page) error {
	return s.Serve(c, pass, func(ctx context.Context, w *Writer) {
		w.KeepAlive(ctx, pingEvery, s.ping)
		s.endPage(ctx, w, s.follow(ctx, w, &page))
	})
}

// endPage tells a page why its stream ends, where that is more than a lost connection.
func (s *Server) endPage(ctx context.Context, w *Writer, err error) {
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
}

// The pings. An idle page gets nothing else, so they are encoded once.
var (
	pingOK       = AppendEvent(nil, eventPing, NoID, []byte("ok"))
	pingDegraded = AppendEvent(nil, eventPing, NoID, []byte("degraded"))
)

// ping says when the database is away, since nothing that a page shows can change until it is back.
func (s *Server) ping() []byte {
	if s.contact.Away() {
		return pingDegraded
	}
	return pingOK
}

func (s *Server) list(ctx context.Context, p *Page) *listRender {
	if p.ListKey == nil {
		return s.lists.now(ctx, p.List)
	}
	return s.lists.queue(s.serving, p.ListKey, p.List)
}

func (s *Server) follow(ctx context.Context, w *Writer, p *Page) error {
	watch := p.Watch()
	defer watch.Close()
	open := transcript{rooms: p.Rooms, ticket: &p.Ticket, outlasts: p.Outlasts}
	defer open.leave()
	list, listedAt := listSender{pending: s.list(ctx, p)}, time.Now()
	var err error
	if p.Once || p.ListKey == nil {
		<-list.ready()
		err = list.send(w)
	}
	if err := errors.Join(err, open.join(ctx, w)); err != nil || p.Once && open.seat == nil {
		return err
	}
	var listDue, refresh, pollOver <-chan time.Time
	if p.Once {
		pollOver = time.After(pollWait)
	} else if p.Refresh > 0 {
		refresh = time.Tick(p.Refresh)
	}
	for stale := false; ; {
		if stale && listDue == nil && list.pending == nil {
			listDue = time.After(time.Until(listedAt.Add(p.Spacing)))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pollOver:
			return nil
		case <-open.ready():
			events, err := open.seat.Take()
			if w.Send(events); err != nil {
				err, stale = open.lose(err, w), true
			}
			if err != nil || p.Once && len(events) > 0 {
				return err
			}
		case <-watch.Changed():
			stale = true
		case <-refresh:
			stale = true
		case <-listDue:
			watch.Take()
			listDue, stale, listedAt = nil, false, time.Now()
			list.pending = s.list(ctx, p)
		case <-list.ready():
			if err := errors.Join(list.send(w), open.join(ctx, w)); err != nil {
				return err
			}
		}
	}
}
