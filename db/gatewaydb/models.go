package gatewaydb

import (
	"context"
	"database/sql"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// SaveModel adds or replaces a model, which becomes the default of the given categories.
func (s *Store) SaveModel(ctx context.Context, model provider.Model, categories []string) error {
	return s.configure(ctx, func(tx *sqlx.Tx) error {
		if err := saveModel(ctx, tx, model); err != nil {
			return err
		}
		return makeDefault(ctx, tx, categories, model.Ref)
	})
}

// UpdateModels saves the models that update returns, all or none. No other change comes between
// reading the providers and saving, so nothing that an admin types meanwhile is lost.
func (s *Store) UpdateModels(ctx context.Context, update func([]provider.Provider) []provider.Model) error {
	return s.configure(ctx, func(tx *sqlx.Tx) error {
		providers, err := allProviders(ctx, tx)
		if err != nil {
			return err
		}
		for _, model := range update(providers) {
			if err := saveModel(ctx, tx, model); err != nil {
				return err
			}
		}
		return nil
	})
}

// DeleteModel removes a model and its places in routes.
func (s *Store) DeleteModel(ctx context.Context, ref provider.Ref) error {
	return s.configure(ctx, func(tx *sqlx.Tx) error {
		return changed(tx.ExecContext(ctx, `DELETE FROM models WHERE provider = $1 AND id = $2`, ref.Provider, ref.Model))
	})
}

func saveModel(ctx context.Context, tx *sqlx.Tx, m provider.Model) error {
	if err := checkConflicts(ctx, tx, m); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO models (provider, id, context_window, input_price, output_price,
			cache_read_price, cache_write_price, stuck_after_ms, first_token_after_ms, takes_images,
			takes_tools, embeds, max_output_tokens, temperature, reasoning_effort, aliases, closed_to, typed, price_source, priced_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20)
		ON CONFLICT (provider, id) DO UPDATE SET context_window = $3, input_price = $4, output_price = $5,
			cache_read_price = $6, cache_write_price = $7, stuck_after_ms = $8, first_token_after_ms = $9, takes_images = $10,
			takes_tools = $11, embeds = $12, max_output_tokens = $13, temperature = $14, reasoning_effort = $15,
			aliases = $16, closed_to = $17, typed = $18, price_source = $19, priced_at = $20`,
		m.Provider, m.Model, m.ContextWindow, m.Prices.Input, m.Prices.Output,
		m.Prices.CacheRead, m.Prices.CacheWrite, m.StuckAfter.Milliseconds(), m.FirstTokenAfter.Milliseconds(), m.TakesImages,
		m.TakesTools, m.Embeds, m.MaxOutputTokens, m.Temperature, m.ReasoningEffort,
		neverNull(m.Aliases), neverNull(m.ClosedTo), neverNull(m.Typed), m.PriceSource, sql.NullTime{Time: m.PricedAt, Valid: !m.PricedAt.IsZero()})
	if db.Violates(err, "models_provider_fkey") {
		return problem.New(problem.NotFound, "The provider %s was removed.", m.Provider)
	}
	return err
}

func neverNull(texts []string) pq.StringArray { return append(pq.StringArray{}, texts...) }

// checkConflicts refuses an alias that already means something, and an embedding model in a chain for chats.
func checkConflicts(ctx context.Context, tx *sqlx.Tx, m provider.Model) error {
	if len(m.Aliases) == 0 && !m.Embeds {
		return nil
	}
	chains, err := allChains(ctx, tx)
	if err != nil {
		return err
	}
	for _, category := range chains.Holding(m.Ref) {
		if m.Embeds && category != provider.EmbeddingCategory {
			return problem.Invalid("embeds", "%s answers chats in the %s category. Take it out of that chain before you make it an embedding model.", m.Ref, category)
		}
	}
	for _, alias := range m.Aliases {
		if _, taken := chains[alias]; taken {
			return problem.Invalid("aliases", "%s is the name of a category. Choose another alias.", alias)
		}
	}
	var taken []struct{ Alias, Holder string }
	err = tx.SelectContext(ctx, &taken, `SELECT alias, provider || '/' || id AS holder FROM models, unnest(aliases) alias
		WHERE alias = ANY($3) AND (provider, id) <> ($1, $2) ORDER BY alias LIMIT 1`, m.Provider, m.Model, neverNull(m.Aliases))
	if len(taken) > 0 {
		return problem.Invalid("aliases", "%s is already an alias of %s. Choose another.", taken[0].Alias, taken[0].Holder)
	}
	return err
}
