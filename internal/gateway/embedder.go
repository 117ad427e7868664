package gateway

import (
	"context"

	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// Embedder is the first model of the embedding category, or the zero Model if that has none.
func (c *Catalog) Embedder(ctx context.Context) (provider.Model, error) {
	chain, err := c.store.Chain(ctx, provider.EmbeddingCategory)
	for _, p := range chain {
		if p.Name == provider.EnvironmentName {
			p = c.environment
		}
		if len(p.Models) > 0 {
			return p.Models[0], err
		}
	}
	return provider.Model{}, err
}

// PlanOnly is a plan of exactly one provider/model, for vectors that must compare with those it made before.
// It is not_found if the model has been removed.
func (c *Catalog) PlanOnly(ctx context.Context, userID, model string) (Plan, error) {
	plan, _, err := c.PlanNamed(ctx, userID, model)
	// Failing that, the name may be another model's alias or bare id.
	if problem.Is(err, problem.NotFound) || err == nil && plan.Routes[0].Model.String() != model {
		return Plan{}, problem.New(problem.NotFound, "The model %s is no longer set up.", model)
	}
	return plan, err
}
