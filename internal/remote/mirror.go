package remote

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

const (
	// freshFor lets a page's list and counts share one reading while nobody watches.
	freshFor = time.Second
	// probeEvery and patience together are how long a dead backend can go unnoticed.
	probeEvery = 1500 * time.Millisecond
	probeRows  = 50
	// rereadEvery makes up for lost events about what the probe doesn't see.
	rereadEvery = 30 * time.Second
	retryAfter  = time.Second
)

// mirror holds the roster for every dashboard, and knows whether the backend is down. While anyone
// watches, one event stream keeps it current. A backend need send no heartbeat, so a probe of the
// list's first page is what tells a quiet stream from a dead one.
type mirror struct {
	client *client
	// reading lets one roster be read at a time.
	reading sync.Mutex

	mu     sync.Mutex
	roster *roster
	// down is why the last contact, at contactAt, failed.
	down      error
	contactAt time.Time
	// followed says that roster and down are being kept current.
	followed bool
	watches  map[*chat.Watch]struct{}
	// stop is nil unless follow is running, and linger is set to call it.
	stop   context.CancelFunc
	linger *time.Timer
}

func newMirror(client *client) *mirror {
	return &mirror{client: client, roster: newRoster(), watches: map[*chat.Watch]struct{}{}}
}

// read calls use with a current roster, which it must not keep.
func (m *mirror) read(ctx context.Context, use func(*roster)) error {
	m.mu.Lock()
	followed := m.followed
	m.mu.Unlock()
	if !followed {
		m.reread(ctx, freshFor)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if m.down == nil {
		use(m.roster)
	}
	return m.down
}

// knownDown spares a reader the wait for a backend that is known not to answer.
func (m *mirror) knownDown() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.followed {
		return m.down
	}
	return nil
}

// reread reads the whole roster, unless the last contact is younger than age.
func (m *mirror) reread(ctx context.Context, age time.Duration) {
	since := time.Now().Add(-age)
	m.reading.Lock()
	defer m.reading.Unlock()
	m.mu.Lock()
	fresh := m.contactAt.After(since)
	m.mu.Unlock()
	if !fresh {
		r, err := readRoster(ctx, m.client)
		m.contact(ctx, err, func() { m.replace(r) })
	}
}

// contact records how a reading went, and applies a good one.
func (m *mirror) contact(ctx context.Context, err error, apply func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return
	case err == nil:
		apply()
	case errors.Is(err, errPrivate):
		err = errToken
	case !problem.Is(err, problem.Unavailable):
		err = errMalformed
	}
	changed := (err == nil) != (m.down == nil) || err != nil && err.Error() != m.down.Error()
	// After any stumble, some page may be saying that the backend is down.
	if err == nil && m.client.stumbled.Swap(false) || changed {
		for w := range m.watches {
			w.NoteAll()
		}
	}
	m.down, m.contactAt = err, time.Now()
}

func (m *mirror) replace(r *roster) {
	m.note(m.roster.differences(r)...)
	m.roster = r
}

// follow keeps the mirror current until ctx ends.
func (m *mirror) follow(ctx context.Context) {
	m.reread(ctx, freshFor)
	m.mu.Lock()
	if ctx.Err() == nil {
		m.followed = true
	}
	m.mu.Unlock()
	for m.keepUp(ctx); pause(ctx, retryAfter); m.keepUp(ctx) {
		m.reread(ctx, 0)
	}
}

// keepUp returns when the backend is down. It applies readings and events in turn, so that a reading
// is always newer than the events before it.
func (m *mirror) keepUp(ctx context.Context) {
	if m.knownDown() != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	opened, events := make(chan struct{}, 1), make(chan conversation)
	go m.listen(ctx, opened, events)
	probe, reread := time.Tick(probeEvery), time.Tick(rereadEvery)
	for ctx.Err() == nil && m.knownDown() == nil {
		select {
		case <-ctx.Done():
		case changed := <-events:
			m.take(changed)
		case <-opened:
			m.reread(ctx, 0)
		case <-reread:
			m.reread(ctx, 0)
		case <-probe:
			m.probe(ctx)
		}
	}
}

// listen keeps the event stream open. Whether the backend is down is the probe's to say.
func (m *mirror) listen(ctx context.Context, opened chan struct{}, events chan<- conversation) {
	for again := true; again; again = pause(ctx, retryAfter) {
		_ = m.client.events(ctx, func() { signal(opened) }, func(changed conversation) {
			select {
			case events <- changed:
			case <-ctx.Done():
			}
		})
	}
}

func (m *mirror) take(changed conversation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if changed.deleted {
		delete(m.roster.rows, changed.ID)
		m.note(changed.ID)
	} else if changed.Seq >= m.roster.rows[changed.ID].Seq && m.roster.update(changed.Conversation) {
		m.note(changed.ID)
	}
}

func (m *mirror) probe(ctx context.Context) {
	page, err := m.client.list(ctx, scopeQuery(m.client.ownOnly.Load()), "", probeRows)
	if errors.Is(err, errPrivate) {
		// The token may have lost scope=all.
		m.reread(ctx, 0)
		return
	}
	m.contact(ctx, err, func() {
		if page.NextCursor == "" {
			whole := newRoster()
			for _, c := range page.Conversations {
				whole.append(c)
			}
			m.replace(whole)
			return
		}
		for _, c := range slices.Backward(page.Conversations) {
			if m.roster.update(c) {
				m.note(c.ID)
			}
		}
	})
}
