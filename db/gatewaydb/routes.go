package gatewaydb

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// Find returns a model's provider, holding that model alone.
func (s *Store) Find(ctx context.Context, ref provider.Ref) (provider.Provider, error) {
	found, err := s.singles(ctx, `WHERE m.provider = $1 AND m.id = $2`, ref.Provider, ref.Model)
	if len(found) == 0 {
		return provider.Provider{}, cmp.Or(err, db.Translate(sql.ErrNoRows))
	}
	return found[0], nil
}

// Chains reads every category, built in or added, with its chain.
func (s *Store) Chains(ctx context.Context) (provider.Chains, error) { return allChains(ctx, s.db) }

// A route with no provider stands for provider.EnvironmentRef.
const refColumns = `coalesce(provider, '` + provider.EnvironmentName + `') AS provider, coalesce(model, '') AS model`

func allChains(ctx context.Context, q sqlx.QueryerContext) (provider.Chains, error) {
	var rows []struct {
		Category string
		Position int
		provider.Ref
	}
	err := sqlx.SelectContext(ctx, q, &rows, `SELECT category, position, `+refColumns+` FROM routes
		UNION ALL SELECT name, 0, '', '' FROM categories ORDER BY position`)
	chains := provider.NewChains()
	for _, row := range rows {
		if row.IsZero() {
			chains[row.Category] = nil
		} else {
			chains[row.Category] = append(chains[row.Category], row.Ref)
		}
	}
	return chains, db.Translate(err)
}

// EditChains stores what edit makes of the chains. A key that it adds or deletes is a category added or removed.
func (s *Store) EditChains(ctx context.Context, edit func(provider.Chains) error) error {
	return s.configure(ctx, func(tx *sqlx.Tx) error { return editChains(ctx, tx, edit) })
}

// SetRoutes makes a model the default of the given categories, as Chains.MakeDefault does.
func (s *Store) SetRoutes(ctx context.Context, categories []string, ref provider.Ref) error {
	return s.configure(ctx, func(tx *sqlx.Tx) error { return makeDefault(ctx, tx, categories, ref) })
}

func makeDefault(ctx context.Context, tx *sqlx.Tx, categories []string, ref provider.Ref) error {
	if len(categories) == 0 {
		return nil
	}
	return editChains(ctx, tx, func(chains provider.Chains) error {
		chains.MakeDefault(categories, ref)
		return nil
	})
}

func editChains(ctx context.Context, tx *sqlx.Tx, edit func(provider.Chains) error) error {
	before, err := allChains(ctx, tx)
	if err != nil {
		return err
	}
	after := before.Clone()
	if err := edit(after); err != nil {
		return err
	}
	for category := range before {
		if _, kept := after[category]; !kept {
			_, err := tx.ExecContext(ctx, `WITH chain AS (DELETE FROM routes WHERE category = $1) DELETE FROM categories WHERE name = $1`, category)
			if err != nil {
				return err
			}
		}
	}
	for category, chain := range after {
		former, existed := before[category]
		if !existed {
			err = addCategory(ctx, tx, category)
		}
		if err == nil && !slices.Equal(chain, former) {
			err = writeChain(ctx, tx, category, chain)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func addCategory(ctx context.Context, tx *sqlx.Tx, name string) error {
	err := changed(tx.ExecContext(ctx, `INSERT INTO categories SELECT $1::text WHERE NOT EXISTS (SELECT FROM models WHERE $1 = ANY(aliases))`, name))
	if problem.Is(err, problem.NotFound) {
		return problem.Invalid("category", "A model has the alias %s, so a category cannot have that name.", name)
	}
	return err
}

func writeChain(ctx context.Context, tx *sqlx.Tx, category string, chain []provider.Ref) error {
	if _, err := tx.ExecContext(ctx, `DELETE FROM routes WHERE category = $1`, category); err != nil {
		return err
	}
	for i, ref := range chain {
		if ref == provider.EnvironmentRef() {
			ref = provider.Ref{}
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO routes (category, position, provider, model) VALUES ($1, $2, nullif($3, ''), nullif($4, ''))`,
			category, i+1, ref.Provider, ref.Model)
		if db.Violates(err, "routes_model") {
			return problem.Invalid("model", "The model %s is not set up. Pick another.", ref)
		} else if err != nil {
			return err
		}
	}
	return nil
}
