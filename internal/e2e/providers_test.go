package e2e

import (
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

// typeInto reaches a field by keyboard alone, and replaces its text.
func typeInto(tab *browser.Tab, label, text string) {
	tab.TabTo(browser.Field(label))
	tab.Press("Control+a")
	tab.Type(text)
}

func TestFirstRunByKeyboard(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.WithoutProvider())
	tab := visitor(t, server)
	tab.Open(server.SetupLink())
	typeInto(tab, "Email", "admin@example.com")
	typeInto(tab, "Password", app.Password+"\n")

	tab.WaitFor(browser.Heading("Add a provider"))
	tab.CheckAccessibility("presets")
	tab.TabTo(browser.Role("radio", "OpenAI Hosted. Needs an API key."))
	tab.Press("ArrowUp")
	tab.TabTo(browser.Button("Continue"))
	tab.Press("Enter")

	tab.WaitFor(browser.Heading("Connect to your provider"))
	typeInto(tab, "Base URL", server.ProviderURL)
	typeInto(tab, "API key", "sk-a-wrong-key\n")
	tab.WaitText("The provider refused the API key")
	tab.WaitFocus(browser.Field("API key"))
	tab.CheckAccessibility("refused key")
	reader := tab.StartReader()
	tab.Press("Shift+Tab", "Tab")
	reader.WaitSpoken("The provider refused the API key")
	tab.Type(app.ProviderKey + "\n")

	tab.WaitFor(browser.Heading("Choose a model"))
	tab.CheckAccessibility("models")
	tab.TabTo(browser.Button("Continue"))
	tab.Press("Enter")

	tab.WaitFor(browser.Heading("Set up " + scripted.DefaultModel))
	typeInto(tab, "Input price", "2\n")
	tab.WaitText("Give this price")
	tab.WaitFocus(browser.Field("Output price"))
	tab.CheckAccessibility("missing price")
	tab.Type("10\n")

	tab.Fill(browser.Field("Message"), "hello")
	tab.Press("Enter")
	tab.WaitTextIn(browser.Role("article", "").Last(), "You said: hello")
	// Ten input tokens at $2 a million, and three output tokens at $10.
	rows := server.API("admin@example.com").WaitJSON("/v1/ledger", `rows.#(purpose=="chat").cost`, "0.00005")
	equal(t, "the test's row", rows.JSON(`rows.#(purpose=="test").status`).String(), "ok")

	tab.Open("/admin/providers")
	tab.CheckAccessibility("providers")
	headings := tab.StartReader().Headings()
	for _, want := range []string{"heading, Providers, level 1", "heading, other, level 2", "heading, " + scripted.DefaultModel + ", level 3"} {
		if !slices.Contains(headings, want) {
			t.Errorf("the headings %q lack %q", headings, want)
		}
	}
	if log := server.Log(); strings.Contains(log, app.ProviderKey) || strings.Contains(log, "sk-a-wrong-key") {
		t.Error("the log holds a key")
	}
}

func TestLocalProviderWithoutJavaScriptOnAPhone(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	tab := signIn(t, server, server.AddUser("admin"), browser.WithoutJavaScript(), browser.Viewport(360, 900))
	fits := func(state string) {
		t.Helper()
		tab.Screenshot(state)
		equal(t, state+" scrolls sideways", browser.Eval[bool](tab, "document.documentElement.scrollWidth > innerWidth"), false)
	}
	tab.Open("/admin/providers/new?preset=llamacpp")
	tab.Fill(browser.Field("Base URL"), strings.Replace(server.URL, "127.0.0.1", "[::ffff:127.0.0.1]", 1)+"/v1")
	tab.Follow(browser.Button("Connect"))
	tab.WaitText("leads back to this Glassbox")
	fits("own address")

	tab.Fill(browser.Field("Base URL"), server.ProviderURL)
	tab.Fill(browser.Field("API key"), app.ProviderKey)
	tab.Follow(browser.Button("Connect"))
	tab.Fill(browser.Field("Or type a model's id"), "/models/"+strings.Repeat("long_", 12)+".gguf")
	tab.Follow(browser.Button("Continue"))
	equal(t, "the price", tab.Value(browser.Field("Output price")), "0")
	tab.Fill(browser.Field("Context window, in tokens"), "8192")
	fits("model")
	tab.Follow(browser.Button("Test and finish"))
	equal(t, "the page after finishing", tab.Path(), "/")

	tab.Open("/admin/providers")
	tab.WaitText("8,192 tokens")
	fits("providers")
	tab.Follow(browser.Link("Remove llamacpp"))
	fits("remove")
	tab.Follow(browser.Button("Remove"))
	tab.WaitText("llamacpp was removed")
	equal(t, "the default", tab.Value(browser.Field("Model for Auto")), "default/"+scripted.DefaultModel)
}

