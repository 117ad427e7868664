package openai

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"glassbox/internal/gateway/llm"
)

const (
	stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`
	done = "[DONE]"
)

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

// content takes text as it stands inside a JSON string.
func content(escaped string) string { return delta(`"content":"` + escaped + `"`) }

func finish(reason string) string { return `{"choices":[{"finish_reason":"` + reason + `"}]}` }

func TestAnswers(t *testing.T) {
	hi := content("Hi")
	for _, c := range []struct{ name, body, text, reasoning, kind, says string }{
		{"mirrored reasoning", sse(delta(`"reasoning":"r","reasoning_content":"r","reasoning_details":[{"text":"r"}]`), hi, done), "Hi", "r", "complete", ""},
		{"one reasoning field empty", sse(delta(`"reasoning":"r","reasoning_content":""`), hi, done), "Hi", "r", "complete", ""},
		{"thinking part as a string", sse(delta(`"content":[{"type":"thinking","thinking":"r"},{"type":"text","text":"Hi"}]`), done), "Hi", "r", "complete", ""},
		{"refusal", sse(delta(`"content":null,"refusal":"No."`), stop), "No.", "", "complete", ""},
		{"unused fields", sse(`{"error":null,"usage":{},"choices":[{"error":{},"finish_reason":"","delta":{"content":"Hi","tool_calls":[]}}]}`, stop), "Hi", "", "complete", ""},
		{"blank finish reason", sse(hi, finish("")), "Hi", "", "incomplete", "connection"},
		{"byte order mark", "\uFEFF" + sse(hi, done), "Hi", "", "complete", ""},
		{"no blank line after the end", sse(hi) + "data: [DONE]", "Hi", "", "complete", ""},
		{"unknown event", "event: ping\ndata: pong\n\n" + sse(hi, done), "Hi", "", "complete", ""},
		{"nothing counts after the end", sse(hi, done, hi), "Hi", "", "complete", ""},
		{"lone surrogates", sse(content(`a\ud83d`), content(`b\ude80`), content(`\uD83D`), done), "a\uFFFDb\uFFFD\uFFFD", "", "complete", ""},
		{"split surrogates in reasoning", sse(delta(`"reasoning":"\uD83D"`), delta(`"reasoning":"\uDE80"`), hi, done), "Hi", "🚀", "complete", ""},
		{"an escaped backslash is no surrogate", sse(content(`\ud83d`), content(`\\ud83d`), done), "\uFFFD\\ud83d", "", "complete", ""},
		{"invalid UTF-8", sse(content("a\xffb"), done), "a\uFFFDb", "", "complete", ""},
		{"content filter", sse(hi, finish("content_filter"), done), "Hi", "", "incomplete", "filter"},
		{"out of capacity", sse(hi, finish("insufficient_system_resource"), done), "Hi", "", "incomplete", "capacity"},
		{"unknown finish reason", sse(hi, finish("aborted"), done), "Hi", "", "incomplete", `"aborted"`},
		{"stop does not undo length", sse(hi, finish("length"), stop, done), "Hi", "", "incomplete", "limit"},
		{"no answer", sse(content(""), stop, done), "", "", "incomplete", "without giving an answer"},
		{"only white space", sse(content(`\n\n`), stop, done), "", "", "incomplete", "without giving an answer"},
		{"only reasoning", sse(content("<think>r"), stop, done), "", "r", "incomplete", "without giving an answer"},
		{"Ollama's late failure", sse(hi, `{"choices":[{"delta":{"content":""},"finish_reason":null}]}`), "Hi", "", "incomplete", "connection"},
		{"cut before output", sse(content("")), "", "", "error", "before it answered"},
		{"garbled chunk", sse(hi, `{"choices":[{"de`, hi, done), "Hi", "", "error", "not valid JSON"},
		{"error in a choice", sse(`{"choices":[{"delta":{"content":"Hi"},"finish_reason":"error","error":{"message":"Boom"}}]}`, done), "Hi", "", "error", "Boom"},
		{"error as the finish reason", sse(hi, finish("error"), done), "Hi", "", "error", "ended with an error"},
		{"error after the finish", sse(hi, stop, `{"error":"Boom"}`), "Hi", "", "error", "It said: Boom"},
		{"x_groq.error", sse(hi, `{"choices":[],"x_groq":{"error":"over capacity"}}`), "Hi", "", "error", "It said: over capacity"},
		{"error fields at the top", sse(`{"object":"error","message":"Boom"}`, done), "", "", "error", "It said: Boom"},
		{"overflow in an error line", "error: {\"message\":\"prompt exceeds the available context size\"}\n\n", "", "", "error", "too long"},
		{"one completion", "\n\n" + `{"choices":[{"message":{"content":"<think>r</think>Hi"}}]}`, "Hi", "r", "complete", ""},
		{"one completion, capped", `{"choices":[{"message":{"content":"Hi"},"finish_reason":"length"}]}`, "Hi", "", "incomplete", "limit"},
		{"one completion, cut", `{"choices":[{"message":{"content":"Hi`, "", "", "error", "before it answered"},
		{"one error", `[{"error":{"message":"Boom"}}]`, "", "", "error", "It said: Boom"},
		{"other JSON", `{"status":"ok"}`, "", "", "error", "not as a model API"},
		{"web page", "\n<!doctype html><p>Hello", "", "", "error", "web page"},
		{"endless line", sse(hi) + "data: " + strings.Repeat("x", llm.MaxEventBytes), "Hi", "", "error", "16 MB"},
	} {
		got := play(strings.NewReader(c.body))
		if got.text != c.text || got.reasoning != c.reasoning || got.kind() != c.kind || !strings.Contains(got.Incomplete+got.failure().Message, c.says) {
			t.Errorf("%s: got %+v (%v); want %q, %q, %s, saying %q", c.name, got, got.err, c.text, c.reasoning, c.kind, c.says)
		}
	}
}

func TestThinkTagsHoweverTheyAreCut(t *testing.T) {
	for _, c := range []struct{ content, reasoning, text string }{
		{"<think>a</think>b", "a", "b"},
		{"\n <think>\na << b\n</think>\n\n  c", "a << b\n", "  c"},
		{"<think>\n\n</think>\n\nb", "", "b"},
		{"<think>a</think>b<think>c</think>", "a", "b<think>c</think>"},
		{"<think>a</thin", "a</thin", ""},
		{"</think>\nb", "", "b"},
		{"a</think>b", "", "a</think>b"},
		{"<thinking>a", "", "<thinking>a"},
		{"  <thi", "", "  <thi"},
		{"    code", "", "    code"},
	} {
		for i := range len(c.content) {
			for j := i; j < len(c.content); j++ {
				var events []string
				for _, piece := range []string{c.content[:i], c.content[i:j], c.content[j:]} {
					quoted, _ := json.Marshal(piece)
					events = append(events, delta(`"content":`+string(quoted)))
				}
				if got := play(strings.NewReader(sse(events...))); got.reasoning != c.reasoning || got.text != c.text {
					t.Fatalf("%q cut at %d and %d gave reasoning %q and text %q", c.content, i, j, got.reasoning, got.text)
				}
			}
		}
	}
}

func TestUsageAndCost(t *testing.T) {
	const counts = `"prompt_tokens":100,"completion_tokens":7`
	plain := &llm.Usage{Input: 100, Output: 7}
	for _, c := range []struct {
		usage string
		want  *llm.Usage
		cost  string
	}{
		{counts + `,"completion_tokens_details":{"reasoning_tokens":5}`, plain, ""},
		{counts + `,"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}`, &llm.Usage{Input: 10, CacheRead: 60, CacheWrite: 30, Output: 7}, ""},
		{counts + `,"prompt_cache_hit_tokens":64,"prompt_tokens_details":null`, &llm.Usage{Input: 36, CacheRead: 64, Output: 7}, ""},
		{counts + `,"prompt_tokens_details":{"cached_tokens":500}`, &llm.Usage{CacheRead: 100, Output: 7}, ""},
		{counts + `,"total_tokens":150`, &llm.Usage{Input: 100, Output: 50}, ""},
		{counts + `,"cost":1.23456789012e-7`, plain, "0.000000123456789012"},
		{counts + `,"cost":0`, plain, "0"},
		{counts + `,"cost":0.1,"cost_details":{"upstream_inference_cost":0.2}`, plain, "0.1"},
		{counts + `,"cost":0.1,"is_byok":true,"cost_details":{"upstream_inference_cost":0.2}`, plain, "0.3"},
		{counts + `,"cost":0.1,"is_byok":true`, plain, ""},
		{counts + `,"cost":1e-999999999`, plain, ""},
		{counts + `,"cost":-1`, plain, ""},
		{`"prompt_tokens":100`, nil, ""},
		{`"prompt_tokens":0,"completion_tokens":0,"total_tokens":0`, nil, ""},
	} {
		got := play(strings.NewReader(sse(content("Hi"), stop, `{"usage":{`+c.usage+`}}`, done)))
		var cost string
		if got.Cost != nil {
			cost = got.Cost.String()
		}
		if !reflect.DeepEqual(got.Usage, c.want) || cost != c.cost {
			t.Errorf("%s: got %+v costing %q; want %+v costing %q", c.usage, got.Usage, cost, c.want, c.cost)
		}
	}

	early := `{"usage":{"prompt_tokens":100,"completion_tokens":1}}`
	got := play(strings.NewReader(sse(early, `{"error":{"message":"Boom"},"usage":{`+counts+`,"cost":0.5}}`)))
	if got.err == nil || !reflect.DeepEqual(got.Usage, plain) || got.Cost == nil {
		t.Errorf("the last usage, beside an error: got %+v", got)
	}
}

func TestToolCalls(t *testing.T) {
	call := func(head, name, arguments string) string {
		return delta(fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]`, head, name, arguments))
	}
	const zero = `"index":0,`
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"all numbered 0":      {[]string{call(zero+`"id":"a",`, "f", `{"n":1}`), call(zero+`"id":"b",`, "f", ``)}, `f{"n":1} f{} `},
		"no ids":              {[]string{call(zero, "f", `{"n":1}`), call(zero, "f", `{"n":2}`), call(``, "g", ``)}, `f{"n":1} f{"n":2} g{} `},
		"one id for all":      {[]string{call(zero+`"id":"a",`, "f", `{}`), call(`"index":1,"id":"a",`, "f", `{}`)}, `f{} f{} `},
		"name repeated":       {[]string{call(zero+`"id":"a",`, "f", `{"n":`), call(zero+`"id":"a",`, "f", `{}}`)}, `f{"n":{}} `},
		"name comes late":     {[]string{call(zero+`"id":"a",`, "", ``), call(zero, "f", `{}`)}, `f{} `},
		"interleaved by id":   {[]string{call(`"id":"a",`, "f", `{`), call(`"id":"b",`, "g", `{}`), call(`"id":"a",`, "", `}`)}, `f{} g{} `},
		"arguments as object": {[]string{delta(`"tool_calls":[{"function":{"name":"f","arguments":{"n":1}}}]`)}, `f{"n":1} `},
		"one bad call of two": {[]string{call(zero, "f", `{}`), call(`"index":1,`, "g", `{"n"`)}, ``},
		"no name":             {[]string{call(zero, "", `{}`)}, ``},
		"not an object":       {[]string{call(zero, "f", `12`)}, ``},
		"capped":              {[]string{call(zero, "f", ``), finish("length")}, ``},
	} {
		got := play(strings.NewReader(sse(append(c.events, stop, done)...)))
		calls, ids := "", map[string]bool{"": true}
		for _, call := range got.ToolCalls {
			calls += call.Name + string(call.Arguments) + " "
			ids[call.ID] = true
		}
		if calls != c.want || len(ids) != len(got.ToolCalls)+1 || (got.kind() == "complete") != (c.want != "") {
			t.Errorf("%s: got %s with ids %v, %s; want %s", name, calls, ids, got.kind(), c.want)
		}
	}
}

// BenchmarkToken reads chunks of the size that OpenAI sends; one operation is one token.
func BenchmarkToken(b *testing.B) {
	chunk := sse(`{"id":"chatcmpl-0123456789abcdefghijklmnopqrs","object":"chat.completion.chunk","created":1790000000,` +
		`"model":"benchmark-model-2026","service_tier":"default","system_fingerprint":"fp_0123456789",` +
		`"choices":[{"index":0,"delta":{"content":" token"},"logprobs":null,"finish_reason":null}],"usage":null}`)
	body := strings.NewReader(strings.Repeat(chunk, b.N) + sse(done))
	driver, tokens := driverFor(func(context.Context) io.Reader { return body }), 0
	b.ReportAllocs()
	b.ResetTimer()
	if _, err := driver.Stream(b.Context(), offline, llm.Request{}, func(llm.Delta) { tokens++ }); err != nil || tokens != b.N {
		b.Fatalf("read %d of %d tokens: %v", tokens, b.N, err)
	}
}
