package provider

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"
)

// The facts that a provider may list about a model, and an admin may correct.
const (
	FactWindow    = "context_window"
	FactOutputCap = "max_output_tokens"
	FactImages    = "takes_images"
	FactTools     = "takes_tools"
)

// The sources of prices, besides a file's name or address.
const (
	PricedByHand     = "entered by an admin"
	PricedByProvider = "listed by the provider"
	PricedAsLocal    = "free on a local server"
)

// Facts gives each fact as text, by its name.
func (m Model) Facts() map[string]string {
	return map[string]string{
		FactWindow: strconv.Itoa(m.ContextWindow), FactOutputCap: strconv.Itoa(m.MaxOutputTokens),
		FactImages: string(m.TakesImages), FactTools: string(m.TakesTools),
	}
}

// MarkTyped notes whether an admin gave a fact.
func (m *Model) MarkTyped(fact string, typed bool) {
	m.Typed = slices.DeleteFunc(slices.Clone(m.Typed), func(other string) bool { return other == fact })
	if typed {
		m.Typed = append(m.Typed, fact)
	}
}

// SetPrices records prices with their source and date. No prices have neither.
func (m *Model) SetPrices(prices Prices, source string, at time.Time) {
	if prices == (Prices{}) {
		source, at = "", time.Time{}
	} else if m.Embeds && prices.Input != nil && prices.Output == nil {
		// An embedding has no output tokens to price.
		prices.Output = new(decimal.Zero)
	}
	m.Prices, m.PriceSource, m.PricedAt = prices, source, at
}

// HandPriced reports whether an admin entered the prices. Those of no known source count as such.
func (m Model) HandPriced() bool {
	return m.PriceSource == PricedByHand || m.PriceSource == "" && m.Prices != Prices{}
}

// Refresh takes what the provider lists now, except where that is unknown or an admin gave their own.
// It reports whether a fact or a price changed.
func (m *Model) Refresh(listed Model) bool {
	open := func(fact string) bool { return !slices.Contains(m.Typed, fact) }
	changed := slices.Contains([]bool{
		take(&m.ContextWindow, listed.ContextWindow, open(FactWindow)),
		take(&m.MaxOutputTokens, listed.MaxOutputTokens, open(FactOutputCap)),
		take(&m.TakesImages, listed.TakesImages, open(FactImages)),
		take(&m.TakesTools, listed.TakesTools, open(FactTools)),
	}, true)
	if listed.PriceSource == PricedByProvider && listed.Prices.Known() && !m.HandPriced() {
		changed = changed || !m.Prices.Equal(listed.Prices)
		m.SetPrices(listed.Prices, listed.PriceSource, listed.PricedAt)
	}
	return changed
}

func take[T comparable](fact *T, listed T, open bool) bool {
	var unknown T
	if !open || listed == unknown || listed == *fact {
		return false
	}
	*fact = listed
	return true
}

// number keeps the exponent short, or a few characters could make a number of any size.
var number = regexp.MustCompile(`^(\d{1,20}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d{1,2})?$`)

// ParsePrice reads, exactly, a price for a million tokens: from 0 to below a million dollars, to at most 40 places.
func ParsePrice(text string) (*decimal.Decimal, bool) { return parseShifted(text, 0) }

func parseShifted(text string, shift int32) (*decimal.Decimal, bool) {
	if !number.MatchString(text) {
		return nil, false
	}
	price, err := decimal.NewFromString(text)
	if price = price.Shift(shift); err != nil || price.Exponent() < -40 || !price.LessThan(decimal.New(1, 6)) {
		return nil, false
	}
	return &price, true
}
