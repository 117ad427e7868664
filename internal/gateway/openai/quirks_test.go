package openai

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/scripted"
)

var weather = []llm.Tool{{Name: "weather", Description: "Looks outside.", Schema: json.RawMessage(`{"type":"object"}`)}}

func loop(replay *llm.Replay, calls ...llm.ToolCall) []llm.Message {
	if calls == nil {
		calls = []llm.ToolCall{{ID: "a", Name: "weather", Arguments: json.RawMessage(`{"city":"Oslo"}`)}, {ID: "b", Name: "weather"}}
	}
	return []llm.Message{
		{Role: "assistant", Text: "Hello."},
		{Role: "assistant", Reasoning: "Hm.", ToolCalls: calls, Replay: replay},
		{Role: "tool", ToolCallID: calls[0].ID, Text: "Rain"},
	}
}

func fields(t *testing.T, text string) (read map[string]json.RawMessage) {
	if err := json.Unmarshal([]byte(text), &read); err != nil {
		t.Fatal(err)
	}
	return read
}

// sent is the value at a gjson path of the request's body.
func sent(t *testing.T, f flavour, request llm.Request, path string) string {
	body, err := newChatRequest(f, request)
	if err != nil {
		return err.Error()
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		t.Fatal(err)
	}
	return gjson.GetBytes(encoded, path).Raw
}

