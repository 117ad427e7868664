package chat

import "time"

// Deed is something done to a conversation that the audit log keeps.
type Deed string

// The deeds.
const (
	Looked       Deed = "look"
	StoppedReply Deed = "stop"
	Retried      Deed = "retry"
	TookOver     Deed = "takeover"
	Answered     Deed = "reply"
	HandedBack   Deed = "release"
	Dismissed    Deed = "dismiss"
	Asked        Deed = "ask"
	Withdrew     Deed = "withdraw"
	Opened       Deed = "supervise"
	Closed       Deed = "unsupervise"
)

// Deeds lists the deeds.
func Deeds() []Deed {
	return []Deed{Looked, StoppedReply, Retried, TookOver, Answered, HandedBack, Dismissed, Asked, Withdrew, Opened, Closed}
}

// Act is one entry of the audit log. It holds no text of the conversation, and outlives it.
type Act struct {
	ID             int64     `json:"id"`
	At             time.Time `json:"at"`
	Deed           Deed      `json:"deed"`
	ActorID        string    `json:"actor_id"`
	ActorName      string    `json:"actor_name"`
	ActorEmail     string    `json:"actor_email"`
	ConversationID string    `json:"conversation_id"`
	OwnerEmail     string    `json:"owner_email"`
	// Detail is the model of a retry.
	Detail string `json:"detail"`
}

// Audience is who is there for a conversation.
type Audience struct {
	// Watching names those, besides its owner, who have it open now.
	Watching []string `json:"watching"`
	// OperatorOnline says that some operator other than its owner has the dashboard open.
	OperatorOnline bool `json:"operator_online"`
}
