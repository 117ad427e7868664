package live

import (
	"context"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
)

// Source serves this instance's own conversations, from Postgres and the hub.
type Source struct {
	store *chatdb.Store
	hub   *Hub
}

// NewSource makes a source.
func NewSource(store *chatdb.Store, hub *Hub) *Source {
	return &Source{store: store, hub: hub}
}

// List reads a page of conversations.
func (s *Source) List(ctx context.Context, viewer chat.Viewer, filter chat.Filter) (chat.Listing, error) {
	return s.store.List(ctx, viewer, filter)
}

// Watch tells when the viewer's list changes.
func (s *Source) Watch(viewer chat.Viewer) chat.Watch {
	return s.hub.watch(viewer.ID)
}

// Conversation reads a conversation without its messages.
func (s *Source) Conversation(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, error) {
	return s.store.Conversation(ctx, viewer, id)
}

// Snapshot reads one branch.
func (s *Source) Snapshot(ctx context.Context, viewer chat.Viewer, id string, view chat.View) (chat.Branch, error) {
	return s.store.Branch(ctx, viewer, id, view)
}

// MessagesAfter reads a page of the messages that changed after a seq.
func (s *Source) MessagesAfter(ctx context.Context, viewer chat.Viewer, id string, after int64) (chat.Changes, error) {
	return s.store.Changes(ctx, viewer, id, after)
}

// Subscribe follows the frames after a seq.
func (s *Source) Subscribe(ctx context.Context, viewer chat.Viewer, id string, after int64) (chat.Feed, error) {
	conversation, err := s.store.Conversation(ctx, viewer, id)
	if err != nil {
		return nil, err
	}
	return s.hub.subscribe(conversation.ID, after), nil
}
