// Package provider holds the records of model providers, their models and their prices. It is pure.
package provider

import (
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// EnvironmentName is the name of the provider that the GLASSBOX_PROVIDER variables describe.
const EnvironmentName = "default"

// EmbeddingCategory is the category of requests for embeddings. No chat uses it.
const EmbeddingCategory = "embedding"

// Kind is the wire format that a provider speaks.
type Kind string

// The kinds.
const (
	OpenAI    Kind = "openai"
	Anthropic Kind = "anthropic"
)

// Categories lists the task categories that every instance has. The first is the one that a new conversation starts with.
func Categories() []string {
	return []string{"coding", "reasoning", "mini", "summarize", "realtime"}
}

// Provider is a server that answers for some models.
type Provider struct {
	Name string
	// Preset is the ID of a Preset.
	Preset  string
	BaseURL string
	// SealedKey is the encrypted API key, or nil if there is none.
	SealedKey []byte
	// KeyLost says that the API key went with an earlier secret key, and must be entered again.
	KeyLost bool
	// Kind is OpenAI if empty.
	Kind Kind
	// Disabled keeps every request away from it.
	Disabled bool
	Models   []Model
}

// Model finds one of the provider's models by its id.
func (p Provider) Model(id string) (Model, bool) {
	for _, model := range p.Models {
		if model.Model == id {
			return model, true
		}
	}
	return Model{}, false
}

// Ref names one model of one provider.
type Ref struct{ Provider, Model string }

// IsZero reports whether the reference names nothing.
func (r Ref) IsZero() bool { return r == Ref{} }

// String is "provider/model", or "" for the zero Ref.
func (r Ref) String() string {
	if r.IsZero() {
		return ""
	}
	return r.Provider + "/" + r.Model
}

// ParseRef reads "provider/model". A model's id may hold slashes; a provider's name never does.
func ParseRef(text string) (Ref, bool) {
	name, model, _ := strings.Cut(text, "/")
	if name == "" || model == "" {
		return Ref{}, false
	}
	return Ref{Provider: name, Model: model}, true
}

// Model is a model for chats or for embeddings.
type Model struct {
	Ref
	// ContextWindow is in tokens, or 0 if unknown.
	ContextWindow int
	TakesImages   Ability
	TakesTools    Ability
	// Embeds marks a model for embeddings, which no picker offers.
	Embeds bool
	Prices Prices
	// PriceSource says where the prices came from, and PricedAt when.
	PriceSource string
	PricedAt    time.Time
	// MaxOutputTokens, Temperature and ReasoningEffort are sent where set, unless the request has its own.
	MaxOutputTokens int
	Temperature     *float64
	ReasoningEffort string
	// Aliases are further names that the API knows it by.
	Aliases []string
	// ClosedTo lists the roles that may not use it.
	ClosedTo []string
	// Typed names the Facts that an admin gave.
	Typed []string
	// StuckAfter is how long a reply may make no progress before it is called stuck, and
	// FirstTokenAfter is the same for its first token. Zero leaves each to the server's default.
	StuckAfter, FirstTokenAfter time.Duration
}

// Ability says whether a model can do something.
type Ability string

// The abilities.
const (
	Unknown Ability = ""
	Yes     Ability = "yes"
	No      Ability = "no"
)

// Prices are in US dollars for a million tokens. A nil Input or Output is unknown. A nil cache price
// means that cached tokens have no price of their own, and cost the same as other input.
type Prices struct {
	Input, Output, CacheRead, CacheWrite *decimal.Decimal
}

// Equal reports whether all four prices are the same.
func (p Prices) Equal(other Prices) bool {
	same := func(a, b *decimal.Decimal) bool { return a == b || a != nil && b != nil && a.Equal(*b) }
	return same(p.Input, other.Input) && same(p.Output, other.Output) && same(p.CacheRead, other.CacheRead) && same(p.CacheWrite, other.CacheWrite)
}

// Known reports whether tokens can be turned into money.
func (p Prices) Known() bool { return p.Input != nil && p.Output != nil }

// Free reports whether any request costs nothing, whatever it used.
func (p Prices) Free() bool {
	for _, price := range []*decimal.Decimal{p.Input, p.Output, p.CacheRead, p.CacheWrite} {
		if price != nil && !price.IsZero() {
			return false
		}
	}
	return p.Known()
}
