package chat

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// MaxMessageBytes is the most text that a person can send in one message.
const MaxMessageBytes = 1 << 20

// Role is who wrote a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Operator  Role = "operator"
)

// Outcome is how a message ended. It is empty, and null in JSON, while a reply streams.
type Outcome string

// The outcomes.
const (
	Complete    Outcome = "complete"
	Incomplete  Outcome = "incomplete"
	Stopped     Outcome = "stopped"
	Interrupted Outcome = "interrupted"
	Errored     Outcome = "error"
)

// MarshalJSON writes no outcome as null.
func (o Outcome) MarshalJSON() ([]byte, error) { return nullIfEmpty(string(o)) }

// Message is a node of a conversation's tree. Once shared it is never altered: Apply makes a new one.
type Message struct {
	ID string `json:"id"`
	// Seq is that of its last change.
	Seq      int64    `json:"seq"`
	ParentID Optional `json:"parent_id"`
	// Depth counts its ancestors, and Position orders it among its siblings.
	Depth     int       `json:"depth"`
	Position  int64     `json:"position"`
	Role      Role      `json:"role"`
	Parts     []Part    `json:"parts"`
	Outcome   Outcome   `json:"outcome"`
	CreatedAt time.Time `json:"created_at"`
	Details
}

// Details say where a reply came from and how it went.
type Details struct {
	// Author is the name of the operator who wrote the message.
	Author string `json:"author,omitempty"`
	// Tools are the toolsets that were picked for a person's message. Assistant is the one that gave a reply.
	Tools     Kit      `json:"tools,omitempty"`
	Assistant *Persona `json:"assistant,omitempty"`
	// Compared says that the reply is one of several to the same send.
	Compared bool `json:"compared,omitempty"`
	// Recalled are the sources of earlier replies whose numbers it names, so that it can be shown without them.
	Recalled []Source `json:"recalled,omitempty"`
	Route
	Ending
	Summary      *Summary   `json:"summary,omitempty"`
	Sent         *Sent      `json:"sent,omitempty"`
	Retries      []Retry    `json:"retries,omitempty"`
	Failovers    []Failover `json:"failovers,omitempty"`
	FirstTokenAt time.Time  `json:"first_token_at,omitzero"`
	EndedAt      time.Time  `json:"ended_at,omitzero"`
}

// Route is the model that a reply was asked of, and why that one.
type Route struct {
	Category string `json:"task_category,omitempty"`
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
	// Picked says that a person chose the model, not the category.
	Picked bool `json:"picked,omitempty"`
	// Direct says that the owner's browser asked the provider with its own key, and reported the reply.
	Direct bool `json:"direct,omitempty"`
	// Pick is what the owner had in the model picker, which is empty for Auto. An operator's retry keeps it.
	Pick string `json:"pick,omitempty"`
	Why  string `json:"why,omitempty"`
}

// Sent says what a reply's model was given. The context itself is the reply's ancestors, which
// never change, so it is rebuilt from them and checked against Digest.
type Sent struct {
	At     time.Time `json:"at"`
	Digest string    `json:"digest"`
	// Preamble is the digest of its system prompt and tools, if it had either.
	Preamble string `json:"preamble,omitempty"`
	// Parts is how many of the reply's own went with it, in a request after tool calls.
	Parts int `json:"parts,omitempty"`
	// Files is nil where the context has no attachments.
	Files *Allowance `json:"files,omitempty"`
	// Notes say what of them, or of the picked tools and knowledge, the model did not get.
	Notes []string `json:"notes,omitempty"`
	// Cites says that a knowledge base was attached, here or earlier on the branch.
	Cites    bool      `json:"cites,omitempty"`
	Excerpts *Excerpts `json:"excerpts,omitempty"`
}

// Summary stands in for the oldest messages of a path, in the context of the reply that holds it
// and of that reply's descendants. So it belongs to one branch, and is deleted with anything that it covers.
type Summary struct {
	// Covers is how many messages, from the root, it stands in for.
	Covers int    `json:"covers"`
	Text   string `json:"text"`
	Model  string `json:"model"`
}

// Ending is what is known once a reply ends. Nil is unknown.
type Ending struct {
	Usage *Usage           `json:"usage,omitempty"`
	Cost  *decimal.Decimal `json:"cost,omitempty"`
	// Reason says why a reply is incomplete, stopped or interrupted.
	Reason string   `json:"reason,omitempty"`
	Error  *Failure `json:"error,omitempty"`
}

// Usage counts a reply's tokens. Input leaves out cached tokens.
type Usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_tokens,omitempty"`
	CacheWrite int `json:"cache_write_tokens,omitempty"`
}

// Failure is the error that ended a reply.
type Failure struct {
	Code      string `json:"code"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
}

// Failover is a model that was passed over for another, before any output.
type Failover struct {
	FromProvider string `json:"from_provider"`
	FromModel    string `json:"from_model"`
	ToProvider   string `json:"to_provider"`
	ToModel      string `json:"to_model"`
	Code         string `json:"code"`
	Reason       string `json:"reason"`
	// Why is why the other one comes next.
	Why string `json:"why"`
	// Retries is how many the reply had had by then, which orders the two.
	Retries int `json:"retries"`
}

// Retry is a failed attempt that is followed by another.
type Retry struct {
	Attempt   int    `json:"attempt"`
	BackoffMS int64  `json:"backoff_ms"`
	Reason    string `json:"reason"`
}

// Setback is a retry or a failover.
type Setback struct {
	Retry    *Retry
	Failover *Failover
}

// Setbacks are the reply's retries and failovers, in the order in which they happened.
func (m *Message) Setbacks() (setbacks []Setback) {
	failovers := m.Failovers
	for i := 0; i < len(m.Retries) || len(failovers) > 0; {
		if len(failovers) > 0 && (failovers[0].Retries <= i || i == len(m.Retries)) {
			setbacks, failovers = append(setbacks, Setback{Failover: &failovers[0]}), failovers[1:]
		} else {
			setbacks, i = append(setbacks, Setback{Retry: &m.Retries[i]}), i+1
		}
	}
	return setbacks
}

// Open reports whether the message is still streaming.
func (m *Message) Open() bool { return m.Outcome == "" }

// Text is the message's words, without its reasoning.
func (m *Message) Text() string { return m.join(TextPart) }

// Reasoning is what the model thought on the way.
func (m *Message) Reasoning() string { return m.join(ReasoningPart) }

func (m *Message) join(kind PartKind) string {
	var texts []string
	for _, part := range m.Parts {
		if part.Kind == kind {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "")
}

// BareMessage is a message whose JSON leaves out the fields that derive from its parts.
type BareMessage Message

// MarshalJSON adds the text, the reasoning and the sources.
func (m *Message) MarshalJSON() ([]byte, error) {
	bare := BareMessage(*m)
	if bare.Parts == nil {
		bare.Parts = []Part{}
	}
	return json.Marshal(struct {
		BareMessage
		Text      string   `json:"text"`
		Reasoning string   `json:"reasoning"`
		Sources   []Source `json:"sources,omitempty"`
	}{bare, m.Text(), m.Reasoning(), m.Sources()})
}

// Clean replaces what Postgres cannot store, NUL and broken UTF-8, with the replacement character.
func Clean(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
