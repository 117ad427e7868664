package gateway

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
)

func TestChatAccountsForEveryRequest(t *testing.T) {
	var (
		paid     = priced("2", "10")
		hello    = scripted.Say("Hello there")
		busy     = scripted.Fail(429, "rate_limit_exceeded", "Slow down").WithHeader("Retry-After-Ms", "5")
		cached   = scripted.Stream(scripted.Text("Hi"), scripted.CachedUsage(100, 900, 50))
		reported = scripted.Stream(scripted.Text("Hi"), scripted.Raw(`data: {"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":2,"cost":0.5}}`+"\n\n"))
		cut      = scripted.Stream(scripted.Text("Hel"), scripted.Cut())
	)
	type replies = []scripted.Reply
	for _, tc := range []struct {
		name               string
		prices             provider.Prices
		replies            replies
		code, cost, ledger string
	}{
		{"priced", paid, replies{hello}, "", "$0.00004", "ok {10 2 0 0} $0.00004"},
		{"no price", provider.Prices{}, replies{hello}, "", "$?", "ok {10 2 0 0} $?"},
		{"half a price", provider.Prices{Input: dollars("0")}, replies{hello}, "", "$?", "ok {10 2 0 0} $?"},
		{"no usage", paid, replies{scripted.Stream(scripted.Text("Hi"))}, "", "$?", "ok ? $?"},
		{"free with no usage", priced("0", "0"), replies{cut}, "", "$0", "incomplete ? $0"},
		{"cached at the input price", paid, replies{cached}, "", "$0.0025", "ok {100 50 900 0} $0.0025"},
		{"cached at its own price", provider.Prices{Input: paid.Input, Output: paid.Output, CacheRead: dollars("0.2")}, replies{cached},
			"", "$0.00088", "ok {100 50 900 0} $0.00088"},
		{"the provider's figure wins", paid, replies{reported}, "", "$0.5", "ok {10 2 0 0} $0.5"},
		{"cut", paid, replies{cut, hello}, "", "$?", "incomplete ? $?"},
		{"no retry after text", paid, replies{scripted.Stream(scripted.Text("Hel"), scripted.Error("server_error", "Oops")), hello},
			llm.CodeProviderError, "$?", "error provider_error ? $?"},
		{"no retry after reasoning", paid, replies{scripted.Stream(scripted.Reasoning("Hm"), scripted.Error("server_error", "Oops")), hello},
			llm.CodeProviderError, "$?", "error provider_error ? $?"},
		{"no retry of a refused key", paid, replies{scripted.Fail(401, "invalid_api_key", "No"), hello},
			llm.CodeAuth, "$?", "error provider_auth unserved $?"},
		{"refusals leave the cost known", paid, replies{busy, scripted.Stream(scripted.Error("overloaded", "Busy")), hello}, "", "$0.00004",
			"error provider_rate_limited unserved $?; error provider_error unserved $?; ok {10 2 0 0} $0.00004"},
		{"silence may have been billed", paid, replies{scripted.Stream(scripted.Cut()), hello}, "", "$?",
			"error provider_unreachable ? $?; ok {10 2 0 0} $0.00004"},
		{"a billed failure adds up", paid, replies{scripted.Stream(scripted.Usage(10, 0), scripted.Error("overloaded", "Busy")), hello}, "", "$0.00006",
			"error provider_error {10 0 0 0} $0.00002; ok {10 2 0 0} $0.00004"},
		{"attempts run out", paid, replies{busy}, llm.CodeRateLimited, "$?",
			strings.Repeat("error provider_rate_limited unserved $?; ", 3) + "error provider_rate_limited unserved $?"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := newFixture(t)
			server := f.script(tc.prices, tc.replies...)
			answer, err := f.gateway.Chat(t.Context(), f.call("Hi"), Observer{})
			same(t, "error", codeOf(err), tc.code)
			same(t, "cost", money(answer.Cost), tc.cost)
			same(t, "ledger", f.ledger(), tc.ledger)
			same(t, "rows", len(f.rows()), len(server.Requests()))
		})
	}
}

