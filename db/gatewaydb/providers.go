package gatewaydb

import (
	"context"
	"database/sql"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
	"github.com/shopspring/decimal"

	"glassbox/db"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

const (
	providerColumns = `p.name, p.preset, p.base_url, p.sealed_key, p.key_lost, p.kind, p.disabled`
	modelColumns    = `m.provider, m.id, m.context_window, m.takes_images, m.input_price, m.output_price,
		m.cache_read_price, m.cache_write_price, m.stuck_after_ms, m.first_token_after_ms,
		m.takes_tools, m.embeds, m.max_output_tokens, m.temperature, m.reasoning_effort, m.aliases, m.closed_to, m.price_source, m.priced_at`
)

type providerRow struct {
	Name      string        `db:"name"`
	Preset    string        `db:"preset"`
	BaseURL   string        `db:"base_url"`
	SealedKey []byte        `db:"sealed_key"`
	KeyLost   bool          `db:"key_lost"`
	Kind      provider.Kind `db:"kind"`
	Disabled  bool          `db:"disabled"`
}

func (r providerRow) record(models []provider.Model) provider.Provider {
	return provider.Provider{Name: r.Name, Preset: r.Preset, BaseURL: r.BaseURL, SealedKey: r.SealedKey, KeyLost: r.KeyLost, Kind: r.Kind, Disabled: r.Disabled, Models: models}
}

type modelRow struct {
	Provider          string           `db:"provider"`
	ID                string           `db:"id"`
	ContextWindow     int              `db:"context_window"`
	TakesImages       provider.Ability `db:"takes_images"`
	InputPrice        *decimal.Decimal `db:"input_price"`
	OutputPrice       *decimal.Decimal `db:"output_price"`
	CacheReadPrice    *decimal.Decimal `db:"cache_read_price"`
	CacheWritePrice   *decimal.Decimal `db:"cache_write_price"`
	StuckAfterMS      int64            `db:"stuck_after_ms"`
	FirstTokenAfterMS int64            `db:"first_token_after_ms"`
	TakesTools        provider.Ability `db:"takes_tools"`
	Embeds            bool             `db:"embeds"`
	MaxOutputTokens   int              `db:"max_output_tokens"`
	Temperature       *float64         `db:"temperature"`
	ReasoningEffort   string           `db:"reasoning_effort"`
	Aliases           pq.StringArray   `db:"aliases"`
	ClosedTo          pq.StringArray   `db:"closed_to"`
	PriceSource       string           `db:"price_source"`
	PricedAt          sql.NullTime     `db:"priced_at"`
}

func (r modelRow) record() provider.Model {
	return provider.Model{
		Ref:             provider.Ref{Provider: r.Provider, Model: r.ID},
		ContextWindow:   r.ContextWindow,
		TakesImages:     r.TakesImages,
		Prices:          provider.Prices{Input: r.InputPrice, Output: r.OutputPrice, CacheRead: r.CacheReadPrice, CacheWrite: r.CacheWritePrice},
		StuckAfter:      time.Duration(r.StuckAfterMS) * time.Millisecond,
		FirstTokenAfter: time.Duration(r.FirstTokenAfterMS) * time.Millisecond,
		TakesTools:      r.TakesTools, Embeds: r.Embeds, PriceSource: r.PriceSource, PricedAt: r.PricedAt.Time,
		MaxOutputTokens: r.MaxOutputTokens, Temperature: r.Temperature, ReasoningEffort: r.ReasoningEffort, Aliases: r.Aliases, ClosedTo: r.ClosedTo,
	}
}

// Models lists every stored model, by provider and then by id.
func (s *Store) Models(ctx context.Context) ([]provider.Model, error) {
	return allModels(ctx, s.db)
}

func allModels(ctx context.Context, q sqlx.QueryerContext) ([]provider.Model, error) {
	var rows []modelRow
	if err := sqlx.SelectContext(ctx, q, &rows, `SELECT `+modelColumns+` FROM models m ORDER BY m.provider, m.id`); err != nil {
		return nil, db.Translate(err)
	}
	models := make([]provider.Model, len(rows))
	for i, row := range rows {
		models[i] = row.record()
	}
	return models, nil
}

// Providers lists the stored providers by name, each with its models.
func (s *Store) Providers(ctx context.Context) (providers []provider.Provider, err error) {
	err = s.db.InSnapshot(ctx, func(tx *sqlx.Tx) error {
		models, err := allModels(ctx, tx)
		if err != nil {
			return err
		}
		byProvider := map[string][]provider.Model{}
		for _, model := range models {
			byProvider[model.Provider] = append(byProvider[model.Provider], model)
		}
		var rows []providerRow
		if err := tx.SelectContext(ctx, &rows, `SELECT `+providerColumns+` FROM providers p ORDER BY p.name`); err != nil {
			return err
		}
		for _, row := range rows {
			providers = append(providers, row.record(byProvider[row.Name]))
		}
		return nil
	})
	return providers, err
}

// AddProvider turns a user's draft into a provider with its first model, which takes the routes of
// the given categories. Adding the same draft twice, as a double click does, is no error.
func (s *Store) AddProvider(ctx context.Context, userID string, p provider.Provider, model provider.Model, categories []string) error {
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		err := changed(tx.ExecContext(ctx, `
			INSERT INTO providers AS p (name, preset, base_url, sealed_key) VALUES ($1, $2, $3, nullif($4, ''::bytea))
			ON CONFLICT (name) DO UPDATE SET preset = $2 WHERE p.base_url = $3 AND p.sealed_key IS NOT DISTINCT FROM excluded.sealed_key`,
			p.Name, p.Preset, p.BaseURL, p.SealedKey))
		if problem.Is(err, problem.NotFound) {
			return provider.NameTaken(p.Name)
		} else if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM provider_drafts WHERE user_id = $1`, userID); err != nil {
			return err
		}
		return saveModel(ctx, tx, model, categories)
	})
}

// UpdateConnection replaces a provider's address and key together, so that neither is ever paired with another's.
func (s *Store) UpdateConnection(ctx context.Context, p provider.Provider) error {
	return changed(s.db.ExecContext(ctx, `UPDATE providers SET base_url = $2, sealed_key = nullif($3, ''::bytea), key_lost = false WHERE name = $1`,
		p.Name, p.BaseURL, p.SealedKey))
}

// DeleteProvider removes a provider, its models and their places in routes.
func (s *Store) DeleteProvider(ctx context.Context, name string) error {
	return changed(s.db.ExecContext(ctx, `DELETE FROM providers WHERE name = $1`, name))
}

// SaveModel adds or replaces a model, which takes the routes of the given categories.
func (s *Store) SaveModel(ctx context.Context, model provider.Model, categories []string) error {
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error { return saveModel(ctx, tx, model, categories) })
}

func saveModel(ctx context.Context, tx *sqlx.Tx, m provider.Model, categories []string) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO models (provider, id, context_window, input_price, output_price,
			cache_read_price, cache_write_price, stuck_after_ms, first_token_after_ms, takes_images)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (provider, id) DO UPDATE SET context_window = $3, input_price = $4, output_price = $5,
			cache_read_price = $6, cache_write_price = $7, stuck_after_ms = $8, first_token_after_ms = $9, takes_images = $10`,
		m.Provider, m.Model, m.ContextWindow, m.Prices.Input, m.Prices.Output,
		m.Prices.CacheRead, m.Prices.CacheWrite, m.StuckAfter.Milliseconds(), m.FirstTokenAfter.Milliseconds(), m.TakesImages)
	if db.Violates(err, "models_provider_fkey") {
		return problem.New(problem.NotFound, "The provider %s was removed.", m.Provider)
	} else if err != nil || len(categories) == 0 {
		return err
	}
	return setRoutes(ctx, tx, categories, m.Ref)
}

// DeleteModel removes a model and its places in routes.
func (s *Store) DeleteModel(ctx context.Context, ref provider.Ref) error {
	return changed(s.db.ExecContext(ctx, `DELETE FROM models WHERE provider = $1 AND id = $2`, ref.Provider, ref.Model))
}

// changed makes a statement that touched no row a not_found.
func changed(result sql.Result, err error) error {
	if err != nil {
		return db.Translate(err)
	}
	count, err := result.RowsAffected()
	if err == nil && count == 0 {
		err = sql.ErrNoRows
	}
	return db.Translate(err)
}
