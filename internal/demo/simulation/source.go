// Package simulation is a conversation source in memory whose delivery of frames can be made to go wrong.
package simulation

import (
	"context"
	"sync"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// changesPerPage is small, so that readers meet paging.
const changesPerPage = 3

// Source holds simulated conversations.
type Source struct {
	mu   sync.Mutex
	logs map[string]*log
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
func NewSource() *Source { return &Source{logs: map[string]*log{}} }

// Create adds an empty conversation.
func (s *Source) Create(id, ownerID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logs[id] = &log{state: chat.State{Conversation: chat.NewConversation(id, ownerID, chat.Now())}, feeds: map[*feed]struct{}{}}
}

// Append adds frames to a conversation's log, and delivers them one by one.
func (s *Source) Append(id string, frames ...chat.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.logs[id]
	for _, frame := range frames {
		frame.Seq, frame.ConversationID, frame.At = l.state.Conversation.Seq+1, id, chat.Now()
		if frame.Message != nil {
			frame.Message.Seq, frame.Message.CreatedAt = frame.Seq, frame.At
		}
		l.state, l.frames = chat.Apply(l.state, frame), append(l.frames, frame)
		var fault Fault
		if len(l.faults) > 0 {
			fault, l.faults = l.faults[0], l.faults[1:]
		}
		for feed := range l.feeds {
			feed.deliver(frame, fault)
		}
	}
}

// Strike makes the delivery of a conversation's next frame go wrong. The log itself stays whole.
func (s *Source) Strike(id string, fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logs[id].faults = append(s.logs[id].faults, fault)
}

// Prune forgets a conversation's frames so far, so that no earlier cursor can be served.
func (s *Source) Prune(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.logs[id]
	l.frames, l.floor = nil, l.state.Conversation.Seq
}

func (s *Source) find(viewer chat.Viewer, id string) (*log, error) {
	if l := s.logs[id]; l != nil && l.state.Conversation.OwnerID == viewer.ID {
		return l, nil
	}
	return nil, problem.New(problem.NotFound, "That conversation does not exist, or it was deleted.")
}

// Conversation reads a conversation without its messages.
func (s *Source) Conversation(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, error) {
	branch, err := s.Snapshot(ctx, viewer, id, chat.View{})
	return branch.Conversation, err
}

// Attend checks that the viewer may read. Nobody is there to be told of it.
func (s *Source) Attend(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, func(), error) {
	branch, err := s.Snapshot(ctx, viewer, id, chat.View{})
	return branch.Conversation, func() {}, err
}

// Snapshot reads one branch.
func (s *Source) Snapshot(_ context.Context, viewer chat.Viewer, id string, view chat.View) (chat.Branch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.find(viewer, id)
	if err != nil {
		return chat.Branch{}, err
	}
	branch, found := chat.BranchOf(l.state, view)
	if !found {
		return chat.Branch{}, problem.New(problem.NotFound, "That message does not exist, or it was deleted.")
	}
	return branch, nil
}

// MessagesAfter reads a page of the messages that changed after a seq.
func (s *Source) MessagesAfter(_ context.Context, viewer chat.Viewer, id string, after int64) (chat.Changes, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.find(viewer, id)
	if err != nil {
		return chat.Changes{}, err
	}
	return chat.ChangesOf(l.state, after, changesPerPage), nil
}

// Subscribe follows the frames after a seq.
func (s *Source) Subscribe(_ context.Context, viewer chat.Viewer, id string, after int64) (chat.Feed, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.find(viewer, id)
	if err != nil {
		return nil, err
	}
	f := &feed{source: s, log: l, wake: make(chan struct{}, 1)}
	if f.unservable = after < l.floor || after > l.state.Conversation.Seq; !f.unservable {
		f.queue = append(f.queue, l.frames[after-l.floor:]...)
	}
	l.feeds[f] = struct{}{}
	return f, nil
}
