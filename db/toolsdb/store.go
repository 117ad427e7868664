// Package toolsdb stores MCP servers, who has added each, and the tools that they always allow.
package toolsdb

import (
	"context"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/problem"
	"glassbox/internal/toolserver"
)

// Store holds the SQL of MCP servers.
type Store struct{ db *db.DB }

// New makes a store.
func New(database *db.DB) *Store { return &Store{db: database} }

// Servers lists a person's own servers and the public ones, by name.
func (s *Store) Servers(ctx context.Context, userID string) (servers []toolserver.Server, err error) {
	err = s.db.SelectContext(ctx, &servers, `
		SELECT s.id, coalesce(mine.name, theirs.name) AS name, s.url, o.name AS owner, s.public, s.owner_id = $1 AS own,
			mine.url IS NOT NULL AS added, coalesce(mine.url <> s.url, false) AS moved, o.role = 'admin' AND NOT o.disabled AS trusted,
			CASE WHEN mine.url = s.url THEN mine.sealed_headers END AS sealedheaders, coalesce(mine.headers_lost, false) AS headerslost
		FROM mcp_servers s
		JOIN users o ON o.id = s.owner_id
		JOIN mcp_uses theirs ON theirs.server_id = s.id AND theirs.user_id = s.owner_id
		LEFT JOIN mcp_uses mine ON mine.server_id = s.id AND mine.user_id = $1
		WHERE s.owner_id = $1 OR s.public
		ORDER BY lower(coalesce(mine.name, theirs.name)), s.id`, userID)
	return servers, db.Translate(err)
}

// Save makes a server if id is empty, changes the person's own, or adds a public one for them. With no sealed
// headers the stored ones stay, unless the draft drops them or has another address. Unlisting takes it from everyone else.
func (s *Store) Save(ctx context.Context, userID, id string, d toolserver.Draft, sealed []byte) (string, error) {
	err := s.db.InTx(ctx, func(tx *sqlx.Tx) (err error) {
		if id == "" {
			err = tx.GetContext(ctx, &id, `INSERT INTO mcp_servers (owner_id, url, public) VALUES ($1, $2, $3) RETURNING id`, userID, d.URL, d.Public)
		} else {
			err = change(ctx, tx, userID, id, d)
		}
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO mcp_uses AS u (user_id, server_id, name, url, sealed_headers) VALUES ($1, $2, $3, $4, nullif($5::bytea, ''))
			ON CONFLICT (user_id, server_id) DO UPDATE SET name = excluded.name, url = excluded.url, headers_lost = false,
				sealed_headers = coalesce(excluded.sealed_headers, CASE WHEN u.url = excluded.url AND NOT $6 THEN u.sealed_headers END)`,
			userID, id, d.Name, d.URL, sealed, d.DropHeaders)
		if db.Violates(err, "mcp_uses_name") {
			return problem.Invalid("name", "You already have a server of that name.")
		}
		return err
	})
	return id, db.Translate(err)
}

func change(ctx context.Context, tx *sqlx.Tx, userID, id string, d toolserver.Draft) error {
	var now toolserver.Server
	err := tx.GetContext(ctx, &now, `SELECT url, owner_id = $1 AS own FROM mcp_servers WHERE id = $2 AND (owner_id = $1 OR public) FOR UPDATE`, userID, id)
	switch {
	case err != nil:
		return err
	case now.Own:
		_, err = tx.ExecContext(ctx, `
			WITH unlisted AS (DELETE FROM mcp_uses WHERE server_id = $2 AND user_id <> $1 AND NOT $4)
			UPDATE mcp_servers SET url = $3, public = $4 WHERE id = $2`, userID, id, d.URL, d.Public)
	case now.URL != d.URL:
		return problem.Invalid("", "Its owner has just changed its address. Check the new one, and save again.")
	}
	return err
}

// Remove deletes the person's own server for everyone, or takes someone else's out of their toolsets.
func (s *Store) Remove(ctx context.Context, userID, id string) error {
	_, err := s.db.ExecContext(ctx, `
		WITH own AS (DELETE FROM mcp_servers WHERE id = $2 AND owner_id = $1 RETURNING id)
		DELETE FROM mcp_uses WHERE server_id = $2 AND user_id = $1 AND NOT EXISTS (SELECT FROM own)`, userID, id)
	return db.Translate(err)
}

// Allowed lists the keys of the tools that a person always allows.
func (s *Store) Allowed(ctx context.Context, userID string) (keys []string, err error) {
	err = s.db.SelectContext(ctx, &keys, `SELECT tool FROM mcp_allowed WHERE user_id = $1`, userID)
	return keys, db.Translate(err)
}

// Allow replaces the tools of one server that a person always allows. It passes over a key of another server.
func (s *Store) Allow(ctx context.Context, userID string, server toolserver.Server, keys []string) error {
	return db.Translate(s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM mcp_allowed WHERE user_id = $1 AND starts_with(tool, $2 || '/')`, userID, server.ID); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			INSERT INTO mcp_allowed (user_id, tool, server_id)
			SELECT $1, tool, (CASE WHEN $3 THEN $2::text END)::uuid FROM unnest($4::text[]) tool
			WHERE starts_with(tool, $2 || '/') AND length(tool) < 100 ON CONFLICT DO NOTHING`, userID, server.ID, server.Command == nil, pq.Array(keys))
		return err
	}))
}
