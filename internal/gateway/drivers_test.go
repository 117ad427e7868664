package gateway

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
)

func TestOneScriptRunsAToolLoopInEitherFormat(t *testing.T) {
	for _, kind := range []provider.Kind{provider.OpenAI, provider.Anthropic} {
		t.Run(string(kind), func(t *testing.T) {
			f := newFixture(t)
			server := f.script(priced("1", "2"), scripted.Fail(529, "overloaded_error", "Overloaded").WithHeader("Retry-After-Ms", "1"),
				scripted.Stream(scripted.Reasoning("Hm."), scripted.ToolCall("a", "weather", `{"city":"Tromsø"}`), scripted.CachedUsage(10, 90, 5)),
				scripted.Say("Rain."))
			f.exec(`UPDATE providers SET kind = $1`, kind)
			call := f.call("Is it wet?")
			call.Tools = []llm.Tool{{Name: "weather"}}
			first, err := f.gateway.Chat(t.Context(), call, Observer{})
			f.ok(err)
			call.Messages = append(call.Messages, llm.Message{Role: "assistant", ToolCalls: first.ToolCalls, Replay: first.Replay},
				llm.Message{Role: "tool", ToolCallID: "a", Text: "Wet"})
			_, err = f.gateway.Chat(t.Context(), call, Observer{})
			f.ok(err)

			seen := server.Requests()[2]
			same(t, "context", fmt.Sprintf("%s %v", seen.Tools[0].Name, seen.Messages), `weather [{user Is it wet? [] } {assistant  [{a weather {"city":"Tromsø"}}] } {tool Wet [] a}]`)
			same(t, "returned the signature", gjson.GetBytes(seen.Body, "messages.1.content.0.signature").Str == scripted.Signature, kind == provider.Anthropic)
			same(t, "ledger", f.ledger(), "error provider_error unserved $?; ok {10 5 90 0} $0.00011; ok {10 1 0 0} $0.000012")
		})
	}
}

func TestEmbeddingsAreRetriedBudgetedAndLedgered(t *testing.T) {
	f := newFixture(t)
	server := scripted.New(nil)
	var asked atomic.Int32
	server.Embedding = func(scripted.EmbeddingRequest) (reply scripted.Reply) {
		if asked.Add(1) == 1 {
			return scripted.Fail(503, "", "Busy").WithHeader("Retry-After-Ms", "1")
		}
		return reply
	}
	// The model has no output price, and a window that is far smaller than a batch.
	model := modelOf("acme", "small", provider.Prices{Input: dollars("1")})
	model.ContextWindow = 100
	f.add("other", f.serve(server), model)
	f.exec(`INSERT INTO budgets (scope, period, amount) VALUES ('instance', 'day', 0.001)`)
	embed := func(input llm.EmbedRequest) (Answer, error) {
		plan, _, err := f.catalog.PlanNamed(t.Context(), f.userID, "acme/small")
		f.ok(err)
		return f.gateway.Embed(t.Context(), plan, Call{UserID: f.userID}, input)
	}

	answer, err := embed(llm.EmbedRequest{Texts: []string{"red apples", "pears"}})
	f.ok(err)
	same(t, "the second vector is the second text's", slices.Equal(answer.Embeddings[1], scripted.Vector("pears")), true)
	same(t, "ledger", f.ledger(), "error provider_error unserved $?; ok {3 0 0 0} $0.000003")
	same(t, "purpose", f.rows()[0].Purpose, ledger.PurposeEmbedding)

	_, err = embed(llm.EmbedRequest{Texts: slices.Repeat([]string{"red apples"}, 100)})
	same(t, "a batch beyond the budget", codeOf(err), llm.CodeBudget)
	_, err = embed(llm.EmbedRequest{Verbatim: map[string]json.RawMessage{"input": []byte("[" + strings.Repeat("1,", 1000) + "1]")}})
	same(t, "tokens beyond the budget", codeOf(err), llm.CodeBudget)
	f.exec(`UPDATE providers SET kind = 'anthropic'`)
	_, err = embed(llm.EmbedRequest{Texts: []string{"pears"}})
	same(t, "Anthropic's format", codeOf(err), llm.CodeUnable)
	same(t, "requests", len(server.EmbeddingRequests()), 2)
	same(t, "rows", len(f.rows()), 2)
}

func TestEstimatesCountToolCalls(t *testing.T) {
	arguments := `{"text":"` + strings.Repeat("word ", 100) + `"}`
	if got := EstimateTokens([]llm.Message{{ToolCalls: []llm.ToolCall{{Name: "write", Arguments: []byte(arguments)}}}}); got < 100 {
		t.Errorf("a call with 100 words is estimated at %d tokens", got)
	}
}
