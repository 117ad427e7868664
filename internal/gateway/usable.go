package gateway

import (
	"context"
	"slices"

	"glassbox/internal/provider"
)

// Usable lists the models of enabled providers that are open to a role, the environment's first.
// Embedding models are among them.
func (c *Catalog) Usable(ctx context.Context, role string) ([]provider.Model, error) {
	stored, err := c.store.Usable(ctx, role)
	if err != nil {
		return nil, err
	}
	return slices.Concat(c.environment.Models, stored), nil
}

// Pickable is Usable without the embedding models: what a picker offers.
func (c *Catalog) Pickable(ctx context.Context, role string) ([]provider.Model, error) {
	models, err := c.Usable(ctx, role)
	return slices.DeleteFunc(models, func(m provider.Model) bool { return m.Embeds }), err
}
