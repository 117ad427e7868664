package openai

import (
	"context"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"glassbox/internal/gateway/llm"
)

// paced sends each piece after gap, then keep-alives for ever.
func paced(gap time.Duration, pieces ...string) bodyTransport {
	return func(ctx context.Context) io.Reader {
		reader, writer := io.Pipe()
		context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
		go func() {
			for i := 0; ; i++ {
				piece := ": keep-alive\n\n" + sse(content(""))
				if i < len(pieces) {
					piece = pieces[i]
				}
				select {
				case <-time.After(gap):
					_, _ = io.WriteString(writer, piece)
				case <-ctx.Done():
					return
				}
			}
		}()
		return reader
	}
}

func TestStreamsThatNeverClose(t *testing.T) {
	hi, usage := sse(content("Hi")), sse(`{"usage":{"prompt_tokens":1,"completion_tokens":1}}`)
	for name, c := range map[string]struct {
		body     bodyTransport
		after    time.Duration
		code     string
		hasUsage bool
	}{
		"keep-alives are no progress":   {paced(7 * time.Second), 10 * time.Minute, llm.CodeTimeout, false},
		"tokens are":                    {paced(9*time.Minute, slices.Repeat([]string{hi}, 3)...), 37 * time.Minute, llm.CodeTimeout, false},
		"so is held-back text":          {paced(9*time.Minute, sse(content("<"))), 19 * time.Minute, llm.CodeTimeout, false},
		"usage may follow the finish":   {paced(2*time.Second, hi, sse(stop), usage), 7 * time.Second, "", true},
		"the body's end is not awaited": {paced(time.Second, hi, sse(done)), 2250 * time.Millisecond, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				got := ask(t.Context(), driverFor(c.body), offline)
				if time.Since(start) != c.after || got.failure().Code != c.code || (c.code == "") != (got.kind() == "complete") || (got.Usage != nil) != c.hasUsage {
					t.Errorf("after %v got %+v; want %q after %v", time.Since(start), got, c.code, c.after)
				}
			})
		})
	}
}

func TestAModelListThatNeverEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := driverFor(paced(7*time.Second)).Models(t.Context(), offline)
		if got := (outcome{err: err}).failure(); got.Code != llm.CodeTimeout {
			t.Errorf("got %v; want a timeout", err)
		}
	})
}
