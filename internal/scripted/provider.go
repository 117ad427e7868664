// Package scripted is a provider that answers from a script, over real HTTP, in OpenAI's format or Anthropic's.
// Tests and benchmarks serve it and give "SERVER/v1" as the base URL.
package scripted

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// DefaultModel is the model that a new Provider lists.
const DefaultModel = "scripted-model"

// Provider serves /v1/chat/completions, /v1/messages, /v1/embeddings and /v1/models. Set its fields before it serves.
type Provider struct {
	// Key, when set, is the bearer token or X-Api-Key that every request must carry.
	Key string
	// Models is the list at /v1/models. The script decides which models answer.
	Models []string
	// Embedding, when set, sees each request for embeddings first. A reply with a Status is sent in place of the vectors.
	Embedding func(EmbeddingRequest) Reply

	script     func(Request) Reply
	mu         sync.Mutex
	requests   []Request
	embeddings []EmbeddingRequest
}

// New returns a provider that asks script how to answer each chat request.
// Concurrent requests call script concurrently.
func New(script func(Request) Reply) *Provider {
	return &Provider{Models: []string{DefaultModel}, script: script}
}

// Requests returns the chat requests that reached the script, oldest first.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	given := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if p.Key != "" && given != p.Key {
		// Real providers echo the refused key, which is why clients must scrub it.
		Fail(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: "+given).serve(w, r, "")
		return
	}
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/chat/completions", "POST " + messagesPath:
		p.serveChat(w, r)
	case "POST /v1/embeddings":
		p.serveEmbeddings(w, r)
	case "GET /v1/models":
		p.serveModels(w)
	default:
		Fail(http.StatusNotFound, "unknown_url", "Unknown request URL: "+r.URL.Path).serve(w, r, "")
	}
}

func (p *Provider) serveChat(w http.ResponseWriter, r *http.Request) {
	body, err := readBody(r)
	if err != nil {
		Fail(http.StatusBadRequest, "invalid_json", err.Error()).serve(w, r, "")
		return
	}
	request := newRequest(r, body)
	switch {
	case r.URL.Path != messagesPath:
		request.readCompletion(body)
	case request.Cap == 0 || r.Header.Get("Anthropic-Version") == "":
		Fail(http.StatusBadRequest, "invalid_request_error", "max_tokens and anthropic-version are required").serve(w, r, "")
		return
	default:
		request.readMessages(body)
	}
	p.mu.Lock()
	p.requests = append(p.requests, request)
	p.mu.Unlock()
	p.script(request).serve(w, r, request.Model)
}

func (p *Provider) serveModels(w http.ResponseWriter) {
	data := make([]map[string]string, len(p.Models))
	for i, id := range p.Models {
		data[i] = map[string]string{"id": id, "object": "model"}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"object": "list", "data": data})
}
