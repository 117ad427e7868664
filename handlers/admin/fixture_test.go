package admin_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/db/settingsdb"
	"glassbox/handlers/admin"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/jobs"
	"glassbox/internal/secret"
	"glassbox/internal/webhook"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const (
	settingsRoute = "/admin/settings"
	// Whatever must not leak holds this word.
	private = "confidential"
)

type fixture struct {
	admin.Handlers
	t      *testing.T
	server *webtest.Server
	admin  *webtest.Client
	owner  chat.Viewer
	box    *secret.Box
	queue  *jobs.Runner
}

// leakCheck is a log that fails the test on a line with something private in it.
type leakCheck struct{ t *testing.T }

func (l leakCheck) Write(line []byte) (int, error) {
	if strings.Contains(string(line), private) {
		l.t.Errorf("the log holds %s", line)
	}
	return len(line), nil
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, box: secret.NewBox("the first key")}
	database, log := dbtest.New(t), slog.New(slog.NewTextHandler(leakCheck{t}, nil))
	var err error
	f.queue, err = jobs.New(database, db.NewContact(database), log)
	f.must(err)
	f.server = webtest.Serve(t, database, func(s *webtest.Server, root fiber.Router) {
		f.Settings = settingsdb.New(database)
		f.Webhook = webhook.New(f.Settings, f.box, f.queue, s.Paths, log)
		f.Chats = chatdb.New(database).OnNeed(f.Webhook.Announce).Using(database)
		jobs.Register(f.queue, f.Webhook)
		f.Mount(root)
	})
	t.Cleanup(func() { _, _ = io.WriteString(leakCheck{t}, f.server.Log()) })
	f.admin = f.server.SignedIn(f.server.AddUser("admin", account.Admin))
	f.owner = chat.Viewer{ID: f.server.AddUser("everyone", account.Member).ID}
	database.MustExec(`UPDATE users SET name = '<!channel> ' || $2 WHERE id = $1`, f.owner.ID, private)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) same(what string, got, want any) {
	f.t.Helper()
	if got != want {
		f.t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func (f *fixture) runJobs() {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { f.queue.Run(ctx) })
	f.t.Cleanup(func() { stop(); running.Wait() })
}

// value is a query's one value, as text.
func (f *fixture) value(query string) (text string) {
	f.t.Helper()
	f.must(f.server.DB.Get(&text, query))
	return text
}

func (f *fixture) waitValue(query, want string) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); f.value(query) != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("%s = %q, want %q", query, f.value(query), want)
		}
	}
}

// conversation makes a private one with a title and a message.
func (f *fixture) conversation() string {
	f.t.Helper()
	commit, err := f.Chats.Create(f.t.Context(), f.owner, func(tx *chatdb.Tx) error {
		tx.Write(chat.Update(chat.Change{Title: chat.To[chat.Optional](private), Model: chat.To[chat.Optional]("acme/small")}))
		return tx.AddMessage(f.t.Context(), &chat.Message{
			ID: chatdb.NewID(), Role: chat.User, Outcome: chat.Complete, Parts: []chat.Part{{Kind: chat.TextPart, Text: private}},
		})
	})
	f.must(err)
	return commit.Conversation.ID
}

func (f *fixture) change(id string, fn func(*chatdb.Tx) error) {
	f.t.Helper()
	_, err := f.Chats.Change(f.t.Context(), f.owner, id, fn)
	f.must(err)
}

func (f *fixture) concern(id string, concerns chat.Concerns) {
	f.t.Helper()
	f.change(id, func(tx *chatdb.Tx) error {
		tx.SetConcerns(func(c *chat.Concerns) { *c = concerns })
		return nil
	})
}

func (f *fixture) setWebhook(url, secret string) *webtest.Page {
	f.t.Helper()
	return f.admin.Get(settingsRoute).Submit("Save webhook", "url", url, "secret", secret)
}

type post struct {
	header http.Header
	body   string
}

// receiver answers each post with its status, and a redirect to itself.
type receiver struct {
	*httptest.Server
	url    string
	status atomic.Int32
	posts  chan post
}

func newReceiver(t *testing.T, status int32) *receiver {
	r := &receiver{posts: make(chan post, 50)}
	r.status.Store(status)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		w.Header().Set("Location", "/moved")
		w.WriteHeader(int(r.status.Load()))
		_, _ = io.WriteString(w, private)
		r.posts <- post{request.Header, string(body)}
	}))
	t.Cleanup(r.Close)
	r.url = r.URL + "/hooks/" + private
	return r
}
