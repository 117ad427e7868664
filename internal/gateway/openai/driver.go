// Package openai drives providers that speak OpenAI's chat completions API, with the quirks of each.
package openai

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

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
	answer := &answer{endpoint: endpoint, emit: emit}
	err := d.call(endpoint, "chat/completions").Stream(ctx, newChatRequest(endpoint, request), answer.consume)
	return answer.end(err)
}

func (d *Driver) call(endpoint llm.Endpoint, path string) llm.Call {
	header := http.Header{}
	switch {
	case endpoint.APIKey == "":
	case isAzure(endpoint):
		header.Set("Api-Key", endpoint.APIKey)
	default:
		header.Set("Authorization", "Bearer "+endpoint.APIKey)
	}
	return llm.Call{Client: d.client, Endpoint: endpoint, Path: path, Header: header}
}

type chatRequest struct {
	Model         string        `json:"model"`
	Messages      []chatMessage `json:"messages"`
	Stream        bool          `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int `json:"max_tokens,omitempty"`
	MaxCompletionTokens int `json:"max_completion_tokens,omitempty"`
}

type chatMessage struct {
	Role    string `json:"role"`
	Content any    `json:"content"`
}

// contentOf is a plain string wherever it can be, since text-only servers refuse a list of parts.
func contentOf(message llm.Message) any {
	if len(message.Images) == 0 {
		return message.Text
	}
	var parts []map[string]any
	for _, image := range message.Images {
		address := "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, map[string]any{"type": "image_url", "image_url": map[string]string{"url": address}})
	}
	return append(parts, map[string]any{"type": "text", "text": message.Text})
}

func newChatRequest(endpoint llm.Endpoint, request llm.Request) chatRequest {
	body := chatRequest{Model: request.Model, Stream: true, Messages: make([]chatMessage, len(request.Messages))}
	body.StreamOptions.IncludeUsage = true
	for i, message := range request.Messages {
		body.Messages[i] = chatMessage{Role: message.Role, Content: contentOf(message)}
	}
	if wantsCompletionCap(endpoint) {
		body.MaxCompletionTokens = request.MaxOutputTokens
	} else {
		body.MaxTokens = request.MaxOutputTokens
	}
	return body
}

// wantsCompletionCap picks the cap's field: OpenAI's reasoning models reject max_tokens, and Ollama ignores the other.
// The host counts too, as a provider given by its URL alone has no preset.
func wantsCompletionCap(endpoint llm.Endpoint) bool {
	host := hostname(endpoint)
	return endpoint.Preset == "openai" || endpoint.Preset == "groq" ||
		host == "api.openai.com" || host == "api.groq.com" || isAzure(endpoint)
}

func isAzure(endpoint llm.Endpoint) bool {
	return strings.HasSuffix(hostname(endpoint), ".openai.azure.com")
}

func hostname(endpoint llm.Endpoint) string {
	base, err := url.Parse(endpoint.BaseURL)
	if err != nil {
		return ""
	}
	return strings.ToLower(base.Hostname())
}
