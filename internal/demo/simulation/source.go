// Package simulation is a conversation source in memory whose delivery of frames can be made to go wrong.
package simulation

import (
	"slices"
	"sync"

	"glassbox/internal/chat"
)

const (
	// keptFrames is how many frames a log holds for replay. Past it the older half goes, and its floor rises.
	keptFrames = 512
	// maxFaults is how many faults wait for a frame. Any more are ignored.
	maxFaults = 16
)

// Source holds simulated conversations. Beyond their messages, all that it keeps of each is bounded.
type Source struct {
	mu      sync.Mutex
	logs    map[string]*log
	watches map[*chat.Watch]scope
}

type log struct {
	state  chat.State
	frames []chat.Frame
	floor  int64
	feeds  map[*feed]struct{}
	// faults wait for the frames that they will strike.
	faults []Fault
}

// NewSource makes an empty source.
func NewSource() *Source { return &Source{logs: map[string]*log{}, watches: map[*chat.Watch]scope{}} }

// Create adds an empty conversation, which is private until a frame says otherwise.
func (s *Source) Create(id string, owner chat.Viewer) {
	conversation := chat.NewConversation(id, owner.ID, chat.Now())
	conversation.OwnerName = owner.Name
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logs[id] = &log{state: chat.State{Conversation: conversation}, feeds: map[*feed]struct{}{}}
	s.relist(conversation)
}

// Append adds frames to a conversation's log, and delivers them one by one.
func (s *Source) Append(id string, frames ...chat.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.logs[id]
	for _, frame := range frames {
		l.append(frame)
		if frame.Type != chat.MessageUpdate {
			s.relist(l.state.Conversation)
		}
	}
}

func (l *log) append(frame chat.Frame) {
	frame.Seq, frame.ConversationID, frame.At = l.state.Conversation.Seq+1, l.state.Conversation.ID, chat.Now()
	if frame.Message != nil {
		message := *frame.Message
		message.Seq, message.CreatedAt = frame.Seq, frame.At
		frame.Message = &message
	}
	if len(l.frames) == keptFrames {
		l.frames, l.floor = slices.Delete(l.frames, 0, keptFrames/2), l.floor+keptFrames/2
	}
	l.state, l.frames = chat.Apply(l.state, frame), append(l.frames, frame)
	var fault Fault
	if len(l.faults) > 0 {
		fault, l.faults = l.faults[0], l.faults[1:]
	}
	for feed := range l.feeds {
		// No fault can hide the end of supervision, since it isn't left to delivery.
		if feed.viewer.Reads(l.state.Conversation) {
			feed.deliver(frame, fault)
		} else {
			feed.end(errPrivate)
		}
	}
}

// Strike makes the delivery of a conversation's next frame go wrong. The log itself stays whole.
func (s *Source) Strike(id string, fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.logs[id]; len(l.faults) < maxFaults {
		l.faults = append(l.faults, fault)
	}
}

// Prune forgets a conversation's frames so far, so that no earlier cursor can be served.
func (s *Source) Prune(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.logs[id]
	l.frames, l.floor = nil, l.state.Conversation.Seq
}

// Delete forgets a conversation, and ends its feeds.
func (s *Source) Delete(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.logs[id]
	delete(s.logs, id)
	for feed := range l.feeds {
		feed.end(errMissing)
	}
	s.relist(l.state.Conversation)
}
