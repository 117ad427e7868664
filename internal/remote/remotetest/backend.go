// Package remotetest is a backend that gives only the API's required fields, in small pages and in an
// order of its own, and whose delivery of frames can be made to go wrong.
package remotetest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"glassbox/internal/chat"
	"glassbox/internal/demo/simulation"
)

// The tokens that a backend takes. A member's owns every conversation, and is refused scope=all.
const (
	OperatorToken = "operator-token-0123456789"
	MemberToken   = "member-token-0123456789"
)

// Backend holds conversations and serves them.
type Backend struct {
	// URL is what /v1 follows, and Addr its host and port.
	URL, Addr string

	mu sync.Mutex
	// logs has the oldest first.
	logs []*log
	// changes are the ids of the conversations that events are due for, from the start.
	changes []string
	// changed is closed and replaced at each change.
	changed     chan struct{}
	rowsPerPage int
	muted       bool
	requests    []string
	streams     int
}

type log struct {
	state   chat.State
	frames  []chat.Frame
	faults  map[int64]simulation.Fault
	deleted bool
	// tombstones holds the seq at which each deleted message went.
	tombstones map[string]int64
}

// Serve runs a backend on loopback until the test ends.
func Serve(t testing.TB) *Backend {
	b := &Backend{changed: make(chan struct{}), rowsPerPage: 3}
	server := httptest.NewServer(b.routes())
	b.URL, b.Addr = server.URL, server.Listener.Addr().String()
	t.Cleanup(func() {
		_ = server.Config.Close()
		server.Close()
	})
	return b
}

func (b *Backend) edit(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *Backend) find(id string) *log {
	if i := slices.IndexFunc(b.logs, func(l *log) bool { return l.state.Conversation.ID == id && !l.deleted }); i >= 0 {
		return b.logs[i]
	}
	return nil
}

// Create makes a conversation with its first frames.
func (b *Backend) Create(id string, frames ...chat.Frame) {
	b.edit(func() {
		b.logs = append(b.logs, &log{
			state:  chat.State{Conversation: chat.NewConversation(id, "", chat.Now())},
			faults: map[int64]simulation.Fault{}, tombstones: map[string]int64{},
		})
		b.changes = append(b.changes, id)
	})
	b.Append(id, frames...)
}

// Append adds frames to a conversation's log.
func (b *Backend) Append(id string, frames ...chat.Frame) {
	b.edit(func() {
		l := b.find(id)
		for _, frame := range frames {
			l.append(frame)
			if frame.Type != chat.MessageUpdate {
				b.changes = append(b.changes, id)
			}
		}
	})
}

func (l *log) append(frame chat.Frame) {
	frame.Seq, frame.ConversationID, frame.At = l.state.Conversation.Seq+1, l.state.Conversation.ID, chat.Now()
	if frame.Message != nil {
		frame.Message = new(*frame.Message)
		frame.Message.Seq = frame.Seq
	}
	l.state, l.frames = chat.Apply(l.state, frame), append(l.frames, frame)
}

// Strike makes the delivery of a conversation's next frame go wrong, on every socket. It knows Drop, Double and Reorder.
func (b *Backend) Strike(id string, fault simulation.Fault) {
	b.edit(func() { b.find(id).faults[b.find(id).state.Conversation.Seq+1] = fault })
}

// Delete deletes a conversation.
func (b *Backend) Delete(id string) {
	b.edit(func() {
		l := b.find(id)
		l.append(chat.Frame{Type: chat.ConversationFrame, Deleted: true})
		l.deleted, b.changes = true, append(b.changes, id)
	})
}

// DeleteMessage deletes a message, with a frame of a type that the API doesn't name.
func (b *Backend) DeleteMessage(id, messageID string) {
	b.edit(func() {
		l := b.find(id)
		l.append(chat.Frame{Type: "message_deleted"})
		l.state.Messages = slices.DeleteFunc(l.state.Messages, func(m *chat.Message) bool { return m.ID == messageID })
		l.tombstones[messageID] = l.state.Conversation.Seq
	})
}

// SetRowsPerPage sets the most conversations that a page of the list holds.
func (b *Backend) SetRowsPerPage(n int) { b.edit(func() { b.rowsPerPage = n }) }

// MuteEvents makes the event streams say nothing more.
func (b *Backend) MuteEvents() { b.edit(func() { b.muted = true }) }

// Requests lists the path and query of each request so far.
func (b *Backend) Requests() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.requests)
}

// EventStreams is how many event streams are open.
func (b *Backend) EventStreams() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.streams
}

func isMember(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+MemberToken }

func reads(r *http.Request, l *log) bool { return isMember(r) || l.state.Conversation.Supervised }
