package stream

import (
	"context"

	"glassbox/internal/problem"
	"glassbox/views/chatview"
)

// transcript is a page's open conversation, whose seat can be lost and taken again.
type transcript struct {
	rooms    *Rooms
	ticket   *Ticket
	outlasts bool
	seat     *Seat
	// emptied says that the page has been told to show no messages.
	emptied bool
}

// join takes a seat, unless it has one or there is nothing to follow.
func (t *transcript) join(ctx context.Context, w *Writer) (err error) {
	if t.seat != nil || t.ticket.ConversationID == "" {
		return nil
	}
	if t.seat, err = t.rooms.Join(ctx, *t.ticket); err != nil {
		return t.lose(err, w)
	}
	t.emptied = false
	return nil
}

func (t *transcript) ready() <-chan struct{} {
	if t.seat == nil {
		return nil
	}
	return t.seat.Ready()
}

// lose gives up the seat, and returns the cause if that ends the stream.
func (t *transcript) lose(cause error, w *Writer) error {
	t.leave()
	t.ticket.After = -1
	gone := problem.Is(cause, problem.NotFound) || problem.Is(cause, problem.Forbidden)
	if !t.outlasts || !gone && !problem.Is(cause, problem.Unavailable) {
		return cause
	}
	if !gone || t.emptied {
		return nil
	}
	t.emptied = true
	var patch Patch
	patch.swap(swapTail, chatview.MessagesID)
	html, err := patch.Bytes()
	w.Send(AppendEvent(AppendEvent(nil, eventReset, NoID, []byte("reset")), eventPatch, 0, html))
	return err
}

func (t *transcript) leave() {
	if t.seat != nil {
		t.seat.Leave()
		t.seat = nil
	}
}