func TestWhatEachProviderIsSent(t *testing.T) {
	tools, effort := llm.Options{Tools: weather}, llm.Options{ReasoningEffort: "low"}
	both := llm.Options{Tools: weather, ReasoningEffort: "low"}
	relayed := func(text string) llm.Options {
		return llm.Options{Verbatim: fields(t, text), Temperature: new(0.2), ReasoningEffort: "low"}
	}
	details := &llm.Replay{Data: json.RawMessage(`{"reasoning_details":[{"type":"x"}],"thought_signatures":{"a":"s"}}`)}
	for _, c := range []struct {
		name       string
		flavour    flavour
		request    llm.Request
		path, want string
	}{
		{"nothing unasked", "", llm.Request{}, "@keys", `["messages","model","stream","stream_options"]`},
		{"tools", "", llm.Request{Options: tools}, "tools", `[{"function":{"description":"Looks outside.","name":"weather","parameters":{"type":"object"}},"type":"function"}]`},
		{"a named tool", "", llm.Request{Options: llm.Options{Tools: weather, ToolChoice: "tool:weather"}}, "tool_choice.function.name", `"weather"`},
		{"no choice without tools", "", llm.Request{Options: llm.Options{ToolChoice: "none"}}, "tool_choice", ``},
		{"calls", "", llm.Request{Messages: loop(nil)}, "messages.1.[content,tool_calls.#.function.arguments]", `[null,["{\"city\":\"Oslo\"}","{}"]]`},
		{"a result", "", llm.Request{Messages: loop(nil)}, "messages.2", `{"role":"tool","content":"Rain","tool_call_id":"a"}`},
		{"settings", "", llm.Request{Options: llm.Options{Temperature: new(0.0), TopP: new(0.5), Stop: []string{"x"}, ResponseFormat: json.RawMessage(`{"type":"json_object"}`)}},
			"[temperature,top_p,stop,response_format.type]", `[0,0.5,["x"],"json_object"]`},

		{"relayed as it came", openAI, llm.Request{Model: "m", MaxOutputTokens: 5, Messages: loop(nil), Options: relayed(
			`{"model":"coding","messages":[],"stream":false,"stream_options":null,"max_tokens":9,"novel":12345678901234567890,"temperature":1,"reasoning_effort":"high"}`)}, "@this",
			`{"max_completion_tokens":5,"messages":[],"model":"m","novel":12345678901234567890,"reasoning_effort":"high","stream":true,"stream_options":{"include_usage":true},"temperature":1}`},
		{"relayed with the model's settings", "", llm.Request{Options: relayed(`{"temperature":null}`)}, "[temperature,reasoning_effort]", `[0.2,"low"]`},
		{"relayed with its own cap", "", llm.Request{Options: relayed(`{"max_completion_tokens":9}`)}, "{max_tokens,max_completion_tokens}", `{"max_tokens":9}`},
		{"relayed for two answers", "", llm.Request{Options: relayed(`{"n":2}`)}, "", "Glassbox relays one answer for each request, so n must be 1."},

		{"GPT-5.4 with tools", openAI, llm.Request{Model: "gpt-5.4-mini", Options: both}, "reasoning_effort", ``},
		{"GPT-5.4 without", openAI, llm.Request{Model: "gpt-5.4", Options: effort}, "reasoning_effort", `"low"`},
		{"GPT-5.2 with tools", openAI, llm.Request{Model: "gpt-5.2", Options: both}, "reasoning_effort", `"low"`},
		{"Groq's reasoning format", groq, llm.Request{Model: "qwen/qwen3-32b"}, "reasoning_format", `"parsed"`},
		{"Groq's other models", groq, llm.Request{Model: "openai/gpt-oss-120b"}, "reasoning_format", ``},
		{"Groq gets no unknown field", groq, llm.Request{Messages: loop(details), Options: tools}, "messages.1.[@keys,tool_calls.0.@keys]", `[["role","content","tool_calls"],["function","id","type"]]`},
		{"DeepSeek with tools", deepSeek, llm.Request{Messages: loop(nil), Options: tools}, "messages.#.reasoning_content", `["","Hm."]`},
		{"DeepSeek without", deepSeek, llm.Request{Messages: []llm.Message{{Role: "assistant", Reasoning: "Hm."}}}, "messages.0.reasoning_content", ``},
		{"Gemini with foreign calls", gemini, llm.Request{Messages: loop(nil)}, "messages.1.tool_calls.#.extra_content.google.thought_signature", `["skip_thought_signature_validator"]`},
		{"Gemini's thoughts", gemini, llm.Request{Model: "gemini-3-pro"}, "extra_body.google.thinking_config", `{"include_thoughts":true}`},
		{"Gemini with an effort", gemini, llm.Request{Model: "gemini-3-pro", Options: effort}, "{extra_body,reasoning_effort}", `{"reasoning_effort":"low"}`},
		{"OpenRouter's effort", openRouter, llm.Request{Options: both}, "{reasoning,reasoning_effort}", `{"reasoning":{"effort":"low"}}`},
	} {
		if got := sent(t, c.flavour, c.request, c.path); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestReplayComesBackInTheNextRequest(t *testing.T) {
	const (
		signed     = `"extra_content":{"google":{"thought_signature":"sig"}}`
		function   = `"function":{"name":"f","arguments":"{}"}`
		signatures = "messages.1.tool_calls.#.extra_content.google.thought_signature"
	)
	call := delta(`"tool_calls":[{` + function + `}]`)
	detail := func(fields string) string { return delta(`"reasoning_details":[{` + fields + `}]`) }
	for _, c := range []struct {
		name, body, path, want string
	}{
		{"signed call", sse(delta(`"tool_calls":[{`+function+`,`+signed+`}]`), call, stop), signatures, `["sig"]`},
		{"signature in a later fragment", sse(call, delta(`"tool_calls":[{`+signed+`}]`), stop), signatures, `["sig"]`},
		{"signature in an earlier delta", sse(delta(signed), call, stop), signatures, `["sig"]`},
		{"signature in a later delta", sse(call, delta(signed), stop), signatures, `["sig"]`},
		{"reasoning details", sse(
			detail(`"type":"reasoning.text","index":0,"text":"a\ud83d","signature":""`), detail(`"type":"reasoning.text","index":0,"text":"\ude80"`),
			detail(`"type":"reasoning.text","index":0,"signature":"s"`), detail(`"type":"reasoning.text","index":0,"text":"b"`),
			detail(`"type":"reasoning.encrypted","data":"x"`), detail(`"type":"reasoning.encrypted","data":"y"`), call, stop), "messages.1.reasoning_details",
			`[{"index":0,"signature":"s","text":"a🚀","type":"reasoning.text"},{"index":0,"text":"b","type":"reasoning.text"},` +
				`{"data":"x","type":"reasoning.encrypted"},{"data":"y","type":"reasoning.encrypted"}]`},
		{"nothing to keep", sse(call, stop), "", ""},
		{"no tool loop", sse(delta(signed), detail(`"type":"reasoning.text","text":"a"`), content("Hi"), stop), "", ""},
	} {
		got := play(iotest.OneByteReader(strings.NewReader(c.body)))
		if got.kind() != "complete" || (got.Replay == nil) != (c.want == "") {
			t.Errorf("%s: got %+v", c.name, got)
		} else if back := sent(t, "", llm.Request{Messages: loop(got.Replay, got.ToolCalls...)}, c.path); back != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, back, c.want)
		}
	}
}

