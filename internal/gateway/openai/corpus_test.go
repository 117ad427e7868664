package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
	"unicode/utf8"

	"glassbox/internal/gateway/llm"
)

// outcome is everything that one call of Stream gave.
type outcome struct {
	llm.Result
	text, reasoning string
	err             error
}

func (o outcome) kind() string {
	switch {
	case o.err != nil:
		return "error"
	case o.Incomplete != "":
		return "incomplete"
	}
	return "complete"
}

func (o outcome) failure() llm.Error {
	if failure, ok := errors.AsType[*llm.Error](o.err); ok {
		return *failure
	}
	return llm.Error{}
}

func ask(ctx context.Context, driver *Driver, endpoint llm.Endpoint) (got outcome) {
	request := llm.Request{Model: "m", Messages: []llm.Message{{Role: "user", Text: "Hi"}}}
	got.Result, got.err = driver.Stream(ctx, endpoint, request, func(delta llm.Delta) {
		got.text += delta.Text
		got.reasoning += delta.Reasoning
	})
	return got
}

// bodyTransport answers with a body whose every read the test decides, which a socket would not allow.
type bodyTransport func(context.Context) io.Reader

func (body bodyTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {"text/event-stream"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(body(r.Context()))}, nil
}

var offline = llm.Endpoint{BaseURL: "http://provider.invalid/v1"}

func driverFor(body bodyTransport) *Driver { return New(&http.Client{Transport: body}) }

func play(body io.Reader) outcome {
	return ask(context.Background(), driverFor(func(context.Context) io.Reader { return body }), offline)
}

func randomChunks(body string, seed uint64) io.Reader {
	random := rand.New(rand.NewPCG(seed, 0))
	var chunks []io.Reader
	for body != "" {
		n := min(len(body), 1+random.IntN(1<<random.IntN(9)))
		chunks, body = append(chunks, strings.NewReader(body[:n])), body[n:]
	}
	return io.MultiReader(chunks...)
}

// verdict has the shape of the corpus's .json files.
type verdict struct {
	Text, Reasoning, Outcome string
	ToolCalls                []verdictCall `json:"tool_calls"`
	Usage                    verdictUsage
}

type verdictCall struct {
	Name      string
	Arguments any
}

type verdictUsage struct {
	Input  *int `json:"input_tokens"`
	Output *int `json:"output_tokens"`
}

func (o outcome) verdict() verdict {
	v := verdict{Text: o.text, Reasoning: o.reasoning, Outcome: o.kind(), ToolCalls: []verdictCall{}}
	for _, call := range o.ToolCalls {
		var arguments any
		_ = json.Unmarshal(call.Arguments, &arguments) // Left nil, it matches no expected call.
		v.ToolCalls = append(v.ToolCalls, verdictCall{call.Name, arguments})
	}
	if u := o.Usage; u != nil {
		v.Usage = verdictUsage{new(u.Input + u.CacheRead + u.CacheWrite), &u.Output}
	}
	return v
}

type corpusCase struct {
	name, body string
	want       verdict
}

