// Package stream carries conversations to viewers: the seam that they are read through, the gate
// that keeps their frames in order, server-sent events, and the renders that viewers share.
package stream

import (
	"context"

	"glassbox/internal/chat"
)

// ConversationSource is the only way that pages and streams read conversations. What the viewer may
// not know of is not_found, and the messages of one that they may only list are forbidden.
type ConversationSource interface {
	// List reads a page of conversations.
	List(ctx context.Context, viewer chat.Viewer, filter chat.Filter) (chat.Listing, error)
	// Counts counts the viewer's own conversations, or with everyone all that they may know of.
	Counts(ctx context.Context, viewer chat.Viewer, everyone bool) (chat.Counts, error)
	// Watch tells when that list changes.
	Watch(viewer chat.Viewer, everyone bool) *chat.Watch
	// Conversation reads a conversation without its messages, and without its title if the viewer may not read it.
	Conversation(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, error)
	// Snapshot reads one branch, as of its conversation's seq.
	Snapshot(ctx context.Context, viewer chat.Viewer, id string, view chat.View) (chat.Branch, error)
	// MessagesAfter reads a page of the messages that changed after a seq.
	MessagesAfter(ctx context.Context, viewer chat.Viewer, id string, after int64) (chat.Changes, error)
	// Subscribe follows the frames after a seq, for as long as the viewer may read them. Read it through a Gate.
	Subscribe(ctx context.Context, viewer chat.Viewer, id string, after int64) (chat.Feed, error)
	// Attend is Subscribe for a viewer who shares another's frames: it checks that they may read, and
	// counts them as watching until leave is called.
	Attend(ctx context.Context, viewer chat.Viewer, id string) (conversation chat.Conversation, leave func(), err error)
}
