// Package gateway chooses a model for a task, asks it, retries, and keeps the ledger of what that cost.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"glassbox/db/gatewaydb"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// Gateway sends requests to providers. It is safe for concurrent use.
type Gateway struct {
	store *gatewaydb.Store
	// renewer is the store that renews leases.
	renewer   *gatewaydb.Store
	driver    drivers
	log       *slog.Logger
	health    health
	onRequest []RequestHook

	mu sync.Mutex
	// leased holds the ids of the ledger rows that this process has open.
	leased map[string]struct{}
}

// New makes a Gateway. The instance id, from CheckSecretKey, lets it notice a provider that is this Glassbox.
func New(store *gatewaydb.Store, instanceID string, log *slog.Logger) *Gateway {
	return &Gateway{store: store, renewer: store, driver: newDrivers(newClient(instanceID)), log: log, leased: map[string]struct{}{}}
}

// RequestHook hears of each request that was sent, once it has ended. It must not wait.
type RequestHook func(ledger.Request, ledger.Outcome)

// OnRequest sets the hooks. Call it before any request.
func (g *Gateway) OnRequest(hooks ...RequestHook) { g.onRequest = hooks }

// Call asks a route's model for one answer. The ids, which may be empty, Purpose and Category are for the ledger.
type Call struct {
	Route                                                         Route
	UserID, TokenID, ConversationID, MessageID, Purpose, Category string
	Messages                                                      []llm.Message
	// MaxOutputTokens is 0 to leave the cap to the model's settings, the budgets or the provider.
	MaxOutputTokens int
	llm.Options
	// Hold, if set, is a reservation that was made for this call. UnreadTokens is input that it covered without seeing.
	Hold         *Hold
	UnreadTokens int
	// Unfitted says that the messages will be cut down to the window before they are sent.
	Unfitted bool

	// embedding, which Embed sets, is sent in place of the messages.
	embedding *llm.EmbedRequest
}

// Observer hears of a call as it goes, on the goroutine that called Chat. Any field may be nil.
type Observer struct {
	// Sending is called just before each request goes out.
	Sending func()
	Delta   func(llm.Delta)
	// Retry is called before each wait.
	Retry func(Retry)
	// Failover is called by Ask.
	Failover func(Failover)
}

// Retry announces a wait before the next request.
type Retry struct {
	// Attempt is the request that failed, counting from 1.
	Attempt int
	Backoff time.Duration
	// Code is that of the llm.Error, and Reason its message.
	Code, Reason string
}

// Answer is how a call ended. It holds what is known beside an error too.
// Its Usage is the last request's. Its Cost is the total of its Bill, which holds them all.
type Answer struct {
	llm.Result
	Bill Bill
	// Started says that there was output, after which no other request can take its place.
	Started bool
	// Abandoned says that this process was given up for dead during the request, and its ledger row closed.
	Abandoned bool
	// Model is the last that was asked.
	Model provider.Ref
}

// Chat streams one answer to the observer, retrying only while there has been no output.
// Every request is in the ledger when it returns. Its error is an *llm.Error, or ctx's.
func (g *Gateway) Chat(ctx context.Context, call Call, observer Observer) (Answer, error) {
	if err := call.unsendable(); err != nil {
		return Answer{}, err
	}
	var (
		spent  Bill
		waited time.Duration
	)
	for attempt := 1; ; attempt++ {
		result, outcome, err := g.request(ctx, call, attempt, observer)
		spent.Add(billOf(outcome))
		putOnTab(ctx, billOf(outcome))
		answer := Answer{Result: result, Bill: spent, Started: outcome.FirstToken != nil || err == nil, Model: call.Route.Model.Ref}
		answer.Cost, answer.Abandoned = spent.Total(), outcome.ErrorCode == ledger.CodeAbandoned

		failure, failed := errors.AsType[*llm.Error](err)
		if !failed || !failure.Retryable || outcome.FirstToken != nil || answer.Abandoned {
			return answer, err
		}
		backoff, final := nextBackoff(failure, attempt, waited, call.Route.relieved)
		if final != nil {
			return answer, final
		}
		if observer.Retry != nil {
			observer.Retry(Retry{Attempt: attempt, Backoff: backoff, Code: failure.Code, Reason: failure.Message})
		}
		select {
		case <-ctx.Done():
			return answer, ctx.Err()
		case <-time.After(backoff):
			waited += backoff
		}
	}
}

// Ask is Chat for the first model of a plan that answers. The call's own route is ignored.
func (g *Gateway) Ask(ctx context.Context, plan Plan, call Call, observer Observer) (Answer, error) {
	return g.Walk(plan, observer.Failover, func(route Route) (Answer, error) {
		call.Route = route
		return g.Chat(ctx, call, observer)
	})
}

