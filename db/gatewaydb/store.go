// Package gatewaydb stores providers, their models, the routes and the ledger.
package gatewaydb

import (
	"context"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
)

// Store holds the gateway's SQL.
type Store struct{ db *db.DB }

// New makes a Store.
func New(database *db.DB) *Store { return &Store{db: database} }

// Instance returns the id that all processes on this database share, and the fingerprint of the
// database's secret key. The first caller's fingerprint becomes the database's.
func (s *Store) Instance(ctx context.Context, fingerprint []byte) (id string, stored []byte, err error) {
	err = s.db.QueryRowContext(ctx, `
		INSERT INTO instance (key_fingerprint) VALUES ($1)
		ON CONFLICT (only_row) DO UPDATE SET only_row = true
		RETURNING id, key_fingerprint`, fingerprint).Scan(&id, &stored)
	return id, stored, db.Translate(err)
}

// AdoptKey makes fingerprint the database's and erases all that another secret key sealed: API keys, MCP servers'
// headers, and the webhook's address and secret. It returns the names of the keys' providers.
// If the fingerprint is already the database's, it does nothing.
func (s *Store) AdoptKey(ctx context.Context, fingerprint []byte) (names []string, err error) {
	err = sqlx.SelectContext(ctx, s.db, &names, `
		WITH adopted AS (
			UPDATE instance SET key_fingerprint = $1 WHERE key_fingerprint <> $1 RETURNING id
		), drafts AS (
			DELETE FROM provider_drafts WHERE EXISTS (SELECT FROM adopted)
		), hook AS (
			UPDATE webhook SET sealed_url = NULL, sealed_secret = NULL WHERE EXISTS (SELECT FROM adopted)
		), headers AS (
			UPDATE mcp_uses SET sealed_headers = NULL, headers_lost = true WHERE sealed_headers IS NOT NULL AND EXISTS (SELECT FROM adopted)
		), erased AS (
			UPDATE providers SET sealed_key = NULL, key_lost = true
			WHERE sealed_key IS NOT NULL AND EXISTS (SELECT FROM adopted) RETURNING name
		)
		SELECT name FROM erased ORDER BY name`, fingerprint)
	return names, db.Translate(err)
}
