package simulation

import "glassbox/internal/chat"

// scope is the list that a watch follows.
type scope struct {
	viewer   chat.Viewer
	everyone bool
}

// Watch tells when a list changes.
func (s *Source) Watch(viewer chat.Viewer, everyone bool) *chat.Watch {
	w := chat.NewWatch(func(w *chat.Watch) {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watches, w)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watches[w] = scope{viewer, everyone}
	return w
}

func (s *Source) relist(c chat.Conversation) {
	for w, list := range s.watches {
		if visible(list.viewer, list.everyone, c) {
			w.Note(c.ID)
		}
	}
}

// signal wakes a waiter without blocking. The channel has room for one.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
