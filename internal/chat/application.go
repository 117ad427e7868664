package chat

// CapReason starts the Reason of an application's reply that ran to its limit on output.
const CapReason = "The answer reached the limit on its length."

// Request is all that another application sent with one message.
type Request struct {
	TokenID string
	// Pieces are its fields but the messages, and then each message.
	Pieces []Piece
}

// Piece is a part of a request that the next is likely to repeat.
type Piece struct {
	Hash []byte
	// Body is JSON text.
	Body string
}
