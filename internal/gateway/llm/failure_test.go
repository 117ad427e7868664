package llm

import (
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestFailureCauses(t *testing.T) {
	const page = "<!DOCTYPE html><html><body>Welcome</body></html>"
	for _, c := range []struct {
		name      string
		status    int
		body      string
		code      string
		retryable bool
		says      string
	}{
		{"wrong key", 401, `{"error":{"message":"Bad key.","code":"invalid_api_key"}}`, CodeAuth, false, "refused the API key (HTTP 401). It said: Bad key."},
		{"Gemini wrong key", 400, `[{"error":{"code":400,"message":"API key not valid."}}]`, CodeAuth, false, "API key not valid"},
		{"forbidden", 403, `{"error":{"message":"Region not supported"}}`, CodeAuth, false, "Region"},
		{"moderation", 403, `{"error":{"message":"Your input was flagged"}}`, CodeRejected, false, "flagged"},
		{"OpenAI model", 404, `{"error":{"message":"No.","code":"model_not_found"}}`, CodeUnknownModel, false, "this model"},
		{"model off limits", 403, `{"error":{"message":"No access.","code":"model_not_found"}}`, CodeUnknownModel, false, "No access"},
		{"Groq retired model", 400, `{"error":{"message":"Gone.","code":"model_decommissioned"}}`, CodeUnknownModel, false, "Gone"},
		{"OpenRouter model", 400, `{"error":{"message":"x is not a valid model ID","code":400}}`, CodeUnknownModel, false, "valid model ID"},
		{"Ollama model", 404, `{"error":"model 'x' not found"}`, CodeUnknownModel, false, "It said: model 'x' not found"},
		{"vLLM model", 404, `{"object":"error","message":"The model x does not exist."}`, CodeUnknownModel, false, "It said: The model x"},
		{"wrong path", 404, `404 page not found`, CodeUnreachable, false, "base URL"},
		{"wrong path to the list", 404, `{"detail":"/models not found"}`, CodeUnreachable, false, "It said: /models"},
		{"web page", 404, page, CodeUnreachable, false, "web page"},
		{"proxy's page", 502, page, CodeProviderError, true, "HTTP 502"},
		{"overflow by code", 400, `{"error":{"message":"Long.","code":"context_length_exceeded"}}`, CodeOverflow, false, "context window"},
		{"overflow by words", 400, `{"error":{"message":"This endpoint's maximum context length is 8192"}}`, CodeOverflow, false, "8192"},
		{"Gemini overflow", 400, `[{"error":{"message":"The input token count (9) exceeds the maximum"}}]`, CodeOverflow, false, "(9)"},
		{"llama.cpp overflow", 400, `{"error":{"code":400,"message":"m","type":"exceed_context_size_error"}}`, CodeOverflow, false, "too long"},
		{"llama.cpp late overflow", 500, `{"error":{"code":500,"message":"Context size has been exceeded."}}`, CodeOverflow, false, "too long"},
		{"upstream overflow", 400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"prompt is too long\"}}"}}}`,
			CodeOverflow, false, "error (prompt is too long)"},
		{"Groq allowance", 413, `{"error":{"message":"Request too large","code":"rate_limit_exceeded"}}`, CodeOverflow, false, "at once"},
		{"rate limit", 429, `{"error":{"message":"Slow down"}}`, CodeRateLimited, true, "Slow down"},
		{"OpenAI quota", 429, `{"error":{"message":"Pay.","type":"insufficient_quota"}}`, CodeQuota, false, "credit"},
		{"OpenRouter credit", 402, `{"error":{"message":"Pay.","code":402}}`, CodeQuota, false, "credit"},
		{"timeout", 408, ``, CodeTimeout, true, "timed out"},
		{"loading", 503, `{"error":{"message":"Loading model"}}`, CodeProviderError, true, "Loading model"},
		{"unknown shape", 422, `{"detail":[{"msg":"field required"}]}`, CodeRejected, false, "field required"},
		{"in stream, numeric code", 0, `{"error":{"code":429,"message":"Busy"}}`, CodeRateLimited, true, "requests. It said: Busy"},
		{"in stream, code as digits", 0, `{"error":{"code":"401","message":"No"}}`, CodeAuth, false, "key"},
		{"in stream, named code", 0, `{"error":{"code":"rate_limit_exceeded"}}`, CodeRateLimited, true, "It said: rate_limit_exceeded"},
		{"in stream, our fault", 0, `{"error":{"type":"invalid_request_error","message":"Bad"}}`, CodeRejected, false, "Bad"},
		{"in stream, a bare string", 0, `"over capacity"`, CodeProviderError, true, "It said: over capacity"},
	} {
		got := Endpoint{APIKey: "sk-secret"}.failure(c.status, nil, c.body)
		if got.Code != c.code || got.Retryable != c.retryable || !strings.Contains(got.Message, c.says) || strings.Contains(got.Message, "<") {
			t.Errorf("%s: got %+v; want %s, retryable %v, saying %q", c.name, *got, c.code, c.retryable, c.says)
		}
	}
	if got := (Endpoint{}).failure(401, nil, ""); !strings.Contains(got.Message, "none is set") {
		t.Errorf("with no key: %s", got.Message)
	}
}

func TestRetryHints(t *testing.T) {
	const noon = "Mon, 02 Nov 2026 12:00:00 GMT"
	for _, c := range []struct {
		status int
		header http.Header
		body   string
		want   time.Duration
	}{
		{429, http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"9"}}, "", 250 * time.Millisecond},
		{429, http.Header{"Retry-After": {"9"}}, "", 9 * time.Second},
		{503, http.Header{"Retry-After": {"1.5"}}, "", 1500 * time.Millisecond},
		{429, http.Header{"Retry-After": {"Mon, 02 Nov 2026 12:00:30 GMT"}, "Date": {noon}}, "", 30 * time.Second},
		{429, http.Header{"Retry-After": {"Mon, 02 Nov 2026 11:00:00 GMT"}, "Date": {noon}}, "", 0},
		{429, http.Header{"Retry-After": {"999999999"}}, "", maxRetryAfter},
		{429, http.Header{"Retry-After": {"-4"}}, "", 0},
		{429, http.Header{"Retry-After": {"soon"}}, "", 0},
		{429, nil, `[{"error":{"details":[{"links":[]},{"retryDelay":"22s"}]}}]`, 22 * time.Second},
		{402, http.Header{"Retry-After": {"2"}}, "", 2 * time.Second},
	} {
		if got := (Endpoint{}).failure(c.status, c.header, c.body); !got.Retryable || got.RetryAfter != c.want {
			t.Errorf("%d %v %s: got %+v; want a retry after %v", c.status, c.header, c.body, *got, c.want)
		}
	}
}

func TestProviderWordsAreSafeToShow(t *testing.T) {
	endpoint := Endpoint{APIKey: "sk-hush/hush0123"}
	for _, body := range []string{
		`{"error":{"message":"Wrong key sk-hush/hush0123."}}`,
		`{"error":{"message":"Wrong key \u0073k-hush\/hush0123."}}`,
		`{"sent":"sk-hush\/hush0123"}`,
		`{"error":{"message":"Wrong key sk-hu******0123."}}`,
		strings.Repeat("é", maxQuoteRunes-8) + endpoint.APIKey + strings.Repeat("é", 50_000),
		"a\x00b\r\nc\xff",
	} {
		got := endpoint.failure(401, nil, body).Message
		if strings.Contains(got, "sk-hu") || strings.Contains(got, "0123") || strings.ContainsAny(got, "\x00\r\n") ||
			!utf8.ValidString(got) || utf8.RuneCountInString(got) > maxQuoteRunes+100 {
			t.Errorf("unsafe message: %q", got)
		}
	}
}
