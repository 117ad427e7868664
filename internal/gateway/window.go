package gateway

import (
	"fmt"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/provider"
)

const (
	// tokensPerMessage covers a chat template's role markers.
	tokensPerMessage = 8
	// Weights are in quarters of a token.
	wholeToken = 4
)

// EstimateTokens guesses how much of a window the messages take. It knows no model's vocabulary,
// so it errs high: a word costs a token for every four letters, and each digit and symbol costs one.
func EstimateTokens(messages []llm.Message) int {
	total := 0
	for _, message := range messages {
		total += tokensPerMessage + estimateText(message.Text)
	}
	return total
}

func estimateText(text string) int {
	quarters, previous := 0, '\n'
	for _, r := range text {
		// No token spans two words, and a capital after a small letter starts one, as in names and base64.
		if !unicode.IsLetter(previous) && previous != ' ' || unicode.IsLetter(previous) && (!unicode.IsLetter(r) || unicode.IsLower(previous) && unicode.IsUpper(r)) {
			quarters = roundUp(quarters)
		}
		quarters += weight(r, previous)
		previous = r
	}
	return roundUp(quarters) / wholeToken
}

func weight(r, previous rune) int {
	switch size := utf8.RuneLen(r); {
	case r == ' ' && previous != ' ':
		// A single space is part of the next word's token.
		return 0
	case r == ' ', size == 1 && unicode.IsLetter(r):
		return 1
	case size == 1:
		return wholeToken
	case size == 2:
		return 3
	case size == 3:
		return 6
	}
	return 3 * wholeToken
}

func roundUp(quarters int) int { return (quarters + wholeToken - 1) / wholeToken * wholeToken }

// checkWindow refuses a context that its provider would cut down in silence. Other providers
// count exactly and refuse for themselves, so a guess could only turn away what fits.
func checkWindow(route Route, messages []llm.Message) error {
	preset, _ := provider.FindPreset(route.endpoint.Preset)
	window := route.Model.ContextWindow
	if !preset.DropsHistory || window == 0 {
		return nil
	}
	estimate := EstimateTokens(messages)
	if estimate <= window {
		return nil
	}
	return &llm.Error{Code: llm.CodeOverflow, Message: fmt.Sprintf(
		"This conversation is an estimated %d tokens long, and %s has a window of %d. %s would drop the earlier part without saying so, "+
			"so it was not sent. Start a new conversation, or pick a model with a larger window.",
		estimate, route.Model.Ref, window, preset.Label)}
}
