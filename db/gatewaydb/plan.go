package gatewaydb

import (
	"context"
	"slices"

	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/provider"
)

// Asker is what routing needs to know besides the models.
type Asker struct {
	// Role is empty for a user who doesn't exist.
	Role string
	// Budgeted says that some budget may apply to them.
	Budgeted bool
	// Categories are those that admins have added.
	Categories []string
}

// Asker reads that for a user, whose id may be empty.
func (s *Store) Asker(ctx context.Context, userID string) (a Asker, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT coalesce((SELECT role FROM users WHERE id = nullif($1, '')::uuid), ''),
		EXISTS (SELECT FROM budgets), ARRAY(SELECT name FROM categories ORDER BY name)`, userID).
		Scan(&a.Role, &a.Budgeted, (*pq.StringArray)(&a.Categories))
	return a, db.Translate(err)
}

// Chain reads a category's models in order, each as its provider holding that model alone.
// The environment's model is a provider with that name and nothing else.
func (s *Store) Chain(ctx context.Context, category string) ([]provider.Provider, error) {
	var refs []provider.Ref
	err := s.db.SelectContext(ctx, &refs, `SELECT `+refColumns+` FROM routes WHERE category = $1 ORDER BY position`, category)
	if err != nil || len(refs) == 0 {
		return nil, db.Translate(err)
	}
	chain, err := s.singles(ctx, `JOIN routes r ON r.provider = m.provider AND r.model = m.id WHERE r.category = $1 ORDER BY r.position`, category)
	if at := slices.Index(refs, provider.EnvironmentRef()); at >= 0 {
		chain = slices.Insert(chain, min(at, len(chain)), provider.Provider{Name: provider.EnvironmentName})
	}
	return chain, err
}

// Named is like Chain, for the models that a name may mean: as provider/model, else as an alias, else as a bare id.
func (s *Store) Named(ctx context.Context, name string) ([]provider.Provider, error) {
	return s.singles(ctx, `WHERE $1 IN (m.provider || '/' || m.id, m.id) OR $1 = ANY(m.aliases)
		ORDER BY $1 <> m.provider || '/' || m.id, $1 <> ALL(m.aliases), p.disabled, m.provider, m.id`, name)
}

func (s *Store) singles(ctx context.Context, filter string, args ...any) ([]provider.Provider, error) {
	var rows []struct {
		providerRow
		modelRow
	}
	err := s.db.SelectContext(ctx, &rows, `SELECT `+providerColumns+`, `+modelColumns+`
		FROM models m JOIN providers p ON p.name = m.provider `+filter, args...)
	providers := make([]provider.Provider, len(rows))
	for i, row := range rows {
		providers[i] = row.providerRow.record([]provider.Model{row.modelRow.record()})
	}
	return providers, db.Translate(err)
}

// Usable lists the models of enabled providers that are open to a role, by provider and then by id.
func (s *Store) Usable(ctx context.Context, role string) ([]provider.Model, error) {
	found, err := s.singles(ctx, `WHERE NOT p.disabled AND $1 <> ALL(m.closed_to) ORDER BY m.provider, m.id`, role)
	models := make([]provider.Model, len(found))
	for i, p := range found {
		models[i] = p.Models[0]
	}
	return models, err
}
