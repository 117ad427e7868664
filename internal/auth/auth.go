// Package auth decides who someone is: accounts, passwords, sessions, API tokens and one-time links.
package auth

import (
	"crypto/sha256"

	"github.com/alexedwards/scs/v2"

	"glassbox/db/accountdb"
	"glassbox/internal/paths"
)

// Service holds the rules of accounts. Its callers check roles.
type Service struct {
	store    *accountdb.Store
	paths    paths.Paths
	sessions *scs.SessionManager
	hasher   hasher
}

// New makes the service. It starts no goroutine.
func New(store *accountdb.Store, site paths.Paths) *Service {
	return &Service{store: store, paths: site, sessions: newSessionManager(store), hasher: newHasher()}
}

// digest is how a random secret is stored. Unlike a password it cannot be guessed, so a fast hash will do.
func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
