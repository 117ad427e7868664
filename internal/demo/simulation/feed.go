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
	// Burst gathers BurstSize frames, for a second at most, and delivers them at once.
	Burst Fault = "burst"
	// Stall delivers nothing for StallFor, and then all that waited.
	Stall Fault = "stall"
)

// Faults lists the faults.
func Faults() []Fault { return []Fault{Drop, Double, Reorder, Burst, Stall} }

const (
	// BurstSize is how many frames a Burst holds.
	BurstSize = 200
	// StallFor is how long a Stall lasts.
	StallFor = 3 * time.Second
	// quietFor is how long a feed says nothing before it tells the log's head.
	quietFor = time.Second
	// maxQueued is how many frames wait for a slow reader. Then they are lost, and its gate must backfill.
	maxQueued = 2 * keptFrames
)

type feed struct {
	source *Source
	log    *log
	viewer chat.Viewer
	wake   chan struct{}

	// Guarded by the source's lock.
	queue, late  []chat.Frame
	stalledUntil time.Time
	// A burst is gathered until the log reaches burstEnd, or until gatherUntil.
	burstEnd    int64
	gatherUntil time.Time
	err         error
}

func (f *feed) deliver(frame chat.Frame, fault Fault) {
	if len(f.queue)+len(f.late) >= maxQueued {
		f.queue, f.late = nil, nil
	}
	switch fault {
	case Drop:
		return
	case Reorder:
		f.late = append(f.late, frame)
		return
	case Double:
		f.queue = append(f.queue, frame)
	case Burst:
		f.burstEnd, f.gatherUntil = frame.Seq+BurstSize-1, time.Now().Add(quietFor)
	case Stall:
		f.stalledUntil = time.Now().Add(StallFor)
	}
	f.queue, f.late = append(append(f.queue, frame), f.late...), nil
	signal(f.wake)
}

// end makes err the next and last thing that the feed says.
func (f *feed) end(err error) {
	f.queue, f.late, f.err = nil, nil, err
	delete(f.log.feeds, f)
	signal(f.wake)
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
	head := f.log.state.Conversation.Seq
	switch stalled, gathering := time.Until(f.stalledUntil), time.Until(f.gatherUntil); {
	case f.err != nil:
		return delivery, 0, f.err
	case stalled > 0:
		return delivery, stalled, nil
	case gathering > 0 && head < f.burstEnd:
		return delivery, gathering, nil
	case len(f.queue) > 0:
		delivery.Frames, f.queue = f.queue, nil
		return delivery, 0, nil
	case quiet:
		return chat.Delivery{Head: head}, 0, nil
	}
	return delivery, quietFor, nil
}

func (f *feed) Close() {
	f.source.mu.Lock()
	defer f.source.mu.Unlock()
	delete(f.log.feeds, f)
}
