package openai

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

// Embed asks a model for one vector for each input. Any error is an *llm.Error or the context's.
func (d *Driver) Embed(ctx context.Context, endpoint llm.Endpoint, model string, request llm.EmbedRequest) (llm.Result, error) {
	body := verbatim(request.Verbatim)
	if body["model"] = model; body["input"] == nil {
		body["input"] = request.Texts
	}
	document, err := d.call(endpoint, model, "embeddings").Post(ctx, body)
	if err != nil {
		return llm.Result{}, err
	}
	usage, data := document.Get("usage"), document.Get("data")
	if !data.IsArray() {
		return llm.Result{}, llm.NotAnAPI()
	}
	result := llm.Result{Cost: readCost(usage), Embeddings: readVectors(data.Array())}
	if tokens := llm.Count(usage, "prompt_tokens", "total_tokens"); tokens > 0 {
		result.Usage = &llm.Usage{Input: tokens}
	}
	if len(result.Embeddings) == 0 || len(request.Texts) > 0 && len(result.Embeddings) != len(request.Texts) {
		result.Embeddings = nil
		return result, &llm.Error{Code: llm.CodeProviderError, Message: "The provider did not give one valid vector for each text."}
	}
	return result, nil
}

// readVectors returns nil unless every entry has a vector, and all are of one length.
func readVectors(entries []gjson.Result) [][]float32 {
	// Gemini leaves out an index of 0, which reads as 0 all the same.
	type indexed struct {
		index  int64
		vector []float32
	}
	read := make([]indexed, len(entries))
	for i, entry := range entries {
		read[i] = indexed{entry.Get("index").Int(), readVector(entry.Get("embedding"))}
		if len(read[i].vector) == 0 || len(read[i].vector) != len(read[0].vector) {
			return nil
		}
	}
	slices.SortStableFunc(read, func(a, b indexed) int { return int(a.index - b.index) })
	vectors := make([][]float32, len(read))
	for i, entry := range read {
		vectors[i] = entry.vector
	}
	return vectors
}

// readVector takes a list of numbers, or little-endian floats in base64. It returns nil unless all are finite.
func readVector(field gjson.Result) (vector []float32) {
	if field.IsArray() {
		for _, number := range field.Array() {
			if number.Type != gjson.Number {
				return nil
			}
			vector = append(vector, float32(number.Num))
		}
	} else if packed, err := base64.StdEncoding.DecodeString(field.Str); err == nil && len(packed)%4 == 0 {
		for bits := range slices.Chunk(packed, 4) {
			vector = append(vector, math.Float32frombits(binary.LittleEndian.Uint32(bits)))
		}
	}
	if slices.ContainsFunc(vector, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }) {
		return nil
	}
	return vector
}
