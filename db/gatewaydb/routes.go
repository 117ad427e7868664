package gatewaydb

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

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
