package auth

import (
	"context"
	"crypto/rand"

	"glassbox/internal/account"
	"glassbox/internal/problem"
)

// tokenPrefix lets people and secret scanners recognise a token.
const tokenPrefix = "gbx_"

// CreateToken is IssueToken for a token that has only a name.
func (s *Service) CreateToken(ctx context.Context, userID, name string) (string, error) {
	return s.IssueToken(ctx, userID, account.Token{Name: name})
}

// IssueToken makes an API token with the name and supervision asked for. It returns its secret, which cannot be read again.
func (s *Service) IssueToken(ctx context.Context, userID string, asked account.Token) (string, error) {
	name, err := account.ParseName("token_name", asked.Name)
	if err != nil {
		return "", err
	}
	secret := tokenPrefix + rand.Text() + rand.Text()[:10]
	err = s.store.AddToken(ctx, userID, account.Token{Name: name, Supervised: asked.Supervised, Ending: secret[len(secret)-4:]}, digest(secret))
	if problem.Is(err, problem.NotFound) {
		return "", problem.New(problem.Forbidden, "A disabled or deleted account cannot have a token.")
	}
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Tokens lists a user's tokens, newest first.
func (s *Service) Tokens(ctx context.Context, userID string) ([]account.Token, error) {
	return s.store.Tokens(ctx, userID)
}

// RevokeToken ends one of the user's own tokens and returns its name.
func (s *Service) RevokeToken(ctx context.Context, userID, tokenID string) (string, error) {
	return s.store.DeleteToken(ctx, userID, tokenID)
}
