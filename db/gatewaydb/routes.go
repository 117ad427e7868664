package gatewaydb

import (
	"context"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// Find returns a model's provider, holding that model alone.
func (s *Store) Find(ctx context.Context, ref provider.Ref) (provider.Provider, error) {
	return s.oneModel(ctx, `WHERE m.provider = $1 AND m.id = $2`, ref.Provider, ref.Model)
}

// Routed is like Find, for the first model of a category's chain. A category with no route is not_found.
func (s *Store) Routed(ctx context.Context, category string) (provider.Provider, error) {
	return s.oneModel(ctx, `JOIN routes r ON r.provider = m.provider AND r.model = m.id
		WHERE r.category = $1 ORDER BY r.position LIMIT 1`, category)
}

func (s *Store) oneModel(ctx context.Context, filter string, args ...any) (provider.Provider, error) {
	var row struct {
		providerRow
		modelRow
	}
	err := s.db.GetContext(ctx, &row, `SELECT `+providerColumns+`, `+modelColumns+`
		FROM models m JOIN providers p ON p.name = m.provider `+filter, args...)
	if err != nil {
		return provider.Provider{}, db.Translate(err)
	}
	return row.providerRow.record([]provider.Model{row.modelRow.record()}), nil
}

// SetRoutes makes one model the whole chain of each given category. The zero Ref leaves them with no route.
func (s *Store) SetRoutes(ctx context.Context, categories []string, ref provider.Ref) error {
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error { return setRoutes(ctx, tx, categories, ref) })
}

func setRoutes(ctx context.Context, tx *sqlx.Tx, categories []string, ref provider.Ref) error {
	// Writers take turns, or the second would not see the rows that it has to replace. Readers don't wait.
	if _, err := tx.ExecContext(ctx, `LOCK TABLE routes IN SHARE ROW EXCLUSIVE MODE`); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM routes WHERE category = ANY($1)`, pq.Array(categories)); err != nil || ref.IsZero() {
		return err
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO routes (category, position, provider, model) SELECT unnest($1::text[]), 1, $2, $3`,
		pq.Array(categories), ref.Provider, ref.Model)
	if db.Violates(err, "routes_model") {
		return problem.Invalid("model", "The model %s is not set up. Pick another.", ref)
	}
	return err
}
