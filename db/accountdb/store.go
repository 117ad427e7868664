// Package accountdb holds the SQL of accounts, sessions, API tokens and one-time links.
package accountdb

import (
	"context"
	"time"

	"github.com/alexedwards/scs/postgresstore"
	"github.com/alexedwards/scs/v2"
	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/account"
)

// Store reads and writes accounts.
type Store struct{ db *db.DB }

// New makes a store.
func New(database *db.DB) *Store { return &Store{db: database} }

const userColumns = `u.id, u.email, u.name, u.role, u.default_model, u.theme, u.announce, u.disabled, u.session_epoch, u.created_at`

// scanUser reads userColumns, and then any further columns into more.
func scanUser(row interface{ Scan(...any) error }, more ...any) (account.User, error) {
	var u account.User
	fields := []any{&u.ID, &u.Email, &u.Name, &u.Role, &u.DefaultModel, &u.Theme, &u.Announce, &u.Disabled, &u.SessionEpoch, &u.CreatedAt}
	err := row.Scan(append(fields, more...)...)
	return u, db.Translate(err)
}

// User finds an account by id, disabled or not.
func (s *Store) User(ctx context.Context, id string) (account.User, error) {
	return scanUser(s.db.QueryRowContext(ctx, `SELECT `+userColumns+` FROM users u WHERE id = $1`, id))
}

// Announce tells every process to check the user's open streams again.
func (s *Store) Announce(ctx context.Context, userID string) error {
	return announce(ctx, s.db, userID)
}

func announce(ctx context.Context, q sqlx.ExecerContext, userID string) error {
	return db.Notify(ctx, q, db.Notice{Kind: db.NoticeAccount, Subjects: []string{userID}})
}

// Sessions is scs's Postgres store, with translated errors. Sweep does its cleaning.
func (s *Store) Sessions() scs.Store {
	return sessionStore{postgresstore.NewWithCleanupInterval(s.db.DB.DB, 0)}
}

// Sweep deletes the sessions, links, throttles and known browsers that have run out.
func (s *Store) Sweep(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `
		WITH links AS (DELETE FROM account_links WHERE id IN
		         (SELECT id FROM account_links WHERE expires_at < now() FOR UPDATE SKIP LOCKED)),
		     throttles AS (DELETE FROM sign_in_throttles WHERE key IN
		         (SELECT key FROM sign_in_throttles WHERE clear_at < now() FOR UPDATE SKIP LOCKED)),
		     browsers AS (DELETE FROM known_browsers WHERE (user_id, hash) IN
		         (SELECT user_id, hash FROM known_browsers WHERE expires_at < now() FOR UPDATE SKIP LOCKED))
		DELETE FROM sessions WHERE token IN (SELECT token FROM sessions WHERE expiry < now() FOR UPDATE SKIP LOCKED)`)
	return db.Translate(err)
}

type sessionStore struct{ inner scs.Store }

func (s sessionStore) Find(token string) ([]byte, bool, error) {
	data, found, err := s.inner.Find(token)
	return data, found, db.Translate(err)
}

func (s sessionStore) Commit(token string, data []byte, expiry time.Time) error {
	return db.Translate(s.inner.Commit(token, data, expiry))
}

func (s sessionStore) Delete(token string) error { return db.Translate(s.inner.Delete(token)) }
