// Package anthropic drives servers that speak Anthropic's Messages API.
package anthropic

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"glassbox/internal/gateway/llm"
)

const (
	// version is the one that every such server knows. Its successor refuses a temperature.
	version = "2023-06-01"
	// maxPages bounds a list of models that never ends.
	maxPages = 50
)

// Driver makes one attempt for each call; retrying is the caller's job. It is safe for concurrent use.
type Driver struct {
	client *http.Client
}

// New returns a driver that sends through client, normally llm.NewHTTPClient().
func New(client *http.Client) *Driver { return &Driver{client: client} }

// Stream asks for one answer and calls emit, on the calling goroutine, with each piece as it arrives.
// An answer cut short after output began is an incomplete Result. Any error is an *llm.Error or the context's.
func (d *Driver) Stream(ctx context.Context, endpoint llm.Endpoint, request llm.Request, emit func(llm.Delta)) (llm.Result, error) {
	body, err := newRequest(request)
	if err != nil {
		return llm.Result{}, err
	}
	answer := &answer{Output: llm.Output{Endpoint: endpoint, Emit: emit}, askedToThink: body.Thinking != nil, open: map[int64]*incoming{}}
	return answer.end(d.call(endpoint, "messages").Stream(ctx, body, answer.consume))
}

// Models lists the provider's models, sorted by id.
func (d *Driver) Models(ctx context.Context, endpoint llm.Endpoint) ([]llm.ListedModel, error) {
	var models []llm.ListedModel
	call := d.call(endpoint, "models")
	call.Query = url.Values{"limit": {"1000"}}
	for range maxPages {
		page, err := call.Get(ctx)
		if err != nil {
			return nil, err
		} else if !page.Get("data").Exists() {
			return nil, llm.NotAnAPI()
		}
		for _, entry := range page.Get("data").Array() {
			model := llm.ListedModel{
				ID:              entry.Get("id").Str,
				ContextWindow:   llm.Count(entry, "max_input_tokens", "max_model_len", "meta.n_ctx"),
				MaxOutputTokens: llm.Count(entry, "max_tokens"),
				TakesImages:     llm.Flag(entry.Get("capabilities.image_input.supported")),
			}
			if generation(model.ID) > 0 {
				model.TakesTools = new(true)
			}
			models = append(models, model)
		}
		if !page.Get("has_more").Bool() {
			return llm.SortModels(models), nil
		}
		call.Query.Set("after_id", page.Get("last_id").Str)
	}
	return nil, &llm.Error{Code: llm.CodeProviderError, Message: "The provider's list of models does not end."}
}

func (d *Driver) call(endpoint llm.Endpoint, path string) llm.Call {
	// Anthropic's own clients take a base URL without /v1, and its manual shows the whole address.
	endpoint.BaseURL = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(endpoint.BaseURL, "/"), "/v1/messages"), "/v1")
	header := http.Header{"Anthropic-Version": {version}}
	if endpoint.APIKey != "" {
		header.Set("X-Api-Key", endpoint.APIKey)
		if endpoint.BaseURL != "https://api.anthropic.com" { // Some other servers read only this.
			header.Set("Authorization", "Bearer "+endpoint.APIKey)
		}
	}
	return llm.Call{Client: d.client, Endpoint: endpoint, Path: "v1/" + path, Header: header}
}
