package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"
	"github.com/shopspring/decimal"

	"glassbox/db"
	"glassbox/db/gatewaydb"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

const (
	// budgetedOutputTokens is the cap under a budget for a model that has none of its own.
	budgetedOutputTokens = 8192
	// leastOutputTokens is the lowest cap that every provider takes.
	leastOutputTokens = 16
	// usualOutputTokens is what a request that dies outside a budget is taken to have produced.
	usualOutputTokens = 500

	// These bound what a provider adds of its own: a chat template, and instructions for tools.
	templateTokens = 32
	toolsTokens    = 512
	imageMargin    = 3
)

// inputBound is the most tokens that the call's input can be. No token is shorter than a byte.
func (c Call) inputBound() int {
	bound := templateTokens + c.UnreadTokens + len(c.ResponseFormat)
	for _, message := range c.Messages {
		bound += tokensPerMessage + len(message.Text) + len(message.Reasoning)
		for _, image := range message.Images {
			bound += imageMargin * EstimateImage(image.Width, image.Height)
		}
		for _, call := range message.ToolCalls {
			bound += tokensPerMessage + len(call.ID) + len(call.Name) + len(call.Arguments)
		}
	}
	for i, tool := range c.Tools {
		if bound += len(tool.Name) + len(tool.Description) + len(tool.Schema); i == 0 {
			bound += toolsTokens
		}
	}
	if window := c.Route.Model.ContextWindow; window > 0 && c.Unfitted {
		return min(bound, window)
	}
	return bound
}

// grant is what a request has been allowed.
type grant struct {
	ledger.Reservation
	inputBound, outputCap int
	// lowered names the budget that lowered the cap, if one did.
	lowered string
}

// grant fits a call into the budgets that it is under, by lowering its output cap, or refuses it.
func (c Call) grant(under []ledger.Standing) (grant, error) {
	model := c.Route.Model
	g := grant{inputBound: c.inputBound(), outputCap: cmp.Or(c.MaxOutputTokens, model.MaxOutputTokens)}
	if model.MaxOutputTokens > 0 {
		g.outputCap = min(g.outputCap, model.MaxOutputTokens)
	}
	if len(under) == 0 {
		g.Estimate = c.estimate(min(cmp.Or(g.outputCap, usualOutputTokens), usualOutputTokens), nil)
		return g, nil
	}
	tightest := slices.MinFunc(under, func(a, b ledger.Standing) int { return a.Left().Cmp(b.Left()) })
	if why := c.unpriceable(); why != "" {
		return g, problem.New(problem.BudgetExceeded, "%s applies, and %s", tightest.Name(), why)
	}
	if g.outputCap == 0 {
		// Some providers refuse a cap that doesn't fit the window beside the input, whose estimate leans high.
		if g.outputCap = budgetedOutputTokens; model.ContextWindow > 0 {
			g.outputCap = min(g.outputCap, max(leastOutputTokens, model.ContextWindow/5, model.ContextWindow-c.inputEstimate()))
		}
	}
	input := times(g.inputBound, dearestInput(model.Prices))
	room := tightest.Left().Shift(6).Sub(input)
	if room.LessThan(times(min(g.outputCap, leastOutputTokens), model.Prices.Output)) {
		return g, spentError(tightest)
	}
	if room.LessThan(times(g.outputCap, model.Prices.Output)) {
		affordable, _ := room.QuoRem(*model.Prices.Output, 0)
		g.outputCap, g.lowered = int(affordable.IntPart()), tightest.Name()
	}
	g.Most = new(input.Add(times(g.outputCap, model.Prices.Output)).Shift(-6))
	// Nobody knows how far a dead process's request got.
	g.Estimate = g.Most
	return g, nil
}

// unpriceable says why no bound can be put on the call's cost, if none can.
func (c Call) unpriceable() string {
	if model := c.Route.Model; !model.Prices.Known() && model.Provider == provider.EnvironmentName {
		return "the model in GLASSBOX_MODEL has no price to count against it. An admin can add its provider, with prices, and make that the default."
	} else if !model.Prices.Known() {
		return model.String() + " has no price to count against it. An admin can give it one, which may be zero."
	}
	for _, field := range []string{"models", "best_of", "service_tier"} {
		if value := string(c.Verbatim[field]); !slices.Contains([]string{"", "null", "1", `"auto"`, `"default"`, `"flex"`}, value) {
			return "the field " + field + " would change the price. Leave it out."
		}
	}
	return ""
}

