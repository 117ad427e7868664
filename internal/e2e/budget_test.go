package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shopspring/decimal"

	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
)

// pricedChain routes every category through the scripted provider's models "first" and "second",
// at a tenth of a cent for each token of output.
func pricedChain(server *app.Server) {
	server.Provider.Key = ""
	server.ExecSQL(`WITH p AS (INSERT INTO providers (name, preset, base_url) VALUES ('paid', 'other', $1)),
		m AS (INSERT INTO models (provider, id, input_price, output_price, max_output_tokens) VALUES ('paid', 'first', 1, 1000, 100), ('paid', 'second', 1, 1000, 100))
		INSERT INTO routes SELECT category, position, 'paid', model
		FROM unnest('{coding,mini}'::text[]) category, unnest('{first,second}'::text[]) WITH ORDINALITY AS chain(model, position)`, server.ProviderURL)
}

// spentByLedger waits for every row to close.
func spentByLedger(api *app.Client) (total decimal.Decimal, rows int) {
	ledger := api.WaitJSON("/v1/ledger?limit=1000", `rows.#(status=="open")#|#`, "0").JSON("rows").Array()
	for _, row := range ledger {
		for _, figure := range []string{"cost", "estimated_cost"} {
			if amount := row.Get(figure).String(); amount != "" {
				total = total.Add(decimal.RequireFromString(amount))
			}
		}
	}
	return total, len(ledger)
}

func TestConcurrentRequestsCannotOverspend(t *testing.T) {
	t.Parallel()
	// Each answer uses all of its cap.
	server := program.Serve(t, app.WithoutProvider(), app.ScriptAll(func(r scripted.Request) scripted.Reply {
		if r.Cap == 0 {
			t.Error("a request under a budget had no output cap")
		}
		return scripted.Stream(scripted.Text("Words"), scripted.Finish("length"), scripted.Usage(5, r.Cap))
	}))
	pricedChain(server)
	server.ExecSQL(`INSERT INTO budgets (scope, period, amount) VALUES ('members', 'day', 0.55), ('instance', 'month', 100)`)
	email := server.AddUser("member")
	clients := []*app.Client{server.API(email), server.StartPeer().API(email)}
	var requests sync.WaitGroup
	var accepted, lowered atomic.Int64
	for i := range 50 {
		requests.Go(func() {
			switch got := clients[i%2].Do(http.MethodPost, "/v1/chat", app.Object{"message": fmt.Sprint("Request ", i)}); got.Status {
			case http.StatusOK:
				if accepted.Add(1); strings.Contains(got.Body, "Your daily budget left room for only") {
					lowered.Add(1)
				}
			default:
				equal(t, "a refusal", fmt.Sprint(got.Status, " ", got.JSON("error")), "402 budget_exceeded")
			}
		})
	}
	requests.Wait()
	server.Stop()
	spent, _ := spentByLedger(clients[1])
	if spent.GreaterThan(decimal.RequireFromString("0.55")) || spent.LessThan(decimal.RequireFromString("0.53")) {
		t.Errorf("$%s was spent of $0.55", spent)
	}
	if accepted.Load() < 2 || accepted.Load() > 6 || lowered.Load() > 1 {
		t.Errorf("%d requests were accepted, %d with a lowered cap", accepted.Load(), lowered.Load())
	}
	equal(t, "conversations stored", clients[1].Get("/v1/conversations").JSON("conversations.#").Int(), accepted.Load())

	server.ExecSQL(`UPDATE budgets SET amount = 100; UPDATE models SET input_price = NULL`)
	got := clients[1].Do(http.MethodPost, "/v1/chat", app.Object{"message": "Hi"})
	equal(t, "a model with no price is refused", got.Status == http.StatusPaymentRequired && strings.Contains(got.Body, "has no price"), true)
}

func TestLedgerHasARowForEachRequestThatTheProviderSaw(t *testing.T) {
	t.Parallel()
	busy := scripted.Fail(http.StatusServiceUnavailable, "busy", "Busy").WithHeader("retry-after-ms", "1")
	var flaked sync.Map
	server := program.Serve(t, app.WithoutProvider(), app.Script(func(r scripted.Request) scripted.Reply {
		kind, _, _ := strings.Cut(r.Last(), " ")
		_, again := flaked.LoadOrStore(r.Last(), true)
		switch {
		case kind == "retry" && !again, kind == "failover" && r.Model == "first":
			return busy
		case kind == "stop":
			return scripted.Stream(scripted.Text("So far"), scripted.Wait(nil))
		case kind == "cut":
			return scripted.Stream(scripted.Text("So far"), scripted.Cut())
		}
		return scripted.Say("Done.")
	}))
	pricedChain(server)
	server.ExecSQL(`INSERT INTO budgets (scope, period, amount) VALUES ('instance', 'day', 100)`)
	email := server.AddUser("member")
	api := server.API(email)
	events := api.Chat(app.Object{"message": "failover"})
	equal(t, "a failover's events", events.Types(), []string{"retry", "failover", "chunk", "usage", "done", "meta"})
	equal(t, "its models", events.Join("failover", "failover.[from_model,to_model,code]")+events.Join("meta", "model"), `["first","second","provider_error"]second`)

	var requests sync.WaitGroup
	for i := range 48 {
		requests.Go(func() {
			kind := []string{"retry", "failover", "stop", "cut"}[i%4]
			turn := api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": fmt.Sprint(kind, " ", i)})
			if kind == "stop" {
				turn.Until("chunk")
				api.Do(http.MethodPost, "/v1/conversations/"+turn.Header.Get("X-Session-Id")+"/stop", nil)
			}
			turn.ToEnd()
		})
	}
	requests.Wait()
	// Stopping waits for the titles.
	server.Stop()
	server.Start()
	_, rows := spentByLedger(api)
	equal(t, "ledger rows", rows, len(server.Provider.Requests()))
	equal(t, "stopped and cut requests with an estimate", api.Get("/v1/ledger?limit=1000").JSON(`rows.#(estimated_cost%"0.0*")#|#`).Int(), int64(24))
}

func TestRequestsAndTurnsAreLimitedForEachUser(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Always(scripted.Stream(scripted.Text("Hm"), scripted.Wait(nil))))
	server.ExecSQL(`UPDATE limits SET requests_a_minute = 3, concurrent_turns = 2`)
	api := server.API(server.AddUser("member"))
	start := func(api *app.Client) string {
		return api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": "Hi"}).Header.Get("X-Session-Id")
	}
	refusal := func(words string) app.Response {
		got := api.Do(http.MethodPost, "/v1/chat", app.Object{"message": "Hi"})
		if got.Status != http.StatusTooManyRequests || !strings.Contains(got.Body, words) {
			t.Errorf("got %d %s, want a 429 about %q", got.Status, got.Body, words)
		}
		return got
	}
	first, second := start(api), start(api)
	refusal("replies running")
	api.Do(http.MethodPost, "/v1/conversations/"+first+"/stop", nil)
	api.Do(http.MethodPost, "/v1/conversations/"+second+"/stop", nil)
	start(api)
	equal(t, "Retry-After is given", refusal("in a minute").Header.Get("Retry-After") != "", true)
	start(server.API(server.AddUser("operator")))
	equal(t, "conversations stored", api.Get("/v1/conversations").JSON("conversations.#").Int(), int64(3))
	server.Kill()
}
