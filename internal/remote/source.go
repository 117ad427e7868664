// Package remote is the conversation source for a backend that speaks the REST, event and WebSocket
// routes of /v1: another Glassbox, or any program that gives the required fields.
//
// Operators here may read whatever the backend lets its token read. Nobody here owns any of it.
package remote

import (
	"context"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

var (
	errUnknown = problem.New(problem.NotFound, "That conversation does not exist on the remote backend, or it was deleted.")
	errPrivate = problem.New(problem.Forbidden, "This conversation is private: the remote backend does not let this Glassbox read it.")
)

// Source reads one backend. It makes no request until it is asked something.
type Source struct {
	client      *client
	mirror      *mirror
	transcripts transcripts
}

// NewSource makes the source for the backend whose routes are under baseURL + "/v1".
func NewSource(baseURL, token string) *Source {
	client := newClient(baseURL, token)
	return &Source{client: client, mirror: newMirror(client)}
}

// admit refuses at once what needs no request to refuse.
func (s *Source) admit(viewer chat.Viewer, id string) error {
	if !viewer.Operator || !validID(foreignID(id)) {
		return errUnknown
	}
	return s.mirror.knownDown()
}

// Watch tells when the list changes, when the backend goes down, and when it is back.
func (s *Source) Watch(viewer chat.Viewer, everyone bool) *chat.Watch {
	if !everyone || !viewer.Operator {
		return chat.Unchanging()
	}
	return s.mirror.watch()
}

// Conversation reads a conversation without its messages.
func (s *Source) Conversation(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, error) {
	if err := s.admit(viewer, id); err != nil {
		return chat.Conversation{}, err
	}
	conversation, err := s.client.conversation(ctx, id)
	return s.titled(conversation), err
}

// titled keeps a conversation with no title from passing for private, where the token sees only its own.
func (s *Source) titled(c chat.Conversation) chat.Conversation {
	if c.ID != "" && c.Title == "" && s.client.ownOnly.Load() {
		c.Title = "Untitled"
	}
	return c
}

// MessagesAfter reads a page of the messages that changed after a seq.
func (s *Source) MessagesAfter(ctx context.Context, viewer chat.Viewer, id string, after int64) (chat.Changes, error) {
	if err := s.admit(viewer, id); err != nil {
		return chat.Changes{}, err
	}
	return s.client.changes(ctx, id, after)
}

// Attend asks the backend whether the token may read. Its owner is shown the token's account as
// watching for as long as a feed is open.
func (s *Source) Attend(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, func(), error) {
	conversation, err := s.Conversation(ctx, viewer, id)
	if err == nil {
		_, err = s.client.messages(ctx, id, conversation.Seq)
	}
	if err != nil {
		return chat.Conversation{}, nil, err
	}
	return conversation, func() {}, nil
}

// Subscribe follows the frames after a seq. The feed outlasts the backend's outages.
func (s *Source) Subscribe(ctx context.Context, viewer chat.Viewer, id string, after int64) (chat.Feed, error) {
	conversation, _, err := s.Attend(ctx, viewer, id)
	if err != nil {
		return nil, err
	}
	f := newFeed(s.client, conversation.ID, after, func() { s.transcripts.forget(conversation.ID) })
	if after > conversation.Seq {
		f.end(chat.ErrCursor)
	} else {
		f.start()
	}
	return f, nil
}
