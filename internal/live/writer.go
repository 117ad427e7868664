package live

import (
	"context"
	"sync"
	"time"

	"glassbox/db/chatdb"
	"glassbox/internal/problem"
)

const (
	// Spacing trades a little latency for large batches. An idle writer commits at once. Each reply in a batch
	// costs a row and a write to its viewer, so it adds to the spacing, which bounds the share of the CPU that they take.
	leastSpacing   = 16 * time.Millisecond
	spacingPerTurn = 65 * time.Microsecond
	mostSpacing    = 70 * time.Millisecond
	outagePause    = 200 * time.Millisecond
)

// Writer commits the frames of every running turn together, and publishes them once they are safe.
type Writer struct {
	// OnCommit hears of each commit that reached the database. Set it before Run.
	OnCommit func(frames int, took time.Duration)

	store *chatdb.Store
	hub   *Hub
	wake  chan struct{}

	mu    sync.Mutex
	dirty []*Pen
	// heldBytes is that of all pens.
	heldBytes int
}

// NewWriter makes a writer. Its store should have a connection of its own.
func NewWriter(store *chatdb.Store, hub *Hub) *Writer {
	return &Writer{OnCommit: func(int, time.Duration) {}, store: store, hub: hub, wake: make(chan struct{}, 1)}
}

// Run commits until ctx ends.
func (w *Writer) Run(ctx context.Context) {
	for {
		select {
		case <-w.wake:
		case <-ctx.Done():
			return
		}
		pens := w.takeDirty()
		next := time.Now().Add(min(mostSpacing, leastSpacing+time.Duration(len(pens))*spacingPerTurn))
		// A cancellable context would cost the driver a goroutine for each commit.
		if !w.commit(context.WithoutCancel(ctx), pens) {
			next = time.Now().Add(outagePause)
		}
		time.Sleep(time.Until(next))
	}
}

// takeDirty seals each waiting pen's frames into an entry. One whose commit is in doubt stays as it was.
func (w *Writer) takeDirty() []*Pen {
	w.mu.Lock()
	defer w.mu.Unlock()
	pens := w.dirty
	w.dirty = make([]*Pen, 0, len(pens))
	for _, pen := range pens {
		if pen.entry.Frames == nil {
			pen.entry.Ticket++
			pen.entry.Frames, pen.entryBytes, pen.queued = pen.queued, pen.heldBytes, nil
		}
	}
	return pens
}

// commit reports whether the database was there.
func (w *Writer) commit(ctx context.Context, pens []*Pen) (reached bool) {
	if len(pens) == 0 {
		return true
	}
	entries := make([]chatdb.Entry, len(pens))
	for i, pen := range pens {
		entries[i] = pen.entry
	}
	began := time.Now()
	verdicts, err := w.store.Append(ctx, entries)
	if err == nil {
		w.OnCommit(committedFrames(entries, verdicts), time.Since(began))
	}
	switch {
	case problem.Is(err, problem.Unavailable):
		for _, pen := range pens {
			w.settle(pen, chatdb.Busy, nil)
		}
		return false
	case err != nil && len(pens) > 1:
		// Halving finds the bad frame without failing anyone else's.
		first := w.commit(ctx, pens[:len(pens)/2])
		return w.commit(ctx, pens[len(pens)/2:]) && first
	case err != nil:
		w.settle(pens[0], chatdb.Fenced, err)
	}
	for i, verdict := range verdicts {
		w.settle(pens[i], verdict, chatdb.ErrFenced)
	}
	return true
}

func committedFrames(entries []chatdb.Entry, verdicts []chatdb.Verdict) (frames int) {
	for i, verdict := range verdicts {
		if verdict == chatdb.Committed {
			frames += len(entries[i].Frames)
		}
	}
	return frames
}

// settle acts on a verdict. A fenced pen fails with cause.
func (w *Writer) settle(pen *Pen, verdict chatdb.Verdict, cause error) {
	lease := pen.entry.Lease
	switch verdict {
	case chatdb.Committed:
		w.hub.Publish(lease.OwnerID, pen.entry.Frames)
	case chatdb.Repeated:
		w.hub.Hint(chatdb.Hint{ConversationID: lease.ConversationID, OwnerID: lease.OwnerID})
	case chatdb.Fenced:
		defer pen.onFailure(cause)
	case chatdb.Busy:
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if verdict == chatdb.Fenced {
		pen.err, pen.queued, pen.entryBytes = cause, nil, pen.heldBytes
	}
	if verdict != chatdb.Busy {
		pen.committed += len(pen.entry.Frames)
		pen.entry.Frames = nil
		pen.hold(-pen.entryBytes)
	}
	if pen.pending = pen.entry.Frames != nil || pen.queued != nil; pen.pending {
		w.dirty = append(w.dirty, pen)
		signal(w.wake)
	}
	if pen.progress != nil {
		close(pen.progress)
		pen.progress = nil
	}
}
