package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Step is one thing that a streamed reply does. Whatever it sends is flushed at once.
type Step func(*stream)

// Text sends a piece of the answer.
func Text(text string) Step { return delta("content", text) }

// Reasoning sends a piece of the model's reasoning.
func Reasoning(text string) Step { return delta("reasoning_content", text) }

// ToolCall sends a call of a tool, with its arguments, which are JSON, in two pieces.
func ToolCall(id, name, arguments string) Step {
	return func(s *stream) {
		runes := []rune(arguments)
		head := fmt.Sprintf(`"id":%s,"type":"function","function":{"name":%s,`, quote(id), quote(name))
		for _, piece := range [][]rune{runes[:len(runes)/2], runes[len(runes)/2:]} {
			s.chunk(fmt.Sprintf(`"choices":[{"index":0,"delta":{"tool_calls":[{"index":%d,%s"arguments":%s}}]}}]`, s.calls, head, quote(string(piece))))
			head = `"function":{`
		}
		s.calls++
	}
}

// Finish sends a finish reason, such as "stop" or "length".
func Finish(reason string) Step {
	return func(s *stream) {
		s.finished = true
		s.chunk(`"choices":[{"index":0,"delta":{},"finish_reason":` + quote(reason) + `}]`)
	}
}

// Usage sends token counts.
func Usage(input, output int) Step { return CachedUsage(input, 0, output) }

// CachedUsage sends token counts for a prompt of input fresh tokens plus cached ones.
func CachedUsage(input, cached, output int) Step {
	return func(s *stream) {
		s.chunk(fmt.Sprintf(`"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
			`"prompt_tokens_details":{"cached_tokens":%d}}`, input+cached, output, input+cached+output, cached))
	}
}

// KeepAlive sends a comment, which proves the connection but is no progress.
func KeepAlive() Step { return Raw(": keep-alive\n\n") }

// Raw sends bytes as they are.
func Raw(bytes string) Step { return func(s *stream) { s.send(bytes) } }

// Pause waits for d, or until the client hangs up.
func Pause(d time.Duration) Step { return func(s *stream) { await(s, time.After(d)) } }

// PauseUntil waits until t, so that a long reply keeps its pace without drifting.
func PauseUntil(t time.Time) Step { return func(s *stream) { Pause(time.Until(t))(s) } }

// Wait holds the reply until release is closed or sent on, or the client hangs up. Wait(nil) hangs.
func Wait(release <-chan struct{}) Step { return func(s *stream) { await(s, release) } }

// Call runs f when the reply reaches this point.
func Call(f func()) Step { return func(*stream) { f() } }

// Error sends an error object under HTTP 200, and ends the stream.
func Error(code, message string) Step {
	return func(s *stream) {
		s.send("data: " + errorJSON(code, message) + "\n\n")
		s.ended = true
	}
}

// End closes the body in good order, but with no finish reason or [DONE] added.
func End() Step { return func(s *stream) { s.ended = true } }

// Cut drops the connection in the middle of the body.
func Cut() Step { return func(*stream) { panic(http.ErrAbortHandler) } }

type stream struct {
	w        http.ResponseWriter
	gone     <-chan struct{}
	model    string // as JSON
	calls    int
	finished bool
	ended    bool
}

func (s *stream) send(bytes string) {
	if _, err := io.WriteString(s.w, bytes); err != nil || http.NewResponseController(s.w).Flush() != nil {
		s.ended = true
	}
}

// chunk wraps fields in an envelope of a real provider's size, so that benchmarks parse as much as real traffic.
func (s *stream) chunk(fields string) {
	s.send(`data: {"id":"chatcmpl-scripted0123456789abcdefghij","object":"chat.completion.chunk","created":1790000000,` +
		`"model":` + s.model + `,"system_fingerprint":"fp_0123456789",` + fields + "}\n\n")
}

func delta(field, text string) Step {
	return func(s *stream) {
		s.chunk(`"choices":[{"index":0,"delta":{"` + field + `":` + quote(text) + `},"logprobs":null,"finish_reason":null}]`)
	}
}

func await[T any](s *stream, ready <-chan T) {
	select {
	case <-ready:
	case <-s.gone:
		s.ended = true
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}
