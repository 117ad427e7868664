package live

import (
	"context"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
)

const (
	// maxHeldBytes bounds what one turn holds in memory while the database is away.
	maxHeldBytes = 4 << 20
	frameBytes   = 200
)

// Pen writes one turn's frames, in order, through the writer.
type Pen struct {
	writer    *Writer
	onFailure func(error)
	progress  chan struct{}

	// Guarded by the writer's lock.
	queued      []chat.Frame
	queuedBytes int
	entry       chatdb.Entry
	// pending says that the writer will come to this pen.
	pending bool
	err     error
}

// Pen makes the pen for a lease. onFailure hears when it is fenced or a frame is refused.
func (w *Writer) Pen(lease chat.Lease, onFailure func(error)) *Pen {
	return &Pen{writer: w, onFailure: onFailure, progress: make(chan struct{}, 1), entry: chatdb.Entry{Lease: lease}}
}

// Write queues a frame without waiting, and reports whether the pen has room for more.
func (p *Pen) Write(frame chat.Frame) (room bool) {
	w := p.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	if p.err != nil {
		return true
	}
	frame.ConversationID, frame.At = p.entry.Lease.ConversationID, chat.Now()
	p.queued = append(p.queued, frame)
	p.queuedBytes += frameBytes + len(frame.TextDelta) + len(frame.ReasoningDelta)
	if !p.pending {
		p.pending = true
		w.dirty = append(w.dirty, p)
		signal(w.wake)
	}
	return p.queuedBytes < maxHeldBytes
}

// Flush waits until all that was written is committed. One goroutine at a time may wait.
func (p *Pen) Flush(ctx context.Context) error {
	for {
		p.writer.mu.Lock()
		pending, err := p.pending, p.err
		p.writer.mu.Unlock()
		if !pending {
			return err
		}
		select {
		case <-p.progress:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
