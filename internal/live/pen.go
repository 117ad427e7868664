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

	// Guarded by the writer's lock.
	queued      []chat.Frame
	queuedBytes int
	entry       chatdb.Entry
	// pending says that the writer will come to this pen.
	pending bool
	err     error
	// written and committed count frames. progress, made by whoever waits, closes when either end moves.
	written, committed int
	progress           chan struct{}
}

// Pen makes the pen for a lease. onFailure hears when it is fenced or a frame is refused.
func (w *Writer) Pen(lease chat.Lease, onFailure func(error)) *Pen {
	return &Pen{writer: w, onFailure: onFailure, entry: chatdb.Entry{Lease: lease}}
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
	p.written++
	p.queuedBytes += frameBytes + len(frame.TextDelta) + len(frame.ReasoningDelta)
	if !p.pending {
		p.pending = true
		w.dirty = append(w.dirty, p)
		signal(w.wake)
	}
	return p.queuedBytes < maxHeldBytes
}

// Flush waits until all that was written before it is committed.
func (p *Pen) Flush(ctx context.Context) error {
	p.writer.mu.Lock()
	defer p.writer.mu.Unlock()
	for mark := p.written; p.err == nil && p.committed < mark; {
		if p.progress == nil {
			p.progress = make(chan struct{})
		}
		progress := p.progress
		p.writer.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
		}
		p.writer.mu.Lock()
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return p.err
}
