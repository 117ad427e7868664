// Package ledger holds the record that is kept of every request to a provider. It is pure.
package ledger

import (
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/provider"
)

// Status says how a request stands.
type Status string

// A row is Open while its request runs, and then one of the others.
const (
	Open       Status = "open"
	OK         Status = "ok"
	Incomplete Status = "incomplete"
	Error      Status = "error"
)

// Why a request was made.
const (
	PurposeChat      = "chat"
	PurposeTitle     = "title"
	PurposeSummary   = "summary"
	PurposeEmbedding = "embedding"
	PurposeFill      = "fill"
	PurposeTest      = "test"
)

// The codes of incomplete rows that no provider caused.
const (
	// CodeCancelled marks a request that Glassbox broke off, as when a reply is stopped.
	CodeCancelled = "cancelled"
	// CodeAbandoned marks a request whose process stopped renewing its lease.
	CodeAbandoned = "abandoned"
)

// Request is what is known before a request is sent. The ids that it refers to may be empty.
type Request struct {
	ID     string
	UserID string
	// TokenID is that of the API token behind it, if one is.
	TokenID        string
	ConversationID string
	MessageID      string
	Purpose        string
	Category       string
	Model          provider.Ref
	// Attempt counts from 1.
	Attempt int
	// Direct marks a request that a browser made with its own key, and reported.
	Direct bool
}

// Tokens counts what a request used. No token is in two fields.
type Tokens struct{ Input, Output, CacheRead, CacheWrite int }

// Outcome is how a request ended. Nil is unknown. It holds no text of a person, a model or a provider.
type Outcome struct {
	Status    Status
	ErrorCode string
	// Unserved says that the provider refused the request or never got it. There is no usage to
	// price and no charge is expected, so a total leaves the row out instead of becoming unknown.
	Unserved bool
	Tokens   *Tokens
	// Cost is in US dollars.
	Cost *decimal.Decimal
	// Estimate is what it counts as where it was served at an unknown cost and its model has a price.
	Estimate *decimal.Decimal
	// Latency runs from sending to the end, and FirstToken from sending to the first output.
	Latency, FirstToken *time.Duration
}

// Row is one request. It outlives its conversation, its provider and its user.
type Row struct {
	Request
	Outcome
	UserEmail string
	StartedAt time.Time
}

// Page is a run of rows, newest first. NextCursor is empty on the last page.
type Page struct {
	Rows       []Row
	NextCursor string
}
