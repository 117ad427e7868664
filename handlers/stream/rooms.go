package stream

import (
	"context"
	"sync"
	"time"

	"glassbox/internal/chat"
	"glassbox/views/chatview"
)

const (
	// roomLinger keeps an empty room for a viewer who reloads or polls.
	roomLinger = 3 * time.Second
	// maxSeatBytes is how much waits for a slow viewer before they get a catch-up instead.
	maxSeatBytes = 256 << 10
)

// Rooms shares the rendering of a source's conversations among their viewers.
type Rooms struct {
	source  ConversationSource
	renders *Renders

	mu    sync.Mutex
	rooms map[roomKey]*room
}

type roomKey struct {
	id    string
	view  chat.View
	scope chatview.Scope
	// reader is the owner or chat.AnyOperator. Their rooms are apart, since only the owner's outlasts supervision.
	reader chat.Viewer
}

// NewRooms makes the rooms of a source.
func NewRooms(source ConversationSource, renders *Renders) *Rooms {
	return &Rooms{source: source, renders: renders, rooms: map[roomKey]*room{}}
}

// Ticket asks for a view of a conversation.
type Ticket struct {
	Viewer         chat.Viewer
	ConversationID string
	View           chat.View
	Scope          chatview.Scope
	// After is the seq that their page shows, or negative for none.
	After int64
}

// Join seats a viewer who may read the conversation. They must Leave.
func (rs *Rooms) Join(ctx context.Context, ticket Ticket) (*Seat, error) {
	conversation, leave, err := rs.source.Attend(ctx, ticket.Viewer, ticket.ConversationID)
	if err != nil {
		return nil, err
	}
	key := roomKey{id: conversation.ID, view: ticket.View, scope: ticket.Scope, reader: chat.AnyOperator()}
	if ticket.Viewer.Owns(conversation) {
		key.reader = chat.Viewer{ID: ticket.Viewer.ID}
	}
	seat := &Seat{cursor: ticket.After, behind: true, wake: make(chan struct{}, 1), leave: leave}
	if ticket.After > conversation.Seq {
		seat.cursor, seat.reset = -1, true
	}
	for seat.room == nil {
		r := rs.find(key)
		<-r.ready
		r.mu.Lock()
		// A room that never opened tells its own first viewers why. One that has closed is replaced.
		if r.err == nil || r.screen == nil {
			r.seats[seat], seat.room = struct{}{}, r
		}
		failed := r.err != nil
		r.mu.Unlock()
		if failed {
			rs.remove(r)
		}
	}
	seat.signal()
	return seat, nil
}

func (rs *Rooms) find(key roomKey) *room {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.rooms[key] == nil {
		ctx, cancel := context.WithCancel(context.Background())
		r := &room{source: rs.source, key: key, ready: make(chan struct{}), cancel: cancel, seats: map[*Seat]struct{}{}}
		rs.rooms[key] = r
		go func() {
			defer rs.remove(r)
			r.run(ctx, rs.renders)
		}()
	}
	return rs.rooms[key]
}

func (rs *Rooms) remove(r *room) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.rooms[r.key] == r {
		delete(rs.rooms, r.key)
	}
}

// Seat is one viewer's place in a room.
type Seat struct {
	room  *room
	wake  chan struct{}
	leave func()

	// Guarded by the room's lock. While behind, the viewer's page is as of cursor.
	events        []byte
	cursor        int64
	offered       int64
	behind, reset bool
}

// offer queues the shared event that ends at seq, for a viewer who is at its start.
func (s *Seat) offer(event []byte, seq int64) {
	switch {
	case s.behind:
	case len(event) == 0:
		return
	case len(s.events) == 0:
		s.events, s.offered = event[:len(event):len(event)], seq
	case len(s.events) < maxSeatBytes:
		s.events, s.offered = append(s.events, event...), seq
	default:
		s.events, s.behind = nil, true
	}
	s.signal()
}

func (s *Seat) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Ready receives when Take may have something.
func (s *Seat) Ready() <-chan struct{} { return s.wake }

// Take returns the viewer's next events, encoded. An error means that the room has closed.
func (s *Seat) Take() ([]byte, error) {
	r := s.room
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil || r.screen == nil {
		return nil, r.err
	}
	events := s.events
	s.events = nil
	if !s.behind {
		s.cursor = s.offered
		return events, nil
	}
	shown := r.screen.shown.Conversation
	if shown.Seq < s.cursor {
		// The page is newer than the room's last render. The next one calls again.
		return nil, nil
	}
	var patch Patch
	defer patch.recycle()
	r.screen.renders.events.Add(1)
	r.screen.catchUp(&patch, s.cursor)
	r.addFrame(&patch)
	r.showStatus(&patch, chatview.StatusOf(shown))
	html, err := patch.Bytes()
	if events = nil; s.reset {
		events = AppendEvent(events, eventReset, NoID, []byte("reset"))
	}
	s.cursor, s.offered, s.behind, s.reset = shown.Seq, shown.Seq, false, false
	return AppendEvent(events, eventPatch, shown.Seq, html), err
}

// Gated returns the branch as the room's gate has let it through, and what that gate has done.
// An error means that the room has closed.
func (s *Seat) Gated() (chat.Branch, Counts, error) {
	r := s.room
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return chat.Branch{}, Counts{}, r.err
	}
	return r.latest, r.gate.Counts(), nil
}

// Leave gives the seat up.
func (s *Seat) Leave() {
	s.leave()
	r := s.room
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.seats, s); len(r.seats) > 0 {
		return
	}
	time.AfterFunc(roomLinger, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.seats) == 0 && r.err == nil {
			r.err = context.Canceled
			r.cancel()
		}
	})
}
