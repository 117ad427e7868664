package remote

import (
	"context"
	"time"

	"glassbox/internal/chat"
)

// lingerFor keeps the event stream for an operator who is going from one page to the next.
const lingerFor = 2 * time.Second

// watch starts following the backend, if nobody else is watching.
func (m *mirror) watch() *chat.Watch {
	w := chat.NewWatch(m.unwatch)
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
			w.Note(id)
		}
	}
}

func (m *mirror) unwatch(w *chat.Watch) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.watches, w)
	if m.linger == nil {
		m.linger = time.AfterFunc(lingerFor, m.stopUnwatched)
	} else {
		m.linger.Reset(lingerFor)
	}
}

// signal wakes a waiter without blocking. The channel has room for one.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
