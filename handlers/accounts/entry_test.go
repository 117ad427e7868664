package accounts_test

import (
	"context"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/dbtest"
	"glassbox/db/workspacedb"
	"glassbox/handlers/accounts"
	"glassbox/handlers/web"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/views/ui"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func serve(t *testing.T) *webtest.Server { return serveWith(t, false) }

func serveWith(t *testing.T, hasProvider bool) *webtest.Server {
	return webtest.Serve(t, dbtest.New(t), func(s *webtest.Server, root fiber.Router) {
		accounts.New(s.Auth, workspacedb.New(s.DB),
			func(context.Context) (bool, error) { return hasProvider, nil },
			func(context.Context, account.Role) ([]ui.Option, error) {
				return []ui.Option{{Value: "local/tiny", Label: "tiny"}}, nil
			},
		).Mount(root)
		root.Get("/", web.SignedIn, func(c *fiber.Ctx) error { return web.Render(c, 200, ui.Centered(web.Page(c, "Home"))) })
		root.Get("/v1/me", web.Bearer, func(c *fiber.Ctx) error { return c.SendString(web.User(c).Email) })
	})
}

func signIn(client *webtest.Client, email, password string) *webtest.Page {
	return client.Get("/login").Submit("Sign in", "email", email, "password", password)
}

func loginFor(route string) string { return "/login?next=" + url.QueryEscape(webtest.Prefix+route) }

func setupLink(t *testing.T, s *webtest.Server) string {
	link, err := s.Auth.SetupLink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return link
}

func TestSetup(t *testing.T) {
	for hasProvider, next := range map[bool]string{false: "/admin/providers/new", true: "/"} {
		s := serveWith(t, hasProvider)
		link, client := setupLink(t, s), s.Client()
		client.Get("/login").Want(200, "There is no account yet")
		client.Get("/setup/wrong").Want(404, "set-up link")
		s.Client().Get(link).Want(200)
		page := client.Get(link).Submit("Create account", "email", "Admin@Example.com", "name", "The admin", "password", "short")
		page.WantInvalid("password", "at least 8")
		page.Submit("Create account", "password", webtest.Password).WantRoute(next)
		client.Get("/admin/people").Want(200, "The admin", "admin@example.com")
		s.Client().Get(link).Want(404, "has been used")
	}
}

func TestSignInAndOut(t *testing.T) {
	s := serve(t)
	s.AddUser("member", account.Member)
	client := s.Client()
	client.SetCookie(web.SessionCookie, "planted")
	page := client.Get("/settings?a=b").WantRoute(loginFor("/settings?a=b"))
	for id, label := range map[string]string{"email": "Email", "password": "Password"} {
		if got := page.Find("label[for=" + id + "]").Text(); got != label {
			t.Errorf("%s is labelled %q", id, got)
		}
	}
	unknown := page.Submit("Sign in", "email", "nobody@example.com", "password", "a wrong guess").Want(400)
	page = page.Submit("Sign in", "email", " MEMBER@example.com", "password", "a wrong guess").Want(400, "The email or the password is wrong.")
	if page.Text() != unknown.Text() || strings.Contains(page.Body, "a wrong guess") {
		t.Errorf("an unknown email shows %q, and a wrong password %q", unknown.Text(), page.Text())
	}
	page = page.Submit("Sign in", "password", webtest.Password).WantRoute("/settings?a=b")
	token := client.Cookie(web.SessionCookie)
	if token == "planted" {
		t.Error("the session token was not renewed")
	}
	client.Get(loginFor("/settings")).WantRoute("/settings")

	page.Submit("Sign out").WantRoute("/login").Want(200, "You are signed out.")
	page.Submit("Sign out").WantRoute("/login")
	client.SetCookie(web.SessionCookie, token)
	client.Get("/").WantRoute("/login")
}

func TestSignInNeverLeadsElsewhere(t *testing.T) {
	s := serve(t)
	user, client := s.AddUser("member", account.Member), s.Client()
	client.Get("/login").Submit("Sign in", "email", user.Email, "password", webtest.Password, "next", "/outside").WantRoute("/")
	client.Get("/login?next=/outside").WantRoute("/")
}

func TestSignedOutFormsNeedTheirToken(t *testing.T) {
	s := serve(t)
	user := s.AddUser("member", account.Member)
	foreign := s.Client().Get("/login").Value(ui.CSRFField)
	s.Client().Post("/login", "email", user.Email, "password", webtest.Password, ui.CSRFField, foreign).Want(403)
}

func TestSignInIsThrottled(t *testing.T) {
	s := serve(t)
	user, owner := s.AddUser("member", account.Member), s.Client()
	signIn(owner, user.Email, webtest.Password).Submit("Sign out")
	for range 8 {
		signIn(s.Client(), user.Email, "a wrong guess").Want(400)
	}
	if page := signIn(s.Client(), user.Email, webtest.Password).Want(429, "Try again in"); page.Value("email") != user.Email {
		t.Error("the email was lost")
	}
	signIn(s.Client().With("X-Forwarded-For", "192.0.2.1"), user.Email, webtest.Password).WantRoute("/")
	signIn(owner, user.Email, webtest.Password).WantRoute("/")
}

func TestAnExpiredFormLeadsBackToItsPage(t *testing.T) {
	s := serve(t)
	user := s.AddUser("member", account.Member)
	// This page was the answer to a POST, so its own URL cannot be returned to.
	page := s.SignedIn(user).Get("/settings").Submit("Create token").WantRoute("/settings/tokens")
	s.DB.MustExec(`UPDATE sessions SET expiry = now()`)
	page.Submit("Create token", "token_name", "late").WantRoute(loginFor("/settings")).Want(200, "that form was not sent").
		Submit("Sign in", "email", user.Email, "password", webtest.Password).WantRoute("/settings").Want(200, "You have no tokens")
}

func TestEveryFieldRefusesWhatIsNotText(t *testing.T) {
	s := serve(t)
	check := func(page *webtest.Page, button string, good []string, fields ...string) {
		t.Helper()
		for _, field := range fields {
			for _, bad := range []string{"some\x00text@example.com", "some\xfftext@example.com", strings.Repeat("a", 300) + "@example.com"} {
				back := page.Submit(button, append(good, field, bad)...).WantInvalid(field, "")
				if !utf8.ValidString(back.Body) || strings.Contains(back.Body, "\x00") {
					t.Errorf("%s came back as something other than text", field)
				}
			}
		}
	}
	login := []string{"email", "admin@example.com", "password", webtest.Password}
	check(s.Client().Get(setupLink(t, s)), "Create account", login, "email", "name", "password")
	check(s.Client().Get("/login"), "Sign in", login, "email", "password")
	admin := s.SignedIn(s.AddUser("admin", account.Admin))
	check(admin.Get("/settings"), "Save settings", nil, "name", "theme", "announce", "default_model")
	check(admin.Get("/settings"), "Create token", nil, "token_name")
	check(admin.Get("/settings"), "Change password", []string{"current_password", webtest.Password, "new_password", webtest.Password}, "current_password", "new_password")
	check(admin.Get("/admin/people"), "Create invitation link", []string{"email", "new@example.com"}, "email", "role")
	for _, route := range []string{"/admin/people/%00", "/admin/people/x/delete", "/invite/%00%ff"} {
		admin.Get(route).Want(404)
	}
}
