package chat

import (
	"context"
	"errors"
)

// Filter selects a page of conversations. Its zero value is the viewer's own, the latest first.
type Filter struct {
	// Everyone widens the list to all that the viewer may know of.
	Everyone bool
	// Triage puts the most urgent first, and says what each has spent.
	Triage bool
	Status Status
	Needs  Need
	// Query matches only what the viewer may read.
	Query  string
	Cursor string
	Limit  int
}

// CountLimit is where counting idle conversations stops, so that its cost doesn't grow with history.
const CountLimit = 1000

// Counts say how many conversations have each status and each need.
type Counts struct {
	// Statuses[Waiting] is a lower bound once it reaches CountLimit.
	Statuses map[Status]int
	Needs    map[Need]int
}

// Add counts n more conversations.
func (c *Counts) Add(status Status, need Need, n int) {
	if c.Statuses == nil {
		c.Statuses, c.Needs = map[Status]int{}, map[Need]int{}
	}
	if c.Statuses[status] += n; need != "" {
		c.Needs[need] += n
	}
}

// Needy is how many conversations need a person.
func (c Counts) Needy() (total int) {
	for _, n := range c.Needs {
		total += n
	}
	return total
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
