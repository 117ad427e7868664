package auth

import (
	"context"
	"crypto/rand"

	"glassbox/internal/account"
	"glassbox/internal/problem"
)

// tokenPrefix lets people and secret scanners recognise a token.
const tokenPrefix = "gbx_"

// CreateToken makes an API token and returns its secret, which cannot be read again.
func (s *Service) CreateToken(ctx context.Context, userID, name string) (string, error) {
	name, err := account.ParseName("token_name", name)
	if err != nil {
		return "", err
	}
	secret := tokenPrefix + rand.Text() + rand.Text()[:10]
	err = s.store.AddToken(ctx, userID, name, secret[len(secret)-4:], digest(secret))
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
