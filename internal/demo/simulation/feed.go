package simulation

import (
	"context"
	"time"

	"glassbox/internal/chat"
)

// Fault is a way for the delivery of a frame to go wrong.
type Fault string

// The faults.
const (
	Drop   Fault = "drop"
	Double Fault = "double"
	// Reorder delivers the frame after the next one.
	Reorder Fault = "reorder"
	// Stall delivers nothing for StallFor, and then all that waited in one burst.
	Stall Fault = "stall"
)

const (
	// StallFor is how long a Stall lasts.
	StallFor = 3 * time.Second
	// quietFor is how long a feed says nothing before it tells the log's head.
	quietFor = time.Second
)

type feed struct {
	source *Source
	log    *log
	wake   chan struct{}

	// Guarded by the source's lock.
	queue, late  []chat.Frame
	stalledUntil time.Time
	unservable   bool
}

func (f *feed) deliver(frame chat.Frame, fault Fault) {
	switch fault {
	case Drop:
		return
	case Reorder:
		f.late = append(f.late, frame)
		return
	case Double:
		f.queue = append(f.queue, frame)
	case Stall:
		f.stalledUntil = time.Now().Add(StallFor)
	}
	f.queue, f.late = append(append(f.queue, frame), f.late...), nil
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *feed) Next(ctx context.Context) (chat.Delivery, error) {
	for quiet := false; ; {
		delivery, wait, err := f.take(quiet)
		if wait == 0 {
			return delivery, err
		}
		select {
		case <-f.wake:
		case <-time.After(wait):
			quiet = true
		case <-ctx.Done():
			return chat.Delivery{}, ctx.Err()
		}
	}
}

// take returns a delivery, or else how long to wait for one.
func (f *feed) take(quiet bool) (delivery chat.Delivery, wait time.Duration, err error) {
	f.source.mu.Lock()
	defer f.source.mu.Unlock()
	switch stalled := time.Until(f.stalledUntil); {
	case f.unservable:
		return delivery, 0, chat.ErrCursor
	case stalled > 0:
		return delivery, stalled, nil
	case len(f.queue) > 0:
		delivery.Frames, f.queue = f.queue, nil
		return delivery, 0, nil
	case quiet:
		return chat.Delivery{Head: f.log.state.Conversation.Seq}, 0, nil
	}
	return delivery, quietFor, nil
}

func (f *feed) Close() {
	f.source.mu.Lock()
	defer f.source.mu.Unlock()
	delete(f.log.feeds, f)
}