// unsendable says why the call must not go out.
func (c Call) unsendable() error {
	if c.Route.unfit != nil {
		return c.Route.unfit
	}
	return checkWindow(c.Route, c.Messages)
}

// request makes one attempt, between the two writes of its ledger row.
func (g *Gateway) request(ctx context.Context, call Call, attempt int, observer Observer) (llm.Result, ledger.Outcome, error) {
	if ctx.Err() != nil {
		return llm.Result{}, ledger.Outcome{Unserved: true}, ctx.Err()
	}
	ledgerCtx, release := outlast(ctx, ledgerGrace)
	defer release()
	id, granted, err := g.openRow(ledgerCtx, call, attempt)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return llm.Result{}, ledger.Outcome{Unserved: true}, ctx.Err()
	case problem.Is(err, problem.BudgetExceeded):
		return llm.Result{}, ledger.Outcome{Unserved: true}, &llm.Error{Code: llm.CodeBudget, Message: problem.From(err).Message}
	default:
		g.log.Error("open a ledger row", "error", err)
		return llm.Result{}, ledger.Outcome{Unserved: true}, &llm.Error{
			Code: string(problem.Internal), Message: "Glassbox could not record the request in its ledger, so it did not send it.",
		}
	}
	if ctx.Err() != nil {
		g.Release(ctx, &Hold{id: id})
		return llm.Result{}, ledger.Outcome{Unserved: true}, ctx.Err()
	}
	defer g.endLease(id)
	result, outcome, err := g.send(ctx, call, granted, observer)
	for _, hook := range g.onRequest {
		hook(call.request(id, attempt), outcome)
	}
	if g.closeRow(ledgerCtx, id, outcome) {
		outcome.ErrorCode = ledger.CodeAbandoned
	}
	return result, outcome, err
}

// outgoing is the call as its model's settings complete it, without what other models wanted replayed.
func (c Call) outgoing(outputCap int) llm.Request {
	model := c.Route.Model
	request := llm.Request{Model: model.Model, Messages: slices.Clone(c.Messages), MaxOutputTokens: outputCap, Options: c.Options}
	request.Temperature, request.ReasoningEffort = cmp.Or(c.Temperature, model.Temperature), cmp.Or(c.ReasoningEffort, model.ReasoningEffort)
	for i, message := range request.Messages {
		if message.Replay != nil && message.Replay.Model != model.String() {
			request.Messages[i].Replay = nil
		}
	}
	return request
}

// send runs the driver and works out what the ledger should say.
func (g *Gateway) send(ctx context.Context, call Call, granted grant, observer Observer) (llm.Result, ledger.Outcome, error) {
	if observer.Sending != nil {
		observer.Sending()
	}
	var outcome ledger.Outcome
	watched, wire := watch(ctx)
	started, deltas, outputBytes := time.Now(), 0, 0
	result, err := g.driver.answer(watched, call, granted.outputCap, func(delta llm.Delta) {
		deltas, outputBytes = deltas+1, outputBytes+len(delta.Text)+len(delta.Reasoning)
		if outcome.FirstToken == nil {
			outcome.FirstToken = new(time.Since(started))
		}
		if observer.Delta != nil {
			observer.Delta(delta)
		}
	})
	outcome.Latency, result.Incomplete = new(time.Since(started)), granted.explain(result)
	if result.Replay != nil {
		result.Replay.Model = call.Route.Model.String()
	}
	if usage := result.Usage; usage != nil {
		outcome.Tokens = &ledger.Tokens{Input: usage.Input, Output: usage.Output, CacheRead: usage.CacheRead, CacheWrite: usage.CacheWrite}
	}
	outcome.Cost = costOf(result, call.Route.Model.Prices)
	nothingBack := outcome.FirstToken == nil && result.Usage == nil && result.Cost == nil

	switch {
	case err == nil && result.Incomplete == "":
		outcome.Status = ledger.OK
	case err == nil:
		outcome.Status = ledger.Incomplete
	case ctx.Err() != nil:
		outcome.Status, outcome.ErrorCode, err = ledger.Incomplete, ledger.CodeCancelled, ctx.Err()
		outcome.Unserved = nothingBack && wire.turnedAway()
	default:
		failure := wire.explain(err)
		outcome.Status, outcome.ErrorCode, err = ledger.Error, failure.Code, failure
		// A request that was sent and then met silence may have been served, and billed, all the same.
		silence := failure.Code == llm.CodeUnreachable || failure.Code == llm.CodeTimeout
		outcome.Unserved = nothingBack && (wire.turnedAway() || !silence)
	}
	if outcome.Cost == nil && !outcome.Unserved {
		// A delta holds at least one token, and a token about three bytes.
		outcome.Estimate = call.estimate(max(deltas, outputBytes/3), granted.Most)
	}
	return result, outcome, err
}
