// Package providerview renders the admin's pages for providers, models, prices and routes.
package providerview

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/account"
	"glassbox/internal/provider"
	"glassbox/views/ui"
)

// Root is the route of the list of providers.
const Root = "/admin/providers"

// PricesRoute is the page that loads a price file.
const PricesRoute = Root + "/" + provider.PricesName

// Route is a provider's own route. That of provider.DraftName is the provider being added.
func Route(name string) string { return Root + "/" + url.PathEscape(name) }

// Overview is the list of providers.
type Overview struct {
	Providers []provider.Provider
	// Default is zero if there is no default model.
	Default provider.Ref
	Fault   ui.Fault
	// Result holds the sentences that say what the last request did, where a flash would be too short for them.
	Result []string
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
	// Listed holds the models that the provider lists, and Unlisted says why there are none.
	Listed   []provider.Model
	Unlisted string
	Typed    string
	Fault    ui.Fault
}

// Several is the form that adds any number of a provider's listed models.
type Several struct {
	Subject
	// Listed holds the models that are not stored yet and that match Query.
	Listed   []provider.Model
	Unlisted string
	Query    string
	Ticked   map[string]bool
	Fault    ui.Fault
}

// Prices is the form that loads a price file.
type Prices struct {
	URL     string
	Replace bool
	Fault   ui.Fault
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
	TakesImages, TakesTools                                  provider.Ability
	Embeds                                                   bool
	OutputCap, Temperature, ReasoningEffort, Aliases         string
	ClosedTo                                                 []string
	PriceSource                                              string
	PricedAt                                                 time.Time
	// Offered records what a new model's form first showed, to tell it from what the admin typed.
	Offered string
	// DefaultStuckAfter holds where StuckSeconds is empty.
	DefaultStuckAfter time.Duration
	// OnlyChoice is true while there is no default model, so that this one has to become it.
	OnlyChoice  bool
	MakeDefault bool
	Fault       ui.Fault
}

// RoleField is the name of the checkbox that opens a model to a role.
func RoleField(role account.Role) string { return "open_to_" + string(role) }

// NeedsWindow reports whether the form must be given a context window.
func (m Model) NeedsWindow() bool { return m.Preset.Local && !m.Embeds }

// unfolded keeps the further settings out of the way only while a model is being added and none is at fault.
func (m Model) unfolded() bool {
	return m.Stored || m.Fault.Message != "" && !strings.HasSuffix(m.Fault.Field, "_price") && m.Fault.Field != provider.FactWindow
}

func (o Overview) modelOptions() []ui.Option {
	var options []ui.Option
	for _, p := range o.Providers {
		for _, model := range p.Models {
			if !model.Embeds && (!p.Disabled || model.Ref == o.Default) {
				options = append(options, ui.Option{Value: model.String(), Label: model.String()})
			}
		}
	}
	return options
}

func (o Overview) defaultIsDisabled() bool {
	return slices.ContainsFunc(o.Providers, func(p provider.Provider) bool { return p.Disabled && p.Name == o.Default.Provider })
}

func presetOptions() []ui.Option {
	var options []ui.Option
	for _, preset := range provider.Presets() {
		hint := preset.Hint
		if preset.Local {
			hint = "Runs on your own machine, at no cost."
		} else if preset.NeedsKey {
			hint = "Hosted. Needs an API key."
		}
		options = append(options, ui.Option{Value: preset.ID, Label: preset.Label, Hint: hint})
	}
	return options
}

func effortOptions() []ui.Option {
	options := []ui.Option{{Label: "The provider's default"}}
	for _, effort := range provider.ReasoningEfforts() {
		options = append(options, ui.Option{Value: effort, Label: effort})
	}
	return options
}

func abilityOptions() []ui.Option {
	return []ui.Option{{Label: "Unknown"}, {Value: string(provider.Yes), Label: "Yes"}, {Value: string(provider.No), Label: "No"}}
}

func (c Choice) options() []ui.Option {
	var options []ui.Option
	if len(c.Listed) > 1 {
		options = append(options, ui.Option{Label: "Choose one of " + ui.Number(len(c.Listed))})
	}
	for _, model := range c.Listed {
		options = append(options, ui.Option{Value: model.Model, Label: model.Model + kindSuffix(model)})
	}
	return options
}

func kindSuffix(model provider.Model) string {
	if model.Embeds {
		return " (embeddings)"
	}
	return ""
}

// summary is what a provider lists about a model, in a line.
func summary(model provider.Model) string {
	var facts []string
	if model.ContextWindow > 0 {
		facts = append(facts, ui.Number(model.ContextWindow)+" tokens")
	}
	if model.Prices.Known() {
		facts = append(facts, priceLine(model.Prices))
	}
	if able := abilities(model); able != "" {
		facts = append(facts, "takes "+able)
	}
	return strings.Join(facts, " · ")
}

func abilities(model provider.Model) string {
	var able []string
	if model.TakesImages == provider.Yes {
		able = append(able, "images")
	}
	if model.TakesTools == provider.Yes {
		able = append(able, "tools")
	}
	return strings.Join(able, " and ")
}

func priceLine(prices provider.Prices) string {
	if prices == (provider.Prices{}) {
		return "Unknown"
	}
	line := dollars(prices.Input) + " in, " + dollars(prices.Output) + " out"
	if prices.CacheRead != nil {
		line += ", " + dollars(prices.CacheRead) + " cache read"
	}
	if prices.CacheWrite != nil {
		line += ", " + dollars(prices.CacheWrite) + " cache write"
	}
	return line
}

func priceOrigin(source string, at time.Time) string {
	if source == "" {
		return ""
	}
	return source + ", " + at.UTC().Format("2 Jan 2006")
}

func (c Connection) addressHint() string {
	switch {
	case c.Preset.ID == "llamacpp":
		return "llama.cpp and Glassbox both default to port 8080. On one machine, start llama-server with --port 8081 and use that port here."
	case c.Preset.Local && strings.Contains(c.BaseURL, "//host.docker.internal:"):
		return "That name is the machine that runs Docker. On Linux, the server there must listen on Docker's bridge, not on 127.0.0.1: for Ollama, set OLLAMA_HOST."
	case c.Preset.Local:
		return "As seen from the machine that Glassbox runs on."
	}
	if c.Preset.Kind == provider.Anthropic {
		return "The address before /messages. It usually ends in /v1."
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

func presetLabel(p provider.Provider) string {
	if preset, ok := provider.FindPreset(p.Preset); ok && p.Preset != provider.OtherPreset {
		return preset.Label
	} else if p.Kind == provider.Anthropic {
		return "Anthropic-compatible"
	}
	return "OpenAI-compatible"
}

func isLocal(p provider.Provider) bool {
	preset, _ := provider.FindPreset(p.Preset)
	return preset.Local
}

func dollars(price *decimal.Decimal) string {
	if price == nil {
		return "Unknown"
	}
	return ui.ExactDollars(*price)
}

func window(tokens int) string {
	if tokens == 0 {
		return "Unknown"
	}
	return ui.Number(tokens)
}
