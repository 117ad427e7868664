package openai

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/scripted"
)

func TestModelsMarksEmbeddingsAndLeavesOutOtherKinds(t *testing.T) {
	chat := []string{"/srv/audio/tiny.gguf", "gemma3:4b", "gpt-4o", "llama-3.3-70b-versatile", "meta-llama/llama-3.2-11b-vision-instruct", "o3"}
	provider := scripted.New(nil)
	provider.Key = "sk-secret"
	provider.Models = append([]string{
		"o3", "whisper-large-v3", "tts-1-hd", "gpt-4o-mini-transcribe", "gpt-realtime", "canopylabs/orpheus-v1-english", "text-embedding-3-small",
		"nomic-embed-text:latest", "embeddinggemma", "bge-m3", "dall-e-3", "gpt-image-1", "omni-moderation-latest", "meta-llama/llama-guard-4-12b", "",
	}, chat...)
	models, err := newDriver().Models(t.Context(), serve(t, provider))
	ids := map[bool][]string{}
	for _, model := range models {
		ids[model.Embeds] = append(ids[model.Embeds], model.ID)
	}
	if err != nil || fmt.Sprint(ids[false]) != fmt.Sprint(chat) || fmt.Sprint(ids[true]) != "[bge-m3 embeddinggemma nomic-embed-text:latest text-embedding-3-small]" {
		t.Errorf("got %v, %v", ids, err)
	}

	provider = scripted.New(nil)
	provider.Key = "another key"
	if _, err := newDriver().Models(t.Context(), serve(t, provider)); (outcome{err: err}).failure().Code != llm.CodeAuth {
		t.Errorf("with a wrong key: %v", err)
	}
}

func TestModelLists(t *testing.T) {
	const unpriced = "0 <nil> <nil> <nil> <nil> <nil> <nil> false"
	for body, want := range map[string]string{
		`{"data":[{"id":"a","context_length":200000,"architecture":{"output_modalities":["text"]},
			"pricing":{"prompt":"0.000003","completion":"0.000015","input_cache_read":"0.0000003","input_cache_write":"0.00000375"}},
			{"id":"b","architecture":{"output_modalities":["image"]}}]}`: "[{a 200000 0 3 15 0.3 3.75 <nil> <nil> false}]",
		`{"data":[{"id":"a","pricing":{"prompt":"-1","completion":"0"}}]}`:                      "[{a 0 0 <nil> 0 <nil> <nil> <nil> <nil> false}]",
		`{"data":[{"id":"a","context_window":131072,"active":true},{"id":"b","active":false}]}`: "[{a 131072 " + unpriced + "}]",
		`{"data":[{"id":"a","max_model_len":4096}]}`:                                            "[{a 4096 " + unpriced + "}]",
		`{"data":[{"id":"a","meta":{"n_ctx":512,"n_ctx_train":8192}}]}`:                         "[{a 512 " + unpriced + "}]",
		`[{"id":"a","type":"chat"},{"id":"b","type":"rerank"}]`:                                 "[{a 0 " + unpriced + "}]",
		`{"object":"list","data":null}`:                                                         "[] <nil>",
		`{"error":{"message":"Boom"}}`:                                                          "It said: Boom",
		`{"status":"ok"}`:                                                                       "not as a model API",
		`<html></html>`:                                                                         "web page",
	} {
		endpoint := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		models, err := newDriver().Models(t.Context(), endpoint)
		if got := fmt.Sprintf("%v %v", models, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s; want %s", body, got, want)
		}
	}
}

func TestModelsSayWhetherTheyTakeImages(t *testing.T) {
	models, err := newDriver().Models(t.Context(), serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `[{"id":"a","architecture":{"input_modalities":["text","image"]}},{"id":"b","architecture":{"input_modalities":["text"]}},
			{"id":"c","capabilities":{"vision":true}},{"id":"d"}]`)
	})))
	if err != nil || !*models[0].TakesImages || *models[1].TakesImages || !*models[2].TakesImages || models[3].TakesImages != nil {
		t.Errorf("got %+v, %v", models, err)
	}
}
