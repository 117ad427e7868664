package gateway

import (
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
)

// Embed is Ask for vectors, which come in the answer's Embeddings. The call gives only the ledger's ids and category.
// Vectors of different models cannot be compared, so whoever keeps them must keep the answer's Model too.
func (g *Gateway) Embed(ctx context.Context, plan Plan, call Call, input llm.EmbedRequest) (Answer, error) {
	call.Purpose, call.embedding = ledger.PurposeEmbedding, &input
	// Budgets and estimates measure the input as messages. Tokens written out take at least a byte each.
	texts := input.Texts
	if len(texts) == 0 {
		texts = []string{string(input.Verbatim["input"])}
	}
	call.Messages = make([]llm.Message, len(texts))
	for i, text := range texts {
		call.Messages[i].Text = text
	}
	plan.Routes = slices.Clone(plan.Routes)
	for i, route := range plan.Routes {
		if route.unfit == nil && speaksAnthropic(*route.endpoint) {
			plan.Routes[i].unfit = &llm.Error{Code: llm.CodeUnable, Message: "The provider speaks Anthropic's format, which has no embeddings."}
		}
	}
	return g.Walk(plan, nil, func(route Route) (Answer, error) {
		// There is no output to pay for, and the window bounds each text, not the batch.
		route.Model.Prices.Output, route.Model.ContextWindow = new(decimal.Zero), 0
		call.Route = route
		return g.Chat(ctx, call, Observer{})
	})
}
