package stream

import (
	"context"
	"fmt"
	"hash/maphash"
	"sync"
)

// listsAtOnce leaves most of the database's connections to requests, however many pages want a list.
const listsAtOnce = 4

// lists renders what pages show beside their conversation.
type lists struct {
	seed  maphash.Seed
	slots chan struct{}

	mu sync.Mutex
	// queued holds the renders that have yet to begin, and so are new enough for whoever asks now.
	queued map[any]*listRender
}

// listRender is one render of a list. Its other fields may be read once done is closed.
type listRender struct {
	done  chan struct{}
	event []byte
	sum   uint64
	err   error
}

func newLists() *lists {
	return &lists{seed: maphash.MakeSeed(), slots: make(chan struct{}, listsAtOnce), queued: map[any]*listRender{}}
}

// now renders a list for one page.
func (l *lists) now(ctx context.Context, list func(context.Context, *Patch) error) *listRender {
	r := &listRender{done: make(chan struct{})}
	l.render(ctx, r, list)
	return r
}

// queue renders a list in its turn, once for all who ask for the same key until then.
func (l *lists) queue(ctx context.Context, key any, list func(context.Context, *Patch) error) *listRender {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.queued[key]; r != nil {
		return r
	}
	r := &listRender{done: make(chan struct{})}
	l.queued[key] = r
	go func() {
		l.slots <- struct{}{}
		defer func() { <-l.slots }()
		l.mu.Lock()
		delete(l.queued, key)
		l.mu.Unlock()
		l.render(ctx, r, list)
	}()
	return r
}

func (l *lists) render(ctx context.Context, r *listRender, list func(context.Context, *Patch) error) {
	defer close(r.done)
	defer func() {
		if cause := recover(); cause != nil {
			r.err = fmt.Errorf("render a list: %v", cause)
		}
	}()
	var patch Patch
	defer patch.recycle()
	if r.err = list(ctx, &patch); r.err != nil {
		return
	}
	var html []byte
	html, r.err = patch.Bytes()
	r.sum, r.event = maphash.Bytes(l.seed, html), patchEvent(NoID, html)
}

// listSender sends a page its list when that differs from the last one sent.
type listSender struct {
	pending *listRender
	sum     uint64
}

// ready receives when send can be called.
func (l *listSender) ready() <-chan struct{} {
	if l.pending == nil {
		return nil
	}
	return l.pending.done
}

func (l *listSender) send(w *Writer) error {
	r := l.pending
	if l.pending = nil; r.err == nil && r.sum != l.sum {
		l.sum = r.sum
		w.Send(r.event)
	}
	return r.err
}
