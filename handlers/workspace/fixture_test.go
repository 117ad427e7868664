package workspace_test

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/db/workspacedb"
	"glassbox/handlers/search"
	"glassbox/handlers/web"
	"glassbox/handlers/webtest"
	"glassbox/handlers/workspace"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/live"
	"glassbox/internal/scripted"
	"glassbox/internal/secret"
	"glassbox/internal/tools"
	"glassbox/internal/turn"
	"glassbox/views/ui"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const projects, assistants, prompts = "/workspace/projects", "/workspace/assistants", "/workspace/prompts"

// fixture runs the real engine, with a model that answers with what it was told.
type fixture struct {
	t      *testing.T
	server *webtest.Server
	chats  *chatdb.Store
	runner *turn.Runner
}

func echoSystem(r scripted.Request) scripted.Reply {
	switch {
	case r.IsTitle():
		return scripted.Fail(400, "invalid_request", "No titles.")
	case r.Messages[0].Role == "system":
		return scripted.Say("Told: " + r.Messages[0].Text)
	}
	return scripted.Say("Told nothing")
}

func newFixture(t *testing.T) *fixture {
	database, log := dbtest.New(t), slog.New(slog.DiscardHandler)
	f := &fixture{t: t, chats: chatdb.New(database)}
	model := httptest.NewServer(scripted.New(echoSystem))
	t.Cleanup(model.Close)
	ledger, store, hub := gatewaydb.New(database), workspacedb.New(database), live.NewHub(f.chats)
	catalog, err := gateway.NewCatalog(ledger, secret.NewBox(strings.Repeat("k", 32)),
		gateway.Environment{ProviderURL: model.URL + "/v1", Model: scripted.DefaultModel, StuckAfter: time.Minute})
	f.same("making the catalog", err, nil)
	writer := live.NewWriter(f.chats, hub)
	f.runner = turn.NewRunner(f.chats, hub, writer, catalog, gateway.New(ledger, "instance", log), store, tools.NewBox(), log)
	writing, stop := context.WithCancel(context.Background())
	var background sync.WaitGroup
	background.Go(func() { writer.Run(writing) })
	t.Cleanup(func() {
		f.runner.Drain(0)
		stop()
		background.Wait()
	})
	h := workspace.Handlers{
		Store: store, Chats: f.chats, Runner: f.runner, Categories: catalog.Categories,
		Models: func(context.Context, account.Role) ([]ui.Option, error) {
			return []ui.Option{{Value: "local/tiny", Label: "tiny"}}, nil
		},
		Toolsets: func(_ context.Context, userID string) ([]tools.Toolset, error) {
			return []tools.Toolset{{Key: userID, Name: "Own server"}}, nil
		},
	}
	f.server = webtest.Serve(t, database, func(_ *webtest.Server, root fiber.Router) {
		h.Mount(root)
		search.Handlers{Chats: f.chats, Kinds: h.Listers()}.Mount(root)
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
type person struct {
	*webtest.Client
	chat.Viewer
}

func (f *fixture) person(name string, role account.Role) person {
	user := f.server.AddUser(name, role)
	client := f.server.SignedIn(user)
	return person{client.With(web.CSRFHeader, client.Get(projects).Value(ui.CSRFField)), chat.Viewer{ID: user.ID, Name: name}}
}

// create makes a record, and returns its id and its route.
func (f *fixture) create(by person, kind, name string, fields ...string) (id, route string) {
	f.t.Helper()
	page := by.Post(kind+"/new", append([]string{"name", name}, fields...)...).Want(200, "is saved")
	route = strings.TrimSuffix(strings.TrimPrefix(page.Find(`a[aria-label="Edit `+name+`"]`).AttrOr("href", ""), webtest.Prefix), "/edit")
	return strings.TrimPrefix(route, kind+"/"), route
}

// ask runs a turn to its end, and returns its conversation and its reply.
func (f *fixture) ask(by person, request turn.Request) (id, reply string) {
	f.t.Helper()
	request.Action = turn.Send
	started, err := f.runner.Start(f.t.Context(), by.Viewer, request)
	f.same("starting a turn", err, nil)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		branch, err := f.chats.Branch(f.t.Context(), by.Viewer, started.ConversationID, chat.View{})
		f.same("reading the branch", err, nil)
		if leaf := branch.Leaf(); leaf.Outcome != "" {
			f.same("the outcome", leaf.Outcome, chat.Complete)
			return started.ConversationID, leaf.Text()
		}
	}
	f.t.Fatal("the reply never ended")
	return "", ""
}

func (f *fixture) goesOn(by person, id, want string) {
	f.t.Helper()
	_, reply := f.ask(by, turn.Request{ConversationID: id, Text: "Again"})
	f.same("the next reply", reply, want)
}
