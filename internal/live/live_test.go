package live_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/accountdb"
	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/internal/chat"
	"glassbox/internal/live"
	"glassbox/internal/paths"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type fixture struct {
	t        *testing.T
	ctx      context.Context
	database *db.DB
	store    *chatdb.Store
	hub      *live.Hub
	writer   *live.Writer
	owner    chat.Viewer
}

type reply struct {
	lease chat.Lease
	id    string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func setUp(t *testing.T) *fixture {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	f := &fixture{t: t, ctx: ctx, database: dbtest.New(t)}
	user := must(auth.New(accountdb.New(f.database), paths.Paths{}).AddUser(ctx, auth.NewUser{Email: "member@example.com", Role: account.Member, Password: "a long password"}))
	f.owner, f.store = chat.Viewer{ID: user.ID}, chatdb.New(f.database)
	f.hub = live.NewHub(f.store)
	f.writer = live.NewWriter(f.store, f.hub)
	return f
}

func (f *fixture) startReply() reply {
	r := reply{id: chatdb.NewID()}
	must(f.store.Create(f.ctx, f.owner, func(tx *chatdb.Tx) error {
		r.lease = must(tx.StartTurn(f.ctx, chat.Turn{ID: chatdb.NewID(), ReplyIDs: []string{r.id}}))
		return tx.AddMessage(f.ctx, &chat.Message{ID: r.id, Role: chat.Assistant})
	}))
	return r
}

func (f *fixture) stored(r reply) string {
	return must(f.store.Changes(f.ctx, f.owner, r.lease.ConversationID, 0)).Messages[0].Text()
}

// read follows a feed until it has given a length of text.
func (f *fixture) read(feed chat.Feed, length int) string {
	var text strings.Builder
	for text.Len() < length {
		for _, frame := range must(feed.Next(f.ctx)).Frames {
			text.WriteString(frame.TextDelta)
		}
	}
	return text.String()
}

func TestRetriedBatchDoublesNothing(t *testing.T) {
	f := setUp(t)
	r := f.startReply()
	entry := chatdb.Entry{Lease: r.lease, Ticket: 1, Frames: []chat.Frame{chat.Delta(r.id, "once", "")}}
	for _, want := range []chatdb.Verdict{chatdb.Committed, chatdb.Repeated} {
		if got := must(f.store.Append(f.ctx, []chatdb.Entry{entry}))[0]; got != want {
			t.Errorf("verdict = %v, want %v", got, want)
		}
	}
	if got := f.stored(r); got != "once" {
		t.Errorf("stored %q", got)
	}
}

func TestBadFencedOrLockedConversationHoldsNoOtherBack(t *testing.T) {
	f := setUp(t)
	bad, fenced, locked, healthy := f.startReply(), f.startReply(), f.startReply(), f.startReply()
	must(f.store.ChangeLeased(f.ctx, fenced.lease, func(tx *chatdb.Tx) error { return tx.EndTurn(f.ctx) }))
	pens := map[reply]*live.Pen{}
	for _, r := range []reply{bad, fenced, locked, healthy} {
		pens[r] = f.writer.Pen(r.lease, func(error) {})
		pens[r].Write(chat.Delta(r.id, "text", ""))
	}
	pens[bad].Write(chat.Frame{Type: chat.MessageUpdate, MessageID: bad.id, TextDelta: "\x00"})

	must(f.store.ChangeLeased(f.ctx, locked.lease, func(*chatdb.Tx) error {
		go f.writer.Run(f.ctx)
		return pens[healthy].Flush(f.ctx)
	}))
	if err := pens[fenced].Flush(f.ctx); !errors.Is(err, chatdb.ErrFenced) {
		t.Errorf("the fenced pen's error is %v", err)
	}
	if err := pens[bad].Flush(f.ctx); err == nil || errors.Is(err, chatdb.ErrFenced) {
		t.Errorf("the bad pen's error is %v", err)
	}
	if err := pens[locked].Flush(f.ctx); err != nil {
		t.Error(err)
	}
	if got := [4]string{f.stored(bad), f.stored(fenced), f.stored(locked), f.stored(healthy)}; got != [4]string{"", "", "text", "text"} {
		t.Errorf("stored %q", got)
	}
}

func TestFeedsHereElsewhereAndAsleepAllReadTheWholeLog(t *testing.T) {
	f := setUp(t)
	go f.writer.Run(f.ctx)
	r := f.startReply()
	otherStore := chatdb.New(f.database)
	notified, polled := live.NewHub(otherStore), live.NewHub(otherStore)
	listening := make(chan struct{})
	ready := sync.OnceFunc(func() { close(listening) })
	go f.database.Listen(f.ctx, func(notice db.Notice) { ready(); notified.Notice(notice) })
	<-listening
	subscribe := func(hub *live.Hub) chat.Feed {
		feed := must(live.NewSource(f.store, hub, live.NewPresence(f.store, hub)).Subscribe(f.ctx, f.owner, r.lease.ConversationID, 0))
		must(feed.Next(f.ctx))
		return feed
	}
	feeds := map[string]chat.Feed{"asleep": subscribe(f.hub), "notified": subscribe(notified), "polled": subscribe(polled)}
	awake := subscribe(f.hub)

	pen := f.writer.Pen(r.lease, func(error) {})
	var want strings.Builder
	for round := range 6 {
		var part strings.Builder
		for i := range 500 {
			token := fmt.Sprint(round, i, ",")
			part.WriteString(token)
			pen.Write(chat.Delta(r.id, token, ""))
		}
		if want.WriteString(part.String()); f.read(awake, part.Len()) != part.String() {
			t.Fatalf("the awake feed differs in round %d", round)
		}
	}
	if err := polled.Poll(f.ctx); err != nil {
		t.Fatal(err)
	}
	for name, feed := range feeds {
		if f.read(feed, want.Len()) != want.String() {
			t.Errorf("the %s feed differs from the log", name)
		}
	}
}
