//go:build peers

package llamacpp_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"glassbox/internal/e2e/llamacpp"
)

func TestLlamaCppStreamsFromTheTinyModel(t *testing.T) {
	response, err := http.Post(llamacpp.Start(t)+"/chat/completions", "application/json", strings.NewReader(
		`{"model": "tiny", "stream": true, "stream_options": {"include_usage": true},
		  "messages": [{"role": "user", "content": "Hello, 世界"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("status %d, error %v: %s", response.StatusCode, err, body)
	}

	var text, finish string
	var tokens int64
	for chunk := range strings.SplitSeq(string(body), "data: ") {
		text += gjson.Get(chunk, "choices.0.delta.content").String()
		finish += gjson.Get(chunk, "choices.0.finish_reason").String()
		tokens += gjson.Get(chunk, "usage.completion_tokens").Int()
	}
	if !regexp.MustCompile(`^[a-z ]+$`).MatchString(text) || finish != "length" || tokens != llamacpp.ReplyTokens {
		t.Errorf("got %q, finish reason %q and %d tokens; want letters, \"length\" and %d", text, finish, tokens, llamacpp.ReplyTokens)
	}
}
