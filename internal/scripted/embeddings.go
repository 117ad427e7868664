package scripted

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"hash/fnv"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

// Dimensions is the length of every vector.
const Dimensions = 64

// EmbeddingRequest is a request for embeddings as the provider received it.
type EmbeddingRequest struct {
	Model string
	Texts []string
	Body  []byte
}

// EmbeddingRequests returns the requests for embeddings, oldest first.
func (p *Provider) EmbeddingRequests() []EmbeddingRequest {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.embeddings)
}

// Vector is the embedding of a text. It has length 1, and texts that share words lie close together.
func Vector(text string) []float32 {
	vector := make([]float32, Dimensions)
	for _, word := range words(text) {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(word))
		vector[hash.Sum32()%Dimensions]++
	}
	var squares float64
	for _, value := range vector {
		squares += float64(value * value)
	}
	for i := range vector {
		vector[i] /= float32(math.Sqrt(squares))
	}
	return vector
}

// words are a text's tokens. Every text has at least one.
func words(text string) []string {
	if found := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }); len(found) > 0 {
		return found
	}
	return []string{text}
}

// serveEmbeddings reports an input token for each word.
func (p *Provider) serveEmbeddings(w http.ResponseWriter, r *http.Request) {
	body, err := readBody(r)
	if err != nil {
		Fail(http.StatusBadRequest, "invalid_json", err.Error()).serve(w, r, "")
		return
	}
	request := EmbeddingRequest{Model: body.Get("model").Str, Body: []byte(body.Raw)}
	for _, text := range body.Get("input").Array() {
		request.Texts = append(request.Texts, text.String())
	}
	p.mu.Lock()
	p.embeddings = append(p.embeddings, request)
	p.mu.Unlock()
	if p.Embedding != nil {
		if reply := p.Embedding(request); reply.Status != 0 {
			reply.serve(w, r, "")
			return
		}
	}
	data, tokens := make([]map[string]any, len(request.Texts)), 0
	for i, text := range request.Texts {
		var embedding any = Vector(text)
		if body.Get("encoding_format").Str == "base64" {
			packed, _ := binary.Append(nil, binary.LittleEndian, embedding) // Floats always encode.
			embedding = base64.StdEncoding.EncodeToString(packed)
		}
		data[i], tokens = map[string]any{"object": "embedding", "index": i, "embedding": embedding}, tokens+len(words(text))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"object": "list", "model": request.Model, "data": data, "usage": map[string]int{"prompt_tokens": tokens, "total_tokens": tokens},
	})
}