func TestChatShowsItsRetriesAndWaitsAsAsked(t *testing.T) {
	f := newFixture(t)
	f.script(priced("1", "1"), scripted.Fail(429, "", "Slow down").WithHeader("Retry-After-Ms", "700"), scripted.Say("Hello there"))
	call, started := f.call("Hi"), time.Now()
	var heard []string
	_, err := f.gateway.Chat(t.Context(), call, Observer{
		Sending: func() { heard = append(heard, "sending:"+string(f.rows()[0].Status)) },
		Delta:   func(d llm.Delta) { heard = append(heard, d.Text) },
		Retry:   func(r Retry) { heard = append(heard, fmt.Sprint(r.Attempt, r.Backoff, " ", r.Code)) },
	})
	f.ok(err)
	same(t, "events", strings.Join(heard, "|"), "sending:open|1 700ms provider_rate_limited|sending:open|Hello |there")
	same(t, "waited", time.Since(started) >= 700*time.Millisecond, true)

	row := f.rows()[0]
	same(t, "row", fmt.Sprint(row.UserID, row.UserEmail, row.ConversationID, row.MessageID, row.Purpose, row.Category, row.Model, row.Attempt),
		fmt.Sprint(f.userID, "admin@example.com", call.ConversationID, call.MessageID, "chat", "coding", call.Route.Model.Ref, 2))
	same(t, "timings", row.FirstToken != nil && row.Latency != nil && *row.FirstToken <= *row.Latency, true)
	same(t, "a refusal has no first token", f.rows()[1].FirstToken, nil)
}

func TestBackoff(t *testing.T) {
	const s = time.Second
	for _, tc := range []struct {
		attempt                    int
		asked, waited, least, most time.Duration
		final                      string
	}{
		{attempt: 1, least: s / 5, most: 2 * s / 5},
		{attempt: 3, waited: s, least: 4 * s / 5, most: 8 * s / 5},
		{attempt: 4, final: "Busy. Glassbox tried 4 times."},
		{attempt: 2, waited: 15 * s, final: "Busy. Glassbox tried 2 times."},
		{attempt: 2, waited: 15 * s, asked: 40 * s, least: 40 * s, most: 40 * s},
		{attempt: 2, waited: 90 * s, asked: 40 * s, final: "a wait of 40 s, and Glassbox waits at most 2 minutes"},
		{attempt: 1, asked: 24 * time.Hour, final: "a wait of 24 hours"},
	} {
		for range 50 {
			backoff, final := nextBackoff(&llm.Error{Message: "Busy", RetryAfter: tc.asked}, tc.attempt, tc.waited, false)
			if backoff < tc.least || backoff > tc.most || (final == nil) != (tc.final == "") || final != nil && !strings.Contains(final.Message, tc.final) {
				t.Fatalf("%+v: got %v, %v", tc, backoff, final)
			}
		}
	}
}

func TestRefusedConnectionIsUnserved(t *testing.T) {
	f := newFixture(t)
	f.add("other", f.refusingURL(), modelOf("acme", "small", priced("1", "1")))
	var waits time.Duration
	_, err := f.gateway.Chat(t.Context(), f.call("Hi"), Observer{Retry: func(r Retry) { waits += r.Backoff }})
	mentions(t, err, "the connection was refused")
	same(t, "waits are short", waits < 3*time.Second, true)
	same(t, "unserved rows", strings.Count(f.ledger(), "error provider_unreachable unserved"), maxAttempts)
}

