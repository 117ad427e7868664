// Package demodb keeps the demo's throwaway database from growing. No real server uses it.
package demodb

import (
	"context"

	"glassbox/db"
)

// Store removes what simulated users leave behind.
type Store struct{ db *db.DB }

// New makes a store.
func New(database *db.DB) *Store { return &Store{db: database} }

// Forget deletes a simulated user's conversations beyond the latest few, with the ledger rows and the
// user's own audit rows that would outlive them. It spares what is under way, what someone is
// watching, and what someone else has stepped into.
func (s *Store) Forget(ctx context.Context, ownerID string, keep int) error {
	_, err := s.db.ExecContext(ctx, `
		WITH gone AS (
			DELETE FROM conversations c
			WHERE id IN (SELECT id FROM conversations WHERE owner_id = $1 ORDER BY active_at DESC OFFSET $2) AND urgency = 0
			  AND NOT EXISTS (SELECT FROM presence WHERE conversation_id = c.id AND until > now())
			  AND NOT EXISTS (SELECT FROM audit WHERE conversation_id = c.id AND actor_id <> $1 AND deed <> 'look')
			RETURNING id
		), requests AS (DELETE FROM ledger WHERE conversation_id IN (SELECT id FROM gone))
		DELETE FROM audit WHERE conversation_id IN (SELECT id FROM gone) AND actor_id = $1`, ownerID, keep)
	return db.Translate(err)
}
