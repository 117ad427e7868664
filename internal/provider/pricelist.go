package provider

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/problem"
)

// MaxPriceListBytes is many times the size of LiteLLM's own file.
const MaxPriceListBytes = 20 << 20

// PriceList is a file in the format of LiteLLM's model_prices_and_context_window.json.
type PriceList struct {
	entries map[string]priceEntry
	// Skipped counts the entries with no readable price for tokens.
	Skipped int
}

type priceEntry struct {
	// vendor is the entry's litellm_provider, if it has one.
	vendor string
	prices Prices
}

// ParsePriceList reads a price file. Its error is a bad_request that names no field.
func ParsePriceList(data []byte) (PriceList, error) {
	var raw map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &raw) != nil {
		return PriceList{}, problem.New(problem.BadRequest, "That is not a price file: it must be one whole JSON object, with an entry for each model.")
	}
	delete(raw, "sample_spec")
	list := PriceList{entries: map[string]priceEntry{}}
	for key, text := range raw {
		if entry, ok := parsePriceEntry(text); ok {
			list.entries[key] = entry
		} else {
			list.Skipped++
		}
	}
	if len(list.entries) == 0 {
		return list, problem.New(problem.BadRequest, "That file holds no prices. Each entry needs input_cost_per_token and output_cost_per_token.")
	}
	return list, nil
}

func parsePriceEntry(text json.RawMessage) (priceEntry, bool) {
	var fields struct {
		Vendor     string      `json:"litellm_provider"`
		Mode       string      `json:"mode"`
		Input      json.Number `json:"input_cost_per_token"`
		Output     json.Number `json:"output_cost_per_token"`
		CacheRead  json.Number `json:"cache_read_input_token_cost"`
		CacheHit   json.Number `json:"input_cost_per_token_cache_hit"`
		CacheWrite json.Number `json:"cache_creation_input_token_cost"`
	}
	readable := json.Unmarshal(text, &fields) == nil
	perMillion := func(perToken ...json.Number) *decimal.Decimal {
		for _, given := range perToken {
			if given != "" {
				price, ok := parseShifted(string(given), 6)
				readable = readable && ok
				return price
			}
		}
		return nil
	}
	if fields.Mode == "embedding" && fields.Output == "" {
		fields.Output = "0"
	}
	prices := Prices{
		Input: perMillion(fields.Input), Output: perMillion(fields.Output),
		CacheRead: perMillion(fields.CacheRead, fields.CacheHit), CacheWrite: perMillion(fields.CacheWrite),
	}
	return priceEntry{vendor: fields.Vendor, prices: prices}, readable && prices.Known()
}

// vendor is LiteLLM's name for a provider. Hosted presets have the same names as there.
// Of any other server only its admin knows who runs it, and says so by naming it.
func vendor(p Provider) string {
	if preset, ok := FindPreset(p.Preset); ok && preset.NeedsKey {
		return preset.ID
	}
	return strings.ToLower(p.Name)
}

// find never gives the price that another provider asks for the same model.
func (l PriceList) find(p Provider, id string) (Prices, bool) {
	own := vendor(p)
	if own == "gemini" {
		id = strings.TrimPrefix(id, "models/")
	}
	if entry, ok := l.entries[own+"/"+id]; ok && (entry.vendor == own || entry.vendor == "") {
		return entry.prices, true
	}
	// In an entry that names no provider, what comes before a slash does.
	entry, ok := l.entries[id]
	return entry.prices, ok && (entry.vendor == own || entry.vendor == "" && !strings.Contains(id, "/"))
}

// PriceChange is a model's prices beside those of a file.
type PriceChange struct {
	Ref
	Own, Listed Prices
}

// PriceReport says what a price file did to each model.
type PriceReport struct {
	Source string
	// Kept are prices that an admin entered, and that differ from the file's.
	Changed, Kept   []PriceChange
	Same, Unmatched []Ref
	// Read and Skipped count the file's entries.
	Read, Skipped int
}

// Apply prices the providers' models, and returns those to save. Prices that an admin entered stay unless replace is set.
func (l PriceList) Apply(providers []Provider, source string, at time.Time, replace bool) ([]Model, PriceReport) {
	var priced []Model
	report := PriceReport{Source: source, Read: len(l.entries), Skipped: l.Skipped}
	for _, p := range providers {
		for _, model := range p.Models {
			listed, found := l.find(p, model.Model)
			change, keep := PriceChange{Ref: model.Ref, Own: model.Prices, Listed: listed}, model.HandPriced() && !replace
			switch {
			case !found:
				report.Unmatched = append(report.Unmatched, model.Ref)
			case listed.Equal(model.Prices):
				report.Same = append(report.Same, model.Ref)
			case keep:
				report.Kept = append(report.Kept, change)
			default:
				report.Changed = append(report.Changed, change)
			}
			if found && !keep {
				model.SetPrices(listed, source, at)
				priced = append(priced, model)
			}
		}
	}
	return priced, report
}
