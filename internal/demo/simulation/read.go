package simulation

import (
	"context"
	"slices"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// changesPerPage is small, so that readers meet paging.
const changesPerPage = 3

var (
	errMissing = problem.New(problem.NotFound, "That conversation does not exist, or it was deleted.")
	errPrivate = problem.New(problem.Forbidden, "This conversation is private. Its owner can open it to operators by asking for a human.")
)

func (s *Source) listed(viewer chat.Viewer, id string) (*log, error) {
	if l := s.logs[id]; l != nil && viewer.Lists(l.state.Conversation) {
		return l, nil
	}
	return nil, errMissing
}

func (s *Source) readable(viewer chat.Viewer, id string) (*log, error) {
	l, err := s.listed(viewer, id)
	if err == nil && !viewer.Reads(l.state.Conversation) {
		return nil, errPrivate
	}
	return l, err
}

// Conversation reads as much of a conversation as the viewer may see, without its messages.
func (s *Source) Conversation(_ context.Context, viewer chat.Viewer, id string) (chat.Conversation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.listed(viewer, id)
	if err != nil {
		return chat.Conversation{}, err
	}
	return viewer.Sees(l.state.Conversation), nil
}

// Attend checks that the viewer may read. Nobody is there to be told of it.
func (s *Source) Attend(_ context.Context, viewer chat.Viewer, id string) (chat.Conversation, func(), error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.readable(viewer, id)
	if err != nil {
		return chat.Conversation{}, func() {}, err
	}
	return l.state.Conversation, func() {}, nil
}

// Snapshot reads one branch.
func (s *Source) Snapshot(_ context.Context, viewer chat.Viewer, id string, view chat.View) (chat.Branch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.readable(viewer, id)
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
	l, err := s.readable(viewer, id)
	if err != nil {
		return chat.Changes{}, err
	}
	return chat.ChangesOf(l.state, after, changesPerPage), nil
}

// Subscribe follows the frames after a seq, for as long as the viewer may read them.
func (s *Source) Subscribe(_ context.Context, viewer chat.Viewer, id string, after int64) (chat.Feed, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.readable(viewer, id)
	if err != nil {
		return nil, err
	}
	f := &feed{source: s, log: l, viewer: viewer, wake: make(chan struct{}, 1)}
	if after < l.floor || after > l.state.Conversation.Seq {
		f.err = chat.ErrCursor
	} else {
		f.queue, l.feeds[f] = slices.Clone(l.frames[after-l.floor:]), struct{}{}
	}
	return f, nil
}
