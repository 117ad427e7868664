package live

import (
	"maps"
	"slices"
)

// maxNoted is how many changed ids wait for a slow watcher before it is told that all may have changed.
const maxNoted = 4096

// anyOwner is the owner of a watch of all conversations.
const anyOwner = "*"

// watch collects the conversations of one owner that have changed.
type watch struct {
	hub     *Hub
	ownerID string
	wake    chan struct{}

	// Guarded by the hub's lock.
	changed map[string]struct{}
	all     bool
}

func (h *Hub) watch(ownerID string) *watch {
	w := &watch{hub: h, ownerID: ownerID, wake: make(chan struct{}, 1)}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watches[ownerID] == nil {
		h.watches[ownerID] = map[*watch]struct{}{}
	}
	h.watches[ownerID][w] = struct{}{}
	return w
}

func (w *watch) note(id string) {
	if len(w.changed) >= maxNoted {
		w.noteAll()
		return
	}
	if w.changed == nil {
		w.changed = map[string]struct{}{}
	}
	w.changed[id] = struct{}{}
	signal(w.wake)
}

func (w *watch) noteAll() {
	w.changed, w.all = nil, true
	signal(w.wake)
}

func (w *watch) Changed() <-chan struct{} { return w.wake }

func (w *watch) Take() (ids []string, all bool) {
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	ids, all = slices.Collect(maps.Keys(w.changed)), w.all
	w.changed, w.all = nil, false
	return ids, all
}

func (w *watch) Close() {
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	if delete(w.hub.watches[w.ownerID], w); len(w.hub.watches[w.ownerID]) == 0 {
		delete(w.hub.watches, w.ownerID)
	}
}
