package providers_test

import (
	"fmt"
	"strings"
	"testing"

	"glassbox/internal/account"
	"glassbox/internal/gateway"
)

const routes = "/admin/routes"

func TestEditingAChain(t *testing.T) {
	f := newFixture(t, "env")
	f.post("acme", `{"id":"a"},{"id":"org/b"},{"id":"vectors","embeds":true}`).Want(200)
	page := f.admin.Get(routes).Want(200, "No chain, so default/env answers")
	for _, ref := range []string{"acme/a", "default/env", "acme/org/b"} {
		page = page.Submit("Add to mini", "add", ref).Want(200, ref+" is number")
	}
	f.same("as added", f.planned("mini"), "acme/a default/env acme/org/b")
	page = page.Submit("Move default/env up in mini").Submit("Move acme/a down in mini").Want(200, "acme/a is number 3 of 3 in mini")
	f.same("as moved", f.planned("mini"), "default/env acme/org/b acme/a")
	page.Submit("Take acme/org/b out of mini").Want(200, "was taken out")
	page.Submit("Take acme/org/b out of mini").Want(400, "no longer in the chain")
	page.Submit("Add to coding", "add", "acme/vectors").Want(400, "cannot chat")
	f.same("after a stale page", f.planned("mini"), "default/env acme/a")

	f.same("embeddings at first", f.planned("embedding"), "unavailable")
	page.Submit("Add to embedding").Want(200)
	f.same("embeddings", f.planned("embedding"), "acme/vectors")

	catalog, err := gateway.NewCatalog(f.store, testBox(), gateway.Environment{})
	f.ok(err)
	f.catalog = catalog
	f.same("with the variables unset", f.planned("mini"), "acme/a")
}

func TestCategoriesOfOnesOwn(t *testing.T) {
	f := newFixture(t, "")
	f.add("acme")
	f.admin.Get(root).Follow("Edit acme/small").Submit("Save", "aliases", "fast").Want(200)
	page := f.admin.Get(routes)
	for name, fault := range map[string]string{"a/b": "letters", "embedding": "already a category", "fast": "has the alias"} {
		f.same("the name typed", page.Submit("Add the category", "category", name).WantInvalid("category", fault).Value("category"), name)
	}
	page = page.Submit("Add the category", "category", "legal").Want(200, "legal was added")
	f.same("its first chain", f.planned("legal"), "acme/small")
	page.Follow("Remove the category legal").Submit("Remove").Want(200, "legal was removed")
	f.same("once removed", f.planned("legal"), "not_found")
	page.Submit("Take acme/small out of legal").Want(404, "may have been removed")
	f.admin.Post(routes+"/coding/remove", "csrf_token", page.Value("csrf_token")).Want(400, "built in")
}

func TestANewDefaultKeepsChains(t *testing.T) {
	f := newFixture(t, "")
	f.post("acme", `{"id":"a"},{"id":"b"},{"id":"c"}`).Want(200)
	f.route("coding", "acme/a", "acme/b", "acme/c").Want(200)
	f.route("mini", "acme/b").Want(200)
	f.admin.Get(root).Submit("Set the default", "model", "acme/c").Want(200, "keep their own chains: mini.")
	for category, want := range map[string]string{"coding": "acme/c acme/a acme/b", "mini": "acme/b", "reasoning": "acme/c"} {
		f.same(category, f.planned(category), want)
	}
}

func TestPostingAProvider(t *testing.T) {
	f := newFixture(t, "")
	f.upstream.down.Store(true)
	f.post("acme", `{"id":"a","context_window":9000,"input_price":"0.10","output_price":2.5e-1},{"id":"b"},{"id":"c"}`).
		Want(200, `"input_price":"0.1"`, `"output_price":"0.25"`, `"has_key":true`, `"id":"b","context_window":null`)
	f.same("the first model is the default", f.routed(), "acme/a 0.1 0.25 <nil> 9000 30s")
	f.post("later", `{"id":"z"}`).Want(200)
	f.route("coding", "acme/b", "acme/c", "later/z").Want(200)
	f.admin.Get(root).Follow("Edit acme/b").Submit("Save", "open_to_member", "").Want(200, "is saved")

	again := func(address string) string {
		return fmt.Sprintf(`{"name":"acme","kind":"anthropic","base_url":%q,"models":[{"id":"a"},{"id":"b"}]}`, address)
	}
	f.api.Do("POST", "/v1/providers", "", again(f.upstream.url+"/")).Want(200, `"has_key":true`)
	f.same("the chain after replacing", f.planned("coding"), "acme/b later/z")
	p, model := f.stored("acme/b")
	f.same("what is stored", fmt.Sprintln(p.Kind, model.ClosedTo), "anthropic [member]\n")
	f.api.Do("POST", "/v1/providers", "", again(f.upstream.url+"/moved")).Want(200, `"has_key":false`)
	if p, _ := f.stored("acme/b"); p.SealedKey != nil || f.upstream.keyed.Load() != 0 {
		t.Error("the key followed the address, or was sent")
	}

	f.route("poetry", "later/z").Want(200, `"category":"poetry"`)
	f.same("a new category", f.planned("poetry"), "later/z")
	f.route("poetry").Want(200, `"chain":[]`)
	f.same("a cleared chain", f.planned("poetry"), "unavailable")
}

func TestTheAPINamesTheFieldAtFault(t *testing.T) {
	f := newFixture(t, "env")
	const good = `{"name":"acme","kind":"openai","base_url":"http://acme.invalid/v1","api_key":"k","models":[{"id":"a","context_window":1000,"input_price":"1"}]}`
	for _, bad := range [][3]string{
		{`"acme"`, `"default"`, "name:"}, {`"openai"`, `"grpc"`, "kind:"}, {`http://`, ``, "base_url:"}, {`"k"`, `"a\nb"`, "api_key:"},
		{`"1"`, `"-1"`, "models[0].input_price:"}, {`"1"`, `1e999999`, "models[0].input_price:"}, {`"1"`, `true`, "models[0].input_price:"},
		{`1000`, `-1`, "models[0].context_window:"}, {`1000`, `"big"`, "context_window"}, {`"a"`, `"\u0000"`, "models[0].id:"},
		{`}]`, `},{"id":"a"}]`, "models[1].id:"}, {`"models"`, `"other"`, "models:"},
	} {
		f.api.Do("POST", "/v1/providers", "", strings.Replace(good, bad[0], bad[1], 1)).Want(400, "bad_request", bad[2])
	}
	f.same("after refusals", f.planned("acme/a"), "not_found")
	f.api.Do("POST", "/v1/providers", "", good).Want(200)
	f.same("the environment stays the default", f.planned("coding"), "default/env")

	f.route("coding", "acme/a", "default/env").Want(200)
	for _, chain := range [][]string{{"acme/gone"}, {"default/other"}, {"acme/a", "acme/a"}, {""}} {
		f.route("coding", chain...).Want(400, "chain:")
		f.route("fresh", chain...).Want(400, "chain:")
	}
	f.api.Do("PUT", "/v1/routes/coding", "", `{}`).Want(400, "chain:")
	f.route("two%20words", "acme/a").Want(400, "category:")
	f.api = f.server.WithToken(f.server.AddUser("operator", account.Operator))
	f.route("coding").Want(403)
	f.post("acme", `{"id":"a"}`).Want(403)
	f.same("after refusals", f.planned("coding")+", "+f.planned("fresh"), "acme/a default/env, not_found")
}
