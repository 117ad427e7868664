package gatewaydb

import (
	"context"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// DirectProviders lists the providers that browsers may call, by name.
func (s *Store) DirectProviders(ctx context.Context) (all []provider.Direct, err error) {
	err = s.db.SelectContext(ctx, &all, `SELECT name, base_url AS baseurl FROM direct_providers ORDER BY lower(name), name`)
	return all, db.Translate(err)
}

// AddDirectProvider lists one more.
func (s *Store) AddDirectProvider(ctx context.Context, p provider.Direct) error {
	result, err := s.db.ExecContext(ctx, `INSERT INTO direct_providers SELECT $1, $2 WHERE (SELECT count(*) FROM direct_providers) < $3`,
		p.Name, p.BaseURL, provider.MaxDirect)
	switch {
	case db.Violates(err, "direct_providers_pkey"):
		return provider.NameTaken(p.Name)
	case db.Violates(err, "direct_providers_base_url_key"):
		return problem.Invalid("base_url", "That address is already listed.")
	}
	if err = changed(result, err); problem.Is(err, problem.NotFound) {
		return problem.New(problem.BadRequest, "Up to %d providers can be listed. Remove one first.", provider.MaxDirect)
	}
	return err
}

// RemoveDirectProvider takes one off the list, and returns its address.
func (s *Store) RemoveDirectProvider(ctx context.Context, name string) (baseURL string, err error) {
	err = s.db.GetContext(ctx, &baseURL, `DELETE FROM direct_providers WHERE name = $1 RETURNING base_url`, name)
	return baseURL, db.Translate(err)
}

// OpenDirect adds, within a transaction, the open row of a request that a browser is about to make. It stands outside budgets.
func OpenDirect(ctx context.Context, tx *sqlx.Tx, r ledger.Request) error {
	r.Direct = true
	_, err := insertRequest(ctx, tx, r, ledger.Reservation{}, true)
	return err
}

// RenewDirect extends that row's lease. However often it is called, it writes once a second.
func RenewDirect(ctx context.Context, tx *sqlx.Tx, id string) error {
	_, err := tx.ExecContext(ctx, `UPDATE ledger SET lease_until = `+leaseEnd+` WHERE id = $1 AND lease_until < `+leaseEnd+` - interval '1 second'`, id)
	return err
}
