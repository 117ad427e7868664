package chat

import (
	"cmp"
	"context"
	"errors"
)

// Filter selects a page of conversations. Its zero value is the viewer's own that are not archived: the pinned, then the latest.
type Filter struct {
	// Everyone widens the list to all that the viewer may know of.
	Everyone bool
	// Triage puts the most urgent first, and says what each has spent.
	Triage bool
	// Brief asks only for what a sidebar shows: id, owner, title, status, needs, pinned, supervised and when it was active.
	Brief bool
	// ProjectID, if set, keeps one project's.
	ProjectID string
	// Archived lists the archive instead. Triage and Query cover both.
	Archived bool
	Status   Status
	Needs    Need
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

// PageLength is how many messages of a branch a page shows at first, and loads at a time.
const PageLength = 40

// View selects the messages that a snapshot holds. Its zero value is the whole current branch.
type View struct {
	// Leaf is a message on the branch, which goes on below it as it was last viewed.
	Leaf string
	// Upto ends the branch at Leaf instead.
	Upto bool
	// Limit, if set, keeps only so many messages: the latest, or those around the focus.
	Limit int
	// Around is the focus, if Leaf is not.
	Around string
}

// Focus is the message that the snapshot must hold, if any.
func (v View) Focus() string { return cmp.Or(v.Around, v.Leaf) }

// End is the depth of the last message to hold, given those of the focus and of the branch's tip.
func (v View) End(focus, tip int) int {
	if v.Limit == 0 || tip-focus < v.Limit*3/4 {
		return tip
	}
	return focus + v.Limit/2
}

// Compares reports whether a branch that ends in a compared reply should hold the replies beside it too.
func (v View) Compares() bool { return v.Limit > 0 && !v.Upto }

// Branch is a conversation with a run of the messages on one path through its tree, oldest first.
type Branch struct {
	State
	// Tip is the id of the path's last message, which can lie beyond Messages.
	Tip string
	// Beside is how many of the last messages are compared replies that stand side by side, the tip among them.
	Beside int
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

// StandsBeside reports whether the message at an index is in the comparison.
func (b Branch) StandsBeside(index int) bool { return index >= len(b.Messages)-b.Beside }

// Compare puts the compared replies, if there are several, in the place of the tip, which is one of them.
func (b *Branch) Compare(replies []*Message) {
	if len(replies) > 1 {
		b.Messages, b.Beside = append(b.Messages[:len(b.Messages)-1], replies...), len(replies)
	}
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
