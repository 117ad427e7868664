package anthropic

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/scripted"
)

func serve(t *testing.T, handler http.Handler) llm.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return llm.Endpoint{BaseURL: server.URL, APIKey: "sk-secret"}
}

func always(reply scripted.Reply) *scripted.Provider {
	provider := scripted.New(func(scripted.Request) scripted.Reply { return reply })
	provider.Key = "sk-secret"
	return provider
}

func TestAnyFormOfTheBaseURL(t *testing.T) {
	provider := always(scripted.Say("Hello there."))
	for _, path := range []string{"", "/", "/v1", "/v1/", "/v1/messages"} {
		endpoint := serve(t, provider)
		endpoint.BaseURL += path
		if got := ask(llm.NewHTTPClient(), endpoint, llm.Request{}); got.String() != "|Hello there.||" || *got.Usage != (llm.Usage{Input: 10, Output: 2}) {
			t.Errorf("%q: got %s", path, got)
		}
	}
	if header := provider.Requests()[0].Header; header.Get("X-Api-Key") != "sk-secret" || header.Get("Anthropic-Version") != "2023-06-01" {
		t.Errorf("the provider saw %v", header)
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		reply scripted.Reply
		want  llm.Error
	}{
		{scripted.Fail(529, "overloaded_error", "Overloaded"), llm.Error{Code: llm.CodeProviderError, Retryable: true}},
		{scripted.Stream(scripted.Error("overloaded_error", "Overloaded")), llm.Error{Code: llm.CodeProviderError, Retryable: true}},
		{scripted.Fail(429, "rate_limit_error", "Slow").WithHeader("Retry-After", "3"), llm.Error{Code: llm.CodeRateLimited, Retryable: true, RetryAfter: 3 * time.Second}},
		{scripted.Fail(400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum"), llm.Error{Code: llm.CodeOverflow}},
		{scripted.Fail(400, "invalid_request_error", "input length and `max_tokens` exceed context limit"), llm.Error{Code: llm.CodeOverflow}},
		{scripted.Fail(400, "invalid_request_error", "Your credit balance is too low"), llm.Error{Code: llm.CodeQuota}},
		{scripted.Fail(401, "authentication_error", "invalid x-api-key sk-secret"), llm.Error{Code: llm.CodeAuth}},
		{scripted.Fail(404, "not_found_error", "model: claude"), llm.Error{Code: llm.CodeUnknownModel}},
	} {
		got := ask(llm.NewHTTPClient(), serve(t, always(c.reply)), llm.Request{}).failure
		if c.want.Message = got.Message; got != c.want || strings.Contains(got.Message, "sk-secret") {
			t.Errorf("%s: got %+v", c.reply.Body, got)
		}
	}
}

func TestModelsArePaged(t *testing.T) {
	list := func(pages map[string]string) ([]llm.ListedModel, error) {
		return New(llm.NewHTTPClient()).Models(t.Context(), serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, pages[r.URL.Query().Get("after_id")])
		})))
	}
	models, err := list(map[string]string{
		"":     `{"data":[{"id":"tiny"}],"has_more":true,"last_id":"tiny"}`,
		"tiny": `{"data":[{"id":"claude-opus-5","max_input_tokens":200000,"max_tokens":64000,"capabilities":{"image_input":{"supported":true}}}]}`,
	})
	encoded, _ := json.Marshal(models)
	got := gjson.GetBytes(encoded, "#.[ID,ContextWindow,MaxOutputTokens,TakesImages,TakesTools]").Raw
	if err != nil || got != `[["claude-opus-5",200000,64000,true,true],["tiny",0,0,null,null]]` {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := list(map[string]string{"": `{"data":[],"has_more":true}`}); err == nil || !strings.Contains(err.Error(), "does not end") {
		t.Errorf("an endless list gave %v", err)
	}
}
