// Package providerview renders the admin's pages for providers, models and prices.
package providerview

import (
	"net/url"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/provider"
	"glassbox/views/ui"
)

// Root is the route of the list of providers.
const Root = "/admin/providers"

// Route is a provider's own route. That of provider.DraftName is the provider being added.
func Route(name string) string { return Root + "/" + url.PathEscape(name) }

// Overview is the list of providers.
type Overview struct {
	Providers []provider.Provider
	// Default is zero if there is no default model.
	Default provider.Ref
	Fault   ui.Fault
}

// Subject is the provider that a form is about. It holds no key, so no page can show one.
type Subject struct {
	Name   string
	Preset provider.Preset
	// Draft is true until the provider is stored.
	Draft           bool
	HasKey, KeyLost bool
}

// Route is the base of the routes of the subject's forms.
func (s Subject) Route() string {
	if s.Draft {
		return Route(provider.DraftName)
	}
	return Route(s.Name)
}

func (s Subject) connectionURL(p ui.Page) string {
	if s.Draft {
		return p.To(s.Route(), "preset", s.Preset.ID)
	}
	return p.To(s.Route())
}

// Connection is the form for a provider's address and key.
type Connection struct {
	Subject
	BaseURL string
	NoKey   bool
	Fault   ui.Fault
	// CanSkipList offers to go on although the provider's list could not be had.
	CanSkipList bool
	// Warning is why a connection that was saved failed its test.
	Warning string
}

// Choice is the form that picks one of a provider's models.
type Choice struct {
	Subject
	// Listed holds the ids that the provider lists, and Unlisted says why there are none.
	Listed   []string
	Unlisted string
	Typed    string
	Fault    ui.Fault
}

// Model is the form for a model's prices and limits, as typed.
type Model struct {
	Subject
	ID string
	// Stored is true for a model that is being changed, not added.
	Stored                                                   bool
	InputPrice, OutputPrice, CacheReadPrice, CacheWritePrice string
	PriceUnknown                                             bool
	ContextWindow, StuckSeconds, FirstTokenSeconds           string
	TakesImages                                              provider.Ability
	// DefaultStuckAfter holds where StuckSeconds is empty.
	DefaultStuckAfter time.Duration
	// OnlyChoice is true while there is no default model, so that this one has to become it.
	OnlyChoice  bool
	MakeDefault bool
	Fault       ui.Fault
}

func (o Overview) modelOptions() []ui.Option {
	var options []ui.Option
	for _, p := range o.Providers {
		for _, model := range p.Models {
			options = append(options, ui.Option{Value: model.String(), Label: model.String()})
		}
	}
	return options
}

func presetOptions() []ui.Option {
	var options []ui.Option
	for _, preset := range provider.Presets() {
		hint := "Any server that speaks OpenAI's chat API, such as vLLM, DeepSeek or Gemini."
		if preset.Local {
			hint = "Runs on your own machine, at no cost."
		} else if preset.NeedsKey {
			hint = "Hosted. Needs an API key."
		}
		options = append(options, ui.Option{Value: preset.ID, Label: preset.Label, Hint: hint})
	}
	return options
}

func abilityOptions() []ui.Option {
	return []ui.Option{{Label: "Unknown"}, {Value: string(provider.Yes), Label: "Yes"}, {Value: string(provider.No), Label: "No"}}
}

func (c Choice) options() []ui.Option {
	var options []ui.Option
	if len(c.Listed) > 1 {
		options = append(options, ui.Option{Label: "Choose one of " + grouped(len(c.Listed))})
	}
	for _, id := range c.Listed {
		options = append(options, ui.Option{Value: id, Label: id})
	}
	return options
}

func (c Connection) addressHint() string {
	switch {
	case c.Preset.ID == "llamacpp":
		return "llama.cpp and Glassbox both default to port 8080. On one machine, start llama-server with --port 8081 and use that port here."
	case c.Preset.Local:
		return "As seen from the machine that Glassbox runs on."
	}
	return "The address before /chat/completions. It usually ends in /v1."
}

func (c Connection) keyHint() string {
	switch {
	case c.KeyLost:
		return "The saved key was lost when the server's secret key changed. Enter it again."
	case c.HasKey:
		return "A key is saved. Leave this empty to keep it. If you change the address, enter the key again."
	case c.Preset.NeedsKey:
		return "It is stored encrypted, and never shown again."
	}
	return "Leave this empty if the server needs none. A key is stored encrypted, and never shown again."
}

func (m Model) windowHint() string {
	switch {
	case m.Preset.DropsHistory:
		return "Ollama drops the start of a longer conversation without saying so; with the real window, Glassbox tells you instead. " +
			"Give the CONTEXT that “ollama ps” shows while the model runs. It is often 4096, far below the model's maximum, and OLLAMA_CONTEXT_LENGTH raises it."
	case m.Preset.Local:
		return "What the server was started with (--ctx-size), which can be far below the model's maximum."
	}
	return "Optional."
}

func (m Model) stuckHint() string {
	return "Optional. After this long with no progress, a reply is flagged “AI may be stuck”. If empty, the server's default: " +
		seconds(m.DefaultStuckAfter) + " s (GLASSBOX_STUCK_AFTER)."
}

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }

func keyState(p provider.Provider) string {
	if p.SealedKey == nil {
		return "no API key"
	}
	return "API key set"
}

func presetLabel(id string) string {
	if preset, ok := provider.FindPreset(id); ok && id != provider.OtherPreset {
		return preset.Label
	}
	return "OpenAI-compatible"
}

// dollars shows every digit of a price, and at least its cents.
func dollars(price *decimal.Decimal) string {
	switch {
	case price == nil:
		return "Unknown"
	case price.Equal(price.Truncate(2)):
		return "$" + price.StringFixed(2)
	}
	return "$" + price.String()
}

func window(tokens int) string {
	if tokens == 0 {
		return "Unknown"
	}
	return grouped(tokens)
}

// grouped puts commas between the thousands of a count.
func grouped(count int) string {
	digits := strconv.Itoa(count)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
