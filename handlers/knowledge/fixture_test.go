package knowledge_test

import (
	"context"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/handlers/kinds"
	pages "glassbox/handlers/knowledge"
	"glassbox/handlers/search"
	"glassbox/handlers/web"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/document"
	"glassbox/internal/gateway"
	"glassbox/internal/jobs"
	"glassbox/internal/knowledge"
	"glassbox/internal/scripted"
	"glassbox/internal/secret"
	"glassbox/views/ui"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// fixture runs the real service. Nothing is indexed before work is called.
type fixture struct {
	t        *testing.T
	server   *webtest.Server
	provider *scripted.Provider
	// providerDown fails every request for embeddings.
	providerDown atomic.Bool
	providerURL  string
	work         func()
}

func newFixture(t *testing.T) *fixture {
	database, log := dbtest.New(t), slog.New(slog.DiscardHandler)
	f := &fixture{t: t, provider: scripted.New(nil)}
	f.provider.Embedding = func(scripted.EmbeddingRequest) (reply scripted.Reply) {
		if f.providerDown.Load() {
			reply = scripted.Fail(http.StatusUnauthorized, "invalid_api_key", "The key is wrong.")
		}
		return reply
	}
	model := httptest.NewServer(f.provider)
	t.Cleanup(model.Close)
	f.providerURL = model.URL + "/v1"
	ledger, contact := gatewaydb.New(database), db.NewContact(database)
	catalog, err := gateway.NewCatalog(ledger, secret.NewBox(strings.Repeat("k", 32)), gateway.Environment{StuckAfter: time.Minute})
	f.same("making the catalog", err, nil)
	queue, err := jobs.New(database, contact, log)
	f.same("making the queue", err, nil)
	service := knowledge.New(knowledge.Parts{
		DB: database, Queue: queue, Reader: document.NewReader(), Catalog: catalog, Gateway: gateway.New(ledger, "instance", log), Log: log,
	})
	f.work = func() {
		ctx, stop := context.WithCancel(context.Background())
		var background sync.WaitGroup
		for _, loop := range []func(context.Context){contact.Run, queue.Run, service.Run} {
			background.Go(func() { loop(ctx) })
		}
		t.Cleanup(func() {
			stop()
			background.Wait()
		})
	}
	h := pages.Handlers{Knowledge: service, Log: log}
	f.server = webtest.Serve(t, database, func(_ *webtest.Server, root fiber.Router) {
		h.Mount(root)
		search.Handlers{Chats: chatdb.New(database), Kinds: []kinds.Lister{h.Lister()}}.Mount(root)
	})
	return f
}

func (f *fixture) addEmbeddingModel() {
	_, err := f.server.DB.ExecContext(f.t.Context(), `WITH p AS (INSERT INTO providers (name, preset, base_url) VALUES ('lab', 'other', $1)),
		m AS (INSERT INTO models (provider, id, embeds) VALUES ('lab', 'vectors', true))
		INSERT INTO routes VALUES ('embedding', 1, 'lab', 'vectors')`, f.providerURL)
	f.same("adding the model", err, nil)
}

func (f *fixture) same(what string, got, want any) {
	f.t.Helper()
	if !reflect.DeepEqual(got, want) {
		f.t.Fatalf("%s = %#v, want %#v", what, got, want)
	}
}

// person is a browser whose every request carries its CSRF token.
func (f *fixture) person(name string, role account.Role) *webtest.Client {
	client := f.server.SignedIn(f.server.AddUser(name, role))
	return client.With(web.CSRFHeader, client.Get("/knowledge").Value(ui.CSRFField))
}

// create makes a base, and returns its route.
func create(by *webtest.Client, name string, fields ...string) string {
	return by.Post("/knowledge/new", append([]string{"name", name}, fields...)...).Want(http.StatusOK, "is saved").Route
}

// upload posts pairs of a file's name and content.
func (f *fixture) upload(by *webtest.Client, route string, files ...string) *webtest.Page {
	f.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for i := 0; i < len(files); i += 2 {
		part, err := form.CreateFormFile("file", files[i])
		f.same("adding a file", err, nil)
		_, err = part.Write([]byte(files[i+1]))
		f.same("writing a file", err, nil)
	}
	f.same("closing the form", form.Close(), nil)
	return by.Do(http.MethodPost, route, form.FormDataContentType(), body.String())
}

// until loads a page until it shows a text.
func (f *fixture) until(by *webtest.Client, route, text string) *webtest.Page {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if page := by.Get(route); strings.Contains(page.Find("main").Text(), text) || time.Now().After(deadline) {
			return page.Want(http.StatusOK, text)
		}
	}
}

// settled is a base's page once it no longer refreshes itself.
func (f *fixture) settled(by *webtest.Client, route string) *webtest.Page {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if page := by.Get(route).Want(http.StatusOK); page.Find("[data-working]").Length() == 0 {
			return page
		}
	}
	f.t.Fatal("the indexing never ended")
	return nil
}

// documentRoute finds a document in a base's page.
func (f *fixture) documentRoute(page *webtest.Page, name string) string {
	f.t.Helper()
	href, found := page.Find(`a[aria-label="Download ` + name + `"]`).Attr("href")
	f.same(name+" is listed", found, true)
	return strings.TrimSuffix(strings.TrimPrefix(href, webtest.Prefix), "/file")
}
