package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"glassbox/db/accountdb"
	"glassbox/internal/account"
	"glassbox/internal/problem"
)

const day = 24 * time.Hour

// IssuedLink is a new one-time link. Only its hash is stored, so it cannot be read again.
type IssuedLink struct {
	// Route is the link beneath the sub-path, and URL is the whole of it.
	Route, URL string
	// Days is how long it lasts.
	Days int
}

func (s *Service) newLink(kind account.LinkKind, days int, issuedBy string) (IssuedLink, accountdb.NewLink) {
	secret := rand.Text()
	route := "/" + string(kind) + "/" + secret
	return IssuedLink{Route: route, URL: s.paths.Absolute(route), Days: days},
		accountdb.NewLink{Hash: digest(secret), Lifetime: time.Duration(days) * day, IssuedBy: issuedBy}
}

// SetupLink returns the URL of a new link that makes the first admin, or "" if an account exists.
// Links that other processes have printed stay good until the first account ends them all.
func (s *Service) SetupLink(ctx context.Context) (string, error) {
	link, stored := s.newLink(account.Setup, 1, "")
	if added, err := s.store.AddSetupLink(ctx, stored); err != nil || !added {
		return "", err
	}
	return link.URL, nil
}

// Invite returns a link that makes an account. It replaces an earlier invitation to the same email.
func (s *Service) Invite(ctx context.Context, adminID, email string, role account.Role) (IssuedLink, error) {
	email, err := account.ParseEmail(email)
	if err != nil {
		return IssuedLink{}, err
	}
	if _, err := account.ParseRole(string(role)); err != nil {
		return IssuedLink{}, err
	}
	link, stored := s.newLink(account.Invite, 7, adminID)
	if err := s.store.AddInvitation(ctx, stored, email, role); err != nil {
		return IssuedLink{}, err
	}
	return link, nil
}

// ResetLink returns a link that sets the user's password, and ends any earlier one. adminID is
// empty for the command line.
func (s *Service) ResetLink(ctx context.Context, adminID, userID string) (IssuedLink, error) {
	link, stored := s.newLink(account.Reset, 1, adminID)
	if err := s.store.AddResetLink(ctx, stored, userID); err != nil {
		return IssuedLink{}, err
	}
	return link, nil
}

// Invitations lists the invitations that can still be accepted, newest first.
func (s *Service) Invitations(ctx context.Context) ([]account.Link, error) {
	return s.store.Invitations(ctx)
}

// WithdrawInvitation ends an invitation and returns its email.
func (s *Service) WithdrawInvitation(ctx context.Context, id string) (string, error) {
	return s.store.DeleteInvitation(ctx, id)
}

// Link looks a link up without spending it.
func (s *Service) Link(ctx context.Context, kind account.LinkKind, secret string) (account.Link, error) {
	link, err := s.store.Link(ctx, kind, digest(secret))
	return link, linkError(kind, err)
}

// Redeem spends a link that Link has found, and returns the user to sign in. Only a set-up link
// takes the email from the input, and none takes the role. Refused input leaves the link unspent.
func (s *Service) Redeem(ctx context.Context, link account.Link, input NewUser) (user account.User, err error) {
	var hash string
	if link.Kind == account.Reset {
		hash, err = s.hashNew(ctx, input.Password)
	} else {
		input.Email, input.Role = cmp.Or(link.Email, input.Email), link.Role
		user, hash, err = s.prepare(ctx, input)
	}
	if err != nil {
		return account.User{}, err
	}
	user, err = s.store.SpendLink(ctx, link, user, hash)
	return user, linkError(link.Kind, err)
}

func linkError(kind account.LinkKind, err error) error {
	switch {
	case !problem.Is(err, problem.NotFound):
		return err
	case kind == account.Setup:
		return problem.New(problem.NotFound, "This set-up link has been used or has expired. If the admin account exists, sign in. If not, start Glassbox again for a new link.")
	default:
		return problem.New(problem.NotFound, "This link has been used, has expired or was withdrawn. Ask an admin for a new one.")
	}
}