func TestGeminiThoughts(t *testing.T) {
	thought := func(text string) string {
		return delta(`"content":"` + text + `","extra_content":{"google":{"thought":true}}`)
	}
	for _, c := range []struct{ preset, body, reasoning, text string }{
		{"other", sse(thought("<thought>a"), thought("b"), content("</thought>c"), stop), "ab", "c"},
		{"other", sse(thought("<thought>ab</thought>c"), stop), "ab", "c"},
		{"other", sse(thought("a"), thought("b"), content("c"), stop), "ab", "c"},
		{"gemini", sse(content("<thou"), content("ght>ab</tho"), content("ught>c"), stop), "ab", "c"},
		{"other", sse(content("<thought>a</thought>"), stop), "", "<thought>a</thought>"},
	} {
		endpoint := serve(t, always(scripted.Stream(scripted.Raw(c.body))))
		endpoint.Preset = c.preset
		if got := ask(t.Context(), newDriver(), endpoint); got.reasoning != c.reasoning || got.text != c.text {
			t.Errorf("%s: got %+v", c.body, got)
		}
	}
}

func TestProvidersOwnFailures(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   llm.Error
	}{
		{413, `{"error":{"message":"Request too large","code":"rate_limit_exceeded"}}`, llm.Error{Code: llm.CodeOverflow}},
		{429, `[{"error":{"code":429,"details":[{"retryDelay":"22s"}]}}]`, llm.Error{Code: llm.CodeRateLimited, Retryable: true, RetryAfter: 22 * time.Second}},
		{404, `{"error":{"code":"DeploymentNotFound"}}`, llm.Error{Code: llm.CodeUnknownModel}},
	} {
		got := ask(t.Context(), newDriver(), serve(t, always(scripted.Reply{Status: c.status, Body: c.body}))).failure()
		if got.Message = ""; got != c.want {
			t.Errorf("%s: got %+v", c.body, got)
		}
	}
}

func TestAzureRoutesAndKeys(t *testing.T) {
	const version = "?api-version=" + azureVersion
	for _, c := range []struct{ base, key, chat, list, credential, listed string }{
		{"/openai/v1", "k", "/openai/v1/chat/completions", "/openai/v1/models", "k|", "gpt"},
		{"/openai/v1", "eyJ.b.c", "/openai/v1/chat/completions", "/openai/v1/models", "|Bearer eyJ.b.c", "gpt"},
		{"/openai/deployments", "k", "/openai/deployments/m/chat/completions" + version, "/openai/models" + version, "k|", "gpt"},
		{"/openai/deployments/ours", "k", "/openai/deployments/ours/chat/completions" + version, "/openai/models" + version, "k|", "ours"},
	} {
		seen := make(chan string, 2)
		endpoint := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			seen <- r.RequestURI + " " + r.Header.Get("Api-Key") + "|" + r.Header.Get("Authorization")
			_, _ = io.WriteString(w, `{"data":[{"id":"gpt"}]}`)
		}))
		endpoint = llm.Endpoint{BaseURL: strings.TrimSuffix(endpoint.BaseURL, "/v1/") + c.base, APIKey: c.key, Preset: "azure"}
		ask(t.Context(), newDriver(), endpoint)
		models, err := newDriver().Models(t.Context(), endpoint)
		if chat, list := <-seen, <-seen; chat != c.chat+" "+c.credential || list != c.list+" "+c.credential || err != nil || models[0].ID != c.listed {
			t.Errorf("%s: asked %s and %s, and listed %v, %v", c.base, chat, list, models, err)
		}
	}
}

