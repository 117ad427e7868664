// Package tools holds what a model can call: the built-in tools, and those of MCP servers.
package tools

import (
	"context"
	"encoding/json"
)

// Tool is one thing that a model can call.
type Tool struct {
	// Key identifies it across turns. Name is what the model calls it, unique among the open tools
	// and fit for every provider. Label is what a person calls it.
	Key, Name, Label string
	Description      string
	// Schema is the JSON schema of its arguments.
	Schema json.RawMessage
	// Asks says that the owner must allow it before it runs. Harmless says that it changes nothing outside the conversation.
	Asks, Harmless bool
	// Run ends soon after ctx does. It may call progress from any goroutine, until it returns.
	Run func(ctx context.Context, arguments json.RawMessage, progress func(string)) Result
}

// Result is what a call gave. A failure's text says what went wrong, for the model and the person alike.
type Result struct {
	Text   string
	Failed bool
	// Passages, best first, take the place of Text if there are any.
	Passages []Passage
	// Notes tell the person, under the reply, what the call had to do without.
	Notes []string
}

// Origin is the reply that a tool works for. It goes on the ledger's rows of the tool's own requests.
type Origin struct{ TokenID, ConversationID, MessageID string }

type originKey struct{}

// WithOrigin is the context for a tool's Run.
func WithOrigin(ctx context.Context, origin Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// OriginOf is zero outside a reply.
func OriginOf(ctx context.Context) Origin {
	origin, _ := ctx.Value(originKey{}).(Origin)
	return origin
}

// Open is the tools of one turn.
type Open struct {
	Tools []Tool
	// Notes say which of the picked toolsets could not be had, and why.
	Notes []string
	// Search is nil unless one of the tools searches knowledge bases. It does the same for a model that takes no tools.
	Search func(ctx context.Context, text string) Result
	// Close gives back what the tools hold. It may be nil.
	Close func()
}
