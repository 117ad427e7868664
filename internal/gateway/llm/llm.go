// Package llm holds what every provider driver takes and gives, in one shape for all providers.
package llm

import (
	"encoding/json"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"
)

// Endpoint is where a provider answers.
type Endpoint struct {
	BaseURL string
	APIKey  string
	// Preset is the ID of the provider.Preset whose quirks apply.
	Preset string
	// Kind is the wire format: "anthropic", or otherwise OpenAI's.
	Kind string
}

// Message is one entry of the context. Role is "system", "user", "assistant" or "tool".
type Message struct {
	Role string
	Text string
	// Images come before the text. Only a user's message has any.
	Images []Image
	// ToolCalls, Reasoning and Replay are an assistant's. A driver sends the last two only where its provider needs them back.
	ToolCalls []ToolCall
	Reasoning string
	Replay    *Replay
	// ToolCallID is the call that a tool's message answers, and ToolFailed says that its text is an error.
	ToolCallID string
	ToolFailed bool
}

// Replay is what a provider wants back, unchanged, with the assistant message that it came with.
// Only the provider and model that made it can use it: the gateway drops it for any other.
type Replay struct {
	// Model is provider/model. The gateway sets it.
	Model string
	Data  json.RawMessage
}

// Tool is something that a model may call.
type Tool struct {
	Name, Description string
	// Schema is the JSON schema of its arguments.
	Schema json.RawMessage
}

// Parameters is the schema, or for a tool that has none, that of no arguments.
func (t Tool) Parameters() json.RawMessage {
	if len(t.Schema) == 0 || string(t.Schema) == "null" {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return t.Schema
}

// Options are the settings of a request. Each zero value leaves the choice to the provider.
type Options struct {
	Tools []Tool
	// ToolChoice is "auto", "none", "required", or "tool:" and a tool's name.
	ToolChoice        string
	Temperature, TopP *float64
	ReasoningEffort   string
	Stop              []string
	// ResponseFormat is in OpenAI's form.
	ResponseFormat json.RawMessage
	// Verbatim is another application's own request in OpenAI's format, of which the rest is the reading.
	// A driver of that format sends it as it is, but for the model, the streaming and the output cap.
	Verbatim map[string]json.RawMessage
}

// Field is a field of Verbatim. Its Type is gjson.Null if the client sent none.
func (o Options) Field(name string) gjson.Result { return gjson.ParseBytes(o.Verbatim[name]) }

// Check refuses what no driver can do.
func (o Options) Check() error {
	if o.Field("n").Int() > 1 {
		return Rejected("Glassbox relays one answer for each request, so n must be 1.")
	}
	return nil
}

// Image is a picture in the context.
type Image struct {
	// ID and Name identify it to Glassbox. No driver sends them.
	ID, Name      string
	MediaType     string
	Width, Height int
	Data          []byte
	// URL, in place of Data, is an address that another application gave for the provider to fetch.
	URL string
}

// Request asks one model for one answer.
type Request struct {
	Model    string
	Messages []Message
	// MaxOutputTokens is 0 to leave the cap to the provider.
	MaxOutputTokens int
	Options
}

// EmbedRequest asks for one vector for each text.
type EmbedRequest struct {
	Texts []string
	// Verbatim is another application's own request, which is sent as it is but for the model.
	// Texts is the reading of its input, and is empty where that is tokens.
	Verbatim map[string]json.RawMessage
}

// Delta is a piece of output. With both fields empty it is progress of another kind, such as a tool call's arguments.
type Delta struct {
	Text      string
	Reasoning string
}

// Usage counts tokens. No token is in two fields: Input leaves out cached tokens.
type Usage struct {
	Input      int
	Output     int
	CacheRead  int
	CacheWrite int
}

// ToolCall is a finished call with valid arguments.
type ToolCall struct {
	ID        string
	Name      string
	Arguments json.RawMessage
}

// Result is how a stream ended. A failed stream has one too, holding what is known.
type Result struct {
	// Incomplete says, for a person, why the answer was cut short. It is empty for a whole answer.
	Incomplete string
	// AtCap says that it was cut short by the output cap.
	AtCap     bool
	ToolCalls []ToolCall
	// Replay is set only where a later request would need it.
	Replay *Replay
	// Embeddings answer an EmbedRequest, in the order of its input.
	Embeddings [][]float32
	// Usage is nil when unknown.
	Usage *Usage
	// Cost is the provider's own figure in US dollars, or nil.
	Cost *decimal.Decimal
}

// The codes of an Error.
const (
	CodeAuth          = "provider_auth"
	CodeUnknownModel  = "unknown_model"
	CodeUnreachable   = "provider_unreachable"
	CodeRateLimited   = "provider_rate_limited"
	CodeQuota         = "provider_quota"
	CodeOverflow      = "context_overflow"
	CodeTimeout       = "provider_timeout"
	CodeRejected      = "provider_rejected"
	CodeProviderError = "provider_error"
	// These are Glassbox's own reasons for not asking a model.
	CodeBudget   = "budget_exceeded"
	CodeUnable   = "model_unable"
	CodeClosed   = "model_closed"
	CodeDisabled = "provider_disabled"
	CodeResting  = "provider_resting"
)

// Error is a failed request. Message is for a person, and never holds the API key.
type Error struct {
	Code      string
	Message   string
	Retryable bool
	// RetryAfter is how long the provider asked us to wait, or 0.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// ListedModel is a model from a provider's list. Zero and nil mean not given.
type ListedModel struct {
	ID              string
	ContextWindow   int
	MaxOutputTokens int
	// Prices are in US dollars for a million tokens.
	InputPrice, OutputPrice, CacheReadPrice, CacheWritePrice *decimal.Decimal
	TakesImages, TakesTools                                  *bool
	// Embeds marks a model for embeddings. Any other is for chat.
	Embeds bool
}