func answering(t *testing.T, body string) llm.Endpoint {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
}

func TestWhatListsSayOfAModel(t *testing.T) {
	for _, c := range []struct{ preset, entry, want string }{
		{"gemini", `"id":"models/gemini-3-pro"`, `["gemini-3-pro",0,null,false]`},
		{"llamacpp", `"id":"models/tiny.gguf"`, `["models/tiny.gguf",0,null,false]`},
		{"groq", `"id":"a","context_window":131072,"max_completion_tokens":32768`, `["a",32768,null,false]`},
		{"groq", `"id":"a","context_window":8192,"max_completion_tokens":8192`, `["a",0,null,false]`},
		{"openrouter", `"id":"a","top_provider":{"max_completion_tokens":64000},"supported_parameters":["tools"]`, `["a",64000,true,false]`},
		{"openrouter", `"id":"a","supported_parameters":["tool_choice"]`, `["a",0,false,false]`},
		{"openrouter", `"id":"a","architecture":{"output_modalities":["embeddings"]}`, `["a",0,null,true]`},
		{"other", `"id":"a","type":"embedding"`, `["a",0,null,true]`},
	} {
		endpoint := answering(t, `{"data":[{`+c.entry+`}]}`)
		endpoint.Preset = c.preset
		models, _ := newDriver().Models(t.Context(), endpoint)
		encoded, _ := json.Marshal(models)
		if got := gjson.GetBytes(encoded, "0.[ID,MaxOutputTokens,TakesTools,Embeds]").Raw; got != c.want {
			t.Errorf("%s: got %s; want %s", c.entry, got, c.want)
		}
	}
}

func TestEmbeddings(t *testing.T) {
	texts := llm.EmbedRequest{Texts: []string{"a b", "c"}}
	for body, want := range map[string]string{
		`{"data":[{"index":1,"embedding":[3,4]},{"embedding":[1,2]}],"usage":{"prompt_tokens":3}}`: "[[1 2] [3 4]] &{3 0 0 0} <nil>",
		`{"data":[{"embedding":[1]},{"embedding":"AAAAQA=="}]}`:                                    "[[1] [2]] <nil> <nil>",
		`{"data":[{"embedding":[1]}],"usage":{"total_tokens":3}}`:                                  "[] &{3 0 0 0} The provider did not give one valid vector",
		`{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`:                                         "one valid vector",
		`{"data":[{"embedding":[1]},{"embedding":[null]}]}`:                                        "one valid vector",
		`{"data":[{"embedding":[1]},{"embedding":[1e99]}]}`:                                        "one valid vector",
		`{"status":"ok"}`: "not as a model API",
	} {
		result, err := newDriver().Embed(t.Context(), answering(t, body), "m", texts)
		if got := fmt.Sprint(result.Embeddings, result.Usage, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s; want %s", body, got, want)
		}
	}

	provider := scripted.New(nil)
	relayed := llm.EmbedRequest{Texts: []string{"a"}, Verbatim: fields(t, `{"model":"embedding","input":"a","encoding_format":"base64","novel":1}`)}
	result, err := newDriver().Embed(t.Context(), serve(t, provider), "m", relayed)
	if err != nil || !slices.Equal(result.Embeddings[0], scripted.Vector("a")) {
		t.Fatalf("got %v, %v", result.Embeddings, err)
	}
	if body := string(provider.EmbeddingRequests()[0].Body); body != `{"encoding_format":"base64","input":"a","model":"m","novel":1}` {
		t.Errorf("the provider saw %s", body)
	}
}
