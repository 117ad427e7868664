package auth

import (
	"cmp"
	"context"
	"net/netip"
	"time"

	"glassbox/db/accountdb"
	"glassbox/internal/account"
	"glassbox/internal/problem"
)

// Origin is where a password attempt comes from.
type Origin struct {
	Addr netip.Addr
	// Browser is the secret that StartSession was given when this browser last signed in, if it has.
	Browser string
}

// SignIn checks a password. An unknown email gets the same answer as a wrong password, after the
// same work, and is throttled alike.
func (s *Service) SignIn(ctx context.Context, email, password string, from Origin) (account.User, error) {
	email, err := account.ParseEmail(email)
	if err != nil {
		return account.User{}, err
	}
	if err := account.CheckPassword("password", password); err != nil {
		return account.User{}, err
	}
	user, right, err := s.attempt(ctx, email, password, from)
	switch {
	case err != nil:
		return account.User{}, err
	case !right:
		return account.User{}, problem.New(problem.BadRequest, "The email or the password is wrong.")
	case user.Disabled:
		return account.User{}, problem.New(problem.BadRequest, "This account is disabled. An admin can enable it.")
	}
	return user, nil
}

// ChangePassword ends every session of the user. Start a new one for the user that it returns.
func (s *Service) ChangePassword(ctx context.Context, user account.User, current, next string, from Origin) (account.User, error) {
	if err := account.CheckPassword("current_password", current); err != nil {
		return account.User{}, err
	}
	if err := account.CheckNewPassword("new_password", next); err != nil {
		return account.User{}, err
	}
	_, right, err := s.attempt(ctx, user.Email, current, from)
	if err != nil {
		return account.User{}, err
	}
	if !right {
		return account.User{}, problem.Invalid("current_password", "That is not your current password.")
	}
	hash, err := s.hasher.hash(ctx, next)
	if err != nil {
		return account.User{}, err
	}
	user, err = s.store.SetPassword(ctx, user, hash)
	if problem.Is(err, problem.NotFound) {
		return account.User{}, signedOut()
	}
	return user, err
}

// attempt charges the throttle before it hashes, so that guesses sent together all count, and
// refunds a right password.
func (s *Service) attempt(ctx context.Context, email, password string, from Origin) (user account.User, right bool, err error) {
	known, err := s.store.KnowsBrowser(ctx, email, digest(from.Browser))
	if err != nil {
		return user, false, err
	}
	limits := allowances(email, from, known)
	wait, err := s.store.Charge(ctx, limits)
	if err != nil {
		return user, false, err
	}
	if wait > 0 {
		return user, false, problem.New(problem.RateLimited, "Too many wrong passwords. Try again in %d s.", wait/time.Second+1)
	}
	user, hash, err := s.store.UserByEmail(ctx, email)
	if err != nil && !problem.Is(err, problem.NotFound) {
		return user, false, err
	}
	if right, err = s.hasher.verify(ctx, password, hash); !right && err == nil {
		return user, false, nil
	}
	// A guess that was never checked is refunded too.
	return user, right, cmp.Or(err, s.store.Refund(ctx, limits))
}

// allowances keeps strangers from locking an owner out. One address earns attempts on an account
// more slowly than the account does, so it cannot use them all; many addresses can, but not those
// of a browser in which the owner has signed in before.
func allowances(email string, from Origin, knownBrowser bool) []accountdb.Allowance {
	if knownBrowser {
		return []accountdb.Allowance{{Key: digest("browser " + email + " " + from.Browser), Burst: 8, Every: time.Minute}}
	}
	address := from.Addr.String()
	if from.Addr.Is6() {
		// One subscriber has a whole /64.
		address = netip.PrefixFrom(from.Addr, 64).Masked().String()
	}
	return []accountdb.Allowance{
		{Key: digest("address " + address), Burst: 40, Every: 10 * time.Second},
		{Key: digest("account " + email), Burst: 24, Every: 30 * time.Second},
		{Key: digest("pair " + email + " " + address), Burst: 8, Every: time.Minute},
	}
}
