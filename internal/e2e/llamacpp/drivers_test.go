//go:build peers

package llamacpp_test

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"glassbox/internal/e2e/llamacpp"
	"glassbox/internal/gateway/anthropic"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/gateway/openai"
)

type driver interface {
	Stream(context.Context, llm.Endpoint, llm.Request, func(llm.Delta)) (llm.Result, error)
	Models(context.Context, llm.Endpoint) ([]llm.ListedModel, error)
}

func TestLlamaCppThroughBothDrivers(t *testing.T) {
	baseURL, client := llamacpp.Start(t), llm.NewHTTPClient()
	for name, c := range map[string]struct {
		driver  driver
		baseURL string
	}{
		"openai":               {openai.New(client), baseURL},
		"anthropic":            {anthropic.New(client), baseURL},
		"anthropic without v1": {anthropic.New(client), strings.TrimSuffix(baseURL, "/v1")},
	} {
		t.Run(name, func(t *testing.T) {
			const outputCap = 20
			endpoint := llm.Endpoint{BaseURL: c.baseURL, Preset: "llamacpp"}
			ask := func(options llm.Options, messages ...llm.Message) (text string, result llm.Result, err error) {
				request := llm.Request{Model: llamacpp.Model, Messages: messages, MaxOutputTokens: outputCap, Options: options}
				result, err = c.driver.Stream(t.Context(), endpoint, request, func(delta llm.Delta) { text += delta.Text })
				return text, result, err
			}
			models, err := c.driver.Models(t.Context(), endpoint)
			if err != nil || len(models) != 1 || models[0].ID != llamacpp.Model || models[0].ContextWindow != llamacpp.Window {
				t.Errorf("listed %+v, %v", models, err)
			}

			greedy := llm.Options{Temperature: new(0.0)}
			chat := []llm.Message{{Role: "system", Text: "Answer " + name + " briefly."}, {Role: "user", Text: "Hello, 世界"}}
			text, first, err := ask(greedy, chat...)
			if err != nil || !regexp.MustCompile(`^[a-z ]+$`).MatchString(text) || !first.AtCap || first.Usage == nil || first.Usage.Output != outputCap {
				t.Fatalf("got %q, %+v, %+v, %v", text, first, first.Usage, err)
			}
			again, second, err := ask(greedy, chat...)
			if err != nil || again != text || second.Usage == nil {
				t.Fatalf("at temperature 0, %q was followed by %q, %v", text, again, err)
			}
			if a, b := first.Usage, second.Usage; b.CacheRead <= a.CacheRead || a.Input+a.CacheRead != b.Input+b.CacheRead {
				t.Errorf("the same prompt counted as %+v, and from the cache as %+v", a, b)
			}

			_, looped, err := ask(llm.Options{Tools: []llm.Tool{{Name: "weather"}}}, append(chat,
				llm.Message{Role: "assistant", ToolCalls: []llm.ToolCall{{ID: "a", Name: "weather", Arguments: json.RawMessage(`{}`)}}},
				llm.Message{Role: "tool", ToolCallID: "a", Text: strings.Repeat("r", 500)})...)
			if err != nil || looped.Usage == nil || looped.Usage.Input < 500 {
				t.Errorf("a tool's result did not reach the model: %+v, %v", looped.Usage, err)
			}

			_, _, err = ask(greedy, llm.Message{Role: "user", Text: strings.Repeat("x", llamacpp.Window)})
			if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Code != llm.CodeOverflow || failure.StatedWindow() != llamacpp.Window {
				t.Errorf("too long a prompt gave %v", err)
			}
		})
	}
}

func TestLlamaCppEmbeddings(t *testing.T) {
	endpoint, embedder := llm.Endpoint{BaseURL: llamacpp.StartEmbeddings(t)}, openai.New(llm.NewHTTPClient())
	both, err := embedder.Embed(t.Context(), endpoint, llamacpp.Model, llm.EmbedRequest{Texts: []string{"apples", "zzz"}})
	if err != nil || len(both.Embeddings[0]) != llamacpp.Dimensions || both.Usage == nil || both.Usage.Input < len("appleszzz") {
		t.Fatalf("got %+v, %v", both, err)
	}
	packed, err := embedder.Embed(t.Context(), endpoint, llamacpp.Model, llm.EmbedRequest{
		Verbatim: map[string]json.RawMessage{"input": json.RawMessage(`"zzz"`), "encoding_format": json.RawMessage(`"base64"`)},
	})
	if err != nil {
		t.Fatal(err)
	}
	near := func(a, b float32) bool { return max(a-b, b-a) < 0.001 }
	if !slices.EqualFunc(packed.Embeddings[0], both.Embeddings[1], near) || slices.EqualFunc(packed.Embeddings[0], both.Embeddings[0], near) {
		t.Errorf("alone and in base64, the second text gave %v, and in a batch %v", packed.Embeddings, both.Embeddings)
	}
}
