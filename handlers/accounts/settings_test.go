package accounts_test

import (
	"strings"
	"testing"

	"glassbox/handlers/web"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/views/ui"
)

func TestSettings(t *testing.T) {
	s := serve(t)
	user := s.AddUser("member", account.Member)
	client := s.SignedIn(user)
	const name = `"><b hx-get="/">bold</b>`
	page := client.Get("/settings").Submit("Save settings", "name", " ", "theme", "dark", "announce", "status", "default_model", "local/tiny")
	page = page.WantInvalid("name", "Enter a name").Submit("Save settings", "name", name).Want(200, "Your settings are saved.")
	if page.Value("name") != name || page.Value("default_model") != "local/tiny" ||
		page.Find(`html[data-theme=dark] body[data-announce=status][data-user="`+user.ID+`"]`).Length() != 1 || page.Find("b").Length() != 0 {
		t.Errorf("the page is %s", page.Body)
	}

	s.DB.MustExec(`UPDATE users SET default_model = 'gone/model'`)
	page = client.Get("/settings")
	page.Submit("Save settings", "default_model", "gone/model").WantInvalid("default_model", "not available")
	if got := page.Find("#default_model [selected]").Text(); got != "Auto" {
		t.Errorf("the default model is %q", got)
	}
}

func TestChangingThePasswordEndsOtherSessions(t *testing.T) {
	s := serve(t)
	user := s.AddUser("member", account.Member)
	here, elsewhere, copied := s.SignedIn(user), s.SignedIn(user), s.Client()
	copied.SetCookie(web.SessionCookie, here.Cookie(web.SessionCookie))
	page := here.Get("/settings")
	page.Submit("Change password", "current_password", "a wrong guess", "new_password", "another password").WantInvalid("current_password", "not your current")
	elsewhere.Get("/").WantRoute("/")

	page.Submit("Change password", "current_password", webtest.Password, "new_password", "another password").Want(200, "Your password is changed")
	page.Submit("Save settings").Want(200, "saved")
	elsewhere.Get("/").WantRoute("/login")
	copied.Get("/").WantRoute("/login")
	signIn(elsewhere, user.Email, webtest.Password).Want(400)
	signIn(elsewhere, user.Email, "another password").WantRoute("/")
}

func TestTokens(t *testing.T) {
	s := serve(t)
	user := s.AddUser("member", account.Member)
	client := s.SignedIn(user)
	secret := client.Get("/settings").Submit("Create token", "token_name", "script").Want(200, "Never").Find("#new-token").Text()
	script := s.Client().With("Authorization", "Bearer "+secret)
	script.Get("/v1/me").Want(200, user.Email)
	page := client.Get("/settings")
	if strings.Contains(page.Body, secret) || strings.Contains(page.Text(), "Never") {
		t.Errorf("after its first use, the page is %s", page.Text())
	}

	admin := s.SignedIn(s.AddUser("admin", account.Admin))
	revoke := strings.TrimPrefix(page.Find("#tokens td form").AttrOr("action", ""), webtest.Prefix)
	admin.Post(revoke, ui.CSRFField, admin.Get("/").Value(ui.CSRFField)).Want(404, "does not exist")
	script.Get("/v1/me").Want(200)
	page.Submit("Revoke script").Want(200, "is revoked", "You have no tokens")
	script.Get("/v1/me").Want(401)
}

func TestOwnInstructions(t *testing.T) {
	s := serve(t)
	ada, bob := s.SignedIn(s.AddUser("ada", account.Member)), s.SignedIn(s.AddUser("bob", account.Member))
	page := ada.Get("/settings").Submit("Save instructions", "instructions", "Be brief.\r\n</textarea>").Want(200, "Your instructions are saved.")
	long := strings.Repeat("é", 20001)
	if page.Submit("Save instructions", "instructions", long).WantInvalid("instructions", "up to 20000").Value("instructions") != long {
		t.Error("refused instructions did not come back")
	}
	if got := ada.Get("/settings").Value("instructions"); got != "Be brief.\n</textarea>" {
		t.Errorf("the stored instructions are %q", got)
	}
	if got := bob.Get("/settings").Value("instructions"); got != "" {
		t.Errorf("someone else has the instructions %q", got)
	}
}
