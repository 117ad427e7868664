package chat

// Turn is one run of the AI: a request and the replies that it owns.
type Turn struct {
	ID             string
	ConversationID string
	// After is the conversation's seq before the turn's first frame.
	After    int64
	ReplyIDs []string
	// Key makes a repeated request find this turn, and Digest tells whether it is the same request.
	Key    string
	Digest []byte
}

// Lease is the right to write a turn's frames. It ends when the conversation's epoch moves on.
type Lease struct {
	TurnID         string
	ConversationID string
	OwnerID        string
	Epoch          int64
}
