package providers_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/handlers/api"
	"glassbox/handlers/providers"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/gateway"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
	"glassbox/internal/secret"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const (
	root   = "/admin/providers"
	apiKey = "sk-test-0123456789"
)

type fixture struct {
	*testing.T
	server   *webtest.Server
	admin    *webtest.Client
	api      *webtest.Client
	store    *gatewaydb.Store
	catalog  *gateway.Catalog
	upstream *upstream
}

// upstream is a provider that knows every model but "missing".
type upstream struct {
	url string
	// list, when set, answers for the model list without asking for a key.
	list atomic.Pointer[scripted.Reply]
	down atomic.Bool
	// keyed counts the requests that carried a key.
	keyed atomic.Int64
	// chats counts the requests for a reply, and messages those in Anthropic's format.
	chats, messages atomic.Int64
}

func newUpstream(t *testing.T) *upstream {
	u := &upstream{}
	models := scripted.New(func(r scripted.Request) scripted.Reply {
		u.chats.Add(1)
		if r.Model == "missing" {
			return scripted.Fail(404, "model_not_found", "No such model")
		}
		return scripted.Say("OK")
	})
	models.Key = apiKey
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			u.keyed.Add(1)
		}
		if r.URL.Path == "/v1/messages" {
			u.messages.Add(1)
		}
		if list := u.list.Load(); u.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if list != nil && r.Method == http.MethodGet {
			w.WriteHeader(list.Status)
			_, _ = io.WriteString(w, list.Body)
		} else {
			models.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	u.url = server.URL + "/v1"
	return u
}

func testBox() *secret.Box { return secret.NewBox(strings.Repeat("k", 32)) }

// newFixture serves the pages. With an environmentModel, the upstream is also the environment's provider.
func newFixture(t *testing.T, environmentModel string) *fixture {
	t.Parallel()
	database, box := dbtest.New(t), testBox()
	f := &fixture{T: t, store: gatewaydb.New(database), upstream: newUpstream(t)}
	var env gateway.Environment
	if environmentModel != "" {
		env = gateway.Environment{ProviderURL: f.upstream.url, ProviderKey: apiKey, Model: environmentModel}
	}
	instance, err := gateway.CheckSecretKey(t.Context(), f.store, box)
	f.ok(err)
	f.catalog, err = gateway.NewCatalog(f.store, box, env)
	f.ok(err)
	setup := gateway.NewSetup(f.catalog, gateway.New(f.store, instance, slog.New(slog.DiscardHandler)))
	f.server = webtest.Serve(t, database, func(_ *webtest.Server, router fiber.Router) {
		router.Use(func(c *fiber.Ctx) error {
			c.Set(gateway.InstanceHeader, instance)
			c.Request().Header.Del(fiber.HeaderAcceptEncoding)
			err := c.Next()
			if strings.Contains(c.Response().String(), apiKey) {
				t.Errorf("the answer to %s %s holds a key", c.Method(), c.Path())
			}
			return err
		})
		router.Get("/", func(c *fiber.Ctx) error { return c.SendString("home") })
		providers.New(setup).Mount(router)
		api.Providers{Setup: setup}.Mount(router)
	})
	admin := f.server.AddUser("admin", account.Admin)
	f.admin, f.api = f.server.SignedIn(admin), f.server.WithToken(admin)
	return f
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) same(what, got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

// connect submits a preset's connection form. It always replaces the preset's address with the upstream's.
func (f *fixture) connect(preset string, fields ...string) *webtest.Page {
	f.Helper()
	return f.admin.Get(root+"/new?preset="+preset).Submit("Connect", append([]string{"base_url", f.upstream.url, "api_key", apiKey}, fields...)...)
}

func (f *fixture) choose(id string) *webtest.Page {
	f.Helper()
	return f.admin.Get(root + "/new/model?model=" + id).Want(200)
}

// add goes through the whole form.
func (f *fixture) add(name string) {
	f.Helper()
	f.connect("other", "name", name).Want(200, "Choose a model")
	f.choose("small").Submit("Test and finish", "input_price", "1", "output_price", "2").WantRoute("/")
}

// routed describes the model of every category, which must all be the same.
func (f *fixture) routed() string {
	f.Helper()
	var described string
	for i, category := range provider.Categories() {
		plan, err := f.catalog.Plan(f.Context(), gateway.Ask{Category: category})
		if err != nil {
			return "nothing"
		}
		m := plan.Routes[0].Model
		this := strings.TrimSpace(fmt.Sprintln(m.Ref, m.Prices.Input, m.Prices.Output, m.Prices.CacheRead, m.ContextWindow, m.FirstTokenAfter))
		if i > 0 {
			f.same(category, this, described)
		}
		described = this
	}
	return described
}

// post adds an OpenAI-compatible provider at the upstream through the API. Its models are JSON objects.
func (f *fixture) post(name, models string) *webtest.Page {
	f.Helper()
	body := fmt.Sprintf(`{"name":%q,"kind":"openai","base_url":%q,"api_key":%q,"models":[%s]}`, name, f.upstream.url, apiKey, models)
	return f.api.Do("POST", "/v1/providers", "application/json", body)
}

// route sets a chain of provider/model through the API.
func (f *fixture) route(category string, chain ...string) *webtest.Page {
	f.Helper()
	links := make([]string, len(chain))
	for i, text := range chain {
		ref, _ := provider.ParseRef(text)
		links[i] = fmt.Sprintf(`{"provider":%q,"model":%q}`, ref.Provider, ref.Model)
	}
	return f.api.Do("PUT", "/v1/routes/"+category, "application/json", `{"chain":[`+strings.Join(links, ",")+`]}`)
}

// planned lists the models that a name, such as a category's, would be answered by.
func (f *fixture) planned(name string) string {
	f.Helper()
	plan, _, err := f.catalog.PlanNamed(f.Context(), "", name)
	if err != nil {
		return string(problem.From(err).Code)
	}
	var refs []string
	for _, route := range plan.Routes {
		refs = append(refs, route.Model.String())
	}
	return strings.Join(refs, " ")
}

// stored finds a provider, holding just the model of provider/model.
func (f *fixture) stored(text string) (provider.Provider, provider.Model) {
	f.Helper()
	ref, _ := provider.ParseRef(text)
	p, err := f.store.Find(f.Context(), ref)
	f.ok(err)
	return p, p.Models[0]
}

// ledger lists each row's purpose and status, newest first.
func (f *fixture) ledger() string {
	f.Helper()
	page, err := f.store.Ledger(f.Context(), gatewaydb.LedgerQuery{Everyone: true})
	f.ok(err)
	var rows []string
	for _, row := range page.Rows {
		rows = append(rows, row.Purpose+" "+string(row.Status))
	}
	return strings.Join(rows, ", ")
}
