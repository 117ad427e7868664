package chat

import (
	"context"
	"errors"
)

// Viewer is the person on whose behalf a conversation is read or changed.
type Viewer struct {
	ID string
}

// Filter selects a page of conversations. Its zero value is the viewer's latest.
type Filter struct {
	Status Status
	Needs  Need
	Query  string
	Cursor string
	Limit  int
}

// Listing is a page of conversations.
type Listing struct {
	Conversations []Conversation `json:"conversations"`
	NextCursor    Optional       `json:"next_cursor"`
}

// View selects the branch that a snapshot holds. Its zero value is the current one.
type View struct {
	// Leaf is a message on the branch.
	Leaf string
}

// Branch is a conversation with the messages on one path through its tree, root first.
type Branch struct {
	State
	// Siblings lists, for each message that has any, the ids of its parent's children, oldest first.
	Siblings map[string][]string
}

// Leaf is the last message, or nil.
func (b Branch) Leaf() *Message {
	if len(b.Messages) == 0 {
		return nil
	}
	return b.Messages[len(b.Messages)-1]
}

// Changes are the messages of every branch that changed after some seq, whole, in the order of their last change.
type Changes struct {
	// Seq is the cursor to go on from: the last message's when More, else the conversation's.
	Seq          int64        `json:"seq"`
	Messages     []*Message   `json:"messages"`
	Deleted      []string     `json:"deleted"`
	More         bool         `json:"more"`
	Conversation Conversation `json:"conversation"`
}

// ErrCursor says that frames after a cursor cannot be served: they are pruned, or it is from the future.
var ErrCursor = errors.New("the cursor cannot be served")

// Delivery is what a feed has to hand. Its frames may be doubled, out of order or have holes.
type Delivery struct {
	Frames []Frame
	// Head is a seq that the log is known to have reached, which reveals lost last frames.
	Head int64
}

// Feed delivers a conversation's frames.
type Feed interface {
	// Next waits for a delivery. Any error ends the feed.
	Next(ctx context.Context) (Delivery, error)
	Close()
}

// Watch tells when the conversations of a list change.
type Watch interface {
	// Changed receives once something has changed.
	Changed() <-chan struct{}
	// Take returns the ids changed since the last call. With all set, any may have.
	Take() (ids []string, all bool)
	Close()
}
