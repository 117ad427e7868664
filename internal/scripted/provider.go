// Package scripted is an OpenAI-compatible provider that answers from a script, over real HTTP.
// Tests and benchmarks serve it and give "SERVER/v1" as the base URL.
package scripted

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// DefaultModel is the model that a new Provider lists.
const DefaultModel = "scripted-model"

// Provider serves /v1/chat/completions, /v1/embeddings and /v1/models. Set its fields before it serves.
type Provider struct {
	// Key, when set, is the bearer token that every request must carry.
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
	if given := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); p.Key != "" && given != p.Key {
		// Real providers echo the refused key, which is why clients must scrub it.
		Fail(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: "+given).serve(w, r, "")
		return
	}
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/chat/completions":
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
	request.readCompletion(body)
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
