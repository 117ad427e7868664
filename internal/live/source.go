package live

import (
	"context"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
)

// Source serves this instance's own conversations, from Postgres and the hub.
// It records every read of someone else's conversation before it gives the answer.
type Source struct {
	store    *chatdb.Store
	hub      *Hub
	presence *Presence
}

// NewSource makes a source.
func NewSource(store *chatdb.Store, hub *Hub, presence *Presence) *Source {
	return &Source{store: store, hub: hub, presence: presence}
}

// List reads a page of conversations.
func (s *Source) List(ctx context.Context, viewer chat.Viewer, filter chat.Filter) (chat.Listing, error) {
	return s.store.List(ctx, viewer, filter)
}

// Counts counts the conversations of a list.
func (s *Source) Counts(ctx context.Context, viewer chat.Viewer, everyone bool) (chat.Counts, error) {
	return s.store.Counts(ctx, viewer, everyone)
}

// Watch tells when a list changes.
func (s *Source) Watch(viewer chat.Viewer, everyone bool) *chat.Watch {
	if everyone && viewer.Operator {
		return s.hub.watch(anyOwner)
	}
	return s.hub.watch(viewer.ID)
}

// Conversation reads a conversation without its messages.
func (s *Source) Conversation(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, error) {
	return s.store.Conversation(ctx, viewer, id)
}

// Snapshot reads one branch.
func (s *Source) Snapshot(ctx context.Context, viewer chat.Viewer, id string, view chat.View) (chat.Branch, error) {
	branch, err := s.store.Branch(ctx, viewer, id, view)
	if err == nil {
		err = s.look(ctx, viewer, branch.Conversation)
	}
	return branch, err
}

// MessagesAfter reads a page of the messages that changed after a seq.
func (s *Source) MessagesAfter(ctx context.Context, viewer chat.Viewer, id string, after int64) (chat.Changes, error) {
	changes, err := s.store.Changes(ctx, viewer, id, after)
	if err == nil {
		err = s.look(ctx, viewer, changes.Conversation)
	}
	return changes, err
}

// Attend shows the viewer to the conversation's owner as watching, until leave is called.
func (s *Source) Attend(ctx context.Context, viewer chat.Viewer, id string) (conversation chat.Conversation, leave func(), err error) {
	if conversation, err = s.store.Readable(ctx, viewer, id); err != nil || !disclosed(viewer, conversation) {
		return conversation, func() {}, err
	}
	if err = s.look(ctx, viewer, conversation); err == nil {
		leave, err = s.presence.attend(ctx, viewer, conversation.ID)
	}
	return conversation, leave, err
}

// Subscribe follows the frames after a seq.
func (s *Source) Subscribe(ctx context.Context, viewer chat.Viewer, id string, after int64) (chat.Feed, error) {
	conversation, leave, err := s.Attend(ctx, viewer, id)
	if err != nil {
		return nil, err
	}
	feed := s.hub.subscribe(conversation.ID, after)
	if viewer.Owns(conversation) {
		return feed, nil
	}
	return &watcherFeed{Feed: feed, admitted: conversation.Seq, future: after > conversation.Seq, leave: leave}, nil
}

// disclosed leaves out the owner, and chat.AnyOperator, each of whose watchers attends in person.
func disclosed(viewer chat.Viewer, c chat.Conversation) bool {
	return viewer.ID != "" && !viewer.Owns(c)
}

func (s *Source) look(ctx context.Context, viewer chat.Viewer, c chat.Conversation) error {
	if !disclosed(viewer, c) {
		return nil
	}
	return s.store.Look(ctx, viewer, c)
}

// watcherFeed ends with supervision. The log orders that change among the frames, so none that follows it gets out.
type watcherFeed struct {
	chat.Feed
	// admitted is the seq at which the viewer could read.
	admitted int64
	// future says that the cursor is past admitted, and so could skip the end of supervision.
	future bool
	leave  func()
}

func (f *watcherFeed) Next(ctx context.Context) (chat.Delivery, error) {
	if f.future {
		return chat.Delivery{}, chat.ErrCursor
	}
	delivery, err := f.Feed.Next(ctx)
	for i := range delivery.Frames {
		if frame := &delivery.Frames[i]; frame.Seq > f.admitted && frame.Change != nil && frame.Supervised == chat.To(false) {
			return chat.Delivery{}, chatdb.ErrPrivate
		}
	}
	return delivery, err
}

func (f *watcherFeed) Close() {
	f.Feed.Close()
	f.leave()
}
