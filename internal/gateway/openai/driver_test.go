package openai

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/scripted"
)

func always(reply scripted.Reply) *scripted.Provider {
	return scripted.New(func(scripted.Request) scripted.Reply { return reply })
}

func serve(t *testing.T, provider http.Handler) llm.Endpoint {
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	return llm.Endpoint{BaseURL: server.URL + "/v1/", APIKey: "sk-secret"}
}

func newDriver() *Driver { return New(llm.NewHTTPClient()) }

func TestRequest(t *testing.T) {
	provider := always(scripted.Say("Hello there."))
	provider.Key = "sk-secret"
	endpoint := serve(t, provider)
	request := llm.Request{Model: "m", MaxOutputTokens: 9, Messages: []llm.Message{{Role: "system", Text: "Be brief."}, {Role: "user", Text: "\"Hi\"\x00"}}}
	var deltas []string
	result, err := newDriver().Stream(t.Context(), endpoint, request, func(d llm.Delta) { deltas = append(deltas, d.Text) })
	if err != nil || result.Incomplete != "" || *result.Usage != (llm.Usage{Input: 10, Output: 2}) || !slices.Equal(deltas, []string{"Hello ", "there."}) {
		t.Fatalf("got %q, %+v, %v", deltas, result, err)
	}
	seen := provider.Requests()[0]
	if seen.Model != "m" || seen.Cap != 9 || len(seen.Messages) != 2 || seen.Last() != "\"Hi\"\x00" ||
		!gjson.GetBytes(seen.Body, "stream").Bool() || !gjson.GetBytes(seen.Body, "stream_options.include_usage").Bool() {
		t.Errorf("the provider saw %s", seen.Body)
	}
}

func TestExactlyOneCapField(t *testing.T) {
	for endpoint, completion := range map[llm.Endpoint]bool{
		{Preset: "openai"}: true, {Preset: "groq"}: true, {Preset: "azure"}: true,
		{Preset: "deepseek"}: false, {Preset: "gemini"}: false, {Preset: "vllm"}: false,
		{Preset: "openrouter"}: false, {Preset: "ollama"}: false, {Preset: "llamacpp"}: false, {Preset: "other"}: false,
		{Preset: "other", BaseURL: "https://api.openai.com/v1"}:            true,
		{Preset: "other", BaseURL: "https://x.openai.azure.com/openai/v1"}: true,
	} {
		body, _ := newChatRequest(flavourOf(endpoint), llm.Request{MaxOutputTokens: 9})
		if (body["max_tokens"] == 9) == completion || (body["max_completion_tokens"] == 9) != completion {
			t.Errorf("%+v: got %+v", endpoint, body)
		}
	}
	provider := always(scripted.Say("Hi"))
	endpoint := serve(t, provider)
	endpoint.APIKey = ""
	ask(t.Context(), newDriver(), endpoint)
	if seen := provider.Requests()[0]; strings.Contains(string(seen.Body), "max_") || seen.Header["Authorization"] != nil {
		t.Errorf("with no cap and no key the provider saw %s and %v", seen.Body, seen.Header)
	}
}

