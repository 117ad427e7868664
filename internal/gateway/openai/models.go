package openai

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

// otherPurpose matches a word, in a model's id or type, that marks it as made for neither chat nor embeddings. Most lists say no more.
var otherPurpose = regexp.MustCompile(`(?i)(^|[^a-z])(` +
	`whisper|tts|speech|transcribe|audio|realtime|orpheus|` +
	`rerank[a-z]*|` +
	`dall-e|imagen?|sora|veo|` +
	`moderation|guard|` +
	`babbage|davinci|gpt-3\.5-turbo-instruct` +
	`)([^a-z]|$)`)

var forEmbeddings = regexp.MustCompile(`(?i)(^|[^a-z])(embed[a-z]*|bge|minilm|e5|gte)([^a-z]|$)`)

// Models lists the provider's models for chat and for embeddings, sorted by id.
// OpenRouter and llama.cpp list theirs to anyone, so success here does not prove the key.
func (d *Driver) Models(ctx context.Context, endpoint llm.Endpoint) ([]llm.ListedModel, error) {
	list, err := d.call(endpoint, "", "models").Get(ctx)
	if err != nil {
		return nil, err
	}
	// Azure lists what could be deployed, but an address that names a deployment reaches only that.
	if _, name, _ := azureDeployments(endpoint); name != "" {
		return []llm.ListedModel{{ID: name, Embeds: forEmbeddings.MatchString(name)}}, nil
	}
	if !list.IsArray() {
		// Ollama with nothing pulled gives null.
		if list = list.Get("data"); !list.Exists() {
			return nil, llm.NotAnAPI()
		}
	}
	var models []llm.ListedModel
	for _, entry := range list.Array() {
		if model, usable := readModel(entry); usable {
			if flavourOf(endpoint) == gemini {
				model.ID = strings.TrimPrefix(model.ID, "models/")
			}
			models = append(models, model)
		}
	}
	return llm.SortModels(models), nil
}

func readModel(entry gjson.Result) (model llm.ListedModel, usable bool) {
	id := entry.Get("id").Str
	// llama.cpp's id can be a file's path, whose folders say nothing about the model.
	words := id[strings.LastIndexAny(id, `/\`)+1:] + " " + entry.Get("type").Str
	outputs := entry.Get("architecture.output_modalities")
	model = llm.ListedModel{
		ID:              id,
		ContextWindow:   llm.Count(entry, "context_length", "context_window", "max_model_len", "meta.n_ctx"),
		MaxOutputTokens: llm.Count(entry, "max_completion_tokens", "top_provider.max_completion_tokens"),
		TakesImages:     listed(entry, "architecture.input_modalities", "image", "capabilities.vision"),
		TakesTools:      listed(entry, "supported_parameters", "tools", "capabilities.function_calling"),
		Embeds:          forEmbeddings.MatchString(words) || holds(outputs, "embeddings") || entry.Get("capabilities.embeddings").Bool(),
		InputPrice:      perMillion(entry.Get("pricing.prompt")),
		OutputPrice:     perMillion(entry.Get("pricing.completion")),
		CacheReadPrice:  perMillion(entry.Get("pricing.input_cache_read")),
		CacheWritePrice: perMillion(entry.Get("pricing.input_cache_write")),
	}
	// A cap as large as the window is no cap, and would be refused beside any input.
	if model.ContextWindow > 0 && model.MaxOutputTokens >= model.ContextWindow {
		model.MaxOutputTokens = 0
	}
	writes := !outputs.IsArray() || holds(outputs, "text")
	return model, (writes || model.Embeds) && entry.Get("active").Type != gjson.False && !otherPurpose.MatchString(words)
}

// listed finds an ability as an item of a list, or else as a flag. It is nil if the entry has neither.
func listed(entry gjson.Result, list, item, flag string) *bool {
	if items := entry.Get(list); items.IsArray() {
		return new(holds(items, item))
	}
	return llm.Flag(entry.Get(flag))
}

func holds(list gjson.Result, item string) bool {
	return slices.ContainsFunc(list.Array(), func(other gjson.Result) bool { return other.Str == item })
}

func perMillion(perToken gjson.Result) *decimal.Decimal {
	price := dollars(perToken)
	if price == nil {
		return nil
	}
	return new(price.Shift(6))
}
