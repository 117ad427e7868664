package api

import (
	"context"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// A stream rests after each round of reads, and what changes meanwhile is read once. So however
// much changes, it makes at most 20 rounds and 500 reads a second.
const (
	restPerRound = 50 * time.Millisecond
	restPerRead  = 2 * time.Millisecond
)

type deletion struct {
	ID      string `json:"id"`
	Deleted bool   `json:"deleted"`
}

// listEvents sends each conversation of a list whenever it changes.
type listEvents struct {
	source   stream.ConversationSource
	viewer   chat.Viewer
	everyone bool
}

func (h Handlers) events(c *fiber.Ctx) error {
	all, err := everyone(c)
	if err != nil {
		return err
	}
	// The watch starts after the headers are out, which is why the first page follows it.
	return h.serveEvents(c, listEvents{source: h.Source, viewer: web.Viewer(c), everyone: all}.follow)
}

func (l listEvents) follow(ctx context.Context, w *stream.Writer) error {
	watch := l.source.Watch(l.viewer, l.everyone)
	defer watch.Close()
	var ids []string
	for all := true; ; ids, all = watch.Take() {
		var events []byte
		err := db.Persist(ctx, func() (err error) {
			events, err = l.read(ctx, ids, all)
			return err
		})
		if err != nil {
			return err
		}
		w.Send(events)
		select {
		case <-time.After(max(restPerRound, time.Duration(len(ids))*restPerRead)):
		case <-ctx.Done():
			return ctx.Err()
		}
		select {
		case <-watch.Changed():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// read encodes the conversations with the ids, after the list's first page if all may have changed.
func (l listEvents) read(ctx context.Context, ids []string, all bool) (events []byte, err error) {
	add := func(record any) { events = stream.AppendEvent(events, "", stream.NoID, encode(record)) }
	if all {
		listing, err := l.source.List(ctx, l.viewer, chat.Filter{Everyone: l.everyone, Triage: l.everyone, Limit: defaultLimit})
		if err != nil {
			return nil, err
		}
		for _, conversation := range listing.Conversations {
			conversation.Spent = nil
			add(conversation)
		}
	}
	for _, id := range ids {
		switch conversation, err := l.source.Conversation(ctx, l.viewer, id); {
		case problem.Is(err, problem.NotFound):
			add(deletion{ID: id, Deleted: true})
		case err != nil:
			return nil, err
		default:
			add(conversation)
		}
	}
	return events, nil
}
