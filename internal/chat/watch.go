package chat

import (
	"maps"
	"slices"
	"sync"
)

// maxNoted is how many changed ids wait for a slow watcher before it is told that all may have changed.
const maxNoted = 4096

// Watch tells when the conversations of a list change. Whoever notes a change never waits for the watcher.
type Watch struct {
	wake    chan struct{}
	onClose func(*Watch)

	mu      sync.Mutex
	changed map[string]struct{}
	all     bool
}

// NewWatch makes a watch that tells its source when it is closed.
func NewWatch(onClose func(*Watch)) *Watch {
	return &Watch{wake: make(chan struct{}, 1), onClose: onClose}
}

// Unchanging watches a list that never changes.
func Unchanging() *Watch { return NewWatch(func(*Watch) {}) }

// Note says that a conversation has changed.
func (w *Watch) Note(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed == nil {
		w.changed = map[string]struct{}{}
	}
	if w.changed[id] = struct{}{}; len(w.changed) > maxNoted {
		w.changed, w.all = nil, true
	}
	w.signal()
}

// NoteAll says that any may have.
func (w *Watch) NoteAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all = true
	w.signal()
}

func (w *Watch) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Changed receives once something has changed.
func (w *Watch) Changed() <-chan struct{} { return w.wake }

// Take returns the ids changed since the last call. With all set, any may have.
func (w *Watch) Take() (ids []string, all bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	ids, all = slices.Collect(maps.Keys(w.changed)), w.all
	w.changed, w.all = nil, false
	return ids, all
}

// Close ends the watch.
func (w *Watch) Close() { w.onClose(w) }
