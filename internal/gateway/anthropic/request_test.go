package anthropic

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

const (
	adaptive = "claude-sonnet-4-6"
	budgeted = "claude-haiku-4-5-20251001"
)

var weather = []llm.Tool{{Name: "weather", Description: "Looks outside.", Schema: json.RawMessage(`{"properties":{}}`)}}

// sent is the value at a gjson path of the request's body.
func sent(t *testing.T, request llm.Request, path string) string {
	body, err := newRequest(request)
	if err != nil {
		return "refused"
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		t.Fatal(err)
	}
	return gjson.GetBytes(encoded, path).Raw
}

func TestGenerations(t *testing.T) {
	for model, want := range map[string]int{
		adaptive: 406, budgeted: 405, "claude-sonnet-4-20250514": 400, "claude-3-7-sonnet-latest": 307, "claude-3-haiku-20240307": 300,
		"anthropic/claude-opus-4.7": 407, "claude-opus-5": 500, "tiny": 0,
	} {
		if got := generation(model); got != want {
			t.Errorf("%s: got %d; want %d", model, got, want)
		}
	}
}

func TestSettings(t *testing.T) {
	const path, thinks = "{thinking,output_config,temperature,top_p}", `"thinking":{"display":"summarized","type":"adaptive"}`
	relayed := func(name, value string) map[string]json.RawMessage {
		return map[string]json.RawMessage{name: []byte(value)}
	}
	for _, c := range []struct {
		model      string
		options    llm.Options
		path, want string
	}{
		{"tiny", llm.Options{}, "@this", `{"model":"tiny","max_tokens":8192,"stream":true,"messages":null}`},
		{adaptive, llm.Options{}, path, `{` + thinks + `}`},
		{adaptive, llm.Options{ReasoningEffort: "minimal", Temperature: new(0.5)}, path, `{` + thinks + `,"output_config":{"effort":"low"}}`},
		{adaptive, llm.Options{ReasoningEffort: "none"}, path, `{}`},
		{adaptive, llm.Options{Temperature: new(1.5), TopP: new(0.5)}, path, `{"temperature":1}`},
		{adaptive, llm.Options{TopP: new(0.5)}, path, `{"top_p":0.5}`},
		{adaptive, llm.Options{Verbatim: relayed("user", `"u"`)}, path, `{}`},
		{"claude-opus-4-7", llm.Options{Temperature: new(0.0)}, path, `{` + thinks + `}`},
		{budgeted, llm.Options{}, path, `{}`},
		{budgeted, llm.Options{ReasoningEffort: "high"}, "[max_tokens,thinking]", `[32000,{"budget_tokens":16000,"type":"enabled"}]`},
		{"claude-3-haiku", llm.Options{ReasoningEffort: "high"}, "[max_tokens,thinking]", `[4096]`},
		{"tiny", llm.Options{Temperature: new(0.0), TopP: new(0.5), Stop: []string{"x"}}, "[temperature,top_p,stop_sequences]", `[0,0.5,["x"]]`},
		{"tiny", llm.Options{Tools: weather}, "tools", `[{"description":"Looks outside.","input_schema":{"properties":{},"type":"object"},"name":"weather"}]`},
		{adaptive, llm.Options{Tools: weather, ToolChoice: "required"}, "[thinking,tool_choice]", `[{"type":"any"}]`},
		{adaptive, llm.Options{Tools: weather, ToolChoice: "tool:weather"}, "[thinking,tool_choice]", `[{"name":"weather","type":"tool"}]`},
		{"tiny", llm.Options{Tools: weather, Verbatim: relayed("parallel_tool_calls", "false")}, "tool_choice", `{"disable_parallel_tool_use":true,"type":"auto"}`},
		{"tiny", llm.Options{ResponseFormat: []byte(`{"type":"json_schema","json_schema":{"schema":{"type":"object"}}}`)}, "output_config.format", `{"schema":{"type":"object"},"type":"json_schema"}`},
		{"tiny", llm.Options{ResponseFormat: []byte(`{"type":"text"}`)}, path, `{}`},
		{"tiny", llm.Options{ResponseFormat: []byte(`{"type":"json_object"}`)}, path, "refused"},
		{"tiny", llm.Options{Verbatim: relayed("n", "2")}, path, "refused"},
	} {
		if got := sent(t, llm.Request{Model: c.model, Options: c.options}, c.path); got != c.want {
			t.Errorf("%s with %+v:\n got %s\nwant %s", c.model, c.options, got, c.want)
		}
	}
	if got := sent(t, llm.Request{Model: adaptive, MaxOutputTokens: 16}, "[max_tokens,thinking]"); got != "[16]" {
		t.Errorf("with no room to think: %s", got)
	}
}

func TestConversations(t *testing.T) {
	const cached = `"cache_control":{"type":"ephemeral"},`
	user := func(text string) llm.Message { return llm.Message{Role: "user", Text: text} }
	call := llm.Message{Role: "assistant", ToolCalls: []llm.ToolCall{{ID: "f.0", Name: "f"}}}
	result := llm.Message{Role: "tool", ToolCallID: "f.0", Text: "No", ToolFailed: true}
	unthought := call
	unthought.Replay = llm.NewReplay(replay{Thoughts: []thought{}})
	for _, c := range []struct {
		name       string
		messages   []llm.Message
		path, want string
	}{
		{"system prompts", []llm.Message{{Role: "system", Text: "a"}, user("Hi"), {Role: "developer", Text: "b"}}, "system",
			`[{"text":"a","type":"text"},{` + cached + `"text":"b","type":"text"}]`},
		{"an empty reply", []llm.Message{user("a"), {Role: "assistant", Text: " "}, user("b")}, "messages",
			`[{"role":"user","content":[{"text":"a","type":"text"},{` + cached + `"text":"b","type":"text"}]}]`},
		{"images", []llm.Message{{Role: "user", Images: []llm.Image{{MediaType: "image/png", Data: []byte("png")}, {URL: "https://example.com/a"}}}}, "messages.0.content.#.source",
			`[{"data":"cG5n","media_type":"image/png","type":"base64"},{"type":"url","url":"https://example.com/a"}]`},
		{"a begun answer", []llm.Message{user("a"), {Role: "assistant", Text: "So \n"}}, "[thinking,messages.1.content.0.text]", `["So"]`},
		{"a failed tool", []llm.Message{call, result}, "messages.1",
			`{"role":"user","content":[{` + cached + `"content":"No","is_error":true,"tool_use_id":"f_0","type":"tool_result"}]}`},
		{"repeated ids", []llm.Message{call, result, call, result}, "[messages.#.content.0.id,messages.#.content.0.tool_use_id]", `[["f_0","f_0_1"],["f_0","f_0_1"]]`},
		{"foreign calls", []llm.Message{call, result}, "[thinking,tools.#.name,tool_choice.type]", `[["f"],"none"]`},
		{"a call made without a thought", []llm.Message{unthought, result}, "thinking.type", `"adaptive"`},
	} {
		if got := sent(t, llm.Request{Model: adaptive, Messages: c.messages}, c.path); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}
