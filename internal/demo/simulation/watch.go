package simulation

import (
	"maps"
	"slices"

	"glassbox/internal/chat"
)

// maxNoted is how many changed ids wait for a slow watcher before it is told that all may have changed.
const maxNoted = 256

// watch collects the conversations of one list that have changed.
type watch struct {
	source   *Source
	viewer   chat.Viewer
	everyone bool
	wake     chan struct{}

	// Guarded by the source's lock.
	changed map[string]struct{}
	all     bool
}

// Watch tells when a list changes.
func (s *Source) Watch(viewer chat.Viewer, everyone bool) chat.Watch {
	w := &watch{source: s, viewer: viewer, everyone: everyone, wake: make(chan struct{}, 1), changed: map[string]struct{}{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watches[w] = struct{}{}
	return w
}

func (s *Source) relist(c chat.Conversation) {
	for w := range s.watches {
		if !visible(w.viewer, w.everyone, c) {
			continue
		}
		if w.changed[c.ID] = struct{}{}; len(w.changed) > maxNoted {
			clear(w.changed)
			w.all = true
		}
		signal(w.wake)
	}
}

func (w *watch) Changed() <-chan struct{} { return w.wake }

func (w *watch) Take() (ids []string, all bool) {
	w.source.mu.Lock()
	defer w.source.mu.Unlock()
	ids, all, w.all = slices.Collect(maps.Keys(w.changed)), w.all, false
	clear(w.changed)
	return ids, all
}

func (w *watch) Close() {
	w.source.mu.Lock()
	defer w.source.mu.Unlock()
	delete(w.source.watches, w)
}

// signal wakes a waiter without blocking. The channel has room for one.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
