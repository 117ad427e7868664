package accountdb

import (
	"context"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/account"
	"glassbox/internal/problem"
)

// UserByEmail finds an account, disabled or not, with its password hash.
func (s *Store) UserByEmail(ctx context.Context, email string) (user account.User, passwordHash string, err error) {
	user, err = scanUser(s.db.QueryRowContext(ctx, `
		SELECT `+userColumns+`, password_hash FROM users u WHERE lower(email) = lower($1)`, email), &passwordHash)
	return user, passwordHash, err
}

// Users lists every account by name.
func (s *Store) Users(ctx context.Context) ([]account.User, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT `+userColumns+` FROM users u ORDER BY lower(name), email`)
	if err != nil {
		return nil, db.Translate(err)
	}
	defer func() { _ = rows.Close() }()
	var users []account.User
	for rows.Next() {
		user, err := scanUser(rows)
		if err != nil {
			return nil, err
		}
		users = append(users, user)
	}
	return users, db.Translate(rows.Err())
}

// HasUsers reports whether any account exists.
func (s *Store) HasUsers(ctx context.Context) (exists bool, err error) {
	err = s.db.GetContext(ctx, &exists, `SELECT EXISTS (SELECT FROM users)`)
	return exists, db.Translate(err)
}

// inRoster runs a change to who has an account, or to what they may do. Such changes take turns
// across all processes, so each sees the last one's effect.
func (s *Store) inRoster(ctx context.Context, change func(*sqlx.Tx) error) error {
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('glassbox roster'))`); err != nil {
			return err
		}
		return change(tx)
	})
}

// AddUser creates an account from the given email, name and role.
func (s *Store) AddUser(ctx context.Context, user account.User, passwordHash string) (added account.User, err error) {
	err = s.inRoster(ctx, func(tx *sqlx.Tx) error {
		added, err = insertUser(ctx, tx, user, passwordHash)
		return err
	})
	return added, err
}

// insertUser also drops the links that the new account makes pointless.
func insertUser(ctx context.Context, tx *sqlx.Tx, user account.User, passwordHash string) (account.User, error) {
	added, err := scanUser(tx.QueryRowContext(ctx, `
		WITH spent AS (DELETE FROM account_links WHERE kind = 'setup' OR (kind = 'invite' AND lower(email) = lower($1)))
		INSERT INTO users AS u (email, name, role, password_hash) VALUES ($1, $2, $3, $4)
		RETURNING `+userColumns, user.Email, user.Name, user.Role, passwordHash))
	if db.Violates(err, "users_email") {
		return account.User{}, emailTaken(user.Email)
	}
	return added, err
}

func emailTaken(email string) error {
	return problem.Invalid("email", "%s already has an account.", email)
}

// SaveSettings stores the user's name, default model, theme and announcement mode.
func (s *Store) SaveSettings(ctx context.Context, user account.User) error {
	_, err := s.db.ExecContext(ctx, `UPDATE users SET name = $2, default_model = $3, theme = $4, announce = $5 WHERE id = $1`,
		user.ID, user.Name, user.DefaultModel, user.Theme, user.Announce)
	return db.Translate(err)
}

// SetPassword replaces the password and ends every session. It fails with not_found if the user's
// sessions have been ended since the user was read, so that a slow change cannot undo a reset.
func (s *Store) SetPassword(ctx context.Context, user account.User, passwordHash string) (changed account.User, err error) {
	err = s.inRoster(ctx, func(tx *sqlx.Tx) error {
		var id string
		if err := tx.GetContext(ctx, &id, `SELECT id FROM users WHERE id = $1 AND session_epoch = $2`, user.ID, user.SessionEpoch); err != nil {
			return err
		}
		changed, err = setPassword(ctx, tx, id, passwordHash)
		return err
	})
	return changed, err
}

func setPassword(ctx context.Context, tx *sqlx.Tx, userID, passwordHash string) (account.User, error) {
	user, err := scanUser(tx.QueryRowContext(ctx, `
		WITH links AS (DELETE FROM account_links WHERE user_id = $1),
		     browsers AS (DELETE FROM known_browsers WHERE user_id = $1)
		UPDATE users u SET password_hash = $2, session_epoch = session_epoch + 1
		WHERE id = $1 AND NOT disabled RETURNING `+userColumns, userID, passwordHash))
	if err != nil {
		return account.User{}, err
	}
	return user, announce(ctx, tx, userID)
}

// SetRole changes what a user may do. Links that they issued as an admin end with that role.
func (s *Store) SetRole(ctx context.Context, userID string, role account.Role) (account.User, error) {
	return s.administer(ctx, userID, role == account.Admin, `
		WITH links AS (DELETE FROM account_links WHERE issued_by = $1 AND $2 <> 'admin')
		UPDATE users u SET role = $2 WHERE id = $1`, role)
}

// Disable shuts a user out, and ends their sessions, tokens and links for good.
func (s *Store) Disable(ctx context.Context, userID string) (account.User, error) {
	return s.administer(ctx, userID, false, `
		WITH links AS (DELETE FROM account_links WHERE issued_by = $1 OR user_id = $1),
		     tokens AS (DELETE FROM api_tokens WHERE user_id = $1)
		UPDATE users u SET disabled = true, session_epoch = session_epoch + 1 WHERE id = $1`)
}

// Enable lets a disabled user sign in again.
func (s *Store) Enable(ctx context.Context, userID string) (account.User, error) {
	return s.administer(ctx, userID, true, `UPDATE users u SET disabled = false WHERE id = $1`)
}

// DeleteUser deletes an account and all that it owns.
func (s *Store) DeleteUser(ctx context.Context, userID string) (account.User, error) {
	return s.administer(ctx, userID, false, `DELETE FROM users u WHERE id = $1`)
}

// administer runs a statement on the user $1 and announces it. Unless the statement keeps an admin
// one, it is refused for the last enabled admin.
func (s *Store) administer(ctx context.Context, userID string, keepsAdmin bool, statement string, args ...any) (user account.User, err error) {
	err = s.inRoster(ctx, func(tx *sqlx.Tx) error {
		// The lock makes the statement wait for, and so see, a token that is being created.
		var last bool
		if err := tx.GetContext(ctx, &last, `
			SELECT role = 'admin' AND NOT disabled
			   AND NOT EXISTS (SELECT FROM users WHERE role = 'admin' AND NOT disabled AND id <> $1)
			FROM users WHERE id = $1 FOR NO KEY UPDATE`, userID); err != nil {
			return err
		}
		if last && !keepsAdmin {
			return problem.New(problem.BadRequest, "This is the only enabled admin. Make someone else an admin first.")
		}
		user, err = scanUser(tx.QueryRowContext(ctx, statement+` RETURNING `+userColumns, append([]any{userID}, args...)...))
		if err != nil {
			return err
		}
		return announce(ctx, tx, user.ID)
	})
	return user, err
}
