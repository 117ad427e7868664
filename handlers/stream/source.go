// Package stream carries conversations to viewers: the seam that they are read through, the gate
// that keeps their frames in order, server-sent events, and the renders that viewers share.
package stream

import (
	"context"

	"glassbox/internal/chat"
)

// ConversationSource is the only way that pages and streams read conversations.
// What the viewer may not know of is not_found.
type ConversationSource interface {
	// List reads a page of conversations.
	List(ctx context.Context, viewer chat.Viewer, filter chat.Filter) (chat.Listing, error)
	// Watch tells when the viewer's list changes.
	Watch(viewer chat.Viewer) chat.Watch
	// Conversation reads a conversation without its messages.
	Conversation(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, error)
	// Snapshot reads one branch, as of its conversation's seq.
	Snapshot(ctx context.Context, viewer chat.Viewer, id string, view chat.View) (chat.Branch, error)
	// MessagesAfter reads a page of the messages that changed after a seq.
	MessagesAfter(ctx context.Context, viewer chat.Viewer, id string, after int64) (chat.Changes, error)
	// Subscribe follows the frames after a seq. Read it through a Gate.
	Subscribe(ctx context.Context, viewer chat.Viewer, id string, after int64) (chat.Feed, error)
}
