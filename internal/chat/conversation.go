// Package chat holds conversations, their message trees, and the frames that change them. It is pure.
package chat

import (
	"cmp"
	"time"
)

// Status is what the AI of a conversation is doing.
type Status string

// The statuses.
const (
	// Thinking means that work is under way and no answer text is flowing.
	Thinking Status = "thinking"
	// Replying means that answer text arrived within ReplyingFor.
	Replying Status = "replying"
	// Waiting means idle.
	Waiting Status = "waiting"
)

// ReplyingFor is how long after its last answer text a conversation still counts as replying.
const ReplyingFor = 2 * time.Second

// Wait is what a thinking conversation is waiting on.
type Wait string

// The waits.
const (
	OnFirstToken Wait = "first_token"
	OnReasoning  Wait = "reasoning"
	OnNextToken  Wait = "next_token"
	OnRetry      Wait = "retry"
)

// Need is why a conversation needs a person. It is empty, and null in JSON, when it doesn't.
type Need string

// The needs, most pressing first.
const (
	NeedsApproval Need = "approval"
	NeedsUnstick  Need = "stuck"
	NeedsHuman    Need = "asked"
	NeedsRepair   Need = "failed"
)

// MarshalJSON writes no need as null.
func (n Need) MarshalJSON() ([]byte, error) { return nullIfEmpty(string(n)) }

// Concerns are all the reasons that hold, so that when one clears the next shows.
type Concerns struct {
	Approval bool `json:"approval,omitempty"`
	Stuck    bool `json:"stuck,omitempty"`
	Asked    bool `json:"asked,omitempty"`
	Failed   bool `json:"failed,omitempty"`
}

// Need is the most pressing concern.
func (c Concerns) Need() Need {
	switch {
	case c.Approval:
		return NeedsApproval
	case c.Stuck:
		return NeedsUnstick
	case c.Asked:
		return NeedsHuman
	case c.Failed:
		return NeedsRepair
	}
	return ""
}

// Handler is who answers in a conversation.
type Handler string

// The handlers.
const (
	ByAI    Handler = "ai"
	ByHuman Handler = "human"
)

// Conversation is everything about a conversation but its messages, as of Seq.
type Conversation struct {
	ID            string    `json:"id"`
	Seq           int64     `json:"seq"`
	OwnerID       string    `json:"owner_id"`
	Title         Optional  `json:"title"`
	Status        Status    `json:"status"`
	StatusSince   time.Time `json:"status_since"`
	WaitingOn     Wait      `json:"waiting_on"`
	Needs         Need      `json:"needs"`
	Concerns      Concerns  `json:"concerns"`
	Handler       Handler   `json:"handler"`
	Supervised    bool      `json:"supervised"`
	CurrentLeafID Optional  `json:"current_leaf_id"`
	// Category is the task category of the last message.
	Category  string    `json:"task_category"`
	CreatedAt time.Time `json:"created_at"`
	// ActiveAt is when the last message was added.
	ActiveAt time.Time `json:"active_at"`
	// ForkSeq is the last seq at which the tree or its current branch changed other than by growing at the leaf.
	ForkSeq int64 `json:"fork_seq"`
	// tip is a message that was added at the leaf and isn't the leaf yet.
	tip Optional
}

// NewConversation is a conversation before its first frame.
func NewConversation(id, ownerID string, at time.Time) Conversation {
	return Conversation{ID: id, OwnerID: ownerID, Status: Waiting, Handler: ByAI, StatusSince: at, CreatedAt: at, ActiveAt: at}
}

// Busy reports whether a turn is running.
func (c Conversation) Busy() bool { return c.Status != Waiting }

// Change holds the fields of a conversation that a frame sets.
type Change struct {
	Title         Field[Optional] `json:"title,omitzero"`
	Status        Field[Status]   `json:"status,omitzero"`
	WaitingOn     Field[Wait]     `json:"waiting_on,omitzero"`
	Needs         Field[Need]     `json:"needs,omitzero"`
	Concerns      Field[Concerns] `json:"concerns,omitzero"`
	Handler       Field[Handler]  `json:"handler,omitzero"`
	Supervised    Field[bool]     `json:"supervised,omitzero"`
	CurrentLeafID Field[Optional] `json:"current_leaf_id,omitzero"`
	Category      Field[string]   `json:"task_category,omitzero"`
}

// grown notes a new message.
func (c Conversation) grown(message *Message, at time.Time) Conversation {
	if message.ParentID != cmp.Or(c.tip, c.CurrentLeafID) {
		c.ForkSeq = c.Seq
	}
	c.tip, c.ActiveAt = Optional(message.ID), at
	return c
}

func (c Conversation) changed(change *Change, at time.Time) Conversation {
	if leaf := change.CurrentLeafID; leaf.Set {
		if leaf.Value != c.tip {
			c.ForkSeq = c.Seq
		}
		c.tip = ""
	}
	if change.Status.Set {
		c.StatusSince = at
	}
	change.Title.assign(&c.Title)
	change.Status.assign(&c.Status)
	change.WaitingOn.assign(&c.WaitingOn)
	change.Needs.assign(&c.Needs)
	change.Concerns.assign(&c.Concerns)
	change.Handler.assign(&c.Handler)
	change.Supervised.assign(&c.Supervised)
	change.CurrentLeafID.assign(&c.CurrentLeafID)
	change.Category.assign(&c.Category)
	return c
}
