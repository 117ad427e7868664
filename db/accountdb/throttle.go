package accountdb

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
)

// Allowance lets a key make Burst attempts at once, and earns one back in each interval Every.
type Allowance struct {
	Key   []byte
	Burst int
	Every time.Duration
}

var errOverdrawn = errors.New("an allowance is used up")

// Charge takes one attempt from every allowance. If any is used up it takes none, and returns how
// long to wait. Callers list allowances in one fixed order of kinds, which is the order of locking.
func (s *Store) Charge(ctx context.Context, allowances []Allowance) (wait time.Duration, err error) {
	err = s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		for _, allowance := range allowances {
			var ahead float64
			if err := tx.GetContext(ctx, &ahead, `
				INSERT INTO sign_in_throttles AS t (key, clear_at) VALUES ($1, clock_timestamp() + make_interval(secs => $2))
				ON CONFLICT (key) DO UPDATE SET clear_at = greatest(t.clear_at, clock_timestamp()) + make_interval(secs => $2)
				RETURNING extract(epoch FROM clear_at - clock_timestamp())`, allowance.Key, allowance.Every.Seconds()); err != nil {
				return err
			}
			wait = max(wait, time.Duration(ahead*float64(time.Second))-time.Duration(allowance.Burst)*allowance.Every)
		}
		if wait > 0 {
			return errOverdrawn
		}
		return nil
	})
	if errors.Is(err, errOverdrawn) {
		return wait, nil
	}
	return 0, err
}

// Refund gives back what Charge took.
func (s *Store) Refund(ctx context.Context, allowances []Allowance) error {
	for _, allowance := range allowances {
		if _, err := s.db.ExecContext(ctx, `UPDATE sign_in_throttles SET clear_at = clear_at - make_interval(secs => $2) WHERE key = $1`,
			allowance.Key, allowance.Every.Seconds()); err != nil {
			return db.Translate(err)
		}
	}
	return nil
}

// KnowsBrowser reports whether the account with this email has signed in from the browser.
func (s *Store) KnowsBrowser(ctx context.Context, email string, hash []byte) (known bool, err error) {
	err = s.db.GetContext(ctx, &known, `
		SELECT EXISTS (SELECT FROM known_browsers b JOIN users u ON u.id = b.user_id
		               WHERE lower(u.email) = lower($1) AND b.hash = $2 AND b.expires_at > now())`, email, hash)
	return known, db.Translate(err)
}

// RememberBrowser notes, for a year, that the user has signed in from the browser.
func (s *Store) RememberBrowser(ctx context.Context, userID string, hash []byte) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO known_browsers (user_id, hash, expires_at)
		SELECT id, $2, now() + interval '1 year' FROM users WHERE id = $1 FOR KEY SHARE
		ON CONFLICT (user_id, hash) DO UPDATE SET expires_at = excluded.expires_at`, userID, hash)
	return db.Translate(err)
}
