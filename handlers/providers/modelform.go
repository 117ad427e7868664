package providers

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/shopspring/decimal"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/views/providerview"
)

const (
	// minWindow catches a window given in thousands.
	minWindow = 256
	maxWindow = 1_000_000_000
	// maxSilentSeconds is when a driver gives up on a silent provider anyway.
	maxSilentSeconds = 600
)

// plainPrice has no exponent, with which a few characters could make a number of any size.
var plainPrice = regexp.MustCompile(`^(\d{1,6}(\.\d{0,40})?|\.\d{1,40})$`)

// suggest fills in what the preset and the provider's list know about a new model.
func suggest(preset provider.Preset, id string, listed []llm.ListedModel) provider.Model {
	model := provider.Model{Ref: provider.Ref{Model: id}}
	for _, entry := range listed {
		if entry.ID == id {
			model.ContextWindow = entry.ContextWindow
			if entry.TakesImages != nil && *entry.TakesImages {
				model.TakesImages = provider.Yes
			} else if entry.TakesImages != nil {
				model.TakesImages = provider.No
			}
			model.Prices = provider.Prices{Input: entry.InputPrice, Output: entry.OutputPrice, CacheRead: entry.CacheReadPrice, CacheWrite: entry.CacheWritePrice}
		}
	}
	if preset.Local {
		model.Prices = provider.Prices{Input: new(decimal.Zero), Output: new(decimal.Zero)}
		model.FirstTokenAfter = provider.LocalFirstToken
	}
	if preset.DropsHistory {
		// A listed window would be the model's maximum, not the one that the server runs it with.
		model.ContextWindow = 0
	}
	return model
}

func formOf(model provider.Model) providerview.Model {
	return providerview.Model{
		ID:         model.Model,
		InputPrice: priceText(model.Prices.Input), OutputPrice: priceText(model.Prices.Output),
		CacheReadPrice: priceText(model.Prices.CacheRead), CacheWritePrice: priceText(model.Prices.CacheWrite),
		ContextWindow: countText(model.ContextWindow), FirstTokenSeconds: countText(int(model.FirstTokenAfter.Seconds())),
		StuckSeconds: countText(int(model.StuckAfter.Seconds())), TakesImages: model.TakesImages,
	}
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
	field := func(name string) string { return strings.TrimSpace(c.FormValue(name)) }
	return providerview.Model{
		ID:         c.FormValue("model"),
		InputPrice: field("input_price"), OutputPrice: field("output_price"),
		CacheReadPrice: field("cache_read_price"), CacheWritePrice: field("cache_write_price"),
		ContextWindow: field("context_window"), FirstTokenSeconds: field("first_token_seconds"), StuckSeconds: field("stuck_seconds"),
		PriceUnknown: field("price_unknown") != "", MakeDefault: field("make_default") != "", TakesImages: provider.Ability(field("takes_images")),
	}
}

// parseModel reads the form, and fails with the first field at fault.
func parseModel(form providerview.Model) (provider.Model, error) {
	// The tick only excuses empty fields: prices that were typed are never thrown away.
	priced := !form.PriceUnknown || form.InputPrice != "" || form.OutputPrice != ""
	input, badInput := parsePrice("input_price", form.InputPrice, priced)
	output, badOutput := parsePrice("output_price", form.OutputPrice, priced)
	cacheRead, badCacheRead := parsePrice("cache_read_price", form.CacheReadPrice, false)
	cacheWrite, badCacheWrite := parsePrice("cache_write_price", form.CacheWritePrice, false)
	window, badWindow := parseCount("context_window", form.ContextWindow, minWindow, maxWindow)
	if form.ContextWindow == "" && form.Preset.Local {
		badWindow = problem.Invalid("context_window", "Give the window that the server really runs this model with.")
	}
	stuck, badStuck := parseCount("stuck_seconds", form.StuckSeconds, 1, maxSilentSeconds)
	firstToken, badFirstToken := parseCount("first_token_seconds", form.FirstTokenSeconds, 1, maxSilentSeconds)
	var badImages error
	if !slices.Contains([]provider.Ability{provider.Unknown, provider.Yes, provider.No}, form.TakesImages) {
		badImages = problem.Invalid("takes_images", "Choose Yes, No or Unknown.")
	}
	return provider.Model{
		Ref:             provider.Ref{Provider: form.Name, Model: form.ID},
		Prices:          provider.Prices{Input: input, Output: output, CacheRead: cacheRead, CacheWrite: cacheWrite},
		ContextWindow:   window,
		TakesImages:     form.TakesImages,
		StuckAfter:      time.Duration(stuck) * time.Second,
		FirstTokenAfter: time.Duration(firstToken) * time.Second,
	}, cmp.Or(badInput, badOutput, badCacheRead, badCacheWrite, badWindow, badImages, badStuck, badFirstToken)
}

func parsePrice(field, text string, required bool) (*decimal.Decimal, error) {
	if text == "" && required {
		return nil, problem.Invalid(field, "Give this price, 0 if it is free. Or leave both prices empty and tick “I don't know the prices”.")
	} else if text == "" {
		return nil, nil
	}
	text = strings.TrimPrefix(text, "$")
	if !plainPrice.MatchString(text) {
		return nil, problem.Invalid(field, "Give the price as a plain number with a decimal point, such as 2.50.")
	}
	price, err := decimal.NewFromString(text)
	return &price, err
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
