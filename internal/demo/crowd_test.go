package demo

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/accountdb"
	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/db/demodb"
	"glassbox/db/gatewaydb"
	"glassbox/db/workspacedb"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/live"
	"glassbox/internal/paths"
	"glassbox/internal/scripted"
	"glassbox/internal/secret"
	"glassbox/internal/tools"
	"glassbox/internal/turn"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// hurriedCrowd runs on the real engine, with a provider that answers or fails at once.
func hurriedCrowd(t *testing.T, database *db.DB, log *slog.Logger) (*crowd, chat.Viewer) {
	hurried := httptest.NewServer(scripted.New(func(r scripted.Request) scripted.Reply {
		if r.Model == unreliable {
			return scripted.Fail(http.StatusBadRequest, "invalid_request", "No.")
		}
		return scripted.Say("Yes.")
	}))
	t.Cleanup(hurried.Close)
	gatewayStore, chats := gatewaydb.New(database), chatdb.New(database)
	catalog, err := gateway.NewCatalog(gatewayStore, secret.NewBox(strings.Repeat("k", 32)), gateway.Environment{})
	check(t, err)
	models, hub := gateway.New(gatewayStore, "instance", log), live.NewHub(chats)
	writer := live.NewWriter(chats, hub)
	parts := Parts{
		Auth: auth.New(accountdb.New(database), paths.Paths{}), Setup: gateway.NewSetup(catalog, models),
		Runner: turn.NewRunner(chats, hub, writer, catalog, models, workspacedb.New(database), tools.NewBox(), log), Chats: chats, History: demodb.New(database), Log: log,
	}
	writing, stop := context.WithCancel(context.Background())
	var background sync.WaitGroup
	background.Go(func() { writer.Run(writing) })
	t.Cleanup(func() {
		parts.Runner.Drain(0)
		stop()
		background.Wait()
	})
	admin, err := addAccount(t.Context(), parts.Auth, "Admin", "admin", account.Admin)
	check(t, err)
	check(t, addProvider(t.Context(), parts.Setup, admin.ID, hurried.URL+"/v1"))
	people, err := newCrowd(t.Context(), parts)
	check(t, err)
	return people, chat.Viewer{ID: admin.ID, Name: admin.Name, Operator: true, Admin: true}
}

func TestCrowdStaysBoundedAndSparesWhatTheReaderTouched(t *testing.T) {
	ctx, database := t.Context(), dbtest.New(t)
	people, admin := hurriedCrowd(t, database, slog.New(slog.NewTextHandler(t.Output(), nil)))
	count := func(from string, args ...any) (n int) {
		t.Helper()
		check(t, database.GetContext(ctx, &n, `SELECT count(*) FROM `+from, args...))
		return n
	}
	now := time.Now()
	passAnHour := func() {
		t.Helper()
		now = now.Add(time.Hour)
		check(t, people.step(ctx, now))
		for deadline := time.Now().Add(time.Minute); count(`turns WHERE ended_at IS NULL`) > 0; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the replies never ended")
			}
		}
	}
	passAnHour()
	var touched string
	check(t, database.GetContext(ctx, &touched, `SELECT id FROM conversations WHERE owner_id = $1`, people.users[1].viewer.ID))
	check(t, people.parts.Runner.TakeOver(ctx, admin, touched))
	check(t, people.parts.Runner.Release(ctx, admin, touched))

	most, neediest := len(people.users)*(kept+1)+1, 0
	for people.opened < 2*most {
		if passAnHour(); now.After(time.Now().Add(100 * time.Hour)) {
			t.Fatalf("the users came to a halt after %d conversations", people.opened)
		}
		if n := count(`conversations`); n > most {
			t.Fatalf("%d conversations, want at most %d", n, most)
		}
		neediest = max(neediest, count(`conversations WHERE needs IS NOT NULL`))
	}
	if neediest < 1 || neediest > 2 {
		t.Errorf("%d conversations needed a person at once, want only the one that fails and the one that asks", neediest)
	}
	if len(people.threads) > most+len(people.users) {
		t.Errorf("%d conversations are remembered", len(people.threads))
	}
	for _, table := range []string{"ledger", "audit"} {
		if n := count(table + ` WHERE conversation_id NOT IN (SELECT id FROM conversations)`); n > 0 {
			t.Errorf("%d rows of %s outlive their conversations", n, table)
		}
	}
	if count(`conversations WHERE id = $1`, touched) != 1 {
		t.Error("the conversation that the reader stepped into was removed")
	}
}

func TestUserGivesUpOnAHungReplyOnlyAfterALongWait(t *testing.T) {
	hung := chat.Conversation{Status: chat.Thinking, StatusSince: time.Now(), Concerns: chat.Concerns{Stuck: true}}
	var waiting thread
	if m := waiting.next(hung, hung.StatusSince.Add(stallFor)); m != wait {
		t.Errorf("the move before a stalled reply resumes is %d, want to wait", m)
	}
	if m := waiting.next(hung, hung.StatusSince.Add(patience)); m != retry {
		t.Errorf("the move once patience is over is %d, want to retry", m)
	}
}
