package accounts_test

import (
	"testing"

	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/views/ui"
)

func TestOnlyAdminsManagePeople(t *testing.T) {
	s := serve(t)
	person := "/admin/people/" + s.AddUser("member", account.Member).ID
	operator := s.SignedIn(s.AddUser("operator", account.Operator))
	admin := s.SignedIn(s.AddUser("admin", account.Admin))
	token := operator.Get("/").Value(ui.CSRFField)
	for _, route := range []string{"/admin", "/admin/people", person, person + "/delete"} {
		operator.Get(route).Want(403, "admin role")
	}
	for _, route := range []string{
		"/admin/people", "/admin/people/invitations/1/withdraw",
		person + "/role", person + "/reset", person + "/disable", person + "/enable", person + "/delete",
	} {
		operator.Post(route, ui.CSRFField, token).Want(403, "admin role")
		admin.Post(route).Want(403, "nothing was changed")
	}
}

func TestInvitation(t *testing.T) {
	s := serve(t)
	admin, guest := s.SignedIn(s.AddUser("admin", account.Admin)), s.Client()
	page := admin.Get("/").Follow("Admin").Submit("Create invitation link", "email", "ADMIN@example.com", "role", "operator")
	page = page.WantInvalid("email", "already has an account").Submit("Create invitation link", "email", "operator@example.com")
	link := page.Want(200, "Open invitations", "Operator, until ").Find("#new-link").Text()

	s.Client().Get(link).Want(200)
	guest.Get(link).Submit("Create account", "password", webtest.Password, "email", "other@example.com", "role", "admin").WantRoute("/")
	guest.Get("/settings").Want(200, "operator@example.com, with the operator role")
	s.Client().Get(link).Want(404, "Ask an admin")

	page = admin.Get("/admin/people").Submit("Create invitation link", "email", "member@example.com")
	page.Submit("Withdraw member@example.com").Want(200, "is withdrawn")
	s.Client().Get(page.Find("#new-link").Text()).Want(404)
}

func TestResetLink(t *testing.T) {
	s := serve(t)
	admin, user := s.SignedIn(s.AddUser("admin", account.Admin)), s.AddUser("member", account.Member)
	old := s.SignedIn(user)
	link := admin.Get("/admin/people").Follow("member").Submit("Create reset link").Find("#new-link").Text()
	page := s.Client().Get(link)
	old.Get("/").WantRoute("/")
	page.Submit("Set password", "password", "another password").WantRoute("/")
	page.Submit("Set password", "password", "a third password").Want(404)
	old.Get("/").WantRoute("/login")
	signIn(old, user.Email, "another password").WantRoute("/")
}

func TestRoleDisableAndDelete(t *testing.T) {
	s := serve(t)
	admin, user := s.SignedIn(s.AddUser("admin", account.Admin)), s.AddUser("member", account.Member)
	browser, script := s.SignedIn(user), s.WithToken(user)
	page := admin.Get("/admin/people").Follow("member").Submit("Change role", "role", "admin").Want(200, "now has the admin role")
	browser.Get("/admin/people").Follow("member").Submit("Change role", "role", "member").WantRoute("/settings")
	browser.Get("/admin/people").Want(403)

	disabled := page.Submit("Disable account").Want(200, "is disabled")
	page.Submit("Create reset link").Want(400, "Enable it first")
	browser.Get("/").WantRoute("/login")
	script.Get("/v1/me").Want(401)
	signIn(browser, user.Email, "a wrong guess").Want(400, "The email or the password is wrong.")
	signIn(browser, user.Email, webtest.Password).Want(400, "disabled")
	page = disabled.Submit("Enable account").Follow("Delete account").Want(200, "cannot be undone")
	signIn(browser, user.Email, webtest.Password).WantRoute("/")

	page.Submit("Delete account").WantRoute("/admin/people").Want(200, "is deleted")
	browser.Get("/").WantRoute("/login")
	page.Submit("Delete account").Want(404)
}

func TestTheLastAdminStays(t *testing.T) {
	s := serve(t)
	admin := s.SignedIn(s.AddUser("admin", account.Admin))
	s.AddUser("second", account.Admin)
	admin.Get("/admin/people").Follow("second").Submit("Disable account").Want(200)
	page := admin.Get("/admin/people").Follow("admin")
	page.Submit("Change role", "role", "operator").Want(400, "only enabled admin")
	page.Submit("Disable account").Want(400, "only enabled admin")
	page.Follow("Delete account").Submit("Delete account").Want(400, "only enabled admin")
	page.Submit("Change role").Want(200, "admin role")
}
