package accountdb

import (
	"context"
	"database/sql"
	"time"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/account"
)

// TokenOwner finds the enabled account that holds the token, and the token's id, name and supervision. It notes the use
// only when the last note is five minutes old, so that nearly every call is one read.
func (s *Store) TokenOwner(ctx context.Context, hash []byte) (user account.User, token account.Token, err error) {
	var stale bool
	user, err = scanUser(s.db.QueryRowContext(ctx, `
		SELECT `+userColumns+`, t.id, t.name, t.supervised, coalesce(t.last_used_at < now() - interval '5 minutes', true)
		FROM api_tokens t JOIN users u ON u.id = t.user_id
		WHERE t.hash = $1 AND NOT u.disabled`, hash), &token.ID, &token.Name, &token.Supervised, &stale)
	if err == nil && stale {
		// Of a burst of requests one writes, and none waits for it.
		_, err = s.db.ExecContext(ctx, `
			UPDATE api_tokens SET last_used_at = now() WHERE id IN (
				SELECT id FROM api_tokens
				WHERE id = $1 AND coalesce(last_used_at < now() - interval '5 minutes', true)
				FOR NO KEY UPDATE SKIP LOCKED)`, token.ID)
	}
	return user, token, db.Translate(err)
}

// UserByTokenID finds the enabled account that holds the token, without counting that as a use.
func (s *Store) UserByTokenID(ctx context.Context, tokenID string) (account.User, error) {
	return scanUser(s.db.QueryRowContext(ctx, `
		SELECT `+userColumns+` FROM api_tokens t JOIN users u ON u.id = t.user_id
		WHERE t.id = $1 AND NOT u.disabled`, tokenID))
}

// AddToken stores a token for an enabled account; for any other it fails with not_found.
func (s *Store) AddToken(ctx context.Context, userID string, token account.Token, hash []byte) error {
	var id string
	return db.Translate(s.db.GetContext(ctx, &id, `
		INSERT INTO api_tokens (user_id, name, ending, supervised, hash)
		SELECT id, $2, $3, $4, $5 FROM users WHERE id = $1 AND NOT disabled FOR SHARE
		RETURNING id`, userID, token.Name, token.Ending, token.Supervised, hash))
}

// Tokens lists a user's tokens, newest first.
func (s *Store) Tokens(ctx context.Context, userID string) ([]account.Token, error) {
	var rows []struct {
		ID, Name, Ending string
		Supervised       bool
		Created          time.Time
		Used             sql.NullTime
	}
	err := s.db.SelectContext(ctx, &rows, `
		SELECT id, name, ending, supervised, created_at AS created, last_used_at AS used
		FROM api_tokens WHERE user_id = $1 ORDER BY created_at DESC`, userID)
	tokens := make([]account.Token, len(rows))
	for i, row := range rows {
		tokens[i] = account.Token{ID: row.ID, Name: row.Name, Supervised: row.Supervised, Ending: row.Ending, CreatedAt: row.Created, LastUsedAt: row.Used.Time}
	}
	return tokens, db.Translate(err)
}

// DeleteToken revokes one of the user's own tokens and returns its name.
func (s *Store) DeleteToken(ctx context.Context, userID, tokenID string) (name string, err error) {
	err = s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		if err := tx.GetContext(ctx, &name, `DELETE FROM api_tokens WHERE id = $1 AND user_id = $2 RETURNING name`, tokenID, userID); err != nil {
			return err
		}
		return announce(ctx, tx, userID)
	})
	return name, err
}
