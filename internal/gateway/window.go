package gateway

import (
	"fmt"
	"math"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/provider"
)

const (
	// tokensPerMessage covers a chat template's role markers.
	tokensPerMessage = 8
	// shortWord is how many letters a word's first token is taken to hold.
	shortWord = 4
)

// EstimateTokens guesses how much of a window the messages take. It knows no model's vocabulary, so
// it leans high, by a third or more for English and code. It is not a bound: rare languages and random
// data can take more.
func EstimateTokens(messages []llm.Message) int {
	total := 0
	for _, message := range messages {
		total += tokensPerMessage + EstimateText(message.Text)
		for _, image := range message.Images {
			total += EstimateImage(image.Width, image.Height)
		}
		for _, call := range message.ToolCalls {
			total += tokensPerMessage + EstimateText(call.Name) + EstimateText(string(call.Arguments))
		}
	}
	return total
}

// EstimateTool is EstimateTokens for the offer of a tool.
func EstimateTool(tool llm.Tool) int {
	return EstimateText(tool.Name) + EstimateText(tool.Description) + EstimateText(string(tool.Schema))
}

// EstimateImage is EstimateTokens for one image. Providers charge by its area, once they have scaled a large one down.
func EstimateImage(width, height int) int {
	const pixelsPerToken, least, most = 750, 255, 1600
	return int(min(max(float64(width)*float64(height)/pixelsPerToken, least), most))
}

// EstimateText is EstimateTokens for a bare text.
func EstimateText(text string) int {
	var (
		tokens   float64
		letters  int // so far in this word
		previous rune
	)
	for _, r := range text {
		letters++
		switch size := utf8.RuneLen(r); {
		case size > 1:
			// Small vocabularies spell other scripts out almost byte by byte.
			tokens += [...]float64{2: 0.75, 3: 1.5, 4: 4}[size]
		case unicode.IsLower(r) && letters > shortWord, unicode.IsUpper(r) && unicode.IsUpper(previous):
			tokens += 0.5
		case unicode.IsLower(r) && letters > 1:
			// Still within the word's first token.
		case unicode.IsLetter(r):
			tokens, letters = tokens+1, 1
		case r == ' ':
			letters = 0
			if previous == ' ' {
				tokens += 0.25
			}
		case unicode.IsDigit(r) && previous == ' ':
			// A space joins the token of a word that follows it, but not of a number.
			tokens, letters = tokens+2, 0
		default:
			tokens, letters = tokens+1, 0
		}
		previous = r
	}
	return int(math.Ceil(tokens))
}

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
			"so it was not sent.",
		estimate, route.Model.Ref, window, preset.Label)}
}
