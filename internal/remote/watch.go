package remote

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// lingerFor keeps the event stream for an operator who is going from one page to the next.
	lingerFor = 2 * time.Second
	// maxNoted is how many changed ids wait for a slow watcher before it is told that all may have changed.
	maxNoted = 4096
)

type watch struct {
	mirror *mirror
	wake   chan struct{}

	// Guarded by the mirror's lock.
	changed map[string]struct{}
	all     bool
}

// watch starts following the backend, if nobody else is watching.
func (m *mirror) watch() *watch {
	w := &watch{mirror: m, wake: make(chan struct{}, 1), changed: map[string]struct{}{}}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watches[w] = struct{}{}
	if m.stop == nil {
		var ctx context.Context
		ctx, m.stop = context.WithCancel(context.Background())
		go m.follow(ctx)
	}
	return w
}

func (m *mirror) stopUnwatched() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.watches) == 0 && m.stop != nil {
		m.stop()
		m.stop, m.followed = nil, false
	}
}

func (m *mirror) note(ids ...string) {
	for w := range m.watches {
		for _, id := range ids {
			if w.changed[id] = struct{}{}; len(w.changed) > maxNoted {
				w.noteAll()
			}
			signal(w.wake)
		}
	}
}

func (w *watch) noteAll() {
	clear(w.changed)
	w.all = true
	signal(w.wake)
}

func (w *watch) Changed() <-chan struct{} { return w.wake }

func (w *watch) Take() (ids []string, all bool) {
	w.mirror.mu.Lock()
	defer w.mirror.mu.Unlock()
	ids, all = slices.Collect(maps.Keys(w.changed)), w.all
	clear(w.changed)
	w.all = false
	return ids, all
}

func (w *watch) Close() {
	m := w.mirror
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.watches, w)
	if m.linger == nil {
		m.linger = time.AfterFunc(lingerFor, m.stopUnwatched)
	} else {
		m.linger.Reset(lingerFor)
	}
}

// emptyWatch is that of a list that holds nothing.
type emptyWatch struct{}

func (emptyWatch) Changed() <-chan struct{} { return nil }
func (emptyWatch) Take() ([]string, bool)   { return nil, false }
func (emptyWatch) Close()                   {}

// signal wakes a waiter without blocking. The channel has room for one.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
