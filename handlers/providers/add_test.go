package providers_test

import (
	"fmt"
	"strings"
	"testing"

	"glassbox/internal/scripted"
)

func TestListedPricesAreOffered(t *testing.T) {
	f := newFixture(t, "")
	entries := []string{`{"id":"org/big:free<b>","context_length":200000,"pricing":{"prompt":"0.000003","completion":"0.000015","input_cache_read":"0.0000003"}}`}
	for i := range 400 {
		entries = append(entries, fmt.Sprintf(`{"id":"model-%d"}`, i))
	}
	f.upstream.list.Store(&scripted.Reply{Status: 200, Body: `{"data":[{"id":"whisper-1"},` + strings.Join(entries, ",") + `]}`})

	f.admin.Get(root).Want(200, "There is no provider yet").Follow("Add a provider").Want(200, "OpenAI", "Groq", "OpenRouter", "Ollama", "llama.cpp", "Other")
	f.connect("openrouter").Want(200, "Choose one of 401", "org/big:free<b>")
	f.admin.Get(root+"/new/model?model=&typed=").WantInvalid("typed", "Choose a model")
	form := f.choose("org%2Fbig:free%3Cb%3E")
	form.Submit("Test and finish").WantRoute("/")
	f.same("route", f.routed(), "openrouter/org/big:free<b> 3 15 0.3 200000 30s")
	f.same("ledger", f.ledger(), "test ok")
	form.Submit("Test and finish").WantRoute(root).Want(200, "already finished", "$3.00", "200,000")
	f.same("the next name offered", f.admin.Get(root+"/new?preset=openrouter").Value("name"), "openrouter-2")
}

func TestKeylessListDoesNotProveTheKey(t *testing.T) {
	f := newFixture(t, "")
	f.upstream.list.Store(&scripted.Reply{Status: 200, Body: `{"data":[{"id":"small"}]}`})
	f.connect("openrouter", "api_key", apiKey+"-wrong").Want(200, "Choose a model")
	failed := f.choose("small").Submit("Test and finish", "input_price", "1.25", "output_price", "2").Want(400, "refused the API key")
	f.same("the price typed", failed.Value("input_price"), "1.25")
	f.same("route", f.routed(), "nothing")

	failed.Follow("Change address or key").Submit("Connect", "api_key", apiKey).Want(200, "Choose a model")
	f.choose("missing").Submit("Test and finish", "price_unknown", "on").Want(400, "does not know this model")
	f.choose("small").Submit("Test and finish", "price_unknown", "on").WantRoute("/")
	f.same("route", f.routed(), "openrouter/small <nil> <nil> <nil> 0 30s")
	f.same("ledger", f.ledger(), "test ok, test error, test error")
}

func TestFailedStepKeepsTheKey(t *testing.T) {
	f := newFixture(t, "")
	f.add("acme")
	page := f.connect("groq", "name", "acme").WantInvalid("name", "already a provider")
	for _, name := range []string{"a/b", "default", "new", "nul\x00"} {
		page = page.Submit("Connect", "name", name).WantInvalid("name", "name")
	}
	page = page.Submit("Connect", "name", "fast", "base_url", "localhost").WantInvalid("base_url", "full address")
	f.same("the name typed", page.Value("name"), "fast")
	f.upstream.down.Store(true)
	page = page.Submit("Connect", "base_url", f.upstream.url).Want(400, "HTTP 503", "A key is saved")
	f.upstream.down.Store(false)
	page.Submit("Connect").Want(200, "The models that fast lists")
}

func TestWrongOrMissingKey(t *testing.T) {
	f := newFixture(t, "")
	f.connect("openai", "api_key", "").WantInvalid("api_key", "OpenAI needs an API key")
	f.connect("openai", "api_key", "one\ntwo").WantInvalid("api_key", "line break")
	f.connect("openai", "api_key", apiKey+"-wrong").WantInvalid("api_key", "refused the API key")
}

func TestProviderWithoutAList(t *testing.T) {
	f := newFixture(t, "")
	f.upstream.list.Store(&scripted.Reply{Status: 404})
	f.connect("other").WantInvalid("base_url", "/v1").Follow("go on and type the model's id").Want(200, "Model id")
	f.admin.Get(root+"/new/model?list=off&typed=a%00b").WantInvalid("typed", "one line")
	f.admin.Get(root+"/new/model?list=off&typed=+small+").Submit("Test and finish", "input_price", "$0.50", "output_price", ".75").WantRoute("/")
	f.same("route", f.routed(), "other/small 0.5 0.75 <nil> 0 30s")
}

func TestOwnAddressIsCaught(t *testing.T) {
	f := newFixture(t, "")
	own := strings.Replace(f.server.Paths.Absolute("/v1"), "127.0.0.1", "[::ffff:127.0.0.1]", 1)
	f.connect("llamacpp", "base_url", own).WantInvalid("base_url", "leads back to this Glassbox")
	f.choose("small").Submit("Test and finish", "context_window", "512").Want(400, "leads back to this Glassbox")
	f.same("route", f.routed(), "nothing")
}

func TestLocalPresetsAreFreePatientAndAskForTheWindow(t *testing.T) {
	for preset, offered := range map[string]string{"llamacpp": "2048", "ollama": ""} {
		t.Run(preset, func(t *testing.T) {
			f := newFixture(t, "")
			f.upstream.list.Store(&scripted.Reply{Status: 200, Body: `{"data":[{"id":"small","meta":{"n_ctx":2048}}]}`})
			f.connect(preset).Want(200, "Choose a model")
			form := f.choose("small")
			f.same("the window offered", form.Value("context_window"), offered)
			form.Submit("Test and finish", "context_window", "").WantInvalid("context_window", "really runs").
				Submit("Test and finish", "context_window", "4,096").WantRoute("/")
			f.same("route", f.routed(), preset+"/small 0 0 <nil> 4096 3m0s")
		})
	}
}

func TestBadFiguresComeBackAsTyped(t *testing.T) {
	f := newFixture(t, "")
	f.connect("other").Want(200)
	form := f.choose("small")
	for _, bad := range [][2]string{
		{"input_price", ""}, {"input_price", "-1"}, {"input_price", "1e999999999"}, {"output_price", "1,5"}, {"cache_read_price", "free"},
		{"cache_write_price", "."}, {"context_window", "128"}, {"context_window", "8k"}, {"context_window", "99999999999"}, {"first_token_seconds", "0"},
	} {
		page := form.Submit("Test and finish", "input_price", "1", "output_price", "1", bad[0], bad[1]).WantInvalid(bad[0], "Give")
		f.same(bad[0], page.Value(bad[0]), bad[1])
	}
	f.same("ledger", f.ledger(), "")
}
