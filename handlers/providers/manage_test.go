package providers_test

import (
	"strings"
	"testing"

	"glassbox/internal/account"
)

func TestOnlyAdmins(t *testing.T) {
	f := newFixture(t, "")
	f.add("acme")
	operator := f.server.SignedIn(f.server.AddUser("operator", account.Operator))
	token := operator.Get(root).Want(403).Value("csrf_token")
	for _, route := range []string{"", "/new", "/acme", "/acme/models", "/acme/model", "/acme/remove"} {
		operator.Get(root+route).Want(403, "needs the admin role")
		if page := f.server.Client().Get(root + route); !strings.HasPrefix(page.Route, "/login") {
			t.Errorf("signed out, %s led to %s", route, page.Route)
		}
	}
	for _, route := range []string{"", "/new", "/acme", "/acme/model", "/acme/test", "/acme/remove"} {
		operator.Post(root+route, "csrf_token", token).Want(403, "needs the admin role")
		f.admin.Post(root+route).Want(403, "out of date")
	}
}

func TestStoredKeyNeverGoesToAChangedAddress(t *testing.T) {
	f := newFixture(t, "")
	f.add("acme")
	f.connect("groq").Want(200)
	moved := newUpstream(t)
	f.connect("groq", "base_url", moved.url, "api_key", "").WantInvalid("api_key", "Enter the key again")
	form := f.admin.Get(root).Follow("Change address or key of acme")
	form.Submit("Test and save", "base_url", moved.url).WantInvalid("api_key", "Enter the key again")
	form.Submit("Test and save", "base_url", moved.url, "no_key", "on").WantInvalid("api_key", "needs an API key")
	if sent := moved.keyed.Load(); sent != 0 {
		t.Fatalf("%d requests took a key to the new address", sent)
	}
	form.Submit("Test and save", "base_url", moved.url, "api_key", apiKey).WantRoute(root).Want(200, "is saved", moved.url)
}

func TestChangingAConnection(t *testing.T) {
	f := newFixture(t, "")
	f.add("acme")
	form := f.admin.Get(root + "/acme")
	form.Submit("Test and save", "api_key", apiKey+"-wrong").WantInvalid("api_key", "refused")
	form.Submit("Test and save", "base_url", f.server.Paths.Absolute("/v1"), "no_key", "on").WantInvalid("base_url", "this Glassbox")
	f.admin.Get(root).Submit("Test acme/small").Want(200, "acme/small answered")

	moved := newUpstream(t)
	moved.down.Store(true)
	form.Submit("Test and save", "base_url", moved.url, "api_key", apiKey).Want(200, "saved, but its test failed")
	f.admin.Get(root).Submit("Test acme/small").Want(200, "failed its test", "HTTP 503", moved.url)
}

func TestChangingModelsAndTheDefault(t *testing.T) {
	f := newFixture(t, "")
	f.add("acme")
	f.admin.Get(root).Follow("Edit acme/small").Submit("Save", "output_price", "0.125", "context_window", "8192", "first_token_seconds", "90").
		Want(200, "$0.125", "8,192")
	f.same("route", f.routed(), "acme/small 1 0.125 <nil> 8192 1m30s")

	f.admin.Get(root).Follow("Add a model to acme").Want(200, "scripted-model")
	list := f.admin.Get(root+"/acme/model?typed=org/big").Submit("Test and finish", "price_unknown", "on").Want(200, "was added")
	f.same("the default after adding", list.Value("model"), "acme/small")
	list.Submit("Set the default", "model", "acme/gone").WantInvalid("model", "not set up")
	list.Submit("Set the default", "model", "").WantInvalid("model", "not set up")
	list = list.Submit("Set the default", "model", "acme/org/big").Want(200, "is now the default")
	f.same("route", f.routed(), "acme/org/big <nil> <nil> <nil> 0 30s")

	list = list.Follow("Edit acme/org/big").Follow("Remove this model").Want(200, "removes the default model").
		Submit("Remove").Want(200, "There is no default model", "small")
	f.same("route", f.routed(), "nothing")
	list.Follow("Remove acme").Submit("Remove").Want(200, "There is no provider yet")
	f.admin.Get(root+"/acme").Want(404, "may have been removed")
	f.same("ledger", f.ledger(), "test ok, test ok")
}

func TestAModelsOwnStuckThreshold(t *testing.T) {
	f := newFixture(t, "")
	f.add("acme")
	form := f.admin.Get(root).Follow("Edit acme/small").Want(200, "the server's default: 30 s")
	for _, bad := range []string{"0", "601", "1.5", "soon"} {
		refused := form.Submit("Save", "stuck_seconds", bad).WantInvalid("stuck_seconds", "from 1 to 600")
		f.same("the typed threshold", refused.Value("stuck_seconds"), bad)
	}
	form = form.Submit("Save", "stuck_seconds", "45").Want(200, "Stuck after45 s").Follow("Edit acme/small")
	f.same("the stored threshold", form.Value("stuck_seconds"), "45")
	f.same("route", f.routed(), "acme/small 1 2 <nil> 0 45s")
	form.Submit("Save", "stuck_seconds", "").Want(200)
	f.same("route", f.routed(), "acme/small 1 2 <nil> 0 30s")
}

func TestEnvironmentProviderIsReadOnly(t *testing.T) {
	f := newFixture(t, "env")
	list := f.admin.Get(root).Want(200, "GLASSBOX_PROVIDER_URL", f.upstream.url, "API key set")
	list.Submit("Test default/env").Want(200, "default/env answered")
	for _, route := range []string{"/default", "/default/model", "/default/remove"} {
		f.admin.Post(root+route, "csrf_token", list.Value("csrf_token")).Want(403, "server's variables")
	}
	f.add("acme")
	f.same("route", f.routed(), "acme/small 1 2 <nil> 0 30s")
	f.admin.Get(root).Submit("Set the default", "model", "default/env").Want(200)
	f.same("route", f.routed(), "default/env <nil> <nil> <nil> 0 30s")
}

func TestWhetherAModelTakesImagesIsKept(t *testing.T) {
	f := newFixture(t, "")
	f.add("acme")
	form := f.admin.Get(root).Follow("Edit acme/small")
	form.Submit("Save", "takes_images", "maybe").WantInvalid("takes_images", "Choose Yes")
	form.Submit("Save", "takes_images", "no").Want(200, "is saved")
	if got := f.admin.Get(root).Follow("Edit acme/small").Find("#takes_images [selected]").Text(); got != "No" {
		t.Errorf("the form shows %q", got)
	}
}
