package providers

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/shopspring/decimal"

	"glassbox/internal/account"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/views/providerview"
)

const (
	// minWindow catches a window given in thousands.
	minWindow      = 256
	maxTemperature = 2
	// maxSilentSeconds is when a driver gives up on a silent provider anyway.
	maxSilentSeconds = 600
)

func formOf(model provider.Model) providerview.Model {
	form := providerview.Model{
		ID: model.Model, Embeds: model.Embeds, PriceSource: model.PriceSource, PricedAt: model.PricedAt,
		InputPrice: priceText(model.Prices.Input), OutputPrice: priceText(model.Prices.Output),
		CacheReadPrice: priceText(model.Prices.CacheRead), CacheWritePrice: priceText(model.Prices.CacheWrite),
		ContextWindow: countText(model.ContextWindow), OutputCap: countText(model.MaxOutputTokens),
		FirstTokenSeconds: countText(int(model.FirstTokenAfter.Seconds())), StuckSeconds: countText(int(model.StuckAfter.Seconds())),
		TakesImages: model.TakesImages, TakesTools: model.TakesTools, ReasoningEffort: model.ReasoningEffort,
		Aliases: strings.Join(model.Aliases, ", "), ClosedTo: model.ClosedTo,
	}
	if model.Temperature != nil {
		form.Temperature = strconv.FormatFloat(*model.Temperature, 'f', -1, 64)
	}
	form.Offered = url.Values{
		"input_price": {form.InputPrice}, "output_price": {form.OutputPrice},
		"cache_read_price": {form.CacheReadPrice}, "cache_write_price": {form.CacheWritePrice},
		provider.FactWindow: {form.ContextWindow}, provider.FactOutputCap: {form.OutputCap},
		provider.FactImages: {string(form.TakesImages)}, provider.FactTools: {string(form.TakesTools)},
	}.Encode()
	return form
}

// offered is a new model as its form first showed it.
func offered(form providerview.Model) provider.Model {
	values, _ := url.ParseQuery(form.Offered)
	// What was offered need not have been complete, and its faults are nobody's to fix.
	model, _ := parseModel(readForm(values.Get))
	source := provider.PricedByProvider
	if form.Preset.Local {
		source = provider.PricedAsLocal
	}
	model.Embeds = form.Embeds
	model.SetPrices(model.Prices, source, time.Now())
	return model
}

// credit marks as an admin's own whatever differs from the former model, and leaves the rest its source.
func credit(model, former provider.Model) provider.Model {
	model.Typed = former.Typed
	for fact, value := range model.Facts() {
		if value != former.Facts()[fact] {
			model.MarkTyped(fact, true)
		}
	}
	model.SetPrices(model.Prices, provider.PricedByHand, time.Now())
	if model.Prices.Equal(former.Prices) {
		model.PriceSource, model.PricedAt = former.PriceSource, former.PricedAt
	}
	return model
}

func priceText(price *decimal.Decimal) string {
	if price == nil {
		return ""
	}
	return price.String()
}

func countText(count int) string {
	if count == 0 {
		return ""
	}
	return strconv.Itoa(count)
}

func typedModel(c *fiber.Ctx) providerview.Model {
	form := readForm(func(name string) string { return strings.TrimSpace(c.FormValue(name)) })
	form.ID = c.FormValue("model")
	return form
}

func readForm(field func(name string) string) providerview.Model {
	form := providerview.Model{
		InputPrice: field("input_price"), OutputPrice: field("output_price"),
		CacheReadPrice: field("cache_read_price"), CacheWritePrice: field("cache_write_price"),
		ContextWindow: field(provider.FactWindow), OutputCap: field(provider.FactOutputCap),
		TakesImages: provider.Ability(field(provider.FactImages)), TakesTools: provider.Ability(field(provider.FactTools)),
		FirstTokenSeconds: field("first_token_seconds"), StuckSeconds: field("stuck_seconds"),
		Temperature: field("temperature"), ReasoningEffort: field("reasoning_effort"), Aliases: field("aliases"), Offered: field("offered"),
		PriceUnknown: field("price_unknown") != "", MakeDefault: field("make_default") != "", Embeds: field("embeds") != "",
	}
	for _, role := range account.Roles() {
		if field(providerview.RoleField(role)) == "" {
			form.ClosedTo = append(form.ClosedTo, string(role))
		}
	}
	return form
}

