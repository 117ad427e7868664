package knowledge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"glassbox/db/knowledgedb"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

const (
	// unknownWindow is that of the small models that people run for themselves.
	unknownWindow = 512
	// widestChunk is past the size that chunks aim for, so any wider window gives the same ones.
	widestChunk = 1536
	// narrowestChunk is as small as a passage can be and still say something.
	narrowestChunk = 64
)

// embedder asks for vectors.
type embedder struct {
	catalog *gateway.Catalog
	gateway *gateway.Gateway
}

// target is the index that the embedding category's first model calls for. The rest of its chain is no
// use here, since vectors of different models cannot be compared.
func (e embedder) target(ctx context.Context) (knowledgedb.Target, error) {
	model, err := e.catalog.Embedder(ctx)
	if err != nil || model.IsZero() {
		return knowledgedb.Target{MaxTokens: widestChunk}, err
	}
	return knowledgedb.Target{Model: model.String(), MaxTokens: min(max(cmp.Or(model.ContextWindow, unknownWindow), 16), widestChunk)}, nil
}

// plan is for asking exactly one model. That it is no longer set up is an *llm.Error.
func (e embedder) plan(ctx context.Context, userID, model string) (gateway.Plan, error) {
	plan, err := e.catalog.PlanOnly(ctx, userID, model)
	if problem.Is(err, problem.NotFound) {
		err = &llm.Error{Code: llm.CodeUnknownModel, Message: problem.From(err).Message}
	}
	return plan, err
}

// embed asks for a vector for each text. The call says who pays. A failure to get them is an *llm.Error.
func (e embedder) embed(ctx context.Context, plan gateway.Plan, call gateway.Call, texts ...string) ([][]float32, error) {
	call.Category = provider.EmbeddingCategory
	answer, err := e.gateway.Embed(ctx, plan, call, llm.EmbedRequest{Texts: texts})
	return answer.Embeddings, err
}

// refusal reports whether a provider may have turned a request down for what it held.
func refusal(err error) bool { return failedWith(err, llm.CodeOverflow, llm.CodeRejected) }

func failedWith(err error, codes ...string) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && slices.Contains(codes, failure.Code)
}