func TestCancelling(t *testing.T) {
	for name, tc := range map[string]struct {
		reply    scripted.Reply
		observer func(cancel func()) Observer
		ledger   string
	}{
		"before the call": {scripted.Say("Hi"), func(cancel func()) Observer { cancel(); return Observer{} }, ""},
		"before sending": {scripted.Say("Hi"), func(cancel func()) Observer { return Observer{Sending: cancel} },
			"incomplete cancelled unserved $?"},
		"mid-reply": {scripted.Stream(scripted.Text("Hel"), scripted.Wait(nil)),
			func(cancel func()) Observer { return Observer{Delta: func(llm.Delta) { cancel() }} }, "incomplete cancelled ? $?"},
		"while waiting": {scripted.Fail(503, "", "Busy").WithHeader("Retry-After", "100"),
			func(cancel func()) Observer { return Observer{Retry: func(Retry) { cancel() }} }, "error provider_error unserved $?"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.script(priced("1", "1"), tc.reply)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			_, err := f.gateway.Chat(ctx, f.call("Hi"), tc.observer(cancel))
			same(t, "error", err, context.Canceled)
			same(t, "ledger", f.ledger(), tc.ledger)
		})
	}
}

func TestOwnAddressIsCaughtButAnotherGlassboxIsNot(t *testing.T) {
	f := newFixture(t)
	for instance, code := range map[string]string{f.instance: CodeOwnAddress, "another-instance": ""} {
		server := scripted.New(func(scripted.Request) scripted.Reply { return scripted.Say("Hi").WithHeader(InstanceHeader, instance) })
		f.start(Environment{ProviderURL: f.serve(server), Model: "small"})
		_, err := f.gateway.Chat(t.Context(), f.call("Hi"), Observer{})
		same(t, "error", codeOf(err), code)
		same(t, "requests", len(server.Requests()), 1)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	f := newFixture(t)
	elsewhere := scripted.New(func(scripted.Request) scripted.Reply { return scripted.Say("Hi") })
	f.add("other", f.serve(http.RedirectHandler(f.serve(elsewhere)+"/chat/completions", http.StatusTemporaryRedirect)), modelOf("acme", "small", provider.Prices{}))
	_, err := f.gateway.Chat(t.Context(), f.call("Hi"), Observer{})
	mentions(t, err, "redirects")
	same(t, "requests elsewhere", len(elsewhere.Requests()), 0)
}

func TestHistoryIsNeverDroppedInSilence(t *testing.T) {
	for _, tc := range []struct {
		preset string
		words  int
		code   string
	}{{"ollama", 400, ""}, {"ollama", 600, llm.CodeOverflow}, {"llamacpp", 600, ""}} {
		t.Run(fmt.Sprint(tc.preset, tc.words), func(t *testing.T) {
			f := newFixture(t)
			server := scripted.New(func(scripted.Request) scripted.Reply { return scripted.Say("Hi") })
			model := modelOf("local", "small", provider.Prices{})
			model.ContextWindow = 512
			f.add(tc.preset, f.serve(server), model)
			_, err := f.gateway.Chat(t.Context(), f.call(strings.Repeat("word ", tc.words)), Observer{})
			same(t, "error", codeOf(err), tc.code)
			same(t, "sent", len(server.Requests()) == 1, tc.code == "")
		})
	}
}

// The counts are the highest of the Llama 2, Llama 3 and Qwen 3 tokenizers.
func TestEstimateLeansHigh(t *testing.T) {
	for _, tc := range []struct {
		text    string
		highest int
	}{
		{"The ferry left the harbour at dawn, and by the time we had finished our coffee the islands were already in sight. Nobody on board could remember a calmer crossing.", 36},
		{"Die Fähre verließ den Hafen im Morgengrauen, und als wir unseren Kaffee ausgetrunken hatten, waren die Inseln bereits in Sichtweite.", 46},
		{"Паром вышел из гавани на рассвете, и когда мы допили кофе, острова уже были видны.", 34},
		{"渡轮在黎明时分离开港口，等我们喝完咖啡，岛屿已经近在眼前。", 40},
		{"func sum(values []int) (total int) {\n\tfor _, v := range values {\n\t\ttotal += v\n\t}\n\treturn total\n}\n", 37},
		{"2026-03-14,1045.50,88213\n2026-03-15,998.25,90177\n3 14 15 92 65 35 89 79\n", 73},
	} {
		if got := EstimateTokens([]llm.Message{{Text: tc.text}}); got < tc.highest || got > 2*tc.highest {
			t.Errorf("%q: estimated %d, counted up to %d", tc.text, got, tc.highest)
		}
	}
}
