// Package openai drives providers that speak OpenAI's chat completions API, with the quirks of each.
package openai

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"glassbox/internal/gateway/llm"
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
	body, err := newChatRequest(flavourOf(endpoint), request)
	if err != nil {
		return llm.Result{}, err
	}
	answer := newAnswer(endpoint, emit)
	return answer.end(d.call(endpoint, request.Model, "chat/completions").Stream(ctx, body, answer.consume))
}

// call is a request for path. The model is empty for one that concerns none.
func (d *Driver) call(endpoint llm.Endpoint, model, path string) llm.Call {
	call := llm.Call{Client: d.client, Endpoint: endpoint, Path: path, Header: http.Header{}}
	switch {
	case endpoint.APIKey == "":
	case flavourOf(endpoint) == azure && !isEntraToken(endpoint.APIKey):
		call.Header.Set("Api-Key", endpoint.APIKey)
	default:
		call.Header.Set("Authorization", "Bearer "+endpoint.APIKey)
	}
	if root, name, older := azureDeployments(endpoint); older {
		call.Endpoint.BaseURL, call.Query = root, url.Values{"api-version": {azureVersion}}
		if model != "" {
			call.Path = "deployments/" + url.PathEscape(cmp.Or(name, model)) + "/" + path
		}
	}
	return call
}
