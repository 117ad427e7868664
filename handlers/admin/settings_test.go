package admin_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"glassbox/db/gatewaydb"
	"glassbox/db/settingsdb"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/secret"
	"glassbox/internal/webhook"
)

func TestOnlyAdmins(t *testing.T) {
	f := newFixture(t)
	operator := f.server.SignedIn(f.server.AddUser("operator", account.Operator))
	token := operator.Get(settingsRoute).Value("csrf_token")
	for _, route := range []string{settingsRoute, settingsRoute + "/webhook/remove", "/admin/audit"} {
		operator.Get(route).Want(403, "needs the admin role")
		f.same("signed out, "+route+" asks to sign in", strings.HasPrefix(f.server.Client().Get(route).Route, "/login"), true)
	}
	for _, route := range []string{"", "/webhook", "/webhook/test", "/webhook/remove"} {
		operator.Post(settingsRoute+route, "csrf_token", token).Want(403, "needs the admin role")
		f.admin.Post(settingsRoute+route).Want(403, "out of date")
	}
}

func TestSupervisedByDefault(t *testing.T) {
	f := newFixture(t)
	elsewhere := settingsdb.New(f.server.DB)
	f.same("at first", f.admin.Get(settingsRoute).Value("supervised_by_default"), "")
	for _, ticked := range []string{"on", ""} {
		page := f.admin.Get(settingsRoute).Submit("Save settings", "supervised_by_default", ticked).Want(200, "are saved")
		f.same("the box", page.Value("supervised_by_default"), ticked)
		supervised, err := elsewhere.SupervisedByDefault(t.Context())
		f.must(err)
		f.same("in another store", supervised, ticked != "")
	}
}

func TestBadWebhookComesBackAsTyped(t *testing.T) {
	f := newFixture(t)
	for _, url := range []string{"", "127.0.0.1/hook", "ftp://127.0.0.1/", "http://", "http://127.0.0.1:99999/", "http://127.0.0.1/a b",
		`"><b>`, "http://127.0.0.1/" + strings.Repeat("a", 2000)} {
		page := f.setWebhook(url, private).WantInvalid("url", "full address")
		f.same("the address", page.Value("url"), url)
		f.same("the secret", page.Value("secret"), private)
	}
	for _, text := range []string{"two\nlines", strings.Repeat("a", 501)} {
		f.same("the address", f.setWebhook("http://127.0.0.1/", text).WantInvalid("secret", "one line").Value("url"), "http://127.0.0.1/")
	}
	f.same("webhooks", f.value(`SELECT count(*) FROM webhook`), "0")
}

func TestSettingTestingAndRemovingTheWebhook(t *testing.T) {
	f := newFixture(t)
	r := newReceiver(t, 200)
	page := f.setWebhook(r.url, private).Want(200, r.Listener.Addr().String(), "Signed with your secret", "None yet")
	f.same("stored in the clear", f.value(`SELECT position('`+private+`' IN sealed_url || sealed_secret || host::bytea) FROM webhook`), "0")
	test := func(texts ...string) {
		t.Helper()
		f.same("the page leaks", strings.Contains(page.Submit("Send a test").Want(200, texts...).Body, private), false)
	}
	test("The test arrived", "HTTP 200")
	f.same("a test event", strings.Contains((<-r.posts).body, `"type":"test"`), true)

	f.setWebhook(r.url, "").Want(200, "Not signed", "None yet")
	r.status.Store(307)
	test("The test failed", "Redirects are not followed")
	f.same("the signature", (<-r.posts).header.Get(webhook.SignatureHeader), "")
	f.same("further posts", len(r.posts), 0)
	r.Close()
	test("The test failed", "refused")
	f.admin.Get(settingsRoute).Want(200, "Failed The connection was refused. It was a test.")

	selfSigned := httptest.NewTLSServer(nil)
	defer selfSigned.Close()
	f.setWebhook(selfSigned.URL+"/"+private, "")
	test("certificate is not trusted")

	page.Follow("Remove webhook").Submit("Remove webhook").Want(200, "is removed")
	page.Submit("Send a test").WantInvalid("url", "no webhook to test")
}

func TestWebhookIsLostWithTheSecretKey(t *testing.T) {
	f := newFixture(t)
	r, keys := newReceiver(t, 200), gatewaydb.New(f.server.DB)
	_, _, err := keys.Instance(t.Context(), f.box.Fingerprint())
	f.must(err)
	f.setWebhook(r.url, private)
	_, err = keys.AdoptKey(t.Context(), f.box.Fingerprint())
	f.must(err)
	f.admin.Get(settingsRoute).Submit("Send a test").Want(200, "The test arrived")

	_, err = keys.AdoptKey(t.Context(), secret.NewBox("another key").Fingerprint())
	f.must(err)
	f.admin.Get(settingsRoute).Want(200, r.Listener.Addr().String()+" was lost")
	f.same("sealed values", f.value(`SELECT num_nonnulls(sealed_url, sealed_secret) FROM webhook`), "0")
	f.concern(f.conversation(), chat.Concerns{Asked: true})
	f.same("jobs", f.value(`SELECT count(*) FROM river_job`), "0")
	f.setWebhook(r.url, "").Submit("Send a test").Want(200, "The test arrived")
}
