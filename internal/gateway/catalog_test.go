package gateway

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
	"glassbox/internal/secret"
)

// unusedURL is for providers that a test never sends anything to.
const unusedURL = "http://provider.invalid/v1"

func TestRoute(t *testing.T) {
	f := newFixture(t)
	routed := func(category, picked string) string {
		ref, _ := provider.ParseRef(picked)
		route, err := f.route(category, ref)
		if err != nil {
			return strings.TrimSpace(string(problem.From(err).Code) + " " + problem.From(err).Field)
		}
		same(t, "says why", route.Why != "", true)
		same(t, "prints its key", strings.Contains(fmt.Sprintf("%+v %#v", route, route), apiKey), false)
		return fmt.Sprint(route.Model.Ref, route.Model.StuckAfter, route.Model.FirstTokenAfter)
	}
	same(t, "nothing set up", routed("coding", ""), "unavailable")

	f.start(Environment{ProviderURL: unusedURL, ProviderKey: apiKey, Model: "env", StuckAfter: 5 * time.Second})
	same(t, "the environment's", routed("coding", ""), "default/env 5s 5s")

	slow, patient := modelOf("local", "org/slow", provider.Prices{}), modelOf("acme", "patient", provider.Prices{})
	slow.FirstTokenAfter = time.Minute
	patient.StuckAfter, patient.FirstTokenAfter = time.Hour, time.Minute
	f.add("other", unusedURL, patient)
	f.add("ollama", unusedURL, slow)
	for _, category := range provider.Categories() {
		same(t, category, routed(category, ""), "local/org/slow 5s 1m0s")
	}
	same(t, "picked", routed("mini", "acme/patient"), "acme/patient 1h0m0s 1h0m0s")
	same(t, "picked the environment's", routed("mini", "default/env"), "default/env 5s 5s")
	same(t, "unknown category", routed("poetry", "acme/patient"), "bad_request task_category")
	for _, picked := range []string{"acme/env", "default/patient", "gone/patient"} {
		same(t, picked, routed("mini", picked), "bad_request model")
	}

	f.ok(f.setup.SetDefault(t.Context(), provider.Ref{Provider: "default", Model: "env"}))
	same(t, "back to the environment's", routed("realtime", ""), "default/env 5s 5s")
	f.ok(f.setup.SetDefault(t.Context(), patient.Ref))
	f.ok(f.setup.RemoveProvider(t.Context(), "acme"))
	same(t, "the default was removed", routed("realtime", ""), "default/env 5s 5s")
}

func TestHint(t *testing.T) {
	f := newFixture(t)
	f.start(Environment{ProviderURL: unusedURL, Model: "shared"})
	f.add("other", unusedURL, modelOf("acme", "shared", provider.Prices{}))
	f.add("other", unusedURL, modelOf("aaa", "acme/shared", provider.Prices{}))
	f.add("other", unusedURL, modelOf("router", "org/big", provider.Prices{}))
	f.exec(`UPDATE models SET aliases = '{short}' WHERE provider = 'acme'`)
	for hint, want := range map[string]string{
		"shared": "default/shared", "acme/shared": "acme/shared", "org/big": "router/org/big", "router/org/big": "router/org/big",
		"short": "acme/shared", "big": "", "acme/": "", "": "", "\x00": "",
	} {
		plan, err := f.catalog.Plan(t.Context(), Ask{Category: "coding", Hint: hint})
		f.ok(err)
		same(t, hint, plan.Routes[0].Model.String(), cmp.Or(want, "router/org/big"))
		same(t, hint+", and last", plan.Routes[len(plan.Routes)-1].Model.String(), "router/org/big")
	}
}

func TestIncompleteEnvironmentIsRefused(t *testing.T) {
	box := secret.NewBox(strings.Repeat("k", 32))
	for variable, env := range map[string]Environment{
		"GLASSBOX_PROVIDER_URL": {Model: "small"},
		"GLASSBOX_MODEL":        {ProviderURL: unusedURL},
		"GLASSBOX_PROVIDER_KEY": {ProviderURL: unusedURL, Model: "small", ProviderKey: "two\nlines"},
	} {
		_, err := NewCatalog(nil, box, env)
		mentions(t, err, variable)
	}
}

func TestLostSecretKey(t *testing.T) {
	f := newFixture(t)
	server := f.script(priced("1", "1"), scripted.Say("Hi"))
	before, err := f.setup.Providers(t.Context())
	f.ok(err)
	same(t, "stored in the clear", bytes.Contains(before[0].SealedKey, []byte(apiKey)), false)
	f.ok(f.setup.SaveDraft(t.Context(), f.userID, before[0]))

	forgotten, err := ForgetKeys(t.Context(), f.store, f.box)
	f.ok(err)
	same(t, "forgotten under the right key", len(forgotten), 0)
	f.ok(f.chatting(t.Context())())

	instance, original := f.instance, f.box
	f.box = secret.NewBox(strings.Repeat("n", 32))
	_, err = CheckSecretKey(t.Context(), f.store, f.box)
	mentions(t, err, "--forget-keys")
	_, err = CheckSecretKey(t.Context(), f.store, original)
	same(t, "the original key after a refused one", err, nil)

	forgotten, err = ForgetKeys(t.Context(), f.store, f.box)
	f.ok(err)
	same(t, "forgotten", fmt.Sprint(forgotten), "[acme]")
	f.start(Environment{})
	same(t, "instance", f.instance, instance)
	_, err = f.setup.Draft(t.Context(), f.userID)
	same(t, "the draft is gone", problem.Is(err, problem.NotFound), true)
	err = f.chatting(t.Context())()
	same(t, "error", codeOf(err), llm.CodeAuth)
	mentions(t, err, "enter it again")

	after, err := f.setup.Providers(t.Context())
	f.ok(err)
	_, err = f.setup.Connect(after[0], Connection{BaseURL: after[0].BaseURL})
	mentions(t, err, "Enter the key again")
	fixed, err := f.setup.Connect(after[0], Connection{BaseURL: after[0].BaseURL, Key: apiKey})
	f.ok(err)
	f.ok(f.setup.SaveConnection(t.Context(), fixed))
	f.ok(f.chatting(t.Context())())
	same(t, "requests", len(server.Requests()), 2)
}
