package providers_test

import (
	"fmt"
	"strings"
	"testing"

	"glassbox/internal/gateway"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
)

func (f *fixture) lists(entries ...string) {
	f.upstream.list.Store(&scripted.Reply{Status: 200, Body: `{"data":[` + strings.Join(entries, ",") + `]}`})
}

func listing(id string, window int, price string) string {
	return fmt.Sprintf(`{"id":%q,"context_length":%d,"max_completion_tokens":4000,"supported_parameters":["tools"],"pricing":{"prompt":%q,"completion":%[3]q}}`, id, window, price)
}

func (f *fixture) facts(ref string) string {
	f.Helper()
	_, m := f.stored(ref)
	return strings.TrimSpace(fmt.Sprintln(m.ContextWindow, m.MaxOutputTokens, m.TakesTools, m.Prices.Input, m.PriceSource))
}

func TestRefreshKeepsWhatWasTyped(t *testing.T) {
	f := newFixture(t, "")
	f.lists(listing("a", 10000, "0.000001"), listing("b", 10000, "0.000001"), listing("c", 4000, "0.000001"), listing("d", 10000, "0"))
	f.connect("openrouter", "name", "or").Want(200)
	f.choose("a").Submit("Test and finish", "context_window", "9000").WantRoute("/")

	form := f.admin.Get(root).Follow("Add a model to or").Follow("Add several at once").Want(200, "10,000 tokens · $1.00 in, $1.00 out · takes tools")
	form.Submit("Add the ticked models").Want(400, "Tick at least one")
	f.same("the filtered list", f.admin.Get(root+"/or/several?q=D").Find("[name=model]").AttrOr("value", ""), "d")
	f.admin.Do("POST", root+"/or/several", "application/x-www-form-urlencoded", "model=a&model=b&model=c&csrf_token="+form.Value("csrf_token")).
		Want(200, "Added 2 models", "Prices: listed by the provider, ")
	f.same("a cap that would fill the window", f.facts("or/c"), "4000 0 yes 1 listed by the provider")
	list := f.admin.Get(root).Follow("Edit or/b").Submit("Save", "input_price", "7", "takes_tools", "no", "max_output_tokens", "")

	f.lists(listing("a", 20000, "0.000002"), listing("b", 20000, "0.000002"))
	list.Submit("Refresh from the provider or").Want(200, "Updated from or: a, b.", "left as they are: c.")
	f.same("a", f.facts("or/a"), "9000 4000 yes 2 listed by the provider")
	f.same("b", f.facts("or/b"), "20000 0 no 7 entered by an admin")
	list.Submit("Refresh from the provider or").Want(200, "nothing new")
	f.upstream.down.Store(true)
	list.Submit("Refresh from the provider or").Want(200, "could not be refreshed", "HTTP 503")
}

func TestAModelsSettings(t *testing.T) {
	f := newFixture(t, "env")
	f.post("acme", `{"id":"a","context_window":8000},{"id":"b"}`).Want(200)
	f.route("mini", "acme/a").Want(200)
	f.admin.Get(root).Follow("Edit acme/b").Submit("Save", "aliases", "taken").Want(200)
	form := f.admin.Get(root).Follow("Edit acme/a")
	for _, bad := range [][3]string{
		{"temperature", "NaN", "from 0 to 2"}, {"temperature", "2.1", "from 0 to 2"}, {"max_output_tokens", "8000", "below the context window"},
		{"aliases", "x, taken", "alias of acme/b"}, {"aliases", "embedding", "name of a category"}, {"aliases", "a/b", "letters"},
		{"aliases", "env", "GLASSBOX_MODEL"}, {"embeds", "on", "in the mini category"},
	} {
		f.same(bad[0], form.Submit("Save", bad[0], bad[1]).WantInvalid(bad[0], bad[2]).Value(bad[0]), bad[1])
	}
	list := form.Submit("Save", "temperature", "0", "reasoning_effort", "high", "aliases", "quick fast,fast", "open_to_member", "").Want(200, "is saved")
	list = list.Follow("Edit acme/a").Submit("Save").Want(200, "is saved")
	_, m := f.stored("acme/a")
	f.same("settings", fmt.Sprintln(*m.Temperature, m.ReasoningEffort, m.Aliases, m.ClosedTo), "0 high [fast quick] [member]\n")
	f.same("by alias", f.planned("quick"), "acme/a")

	pickable := func(role string) string {
		models, err := f.catalog.Pickable(t.Context(), role)
		f.ok(err)
		var ids string
		for _, model := range models {
			ids += model.Model + " "
		}
		return ids
	}
	f.same("a member's", pickable("member"), "env b ")
	list = list.Submit("Disable acme").Want(200, "acme is disabled")
	f.same("while disabled", pickable("admin"), "env ")
	list.Submit("Test acme/a").Want(200, "acme/a answered").Submit("Enable acme").Want(200, "acme is enabled")
	f.same("an admin's", pickable("admin"), "env a b ")
}

func TestAnEmbeddingModel(t *testing.T) {
	f := newFixture(t, "")
	f.lists(`{"id":"text-embedding-3-small"}`)
	f.connect("openai").Want(200, "(embeddings)")
	list := f.choose("text-embedding-3-small").Submit("Test and finish", "input_price", "0.02").WantRoute(root).Want(200, "Embeddings", "$0.02")
	list.Submit("Test openai/text-embedding-3-small").Want(200, "answered")
	f.same("ledger", f.ledger(), "test ok, test ok")
	f.same("route", f.routed(), "nothing")
	usable, err := f.catalog.Usable(t.Context(), "member")
	f.ok(err)
	pickable, err := f.catalog.Pickable(t.Context(), "member")
	f.ok(err)
	f.same("usable, pickable and chat requests", fmt.Sprint(len(usable), len(pickable), f.upstream.chats.Load()), "1 0 0")
	if _, err := f.catalog.Plan(t.Context(), gateway.Ask{Category: "coding", Picked: usable[0].Ref}); err == nil {
		t.Error("an embedding model was picked for a chat")
	}
}

func TestThePresetGivesTheWireFormat(t *testing.T) {
	f := newFixture(t, "")
	f.lists(`{"id":"small"}`)
	f.connect("anthropic").Want(200, "Choose a model")
	f.choose("small").Submit("Test and finish", "price_unknown", "on").WantRoute("/")
	p, _ := f.stored("anthropic/small")
	f.same("the kind, and the requests to the Messages API", fmt.Sprintln(p.Kind, f.upstream.messages.Load()), "anthropic 1\n")
	for _, preset := range provider.Presets() {
		f.admin.Get(root+"/new?preset="+preset.ID).Want(200, preset.Hint)
	}
}