func TestFaultsOverHTTP(t *testing.T) {
	locked := always(scripted.Say("Hi"))
	locked.Key = "another key"
	elsewhere := always(scripted.Say("Hi"))
	redirect := scripted.Reply{Status: http.StatusTemporaryRedirect}.WithHeader("Location", serve(t, elsewhere).BaseURL+"chat/completions")
	untrusted := httptest.NewUnstartedServer(elsewhere)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	withURL := func(url string) llm.Endpoint { return llm.Endpoint{BaseURL: url} }

	for name, c := range map[string]struct {
		endpoint llm.Endpoint
		want     llm.Error
	}{
		"wrong key": {serve(t, locked), llm.Error{Code: llm.CodeAuth, Message: "provided: [key]"}},
		"rate limit": {serve(t, always(scripted.Fail(429, "", "Slow down").WithHeader("Retry-After", "3"))),
			llm.Error{Code: llm.CodeRateLimited, Message: "Slow down", Retryable: true, RetryAfter: 3 * time.Second}},
		"key in a streamed error": {serve(t, always(scripted.Stream(scripted.Error("", "Lost sk-secret")))),
			llm.Error{Code: llm.CodeProviderError, Message: "Lost [key]", Retryable: true}},
		"cut before output": {serve(t, always(scripted.Stream(scripted.KeepAlive(), scripted.Cut()))),
			llm.Error{Code: llm.CodeUnreachable, Message: "closed the connection", Retryable: true}},
		"cut before headers": {serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			panic(http.ErrAbortHandler)
		})), llm.Error{Code: llm.CodeUnreachable, Message: "closed the connection", Retryable: true}},
		"redirect":      {serve(t, always(redirect)), llm.Error{Code: llm.CodeUnreachable, Message: "redirects to"}},
		"plain text":    {serve(t, always(scripted.Reply{Status: 200, Body: "It works"})), llm.Error{Code: llm.CodeUnreachable, Message: "not as a model API"}},
		"missing /v1":   {withURL(strings.TrimSuffix(serve(t, elsewhere).BaseURL, "/v1/")), llm.Error{Code: llm.CodeUnreachable, Message: "ends in /v1"}},
		"certificate":   {withURL(untrusted.URL), llm.Error{Code: llm.CodeUnreachable, Message: "not trusted"}},
		"https to http": {withURL(strings.Replace(serve(t, elsewhere).BaseURL, "http", "https", 1)), llm.Error{Code: llm.CodeUnreachable, Message: "speaks http"}},
		"no scheme":     {withURL("provider.invalid:8080/v1"), llm.Error{Code: llm.CodeUnreachable, Message: "not an http"}},
		"broken key":    {llm.Endpoint{BaseURL: serve(t, elsewhere).BaseURL, APIKey: "a\nb"}, llm.Error{Code: llm.CodeAuth, Message: "line break"}},
	} {
		got := ask(t.Context(), newDriver(), c.endpoint).failure()
		if strings.Contains(got.Message, c.want.Message) {
			got.Message = c.want.Message
		}
		if got != c.want {
			t.Errorf("%s: got %+v; want %+v", name, got, c.want)
		}
	}
	if len(elsewhere.Requests()) != 0 {
		t.Error("a request went where it should not")
	}
}

func TestRefusedConnection(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	host := server.Listener.Addr().String()
	got := ask(t.Context(), newDriver(), llm.Endpoint{BaseURL: "http://name:hush@" + host + "/v1?key=hush"}).failure()
	if got.Code != llm.CodeUnreachable || !got.Retryable || !strings.Contains(got.Message, host+": the connection was refused") || strings.Contains(got.Message, "hush") {
		t.Errorf("got %+v", got)
	}
}

func TestCutAfterOutputKeepsTheText(t *testing.T) {
	got := ask(t.Context(), newDriver(), serve(t, always(scripted.Stream(scripted.Reasoning("Hm."), scripted.Text("So far"), scripted.Cut()))))
	if got.kind() != "incomplete" || got.text != "So far" || got.reasoning != "Hm." || got.Usage != nil {
		t.Errorf("got %+v", got)
	}
}

func TestCancellingHangsUp(t *testing.T) {
	provider := always(scripted.Stream(scripted.Text("Hi"), scripted.Wait(nil)))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := newDriver().Stream(ctx, serve(t, provider), llm.Request{}, func(llm.Delta) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-provider.Requests()[0].Gone
}

func TestConcurrentStreamsLeaveTheirConnectionsForReuse(t *testing.T) {
	const streams = 120 // More than a default transport keeps.
	var arrived sync.WaitGroup
	server := httptest.NewUnstartedServer(scripted.New(func(scripted.Request) scripted.Reply {
		arrived.Done()
		return scripted.Stream(scripted.Call(arrived.Wait), scripted.Text("Hi"), scripted.Raw(sse(done)), scripted.Pause(time.Millisecond), scripted.End())
	}))
	var connections atomic.Int32
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	driver := newDriver()
	// A busy machine may miss the short wait for a body's end, so one round of full reuse is proof enough.
	for range 10 {
		connections.Store(0)
		arrived.Add(streams)
		var round sync.WaitGroup
		for range streams {
			round.Go(func() { ask(t.Context(), driver, llm.Endpoint{BaseURL: server.URL + "/v1"}) })
		}
		if round.Wait(); connections.Load() == 0 {
			return
		}
	}
	t.Errorf("every round made new connections, the last %d", connections.Load())
}