func TestRoutingAndFailover(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.WithoutProvider())
	admin := server.AddUser("admin")
	api := server.API(admin)
	broke := httptest.NewServer(scripted.New(func(scripted.Request) scripted.Reply {
		return scripted.Fail(429, "insufficient_quota", "The account has no credit")
	}))
	t.Cleanup(broke.Close)
	for _, p := range [][2]string{{"steady", server.ProviderURL}, {"broke", broke.URL + "/v1"}} {
		added := api.Do("POST", "/v1/providers", app.Object{
			"name": p[0], "kind": "openai", "base_url": p[1], "api_key": app.ProviderKey,
			"models": []app.Object{{"id": "small", "context_window": 128000, "input_price": "0.15", "output_price": "0.6"}},
		})
		equal(t, "the provider", added.JSON("name").String(), p[0])
	}
	chain := []app.Object{{"provider": "steady", "model": "small"}, {"provider": "broke", "model": "small"}}
	equal(t, "the chain's length", api.Do("PUT", "/v1/routes/coding", app.Object{"chain": chain}).JSON("chain.#").Int(), 2)

	tab := signIn(t, server, admin)
	tab.Open("/admin/routes")
	tab.TabTo(browser.Button("Move broke/small up in coding"))
	tab.Press("Enter")
	tab.WaitText("broke/small is number 1 of 2 in coding.")
	tab.WaitFocus(browser.CSS(`[id="category:coding"] .result`))
	tab.CheckAccessibility("routes")

	tab.Open("/")
	reply := browser.Role("article", "").Last()
	tab.Fill(browser.Field("Message"), "hello")
	tab.Press("Enter")
	tab.WaitTextIn(reply, "You said: hello")
	tab.WaitTextIn(reply, "Passed over broke / small for steady / small")

	tab.Open("/")
	tab.Select(browser.Field("Model"), "broke / small")
	tab.Fill(browser.Field("Message"), "again")
	tab.Press("Enter")
	tab.WaitTextIn(reply, "The account has no credit")
	tab.Click(browser.Button("Let another model answer"))
	tab.WaitTextIn(reply, "You said: again")

	tab.Set(browser.Viewport(360, 900))
	for _, page := range []string{"routes", "providers/prices", "providers/steady/several", "providers/steady/model?model=small", "providers"} {
		tab.Open("/admin/" + page)
		tab.CheckAccessibility("narrow " + path.Base(strings.Split(page, "?")[0]))
		equal(t, page+" scrolls sideways", browser.Eval[bool](tab, "document.documentElement.scrollWidth > innerWidth"), false)
	}
	tab.Follow(browser.Button("Disable broke"))
	tab.Open("/")
	equal(t, "the models offered", browser.EvalOn[int](tab, browser.Field("Model"), "this.options.length"), 2)
}

func TestEnvironmentPointingAtGlassboxItself(t *testing.T) {
	t.Parallel()
	server := program.Prepare(t)
	server.SetEnv("GLASSBOX_PROVIDER_URL", server.URL+"/v1")
	server.Start()
	turn := server.API(server.AddUser("member")).Chat(app.Object{"message": "hello"})
	equal(t, "the error", turn.Join("error", "error.code"), "provider_is_glassbox")
}
