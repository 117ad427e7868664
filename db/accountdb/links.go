package accountdb

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/account"
	"glassbox/internal/problem"
)

// NewLink is what every kind of link is stored with.
type NewLink struct {
	Hash     []byte
	Lifetime time.Duration
	// IssuedBy is the admin who asked for it, or empty for the command line.
	IssuedBy string
}

// AddSetupLink stores a link that makes the first account. It reports false if an account exists.
func (s *Store) AddSetupLink(ctx context.Context, link NewLink) (added bool, err error) {
	err = s.inRoster(ctx, func(tx *sqlx.Tx) error {
		if err := tx.GetContext(ctx, &added, `SELECT NOT EXISTS (SELECT FROM users)`); err != nil || !added {
			return err
		}
		return insertLink(ctx, tx, link, account.Link{Kind: account.Setup, Role: account.Admin})
	})
	return added, err
}

// AddInvitation stores an invitation, in place of any earlier one to the same email.
func (s *Store) AddInvitation(ctx context.Context, link NewLink, email string, role account.Role) error {
	return s.inRoster(ctx, func(tx *sqlx.Tx) error {
		var taken bool
		if err := tx.GetContext(ctx, &taken, `SELECT EXISTS (SELECT FROM users WHERE lower(email) = lower($1))`, email); err != nil {
			return err
		}
		if taken {
			return emailTaken(email)
		}
		return insertLink(ctx, tx, link, account.Link{Kind: account.Invite, Email: email, Role: role})
	})
}

// AddResetLink stores a link that sets an enabled user's password, in place of any earlier one.
func (s *Store) AddResetLink(ctx context.Context, link NewLink, userID string) error {
	return s.inRoster(ctx, func(tx *sqlx.Tx) error {
		user, err := scanUser(tx.QueryRowContext(ctx, `SELECT `+userColumns+` FROM users u WHERE id = $1`, userID))
		if err != nil {
			return err
		}
		if user.Disabled {
			return problem.New(problem.BadRequest, "The account of %s is disabled. Enable it first.", user.Email)
		}
		return insertLink(ctx, tx, link, account.Link{Kind: account.Reset, Email: user.Email, UserID: user.ID})
	})
}

func insertLink(ctx context.Context, tx *sqlx.Tx, link NewLink, to account.Link) error {
	if link.IssuedBy != "" {
		var admin bool
		if err := tx.GetContext(ctx, &admin, `SELECT role = 'admin' AND NOT disabled FROM users WHERE id = $1`, link.IssuedBy); err != nil {
			return err
		}
		if !admin {
			return problem.New(problem.Forbidden, "Only an admin can issue a link.")
		}
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM account_links WHERE kind = $1 AND kind <> 'setup' AND email = $2`, to.Kind, to.Email); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO account_links (hash, kind, email, role, user_id, issued_by, expires_at)
		VALUES ($1, $2, $3, $4, nullif($5, '')::uuid, nullif($6, '')::uuid, now() + make_interval(secs => $7))`,
		link.Hash, to.Kind, to.Email, to.Role, to.UserID, link.IssuedBy, link.Lifetime.Seconds())
	return err
}

// linkColumns are named as sqlx names account.Link's fields.
const linkColumns = `id, kind, email, role, coalesce(user_id::text, '') AS userid, expires_at AS expiresat`

// Link finds a link that can still be used.
func (s *Store) Link(ctx context.Context, kind account.LinkKind, hash []byte) (link account.Link, err error) {
	err = s.db.GetContext(ctx, &link, `
		SELECT `+linkColumns+` FROM account_links
		WHERE hash = $1 AND kind = $2 AND expires_at > now() AND (kind <> 'setup' OR NOT EXISTS (SELECT FROM users))`, hash, kind)
	return link, db.Translate(err)
}

// Invitations lists the invitations that can still be accepted, newest first.
func (s *Store) Invitations(ctx context.Context) (links []account.Link, err error) {
	err = s.db.SelectContext(ctx, &links, `
		SELECT `+linkColumns+` FROM account_links WHERE kind = 'invite' AND expires_at > now() ORDER BY expires_at DESC`)
	return links, db.Translate(err)
}

// DeleteInvitation withdraws an invitation and returns its email.
func (s *Store) DeleteInvitation(ctx context.Context, id string) (email string, err error) {
	err = s.db.GetContext(ctx, &email, `DELETE FROM account_links WHERE id = $1 AND kind = 'invite' RETURNING email`, id)
	return email, db.Translate(err)
}

// SpendLink uses a link up: a reset link sets its user's password, and the others create the given
// user. Of several callers one succeeds and the rest get not_found; a failure leaves the link unspent.
func (s *Store) SpendLink(ctx context.Context, link account.Link, newUser account.User, passwordHash string) (user account.User, err error) {
	err = s.inRoster(ctx, func(tx *sqlx.Tx) error {
		var id string
		if err := tx.GetContext(ctx, &id, `DELETE FROM account_links WHERE id = $1 AND expires_at > now() RETURNING id`, link.ID); err != nil {
			return err
		}
		if link.Kind == account.Reset {
			user, err = setPassword(ctx, tx, link.UserID, passwordHash)
		} else {
			user, err = insertUser(ctx, tx, newUser, passwordHash)
		}
		return err
	})
	return user, err
}