func (c Call) inputEstimate() int {
	tokens := EstimateTokens(c.Messages) + c.UnreadTokens + EstimateText(string(c.ResponseFormat))
	for _, tool := range c.Tools {
		tokens += EstimateTool(tool)
	}
	return tokens
}

func dearestInput(prices provider.Prices) *decimal.Decimal {
	return new(decimal.Max(*prices.Input, *cmp.Or(prices.CacheRead, prices.Input), *cmp.Or(prices.CacheWrite, prices.Input)))
}

func spentError(s ledger.Standing) error {
	state := "is spent"
	if s.Reserved.IsPositive() {
		state = "has too little left beside what running requests may still cost"
	} else if s.Left().IsPositive() {
		state = "has too little left for this request"
	}
	return problem.New(problem.BudgetExceeded, "%s of $%s %s. It starts afresh on %s UTC.", s.Name(), s.Limit, state, s.ResetsAt.UTC().Format("2 January at 15:04"))
}

// estimate is what the call is taken to cost with so much output, up to most, or nil for a model with no price.
func (c Call) estimate(outputTokens int, most *decimal.Decimal) *decimal.Decimal {
	cost := costOf(llm.Result{Usage: &llm.Usage{Input: min(c.inputEstimate(), c.inputBound()), Output: outputTokens}}, c.Route.Model.Prices)
	if cost != nil && most != nil && cost.GreaterThan(*most) {
		return most
	}
	return cost
}

// Hold is an open ledger row whose request has not been sent yet. One goroutine at a time may use it.
type Hold struct {
	// id is empty once the row has been used or released.
	id    string
	model provider.Ref
	grant grant
}

// Reserve opens a call's first ledger row within the transaction that stores what it answers, for the
// first model of the plan that the budgets allow. If they allow none, its error is budget_exceeded.
// The caller must Release the hold, whether or not the transaction commits.
func (g *Gateway) Reserve(ctx context.Context, tx *sqlx.Tx, plan Plan, call Call) (*Hold, error) {
	var refusal error
	for i, route := range plan.Routes {
		if route.unfit != nil || g.relieved(plan, i) && g.health.resting(route) != nil {
			continue
		}
		call.Route = route
		hold := &Hold{id: g.lease(), model: route.Model.Ref}
		err := gatewaydb.OpenRequestIn(ctx, tx, call.request(hold.id, 1), call.reserve(&hold.grant))
		if err == nil {
			return hold, nil
		}
		if g.endLease(hold.id); !problem.Is(err, problem.BudgetExceeded) {
			return nil, err
		}
		refusal = cmp.Or(refusal, err)
	}
	return nil, refusal
}

// For reports whether the hold, which may be nil, is for a model.
func (h *Hold) For(model provider.Ref) bool { return h != nil && h.model == model }

// Release removes the row of a hold that was not used. The hold may be nil.
func (g *Gateway) Release(ctx context.Context, hold *Hold) {
	if hold == nil || hold.id == "" {
		return
	}
	id := hold.id
	hold.id = ""
	defer g.endLease(id)
	ctx, done := outlast(ctx, ledgerGrace)
	defer done()
	if err := db.Persist(ctx, func() error { return g.store.DropRequest(ctx, id) }); err != nil && !errors.Is(err, context.Canceled) {
		g.log.Error("release a reservation", "row", id, "error", err)
	}
}

// reserve stores its grant in into. An admin's test of a model stands outside budgets.
func (c Call) reserve(into *grant) gatewaydb.Reserve {
	if c.Purpose == ledger.PurposeTest {
		*into, _ = c.grant(nil) // Only a budget refuses.
		return nil
	}
	return func(under []ledger.Standing) (_ ledger.Reservation, err error) {
		*into, err = c.grant(under)
		return into.Reservation, err
	}
}

func (g grant) explain(result llm.Result) string {
	if !result.AtCap || g.lowered == "" {
		return result.Incomplete
	}
	return fmt.Sprintf("%s left room for only %d tokens of output.", g.lowered, g.outputCap)
}
