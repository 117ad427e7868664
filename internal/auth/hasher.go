package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"glassbox/internal/problem"
)

const (
	// newCosts are Argon2id's for a new hash: 19 MiB and two passes. A stored hash keeps its own.
	newCosts = "m=19456,t=2,p=1"
	// Two hashes at a time hold 38 MiB, however many people sign in.
	hashSlots    = 2
	hashPatience = 30 * time.Second
)

// hasher hashes passwords, a few at a time.
type hasher struct{ slots chan struct{} }

func newHasher() hasher { return hasher{slots: make(chan struct{}, hashSlots)} }

// hash returns a new hash in the PHC string format.
func (h hasher) hash(ctx context.Context, password string) (string, error) {
	return h.derive(ctx, password, newCosts, []byte(rand.Text()))
}

// verify takes as long for a hash that is empty, as that of no account is, as for a real one.
func (h hasher) verify(ctx context.Context, password, hash string) (bool, error) {
	costs, salt := newCosts, []byte("no such account")
	if parts := strings.Split(hash, "$"); len(parts) == 6 {
		costs = parts[3]
		var err error
		if salt, err = base64.RawStdEncoding.DecodeString(parts[4]); err != nil {
			return false, fmt.Errorf("read a password hash: %w", err)
		}
	}
	derived, err := h.derive(ctx, password, costs, salt)
	return err == nil && subtle.ConstantTimeCompare([]byte(derived), []byte(hash)) == 1, err
}

func (h hasher) derive(ctx context.Context, password, costs string, salt []byte) (string, error) {
	var memoryKiB, passes uint32
	if _, err := fmt.Sscanf(costs, "m=%d,t=%d,p=1", &memoryKiB, &passes); err != nil {
		return "", fmt.Errorf("read a password hash's costs: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, hashPatience)
	defer cancel()
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
	case <-ctx.Done():
		return "", problem.New(problem.RateLimited, "Too many people are signing in at once. Try again in a moment.")
	}
	// Keyboards differ in how they compose an accented letter.
	key := argon2.IDKey(norm.NFC.Bytes([]byte(password)), salt, passes, memoryKiB, 1, 32)
	return fmt.Sprintf("$argon2id$v=%d$%s$%s$%s", argon2.Version, costs,
		base64.RawStdEncoding.EncodeToString(salt), base64.RawStdEncoding.EncodeToString(key)), nil
}
