package live

import (
	"context"
	"slices"

	"glassbox/db"
	"glassbox/internal/chat"
)

// maxQueued is how many frames wait for a slow reader before it is left to read the log instead.
const maxQueued = 1024

// feed delivers one conversation's frames in order: from memory while it keeps up, else from the log.
type feed struct {
	hub    *Hub
	id     string
	cursor int64
	wake   chan struct{}

	// Guarded by the hub's lock.
	queue []chat.Frame
	stale bool
}

// subscribe starts stale, since frames may have been committed before it joined.
func (h *Hub) subscribe(id string, after int64) *feed {
	f := &feed{hub: h, id: id, cursor: after, wake: make(chan struct{}, 1), stale: true}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.topics[id] == nil {
		h.made++
		h.topics[id] = &topic{feeds: map[*feed]struct{}{}, number: h.made}
	}
	h.topics[id].feeds[f] = struct{}{}
	return f
}

func (f *feed) offer(frames []chat.Frame) {
	switch {
	case len(f.queue) == 0:
		// Clipped, so that a later append copies instead of writing into a slice that others share.
		f.queue = slices.Clip(frames)
	case len(f.queue) < maxQueued:
		f.queue = append(f.queue, frames...)
	default:
		f.queue, f.stale = nil, true
	}
	signal(f.wake)
}

func (f *feed) markStale() {
	f.stale = true
	signal(f.wake)
}

// Next rides out a database outage.
func (f *feed) Next(ctx context.Context) (chat.Delivery, error) {
	for {
		frames, stale := f.take()
		if stale {
			var err error
			if frames, err = f.readLog(ctx); err != nil {
				return chat.Delivery{}, err
			}
		}
		if len(frames) > 0 {
			f.cursor = frames[len(frames)-1].Seq
			return chat.Delivery{Frames: frames}, nil
		}
		select {
		case <-f.wake:
		case <-ctx.Done():
			return chat.Delivery{}, ctx.Err()
		}
	}
}

// take returns the queued frames that follow the cursor, or reports that the log must be read.
func (f *feed) take() (frames []chat.Frame, stale bool) {
	f.hub.mu.Lock()
	frames, stale = f.queue, f.stale
	f.queue, f.stale = nil, false
	f.hub.mu.Unlock()
	for len(frames) > 0 && frames[0].Seq <= f.cursor {
		frames = frames[1:]
	}
	for i := range frames {
		stale = stale || frames[i].Seq != f.cursor+int64(i)+1
	}
	return frames, stale
}

func (f *feed) readLog(ctx context.Context) ([]chat.Frame, error) {
	var read chat.Delivery
	err := db.Persist(ctx, func() (err error) {
		read, err = f.hub.store.Frames(ctx, f.id, f.cursor)
		return err
	})
	if err != nil {
		return nil, err
	}
	f.hub.mu.Lock()
	defer f.hub.mu.Unlock()
	if f.cursor+int64(len(read.Frames)) < read.Head {
		f.markStale()
	}
	if topic := f.hub.topics[f.id]; topic != nil && len(topic.feeds) == 1 {
		// Otherwise the next poll would have it read again.
		topic.told = max(topic.told, read.Head)
	}
	return read.Frames, nil
}

func (f *feed) Close() {
	f.hub.mu.Lock()
	defer f.hub.mu.Unlock()
	if topic := f.hub.topics[f.id]; topic != nil {
		if delete(topic.feeds, f); len(topic.feeds) == 0 {
			delete(f.hub.topics, f.id)
		}
	}
}
