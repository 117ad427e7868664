package anthropic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

// outcome is everything that one call of Stream gave.
type outcome struct {
	llm.Result
	text, reasoning string
	failure         llm.Error
}

// String is "reasoning|text|calls|how it ended".
func (o outcome) String() string {
	calls := ""
	for _, call := range o.ToolCalls {
		calls += call.Name + string(call.Arguments)
	}
	return strings.Join([]string{o.reasoning, o.text, calls, o.Incomplete + o.failure.Code}, "|")
}

func (o outcome) complete() bool { return o.Incomplete == "" && o.failure.Code == "" }

func ask(client *http.Client, endpoint llm.Endpoint, request llm.Request) (got outcome) {
	var err error
	got.Result, err = New(client).Stream(context.Background(), endpoint, request, func(delta llm.Delta) {
		got.text, got.reasoning = got.text+delta.Text, got.reasoning+delta.Reasoning
	})
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		got.failure = *failure
	} else if err != nil {
		panic(err)
	}
	return got
}

// bodyTransport answers with a body whose every read the test decides, which a socket would not allow.
type bodyTransport struct{ io.Reader }

func (body bodyTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(body)}, nil
}

func play(body io.Reader) outcome {
	return ask(&http.Client{Transport: bodyTransport{body}}, llm.Endpoint{BaseURL: "http://provider.invalid"}, llm.Request{})
}

func event(name, fields string) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%q,%s}\n\n", name, name, fields)
}

func start(index int, fields string) string {
	return event("content_block_start", fmt.Sprintf(`"index":%d,"content_block":{%s}`, index, fields))
}

// delta takes its value as it stands inside a JSON string.
func delta(index int, field, value string) string {
	kind := strings.Replace(field, "partial", "input", 1) + "_delta"
	return event("content_block_delta", fmt.Sprintf(`"index":%d,"delta":{"type":%q,%q:"%s"}`, index, kind, field, value))
}

func finish(reason string) string {
	return event("message_delta", `"delta":{"stop_reason":"`+reason+`"},"usage":{"input_tokens":null,"output_tokens":7}`) + event("message_stop", `"x":0`)
}

const (
	thinking = `"type":"thinking","thinking":""`
	redacted = `"type":"redacted_thinking","data":"opaque"`
	toolUse  = `"type":"tool_use","id":"a","name":"f","input":{}`
)

var (
	opening = event("message_start", `"message":{"usage":{"input_tokens":3,"cache_read_input_tokens":100,"cache_creation_input_tokens":20,"output_tokens":1}}`)
	hi      = opening + start(0, `"type":"text","text":""`) + delta(0, "text", "Hi")
	// interleaved thinks before its text, before its first call and before its second.
	interleaved = opening + start(0, thinking) + delta(0, "thinking", "H") + delta(0, "thinking", "m") + delta(0, "signature", "s1") +
		delta(1, "text", "Só") + start(2, redacted) + start(3, toolUse) + delta(3, "partial_json", `{\"n\"`) + delta(3, "partial_json", ":1}") +
		start(4, thinking) + delta(4, "signature", "s2") + start(5, `"type":"tool_use","id":"b","name":"g"`) + finish("tool_use")
)

var streams = []struct{ name, body, want string }{
	{"text", hi + finish("end_turn"), "|Hi||"},
	{"CRLF", strings.ReplaceAll(hi+finish("stop_sequence"), "\n", "\r\n"), "|Hi||"},
	{"unknown events and blocks", hi + event("ping", `"x":0`) + "event: novel\ndata: ?\n\n" + start(1, `"type":"server_tool_use"`) +
		delta(1, "partial_json", "{") + finish("end_turn"), "|Hi||"},
	{"split surrogates", hi + delta(0, "text", `\ud83d`) + delta(0, "text", `\ude80`) + finish("end_turn"), "|Hi🚀||"},
	{"thinking and tools", interleaved, `Hm|Só|f{"n":1}g{}|`},
	{"cut arguments", start(0, toolUse) + delta(0, "partial_json", "{") + finish("tool_use"), "|||The model's tool call was cut short or malformed."},
	{"capped call", start(0, toolUse) + finish("max_tokens"), "|||The answer reached the limit on its length."},
	{"refusal", hi + finish("refusal"), "|Hi||The provider's safeguards stopped the answer."},
	{"paused", hi + finish("pause_turn"), "|Hi||The provider paused the answer before its end."},
	{"full window", hi + finish("model_context_window_exceeded"), "|Hi||The answer filled the model's context window."},
	{"unknown reason", hi + finish("novel"), `|Hi||The provider ended the answer early, giving the reason "novel".`},
	{"only thinking", start(0, thinking) + delta(0, "thinking", "Hm") + finish("end_turn"), "Hm|||The model finished without giving an answer."},
	{"cut", hi, "|Hi||The connection to the provider ended before the answer did."},
	{"cut before output", opening, "|||" + llm.CodeUnreachable},
	{"overloaded", hi + event("error", `"error":{"type":"overloaded_error","message":"Overloaded"}`), "|Hi||" + llm.CodeProviderError},
	{"rate limited", event("error", `"error":{"type":"rate_limit_error"}`), "|||" + llm.CodeRateLimited},
	{"error without a name", "data: {\"error\":{\"message\":\"prompt is too long\"}}\n\n", "|||" + llm.CodeOverflow},
	{"garbled", hi + "event: content_block_delta\ndata: {\"ty\n\n" + finish("end_turn"), "|Hi||" + llm.CodeProviderError},
	{"one message", `{"content":[{"type":"thinking","thinking":"Hm"},{"type":"text","text":"Hi"},{"type":"tool_use","name":"f","input":{"n":1}}],"stop_reason":"tool_use"}`, `Hm|Hi|f{"n":1}|`},
	{"other JSON", `{"choices":[]}`, "|||" + llm.CodeUnreachable},
}

