package auth

import (
	"fmt"
	"net/netip"
	"testing"

	"glassbox/db/accountdb"
	"glassbox/internal/account"
	"glassbox/internal/paths"
	"glassbox/internal/problem"
)

func from(address string) Origin { return Origin{Addr: netip.MustParseAddr(address)} }

// exhaust uses up the allowances of an attempt without the cost of hashing, and returns how many it took.
func (f fixture) exhaust(attempt func(i int) (string, Origin)) int {
	for i := range 200 {
		email, origin := attempt(i)
		if must(f.store.Charge(f.t.Context(), allowances(email, origin, false))) > 0 {
			return i
		}
	}
	f.t.Fatal("200 attempts were not throttled")
	return 0
}

func TestGuessesSentTogetherAllCount(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	f.add("member", account.Member)
	processes := []*Service{f.Service, New(accountdb.New(f.db), paths.Paths{})}
	for _, email := range []string{"member@example.com", "nobody@example.com"} {
		checked := together(t, 12, problem.RateLimited, func(i int) error {
			_, err := processes[i%2].SignIn(ctx, email, "a wrong guess", from(fmt.Sprintf("2001:db8::%d", i)))
			if problem.Is(err, problem.BadRequest) {
				return nil
			}
			return fmt.Errorf("not checked: %w", err)
		})
		if checked != 8 {
			t.Errorf("%d guesses at %s were checked", checked, email)
		}
	}
	if _, err := f.SignIn(ctx, "MEMBER@example.com", password, from("2001:db8::ff")); !problem.Is(err, problem.RateLimited) {
		t.Errorf("the right password from the same network gave %v", err)
	}
	must(f.SignIn(ctx, "member@example.com", password, from("192.0.2.1")))

	// Refused attempts have added nothing to the wait.
	must(f.db.Exec(`UPDATE sign_in_throttles SET clear_at = clear_at - interval '1 minute'`))
	for range 3 {
		must(f.SignIn(ctx, "member@example.com", password, from("2001:db8::ff")))
	}
}

func TestManyStrangersCannotLockOutAKnownBrowser(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	user := f.add("member", account.Member)
	must(f.StartSession(ctx, user, Session{}, "the owner's"))
	must(f.StartSession(ctx, f.add("stranger", account.Member), Session{}, "the stranger's"))
	if n := f.exhaust(func(i int) (string, Origin) { return user.Email, from(fmt.Sprintf("192.0.2.%d", i)) }); n < 24 {
		t.Errorf("the account took only %d attempts", n)
	}
	origin := from("198.51.100.1")
	origin.Browser = "the stranger's"
	if _, err := f.SignIn(ctx, user.Email, password, origin); !problem.Is(err, problem.RateLimited) {
		t.Errorf("another browser gave %v", err)
	}
	origin.Browser = "the owner's"
	must(f.SignIn(ctx, user.Email, password, origin))
}

func TestOneAddressCannotTryManyAccounts(t *testing.T) {
	f := setUp(t)
	if n := f.exhaust(func(i int) (string, Origin) { return fmt.Sprintf("member%d@example.com", i), from("192.0.2.1") }); n < 40 {
		t.Errorf("the address took only %d attempts", n)
	}
}