// parseModel reads the form, and fails with the first field at fault.
func parseModel(form providerview.Model) (provider.Model, error) {
	// The tick only excuses empty fields: prices that were typed are never thrown away.
	priced := !form.PriceUnknown || form.InputPrice != "" || form.OutputPrice != ""
	input, badInput := parsePrice("input_price", form.InputPrice, priced)
	output, badOutput := parsePrice("output_price", form.OutputPrice, priced && !form.Embeds)
	cacheRead, badCacheRead := parsePrice("cache_read_price", form.CacheReadPrice, false)
	cacheWrite, badCacheWrite := parsePrice("cache_write_price", form.CacheWritePrice, false)
	window, badWindow := parseCount(provider.FactWindow, form.ContextWindow, minWindow, provider.MaxTokens)
	if form.ContextWindow == "" && form.NeedsWindow() {
		badWindow = problem.Invalid(provider.FactWindow, "Give the window that the server really runs this model with.")
	}
	outputCap, badCap := parseCount(provider.FactOutputCap, form.OutputCap, 1, provider.MaxTokens)
	if window > 0 && outputCap >= window {
		badCap = problem.Invalid(provider.FactOutputCap, "Give a cap below the context window, which has to hold the conversation too.")
	}
	temperature, badTemperature := parseTemperature(form.Temperature)
	aliases, badAliases := provider.ParseAliases(form.Aliases)
	stuck, badStuck := parseCount("stuck_seconds", form.StuckSeconds, 1, maxSilentSeconds)
	firstToken, badFirstToken := parseCount("first_token_seconds", form.FirstTokenSeconds, 1, maxSilentSeconds)
	var badEffort error
	if form.ReasoningEffort != "" && !slices.Contains(provider.ReasoningEfforts(), form.ReasoningEffort) {
		badEffort = problem.Invalid("reasoning_effort", "Choose one of these.")
	}
	model := provider.Model{
		Ref: provider.Ref{Provider: form.Name, Model: form.ID}, Embeds: form.Embeds,
		Prices:        provider.Prices{Input: input, Output: output, CacheRead: cacheRead, CacheWrite: cacheWrite},
		ContextWindow: window, MaxOutputTokens: outputCap, TakesImages: form.TakesImages, TakesTools: form.TakesTools,
		Temperature: temperature, ReasoningEffort: form.ReasoningEffort, Aliases: aliases, ClosedTo: form.ClosedTo,
		StuckAfter: time.Duration(stuck) * time.Second, FirstTokenAfter: time.Duration(firstToken) * time.Second,
	}
	return model, cmp.Or(badInput, badOutput, badCacheRead, badCacheWrite, badWindow,
		checkAbility(provider.FactImages, form.TakesImages), checkAbility(provider.FactTools, form.TakesTools),
		badCap, badTemperature, badEffort, badAliases, badStuck, badFirstToken)
}

func checkAbility(field string, ability provider.Ability) error {
	if !slices.Contains([]provider.Ability{provider.Unknown, provider.Yes, provider.No}, ability) {
		return problem.Invalid(field, "Choose Yes, No or Unknown.")
	}
	return nil
}

func parseTemperature(text string) (*float64, error) {
	if text == "" {
		return nil, nil
	}
	temperature, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(temperature) || temperature < 0 || temperature > maxTemperature {
		return nil, problem.Invalid("temperature", "Give a number from 0 to %d, such as 0.7.", maxTemperature)
	}
	return &temperature, nil
}

func parsePrice(field, text string, required bool) (*decimal.Decimal, error) {
	if text == "" && required {
		return nil, problem.Invalid(field, "Give this price, 0 if it is free. Or leave both prices empty and tick “I don't know the prices”.")
	} else if text == "" {
		return nil, nil
	}
	price, ok := provider.ParsePrice(strings.TrimPrefix(text, "$"))
	if !ok {
		return nil, problem.Invalid(field, "Give the price as a plain number with a decimal point, such as 2.50.")
	}
	return price, nil
}

// parseCount reads a whole number, with or without commas between its thousands. Empty is 0.
func parseCount(field, text string, least, most int) (int, error) {
	if text == "" {
		return 0, nil
	}
	count, err := strconv.Atoi(strings.ReplaceAll(text, ",", ""))
	if err != nil || count < least || count > most {
		return 0, problem.Invalid(field, "Give a whole number from %d to %d, in full.", least, most)
	}
	return count, nil
}
