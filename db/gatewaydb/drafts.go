package gatewaydb

import (
	"context"

	"glassbox/db"
	"glassbox/internal/provider"
)

// Draft returns the provider that a user began to add in the last day, or not_found.
// It erases everyone's older drafts, and their keys with them.
func (s *Store) Draft(ctx context.Context, userID string) (provider.Provider, error) {
	var row providerRow
	err := s.db.GetContext(ctx, &row, `
		WITH expired AS (DELETE FROM provider_drafts WHERE expires_at <= now())
		SELECT name, preset, base_url, sealed_key FROM provider_drafts WHERE user_id = $1 AND expires_at > now()`, userID)
	return row.record(nil), db.Translate(err)
}

// SaveDraft replaces the provider that a user is adding.
func (s *Store) SaveDraft(ctx context.Context, userID string, p provider.Provider) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO provider_drafts (user_id, name, preset, base_url, sealed_key, expires_at)
		VALUES ($1, $2, $3, $4, nullif($5, ''::bytea), now() + interval '1 day')
		ON CONFLICT (user_id) DO UPDATE
		SET name = $2, preset = $3, base_url = $4, sealed_key = excluded.sealed_key, expires_at = excluded.expires_at`,
		userID, p.Name, p.Preset, p.BaseURL, p.SealedKey)
	return db.Translate(err)
}
