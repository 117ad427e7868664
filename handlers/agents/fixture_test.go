package agents_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/db/transformdb"
	"glassbox/db/workspacedb"
	"glassbox/handlers/agents"
	"glassbox/handlers/artifacts"
	"glassbox/handlers/dashboard"
	"glassbox/handlers/kinds"
	"glassbox/handlers/search"
	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/gateway"
	"glassbox/internal/jobs"
	"glassbox/internal/live"
	"glassbox/internal/scripted"
	"glassbox/internal/secret"
	"glassbox/internal/tools"
	"glassbox/internal/transform"
	"glassbox/internal/turn"
	"glassbox/views/markdown"
	"glassbox/views/ui"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// fixture runs the real engine and its jobs.
type fixture struct {
	t      *testing.T
	server *webtest.Server
}

// fillsCodes is a model that fills the column Code with each row's Name in capitals, as a formula might look.
func fillsCodes(r scripted.Request) scripted.Reply {
	if rows := r.FillRows(); len(rows) > 0 {
		return scripted.Fill(rows, func(row scripted.FillRow) string { return "=" + strings.ToUpper(row.Cells["Name"]) })
	} else if r.Messages[len(r.Messages)-1].Role == "tool" {
		return scripted.Say("Codes are in.")
	}
	return scripted.Stream(scripted.ToolCall("call", "fill_column", `{"column":"Code","prompt":"Code for {{Name}}"}`), scripted.Usage(10, 5))
}

// post is a toolset whose tool must be allowed.
func post() tools.Builtin {
	return tools.Builtin{Toolset: tools.Toolset{Key: "post", Name: "Post"}, Tools: []tools.Tool{{
		Key: "post/send", Name: "send", Label: "Send", Schema: json.RawMessage(`{"type":"object"}`), Asks: true,
		Run: func(context.Context, json.RawMessage, func(string)) tools.Result {
			return tools.Result{Text: "It went out."}
		},
	}}}
}

func newFixture(t *testing.T, script func(scripted.Request) scripted.Reply) *fixture {
	t.Parallel()
	database, log := dbtest.New(t), slog.New(slog.DiscardHandler)
	f, chats, ledger, contact := &fixture{t: t}, chatdb.New(database), gatewaydb.New(database), db.NewContact(database)
	model := httptest.NewServer(scripted.New(script))
	t.Cleanup(model.Close)
	catalog, err := gateway.NewCatalog(ledger, secret.NewBox(strings.Repeat("k", 32)),
		gateway.Environment{ProviderURL: model.URL + "/v1", Model: scripted.DefaultModel, StuckAfter: time.Minute})
	f.same("making the catalog", err, nil)
	queue, err := jobs.New(database, contact, log)
	f.same("making the queue", err, nil)
	hub, box, gate := live.NewHub(chats), tools.NewBox(post()), gateway.New(ledger, "instance", log)
	writer := live.NewWriter(chats, hub)
	runner := turn.NewRunner(chats, hub, writer, catalog, gate, workspacedb.New(database), box, log)
	service := transform.New(transform.Parts{Store: transformdb.New(database), Chats: chats, Runner: runner, Catalog: catalog, Gateway: gate, Queue: queue, Log: log})
	running, stop := context.WithCancel(context.Background())
	var background sync.WaitGroup
	for _, loop := range []func(context.Context){writer.Run, queue.Run, contact.Run} {
		background.Go(func() { loop(running) })
	}
	t.Cleanup(func() {
		runner.Drain(0)
		stop()
		background.Wait()
	})
	source, renders := live.NewSource(chats, hub, live.NewPresence(chats, hub)), stream.NewRenders(markdown.New())
	models := func(context.Context, account.Role) ([]ui.Option, error) { return nil, nil }
	h := agents.Handlers{Store: service.Store, Runs: service, Runner: runner, Source: source, Renders: renders, Toolsets: box.Toolsets, Models: models, Categories: catalog.Categories}
	f.server = webtest.Serve(t, database, func(_ *webtest.Server, root fiber.Router) {
		h.Mount(root)
		artifacts.Handlers{Source: source, Renders: renders}.Mount(root)
		search.Handlers{Chats: chats, Kinds: []kinds.Lister{h.Pages().Items}}.Mount(root)
		dashboard.Handlers{Sources: []dashboard.Source{{ConversationSource: source}}, Renders: renders, Runner: runner, Models: models, MarkOnline: chats.MarkOnline}.Mount(root)
	})
	return f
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
	return client.With(web.CSRFHeader, client.Get("/agents").Value(ui.CSRFField))
}

// agent makes one called Coder, and returns its page.
func (f *fixture) agent(by *webtest.Client, fields ...string) *webtest.Page {
	f.t.Helper()
	return by.Post("/agents/new", append([]string{"name", "Coder", "prompt_1", "Fill in the codes."}, fields...)...).Want(200, "is saved")
}

func (f *fixture) upload(by *webtest.Client, agentRoute, name, data string) *webtest.Page {
	f.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", name)
	f.same("adding the file", err, nil)
	_, _ = file.Write([]byte(data)) // A builder takes everything.
	f.same("ending the form", form.Close(), nil)
	return by.Do(http.MethodPost, agentRoute+"/runs", form.FormDataContentType(), body.String())
}

// waitFor reloads a page until it shows a text.
func (f *fixture) waitFor(by *webtest.Client, route, text string) *webtest.Page {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		if page := by.Get(route); strings.Contains(page.Text(), text) {
			return page
		}
	}
	return by.Get(route).Want(200, text)
}

func texts(found *goquery.Selection) []string {
	return found.Map(func(_ int, s *goquery.Selection) string { return strings.Join(strings.Fields(s.Text()), " ") })
}