func TestStreamsWholeAndAByteAtATime(t *testing.T) {
	for _, c := range streams {
		for _, body := range []io.Reader{strings.NewReader(c.body), iotest.OneByteReader(strings.NewReader(c.body))} {
			if got := play(body); got.String() != c.want {
				t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
			}
		}
	}
}

func TestACutAtAnyByteNeverPassesForAWholeAnswer(t *testing.T) {
	for _, c := range streams {
		for n := range len(c.body) {
			got := play(io.MultiReader(strings.NewReader(c.body[:n]), iotest.ErrReader(io.ErrUnexpectedEOF)))
			if got.complete() && got.String() != c.want || !got.complete() && (got.ToolCalls != nil || got.Replay != nil) {
				t.Fatalf("%s cut after %d bytes gave %s", c.name, n, got)
			}
		}
	}
}

func TestUsage(t *testing.T) {
	for body, want := range map[string]*llm.Usage{
		hi + finish("end_turn"): {Input: 3, CacheRead: 100, CacheWrite: 20, Output: 7},
		hi + event("message_delta", `"usage":{"input_tokens":5,"cache_read_input_tokens":0,"output_tokens":2}`): {Input: 5, CacheWrite: 20, Output: 2},
		hi: nil,
		delta(0, "text", "Hi") + finish("end_turn"): nil,
	} {
		if got := play(strings.NewReader(body)).Usage; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v; want %+v", body, got, want)
		}
	}
}

func TestThoughtsGoBackUnchangedAndInPlace(t *testing.T) {
	got := play(strings.NewReader(interleaved))
	request := llm.Request{Model: adaptive, Messages: []llm.Message{
		{Role: "assistant", Text: got.text, ToolCalls: got.ToolCalls, Replay: got.Replay}, {Role: "tool", ToolCallID: "a"},
	}}
	const want = `["adaptive",[{"signature":"s1","thinking":"Hm","type":"thinking"},{"text":"Só","type":"text"},{` + redacted + `},` +
		`{"id":"a","input":{"n":1},"name":"f","type":"tool_use"},{"signature":"s2","thinking":"","type":"thinking"},{"id":"b","input":{},"name":"g","type":"tool_use"}]]`
	if back := sent(t, request, "[thinking.type,messages.0.content]"); back != want {
		t.Errorf("got %s\nwant %s", back, want)
	}
	if plain := play(strings.NewReader(start(1, redacted) + hi + finish("end_turn"))); plain.Replay != nil {
		t.Errorf("an answer with no calls kept %s", plain.Replay.Data)
	}
}

// withoutEnds also spoils escapes, with which a name could be spelt.
var withoutEnds = strings.NewReplacer("message_stop", "ping", "stop_reason", "other", `\u00`, `\u01`)

func FuzzStream(f *testing.F) {
	for _, c := range streams {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		got := play(strings.NewReader(body))
		if bytewise := play(iotest.OneByteReader(strings.NewReader(body))); got.String() != bytewise.String() {
			t.Errorf("chunking changed the result from %s to %s", got, bytewise)
		}
		if !utf8.ValidString(got.text + "|" + got.reasoning + "|" + got.failure.Message + got.Incomplete) {
			t.Errorf("invalid UTF-8 in %s", got)
		}
		if got.complete() && strings.TrimSpace(got.text) == "" && len(got.ToolCalls) == 0 {
			t.Error("an empty answer is complete")
		}
		if u := got.Usage; u != nil && min(u.Input, u.Output, u.CacheRead, u.CacheWrite) < 0 {
			t.Errorf("negative usage: %+v", *u)
		}
		for _, call := range got.ToolCalls {
			if !got.complete() || call.Name == "" || !json.Valid(call.Arguments) || !utf8.ValidString(call.ID+" "+call.Name+" "+string(call.Arguments)) {
				t.Errorf("a call that cannot be run or stored: %q in %s", call.ID, got)
			}
		}
		// The comment makes it a stream, since a whole document is its own end.
		if endless := play(strings.NewReader(":\n" + withoutEnds.Replace(body))); endless.complete() {
			t.Errorf("a stream with no end is complete: %s", endless)
		}
		_, turns := conversation([]llm.Message{{Role: "assistant", Text: got.text, ToolCalls: got.ToolCalls, Replay: got.Replay}})
		encoded, err := json.Marshal(turns)
		if calls := gjson.GetBytes(encoded, `0.content.#(type=="tool_use")#`).Array(); err != nil || len(calls) != len(got.ToolCalls) {
			t.Errorf("the answer went back as %s, %v", encoded, err)
		}
	})
}
