package chaos

import "glassbox/internal/chat"

// Record is all that a run leaves to be checked.
type Record struct {
	// What the database holds.
	Logs   []*Log
	Ledger []LedgerRow
	// What the provider was asked.
	Requests []Request
	// What people were sent.
	Feeds     []Feed
	Pages     []Page
	Sends     []*Send
	Surprises []string
}

// Log is one conversation as stored.
type Log struct {
	ID     string
	Head   int64
	Status chat.Status
	Frames []chat.Frame
	// Rows are the messages in the table that serves reads.
	Rows  []Message
	Turns []Turn
}

// Message is what matters of one here.
type Message struct {
	ID, Parent      string
	Role            chat.Role
	Text, Reasoning string
	Outcome         chat.Outcome
}

// Turn is the reply that a request's key stands for.
type Turn struct {
	Key, Reply string
	Ended      bool
}

// LedgerRow is one row of the ledger.
type LedgerRow struct{ ID, Conversation, Message, Purpose, Status string }

// Request is one that reached the provider, with the answer that it set out to give.
type Request struct {
	Prompt          string
	Title           bool
	Text, Reasoning string
	// Whole says that the answer had a proper end.
	Whole bool
}

// Feed is every frame that one viewer got, over all its connections.
type Feed struct {
	Conversation, Transport string
	Frames                  []chat.Frame
	Connections             int
}

// Page is what one tab showed, over all its connections.
type Page struct {
	Conversation string
	Views        []View
	// Misses are the ids of elements that a patch was aimed at and the page lacked.
	Misses      []string
	Connections int
}

// View is a page's transcript when its cursor was at Seq.
type View struct {
	Seq      int64
	Articles []Article
}

// Article is a message as a page shows it. Words are its reasoning and its text.
type Article struct {
	ID, Words string
	Outcome   chat.Outcome
}

// Send is one request for a turn, with a stream for each time that it was accepted. A regeneration has no prompt.
type Send struct {
	Key, Prompt string
	Streams     []Stream
}

// Stream is one answer in the form of /v1/chat. Reply and Outcome are those of its meta event, if it got that far.
type Stream struct {
	Conversation, Reply string
	Text, Reasoning     string
	Outcome             chat.Outcome
	// Closing lists its incomplete, done, error and meta events.
	Closing []string
}
