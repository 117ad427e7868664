package auth

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/accountdb"
	"glassbox/db/dbtest"
	"glassbox/internal/account"
	"glassbox/internal/paths"
	"glassbox/internal/problem"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const password = "a test password"

type fixture struct {
	*Service
	t  testing.TB
	db *db.DB
}

func setUp(t testing.TB) fixture {
	database := dbtest.New(t)
	return fixture{New(accountdb.New(database), paths.Paths{}), t, database}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f fixture) add(name string, role account.Role) account.User {
	return must(f.AddUser(f.t.Context(), NewUser{Email: name + "@example.com", Role: role, Password: password}))
}

// together runs n calls at once and returns how many succeeded. The others must fail with the code.
func together(t *testing.T, n int, code problem.Code, call func(i int) error) (succeeded int) {
	t.Helper()
	errs := make([]error, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { errs[i] = call(i) })
	}
	calls.Wait()
	for _, err := range errs {
		if err == nil {
			succeeded++
		} else if !problem.Is(err, code) {
			t.Errorf("got %v, want %s", err, code)
		}
	}
	return succeeded
}

func errOf[T any](_ T, err error) error { return err }

func TestCredentialsEndWithANotice(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	notices := make(chan db.Notice, 64)
	go f.db.Listen(ctx, func(notice db.Notice) { notices <- notice })
	<-notices // Listening has begun.

	for _, c := range []struct {
		name                   string
		sessionEnds, tokenEnds bool
		change                 func(Session, Credential) error
	}{
		{"sign-out", true, false, func(s Session, _ Credential) error { return f.EndSession(ctx, s) }},
		{"password-change", true, false, func(s Session, _ Credential) error {
			return errOf(f.ChangePassword(ctx, s.User, password, "another password", Origin{}))
		}},
		{"reset", true, false, func(s Session, _ Credential) error {
			link := must(f.Link(ctx, account.Reset, path.Base(must(f.ResetLink(ctx, "", s.User.ID)).Route)))
			return errOf(f.Redeem(ctx, link, NewUser{Password: "another password"}))
		}},
		{"role", false, false, func(s Session, _ Credential) error { return errOf(f.SetRole(ctx, s.User.ID, account.Operator)) }},
		{"revoke", false, true, func(_ Session, c Credential) error { return errOf(f.RevokeToken(ctx, c.UserID, c.TokenID)) }},
		{"delete", true, true, func(s Session, _ Credential) error { return errOf(f.Delete(ctx, s.User.ID)) }},
		{"disable-and-enable", true, true, func(s Session, _ Credential) error {
			must(f.Disable(ctx, s.User.ID))
			return errOf(f.Enable(ctx, s.User.ID))
		}},
	} {
		user := f.add(c.name, account.Member)
		session := must(f.StartSession(ctx, user, Session{}, ""))
		_, token, err := f.Bearer(ctx, must(f.CreateToken(ctx, user.ID, "test")))
		if err != nil {
			t.Fatal(err)
		}
		if err := c.change(session, token); err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		select {
		case notice := <-notices:
			if notice.Kind != db.NoticeAccount || !slices.Equal(notice.Subjects, []string{user.ID}) {
				t.Errorf("%s sent %v", c.name, notice)
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("%s sent no notice", c.name)
		}
		for credential, ends := range map[Credential]bool{f.Credential(session): c.sessionEnds, token: c.tokenEnds} {
			now, err := credential.Check(ctx)
			if ends != problem.Is(err, problem.Unauthorized) || !ends && now != must(f.User(ctx, user.ID)) {
				t.Errorf("after %s, the credential with token id %q gave %+v, %v", c.name, credential.TokenID, now, err)
			}
		}
	}
}

func TestAnAdminAlwaysRemains(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	removals := []func(id string) error{
		func(id string) error { return errOf(f.SetRole(ctx, id, account.Member)) },
		func(id string) error { return errOf(f.Disable(ctx, id)) },
		func(id string) error { return errOf(f.Delete(ctx, id)) },
	}
	for round := range 18 {
		var admins []string
		must(f.db.Exec(`DELETE FROM users`))
		if err := f.db.Select(&admins, `INSERT INTO users (email, name, role) VALUES ('a@example.com', 'a', 'admin'), ('b@example.com', 'b', 'admin') RETURNING id`); err != nil {
			t.Fatal(err)
		}
		kinds := []int{round % 3, round / 3 % 3}
		if n := together(t, 2, problem.BadRequest, func(i int) error { return removals[kinds[i]](admins[i]) }); n != 1 {
			t.Fatalf("removals %v: %d succeeded", kinds, n)
		}
	}
}

func TestSetupLinksMakeOneAdmin(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	var links []account.Link
	for range 4 {
		links = append(links, must(f.Link(ctx, account.Setup, path.Base(must(f.SetupLink(ctx))))))
	}
	n := together(t, 8, problem.NotFound, func(i int) error {
		return errOf(f.Redeem(ctx, links[i/2], NewUser{Email: fmt.Sprintf("admin%d@example.com", i), Password: password}))
	})
	if users := must(f.Users(ctx)); n != 1 || len(users) != 1 || users[0].Role != account.Admin {
		t.Errorf("%d succeeded, making %+v", n, users)
	}
	if link := must(f.SetupLink(ctx)); link != "" {
		t.Errorf("a set-up link after set-up: %s", link)
	}
}

func TestLinksEnd(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	f.add("keeper", account.Admin)
	for name, end := range map[string]func(admin, member account.User){
		"expired": func(_, _ account.User) { must(f.db.Exec(`UPDATE account_links SET expires_at = now()`)) },
		"replaced": func(admin, member account.User) {
			must(f.Invite(ctx, admin.ID, "NEW@example.com", account.Member))
			must(f.ResetLink(ctx, "", member.ID))
		},
		"issuer-demoted":  func(admin, _ account.User) { must(f.SetRole(ctx, admin.ID, account.Operator)) },
		"issuer-disabled": func(admin, _ account.User) { must(f.Disable(ctx, admin.ID)) },
		"issuer-deleted":  func(admin, _ account.User) { must(f.Delete(ctx, admin.ID)) },
	} {
		admin, member := f.add(name+"-admin", account.Admin), f.add(name+"-member", account.Member)
		secrets := map[account.LinkKind]string{
			account.Invite: path.Base(must(f.Invite(ctx, admin.ID, "new@example.com", account.Admin)).Route),
			account.Reset:  path.Base(must(f.ResetLink(ctx, admin.ID, member.ID)).Route),
		}
		opened := map[account.LinkKind]account.Link{}
		for kind, secret := range secrets {
			opened[kind] = must(f.Link(ctx, kind, secret))
		}
		end(admin, member)
		for kind, secret := range secrets {
			found, spent := errOf(f.Link(ctx, kind, secret)), errOf(f.Redeem(ctx, opened[kind], NewUser{Password: password}))
			if !problem.Is(found, problem.NotFound) || !problem.Is(spent, problem.NotFound) {
				t.Errorf("%s %s link: %v, %v", name, kind, found, spent)
			}
		}
	}
}

func TestNoSecretIsStored(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	admin := f.add("admin", account.Admin)
	secrets := []string{
		password, "browser secret",
		must(f.StartSession(ctx, admin, Session{}, "browser secret")).Token,
		must(f.CreateToken(ctx, admin.ID, "test")),
		path.Base(must(f.ResetLink(ctx, "", admin.ID)).Route),
	}
	var stored string
	if err := f.db.Get(&stored, `SELECT concat(u, s, t, l, b) FROM users u, sessions s, api_tokens t, account_links l, known_browsers b`); err != nil {
		t.Fatal(err)
	}
	for _, secret := range secrets {
		if strings.Contains(stored, secret) || strings.Contains(stored, fmt.Sprintf("%x", secret)) {
			t.Errorf("%q is in %s", secret, stored)
		}
	}
}

func TestAPasswordChangeCannotUndoAReset(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	before := f.add("member", account.Member)
	link := must(f.Link(ctx, account.Reset, path.Base(must(f.ResetLink(ctx, "", before.ID)).Route)))
	must(f.Redeem(ctx, link, NewUser{Password: password}))
	if _, err := f.ChangePassword(ctx, before, password, "another password", Origin{}); !problem.Is(err, problem.Unauthorized) {
		t.Errorf("got %v", err)
	}
}

func TestHasher(t *testing.T) {
	h := newHasher()
	hash := must(h.hash(t.Context(), "caf\u00e9 au lait"))
	if !must(h.verify(t.Context(), "cafe\u0301 au lait", hash)) || must(h.verify(t.Context(), "cafe au lait", hash)) || must(h.verify(t.Context(), "", "")) {
		t.Errorf("verifying against %s went wrong", hash)
	}
	if older := must(h.derive(t.Context(), password, "m=64,t=1,p=1", []byte("some salt"))); !must(h.verify(t.Context(), password, older)) {
		t.Errorf("a hash with other costs did not verify: %s", older)
	}
	for range hashSlots {
		h.slots <- struct{}{}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := h.hash(ctx, password); !problem.Is(err, problem.RateLimited) {
		t.Errorf("with every slot taken: %v", err)
	}
}

func BenchmarkBearer(b *testing.B) {
	f := setUp(b)
	token := must(f.CreateToken(b.Context(), f.add("member", account.Member).ID, "test"))
	for b.Loop() {
		if _, _, err := f.Bearer(context.Background(), token); err != nil {
			b.Fatal(err)
		}
	}
}