func corpus(t testing.TB) (cases []corpusCase) {
	paths, _ := filepath.Glob("testdata/streams/*.sse")
	if len(paths) == 0 {
		t.Fatal("no streams found")
	}
	for _, path := range paths {
		body, bodyErr := os.ReadFile(path)
		expected, expectedErr := os.ReadFile(strings.TrimSuffix(path, ".sse") + ".json")
		c := corpusCase{name: filepath.Base(path), body: string(body)}
		if err := errors.Join(bodyErr, expectedErr, json.Unmarshal(expected, &c.want)); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func TestCorpus(t *testing.T) {
	for _, c := range corpus(t) {
		t.Run(c.name, func(t *testing.T) {
			feeds := []io.Reader{strings.NewReader(c.body), iotest.OneByteReader(strings.NewReader(c.body))}
			for seed := range uint64(25) {
				feeds = append(feeds, randomChunks(c.body, seed))
			}
			for i, feed := range feeds {
				if got := play(feed); !reflect.DeepEqual(got.verdict(), c.want) {
					t.Fatalf("feed %d gave %+v\nwant %+v", i, got, c.want)
				}
			}
		})
	}
}

func TestACutAtAnyByteNeverPassesForAWholeAnswer(t *testing.T) {
	for _, c := range corpus(t) {
		for n := range len(c.body) {
			got := play(io.MultiReader(strings.NewReader(c.body[:n]), iotest.ErrReader(io.ErrUnexpectedEOF)))
			switch {
			case got.kind() == "complete" && (got.text != c.want.Text || len(got.ToolCalls) != len(c.want.ToolCalls) || c.want.Outcome != "complete"),
				got.kind() != "complete" && got.ToolCalls != nil,
				got.err != nil && c.want.Outcome != "error" && (got.text+got.reasoning != "" || !got.failure().Retryable):
				t.Fatalf("%s cut after %d bytes gave %+v", c.name, n, got)
			}
		}
	}
}

func FuzzStream(f *testing.F) {
	for i, c := range corpus(f) {
		f.Add(c.body, uint64(i))
	}
	f.Add(`{"choices":[{"message":{"content":"Hi"}}],"usage":{"prompt_tokens":2,"completion_tokens":1,"cost":1e-5}}`, uint64(0))
	f.Add(sse(delta(`"content":"<thought>a","extra_content":{"google":{"thought":true,"thought_signature":"s"}}`),
		delta(`"reasoning_details":[{"type":"reasoning.text","text":"a"}],"tool_calls":[{"function":{"name":"f"}}]`), stop), uint64(0))
	f.Fuzz(func(t *testing.T, body string, seed uint64) {
		got, chunked := play(strings.NewReader(body)), play(randomChunks(body, seed))
		if !reflect.DeepEqual(got.verdict(), chunked.verdict()) || got.Incomplete != chunked.Incomplete || got.failure().Message != chunked.failure().Message {
			t.Errorf("chunking changed the result from %+v to %+v", got, chunked)
		}
		if !utf8.ValidString(got.text) || !utf8.ValidString(got.reasoning) || !utf8.ValidString(got.failure().Message+got.Incomplete) {
			t.Errorf("invalid UTF-8 in %+v", got)
		}
		if got.err != nil && got.failure().Code == "" {
			t.Errorf("an error without a code: %v", got.err)
		}
		if got.kind() == "complete" && strings.TrimSpace(got.text) == "" && len(got.ToolCalls) == 0 {
			t.Error("an empty answer is complete")
		}
		if u := got.Usage; u != nil && min(u.Input, u.Output, u.CacheRead, u.CacheWrite) < 0 {
			t.Errorf("negative usage: %+v", *u)
		}
		for _, call := range got.ToolCalls {
			if got.kind() != "complete" || call.Name == "" || !json.Valid(call.Arguments) || !utf8.ValidString(call.ID+" "+call.Name+" "+string(call.Arguments)) {
				t.Errorf("a call that cannot be run or stored: %q in %+v", []string{call.ID, call.Name, string(call.Arguments)}, got)
			}
		}
		// The comment makes it a stream, since a whole document is its own end.
		if endless := play(strings.NewReader(":\n" + withoutEnds.Replace(body))); endless.kind() == "complete" {
			t.Errorf("a stream with no end is complete: %+v", endless)
		}
	})
}

// withoutEnds also spoils escapes, with which a name could be spelt.
var withoutEnds = strings.NewReplacer("[DONE]", "{}", "finish_reason", "other", `\u00`, `\u01`)

// FuzzDeltas holds that it makes no difference where a provider cuts its text, be that inside a tag or a character.
func FuzzDeltas(f *testing.F) {
	for i, text := range []string{"Hi 🙂 \\ud83d \uFFFD", " <think>\na < b</think>\n\nc", "</think>a", "<think>a</thi", "<thin", "\n\n"} {
		f.Add(text, uint64(i))
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		streamed := func(size func() int) outcome {
			var events []string
			for units := utf16.Encode([]rune(text)); len(units) > 0; {
				n, escaped := min(len(units), size()), ""
				for _, unit := range units[:n] {
					escaped += fmt.Sprintf(`\u%04x`, unit)
				}
				events, units = append(events, delta(`"content":"`+escaped+`"`)), units[n:]
			}
			return play(strings.NewReader(sse(append(events, stop)...)))
		}
		random := rand.New(rand.NewPCG(seed, 0))
		whole, cut := streamed(func() int { return len(text) }), streamed(func() int { return 1 + random.IntN(4) })
		if !reflect.DeepEqual(whole.verdict(), cut.verdict()) {
			t.Errorf("whole it gave %+v, and cut %+v", whole, cut)
		}
		if !strings.Contains(text, "think>") && strings.TrimSpace(text) != "" && cut.text != string([]rune(text)) {
			t.Errorf("it became %q", cut.text)
		}
	})
}
