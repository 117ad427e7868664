package auth

import (
	"context"
	"time"

	"glassbox/internal/account"
	"glassbox/internal/problem"
)

// Credential is the session or API token behind a request. It stays usable after the request has
// ended, so that a stream can find out whether it may go on.
type Credential struct {
	UserID string
	// TokenID is empty for a session.
	TokenID string
	// Expires is zero for an API token.
	Expires time.Time

	service      *Service
	sessionToken string
	token        account.Token
}

// Token is the API token's id, name and supervision. It is zero for a session.
func (c Credential) Token() account.Token { return c.token }

// Credential returns the credential of a session.
func (s *Service) Credential(session Session) Credential {
	return Credential{UserID: session.User.ID, Expires: session.Expires, service: s, sessionToken: session.Token}
}

// Bearer finds whose API token this is, or fails with unauthorized.
func (s *Service) Bearer(ctx context.Context, secret string) (account.User, Credential, error) {
	user, token, err := s.store.TokenOwner(ctx, digest(secret))
	if err != nil {
		return account.User{}, Credential{}, tokenError(err)
	}
	return user, Credential{UserID: user.ID, TokenID: token.ID, service: s, token: token}, nil
}

// Check returns the user as they are now. It fails with unauthorized once the session or token has
// ended or the account is disabled or deleted, and with unavailable while the database is away.
func (c Credential) Check(ctx context.Context) (account.User, error) {
	if c.TokenID != "" {
		user, err := c.service.store.UserByTokenID(ctx, c.TokenID)
		return user, tokenError(err)
	}
	// Postgres's clock may be behind ours, and a stream checks just once when its time is up.
	if !time.Now().Before(c.Expires) {
		return account.User{}, signedOut()
	}
	session, err := c.service.Session(ctx, c.sessionToken)
	return session.User, err
}

func tokenError(err error) error {
	if problem.Is(err, problem.NotFound) {
		return problem.New(problem.Unauthorized, "The API token is not valid, or it was revoked. Create one in Settings.")
	}
	return err
}
