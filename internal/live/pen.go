package live

import (
	"context"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
)

const (
	// These bound the uncommitted frames of one turn, and of all together, while the database is away.
	maxHeldBytes      = 4 << 20
	maxTotalHeldBytes = 64 << 20
	frameBytes        = 200
	// Output that waits for the same commit is joined into frames of up to this size. So the later commits come,
	// the less each token costs, and an overload or an outage leaves little to catch up on.
	joinedBytes = 2 << 10
)

// Pen writes one turn's frames, in order, through the writer.
type Pen struct {
	writer    *Writer
	onFailure func(error)

	// Guarded by the writer's lock.
	queued []chat.Frame
	entry  chatdb.Entry
	// heldBytes is the size of both, and entryBytes the entry's share.
	heldBytes, entryBytes int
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
	size := len(frame.TextDelta) + len(frame.ReasoningDelta)
	if !p.join(&frame) {
		p.queued = append(p.queued, frame)
		p.written++
		size += frameBytes
	}
	p.hold(size)
	if !p.pending {
		p.pending = true
		w.dirty = append(w.dirty, p)
		signal(w.wake)
	}
	return p.heldBytes < maxHeldBytes && w.heldBytes < maxTotalHeldBytes
}

// join adds a frame's output to the last one queued, if both hold output of one kind for one reply.
func (p *Pen) join(frame *chat.Frame) bool {
	if len(p.queued) == 0 {
		return false
	}
	last := &p.queued[len(p.queued)-1]
	switch {
	case !last.OutputOnly() || !frame.OutputOnly() || last.MessageID != frame.MessageID:
		return false
	case len(last.TextDelta)+len(last.ReasoningDelta) >= joinedBytes:
		return false
	case last.TextDelta != "" && frame.ReasoningDelta != "":
		// Within a frame, reasoning comes before text.
		return false
	}
	last.ReasoningDelta += frame.ReasoningDelta
	last.TextDelta += frame.TextDelta
	return true
}

func (p *Pen) hold(bytes int) {
	p.heldBytes += bytes
	p.writer.heldBytes += bytes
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
