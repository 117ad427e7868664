package gateway

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
)

// chain routes coding through one provider for each reply, named a, b and so on.
func (f *fixture) chain(prices provider.Prices, replies ...scripted.Reply) (servers []*scripted.Provider) {
	for i, reply := range replies {
		servers = append(servers, scripted.New(func(scripted.Request) scripted.Reply { return reply }))
		f.add("other", f.serve(servers[i]), modelOf(string(rune('a'+i)), "m", prices))
	}
	f.exec(`DELETE FROM routes`)
	f.exec(`INSERT INTO routes SELECT 'coding', row_number() OVER (ORDER BY provider), provider, id FROM models`)
	return servers
}

// walk asks for one answer, and tells what happened on the way.
func (f *fixture) walk(ask Ask, needs Needs) (story string, err error) {
	ask.UserID, ask.Category = f.userID, "coding"
	plan, err := f.catalog.Plan(f.Context(), ask)
	if err != nil {
		return "", err
	}
	var events []string
	_, err = f.gateway.Ask(f.Context(), plan.Requiring(needs), f.call("Hi"), Observer{
		Retry:    func(Retry) { events = append(events, "retry") },
		Failover: func(over Failover) { events = append(events, over.From.Model.Provider+":"+over.Code) },
		Delta:    func(delta llm.Delta) { events = append(events, delta.Text) },
	})
	return strings.Join(events, " "), err
}

var busy = scripted.Fail(http.StatusServiceUnavailable, "busy", "Overloaded").WithHeader("retry-after-ms", "1")

func TestFailingModelIsRetriedPassedOverAndRested(t *testing.T) {
	f := newFixture(t)
	servers := f.chain(priced("1", "1"), busy, scripted.Say("B"))
	for i, want := range []string{"retry a:provider_error B", "retry a:provider_error B", "retry a:provider_error B", "a:provider_resting B"} {
		story, err := f.walk(Ask{}, Needs{})
		f.ok(err)
		same(t, fmt.Sprint("call ", i+1), story, want)
	}
	same(t, "ledger rows", len(f.rows()), len(servers[0].Requests())+len(servers[1].Requests()))

	story, err := f.walk(Ask{Picked: provider.Ref{Provider: "a", Model: "m"}}, Needs{})
	same(t, "a picked model, rested or not", story, "retry retry retry")
	same(t, "its error", codeOf(err), llm.CodeProviderError)
	story, _ = f.walk(Ask{Hint: "b/m"}, Needs{})
	same(t, "a hint", story, "B")
}

func TestNothingFailsOverAfterOutput(t *testing.T) {
	f := newFixture(t)
	servers := f.chain(priced("1", "3"), scripted.Stream(scripted.Text("Half"), scripted.Error("boom", "Boom")), scripted.Say("B"))
	story, err := f.walk(Ask{}, Needs{})
	same(t, "the story", story+" "+codeOf(err), "Half provider_error")
	same(t, "requests to the second", len(servers[1].Requests()), 0)
	same(t, "the cut request's cost and estimate", money(f.rows()[0].Cost)+" "+money(f.rows()[0].Estimate), "$? $0.000012")
}

func TestChainThatRunsOutGivesEachReason(t *testing.T) {
	f := newFixture(t)
	ok := scripted.Say("never")
	f.chain(provider.Prices{}, ok, ok, ok, scripted.Fail(http.StatusUnauthorized, "invalid_api_key", "Bad key"),
		scripted.Fail(http.StatusTooManyRequests, "rate_limit", "Slow down").WithHeader("Retry-After", "3600"))
	f.exec(`UPDATE providers SET disabled = true WHERE name = 'a'`)
	f.exec(`UPDATE models SET takes_images = 'no' WHERE provider = 'b'`)
	f.exec(`UPDATE models SET closed_to = '{admin}' WHERE provider = 'c'`)
	story, err := f.walk(Ask{}, Needs{Images: true})
	same(t, "the story", story, "a:provider_disabled b:model_unable c:model_closed d:provider_auth")
	same(t, "the code", codeOf(err), llm.CodeRateLimited)
	for _, reason := range []string{"a/m: An admin has disabled", "b/m: The model cannot see images.", "not open to the admin role", "Bad key", "Slow down"} {
		mentions(t, err, reason)
	}
	same(t, "ledger rows", len(f.rows()), 2)
	_, err = f.walk(Ask{Picked: provider.Ref{Provider: "c", Model: "m"}}, Needs{})
	mentions(t, err, "not open to your role")
}
