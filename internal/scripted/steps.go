package scripted

import (
	"encoding/json"
	"io"
	"net/http"
	"time"
)

// Step is one thing that a streamed reply does. Whatever it sends is flushed at once.
type Step func(*stream)

// Text sends a piece of the answer.
func Text(text string) Step { return func(s *stream) { s.format.text(text) } }

// Reasoning sends a piece of the model's reasoning.
func Reasoning(text string) Step { return func(s *stream) { s.format.reasoning(text) } }

// ToolCall sends a call of a tool, with its arguments, which are JSON, in two pieces.
func ToolCall(id, name, arguments string) Step {
	return func(s *stream) {
		runes := []rune(arguments)
		s.format.toolCall(id, name, string(runes[:len(runes)/2]), string(runes[len(runes)/2:]))
		s.calls++
	}
}

// Finish sends a finish reason, such as "stop" or "length".
func Finish(reason string) Step {
	return func(s *stream) {
		s.finished = true
		s.format.finish(reason)
	}
}

// Usage sends token counts.
func Usage(input, output int) Step { return CachedUsage(input, 0, output) }

// CachedUsage sends token counts for a prompt of input fresh tokens plus cached ones.
func CachedUsage(input, cached, output int) Step {
	return func(s *stream) { s.format.usage(input, cached, output) }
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

// Repeat plays the steps that each(i) gives, for every i below n. It makes each only when it is due.
func Repeat(n int, each func(i int) []Step) Step {
	return func(s *stream) {
		for i := range n {
			for _, step := range each(i) {
				if step(s); s.ended {
					return
				}
			}
		}
	}
}

// Error sends an error object under HTTP 200, and ends the stream.
func Error(code, message string) Step {
	return func(s *stream) {
		s.format.fail(code, message)
		s.ended = true
	}
}

// End closes the body in good order, but with no finish reason or [DONE] added.
func End() Step { return func(s *stream) { s.ended = true } }

// Cut drops the connection in the middle of the body.
func Cut() Step { return func(*stream) { panic(http.ErrAbortHandler) } }

// format writes steps in one provider's way.
type format interface {
	begin()
	text(string)
	reasoning(string)
	toolCall(id, name string, pieces ...string)
	finish(reason string)
	usage(input, cached, output int)
	fail(code, message string)
	end()
}

type stream struct {
	format   format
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
