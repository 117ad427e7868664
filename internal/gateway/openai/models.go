package openai

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

// notForChat matches a word, in a model's id or type, that marks it as made for something else. Most lists say no more.
var notForChat = regexp.MustCompile(`(?i)(^|[^a-z])(` +
	`whisper|tts|speech|transcribe|audio|realtime|orpheus|` +
	`embed[a-z]*|rerank[a-z]*|bge|minilm|e5|gte|` +
	`dall-e|imagen?|sora|veo|` +
	`moderation|guard|` +
	`babbage|davinci|gpt-3\.5-turbo-instruct` +
	`)([^a-z]|$)`)

// Models lists the provider's chat models, sorted by id.
// OpenRouter and llama.cpp list theirs to anyone, so success here does not prove the key.
func (d *Driver) Models(ctx context.Context, endpoint llm.Endpoint) ([]llm.ListedModel, error) {
	list, err := d.call(endpoint, "models").Get(ctx)
	if err != nil {
		return nil, err
	}
	if !list.IsArray() {
		// Ollama with nothing pulled gives null.
		if list = list.Get("data"); !list.Exists() {
			return nil, llm.NotAnAPI()
		}
	}
	var models []llm.ListedModel
	for _, entry := range list.Array() {
		if isChatModel(entry) {
			models = append(models, llm.ListedModel{
				ID:              entry.Get("id").Str,
				ContextWindow:   count(entry, "context_length", "context_window", "max_model_len", "meta.n_ctx"),
				TakesImages:     takesImages(entry),
				InputPrice:      perMillion(entry.Get("pricing.prompt")),
				OutputPrice:     perMillion(entry.Get("pricing.completion")),
				CacheReadPrice:  perMillion(entry.Get("pricing.input_cache_read")),
				CacheWritePrice: perMillion(entry.Get("pricing.input_cache_write")),
			})
		}
	}
	slices.SortStableFunc(models, func(a, b llm.ListedModel) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(models, func(a, b llm.ListedModel) bool { return a.ID == b.ID }), nil
}

func isChatModel(entry gjson.Result) bool {
	id := entry.Get("id").Str
	if id == "" || strings.ContainsFunc(id, unicode.IsControl) || entry.Get("active").Type == gjson.False {
		return false
	}
	if outputs := entry.Get("architecture.output_modalities"); outputs.IsArray() && !outputs.Get(`#(=="text")`).Exists() {
		return false
	}
	// llama.cpp's id can be a file's path, whose folders say nothing about the model.
	name := id[strings.LastIndexAny(id, `/\`)+1:]
	return !notForChat.MatchString(name) && !notForChat.MatchString(entry.Get("type").Str)
}

func takesImages(entry gjson.Result) *bool {
	if inputs := entry.Get("architecture.input_modalities"); inputs.IsArray() {
		return new(inputs.Get(`#(=="image")`).Exists())
	}
	if vision := entry.Get("capabilities.vision"); vision.IsBool() {
		return new(vision.Bool())
	}
	return nil
}

func perMillion(perToken gjson.Result) *decimal.Decimal {
	price := dollars(perToken)
	if price == nil {
		return nil
	}
	return new(price.Shift(6))
}
