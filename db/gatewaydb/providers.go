package gatewaydb

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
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
		m.takes_tools, m.embeds, m.max_output_tokens, m.temperature, m.reasoning_effort, m.aliases, m.closed_to, m.typed, m.price_source, m.priced_at`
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
	Typed             pq.StringArray   `db:"typed"`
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
		Typed: r.Typed,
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
		providers, err = allProviders(ctx, tx)
		return err
	})
	return providers, err
}

func allProviders(ctx context.Context, tx *sqlx.Tx) ([]provider.Provider, error) {
	models, err := allModels(ctx, tx)
	if err != nil {
		return nil, err
	}
	byProvider := map[string][]provider.Model{}
	for _, model := range models {
		byProvider[model.Provider] = append(byProvider[model.Provider], model)
	}
	var rows []providerRow
	err = tx.SelectContext(ctx, &rows, `SELECT `+providerColumns+` FROM providers p ORDER BY p.name`)
	providers := make([]provider.Provider, len(rows))
	for i, row := range rows {
		providers[i] = row.record(byProvider[row.Name])
	}
	return providers, err
}

// configure runs a change to providers, models or routes. Such changes take turns, so each sees all that
// the last one wrote, and names stay unique across aliases and categories. Readers don't wait.
func (s *Store) configure(ctx context.Context, change func(*sqlx.Tx) error) error {
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `LOCK TABLE routes IN SHARE ROW EXCLUSIVE MODE`); err != nil {
			return err
		}
		return change(tx)
	})
}

// AddProvider turns a user's draft into a provider with its first model, which becomes the default of
// the given categories. Adding the same draft twice, as a double click does, is no error.
func (s *Store) AddProvider(ctx context.Context, userID string, p provider.Provider, model provider.Model, categories []string) error {
	return s.configure(ctx, func(tx *sqlx.Tx) error {
		err := changed(tx.ExecContext(ctx, `
			INSERT INTO providers AS p (name, preset, base_url, sealed_key, kind) VALUES ($1, $2, $3, nullif($4, ''::bytea), $5)
			ON CONFLICT (name) DO UPDATE SET preset = $2, kind = $5 WHERE p.base_url = $3 AND p.sealed_key IS NOT DISTINCT FROM excluded.sealed_key`,
			p.Name, p.Preset, p.BaseURL, p.SealedKey, cmp.Or(p.Kind, provider.OpenAI)))
		if problem.Is(err, problem.NotFound) {
			return provider.NameTaken(p.Name)
		} else if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM provider_drafts WHERE user_id = $1`, userID); err != nil {
			return err
		}
		if err := saveModel(ctx, tx, model); err != nil {
			return err
		}
		return makeDefault(ctx, tx, categories, model.Ref)
	})
}

// PutProvider stores what replace makes of the provider of that name, which is zero if there is none. Models
// that it leaves out are removed, and the others keep their places in chains. replace may change the chains too.
func (s *Store) PutProvider(ctx context.Context, name string, replace func(provider.Provider, provider.Chains) provider.Provider) error {
	return s.configure(ctx, func(tx *sqlx.Tx) error {
		all, err := allProviders(ctx, tx)
		if err != nil {
			return err
		}
		var former provider.Provider
		if at := slices.IndexFunc(all, func(p provider.Provider) bool { return p.Name == name }); at >= 0 {
			former = all[at]
		}
		return editChains(ctx, tx, func(chains provider.Chains) error { return putProvider(ctx, tx, replace(former, chains)) })
	})
}

func putProvider(ctx context.Context, tx *sqlx.Tx, p provider.Provider) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO providers (name, preset, base_url, sealed_key, key_lost, kind) VALUES ($1, $2, $3, nullif($4, ''::bytea), $5, $6)
		ON CONFLICT (name) DO UPDATE SET preset = $2, base_url = $3, sealed_key = excluded.sealed_key, key_lost = $5, kind = $6`,
		p.Name, p.Preset, p.BaseURL, p.SealedKey, p.KeyLost, p.Kind)
	if err != nil {
		return err
	}
	ids := make(pq.StringArray, len(p.Models))
	for i, model := range p.Models {
		if ids[i], err = model.Model, saveModel(ctx, tx, model); err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM models WHERE provider = $1 AND id <> ALL($2)`, p.Name, ids)
	return err
}

// UpdateConnection replaces a provider's address and key together, so that neither is ever paired with another's.
func (s *Store) UpdateConnection(ctx context.Context, p provider.Provider) error {
	return changed(s.db.ExecContext(ctx, `UPDATE providers SET base_url = $2, sealed_key = nullif($3, ''::bytea), key_lost = false WHERE name = $1`,
		p.Name, p.BaseURL, p.SealedKey))
}

// SetDisabled disables or enables a provider.
func (s *Store) SetDisabled(ctx context.Context, name string, disabled bool) error {
	return changed(s.db.ExecContext(ctx, `UPDATE providers SET disabled = $2 WHERE name = $1`, name, disabled))
}

// DeleteProvider removes a provider, its models and their places in routes.
func (s *Store) DeleteProvider(ctx context.Context, name string) error {
	return s.configure(ctx, func(tx *sqlx.Tx) error {
		return changed(tx.ExecContext(ctx, `DELETE FROM providers WHERE name = $1`, name))
	})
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
