package remote_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"glassbox/handlers/stream"
	"glassbox/internal/chat"
	"glassbox/internal/e2e/faultproxy"
	"glassbox/internal/problem"
	"glassbox/internal/remote"
	"glassbox/internal/remote/remotetest"
)

// What every source must do is tested in internal/conformance.

var (
	operator  = chat.Viewer{ID: "operator", Operator: true}
	everyone  = chat.Filter{Everyone: true, Triage: true, Limit: 50}
	supervise = chat.Update(chat.Change{Supervised: chat.To(true)})
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

// begin makes the test parallel, and bounds its waits.
func begin(t *testing.T) context.Context {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func eventually(ctx context.Context, t *testing.T, what string, holds func() bool) {
	t.Helper()
	for ; !holds(); time.Sleep(10 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatal("still waiting for", what)
		}
	}
}

// told checks only when the watch says to, as a page does.
func told(ctx context.Context, t *testing.T, watch *chat.Watch, what string, holds func() bool) {
	t.Helper()
	for done := false; !done; done = holds() {
		select {
		case <-watch.Changed():
			watch.Take()
		case <-ctx.Done():
			t.Fatal("never told of", what)
		}
	}
}

func said(id, parent, text string) chat.Frame {
	return chat.Frame{Type: chat.MessageFrame, Message: &chat.Message{
		ID: id, ParentID: chat.Optional(parent), Role: chat.Assistant, Parts: []chat.Part{{Kind: chat.TextPart, Text: text}},
	}}
}

func requestsFor(backend *remotetest.Backend, part string) []string {
	return slices.DeleteFunc(backend.Requests(), func(request string) bool { return !strings.Contains(request, part) })
}

func TestOutagesAreToldAndTheFeedOutlastsThem(t *testing.T) {
	ctx, backend := begin(t), remotetest.Serve(t)
	backend.Create("c", supervise, said("m", "", "start"))
	proxy := faultproxy.Start(t, "tcp", backend.Addr)
	source := remote.NewSource("http://"+proxy.Addr(), remotetest.OperatorToken)
	watch := source.Watch(operator, true)
	defer watch.Close()
	state := must(source.Snapshot(ctx, operator, "c", chat.View{})).State
	gate := must(stream.OpenGate(ctx, source, operator, "c", state.Conversation.Seq))
	defer gate.Close()
	awaitText := func(want string) {
		for state.Messages[0].Text() != want {
			if step := must(gate.Next(ctx)); step.Cover != nil {
				state = chat.Cover(state, *step.Cover)
			} else {
				state = chat.Apply(state, step.Frames...)
			}
		}
	}
	list := func() error { _, err := source.List(ctx, operator, everyone); return err }

	text := "start"
	eventually(ctx, t, "the first socket", func() bool { return len(requestsFor(backend, "/ws")) > 0 })
	for _, fault := range []func(){proxy.Refuse, proxy.BlackHole} {
		cursor := state.Conversation.Seq
		fault()
		backend.Append("c", chat.Delta("m", " missed", ""))
		told(ctx, t, watch, "the outage", func() bool { return list() != nil })
		_, countsErr := source.Counts(ctx, operator, true)
		_, conversationErr := source.Conversation(ctx, operator, "c")
		for _, err := range []error{list(), countsErr, conversationErr} {
			if !problem.Is(err, problem.Unavailable) || !strings.HasPrefix(err.Error(), "The remote backend is down") {
				t.Errorf("while it is down: %v", err)
			}
		}
		sockets := len(requestsFor(backend, "/ws"))
		// The half-open connections stay so.
		proxy.Restore()
		told(ctx, t, watch, "the recovery", func() bool { return list() == nil })
		text += " missed"
		awaitText(text)
		eventually(ctx, t, "a new socket", func() bool { return len(requestsFor(backend, "/ws")) > sockets })
		// The poll may have moved the cursor past the missed frame first.
		resumed := requestsFor(backend, "/ws")[sockets]
		if !strings.HasSuffix(resumed, fmt.Sprint("after=", cursor)) && !strings.HasSuffix(resumed, fmt.Sprint("after=", cursor+1)) {
			t.Errorf("from the cursor %d the feed asked for %s", cursor, resumed)
		}
		backend.Append("c", chat.Delta("m", " live", ""))
		text += " live"
		awaitText(text)
	}
}

func TestWatchersShareOneEventStreamWhileAnyWatches(t *testing.T) {
	ctx, backend := begin(t), remotetest.Serve(t)
	for i := range 10 {
		backend.Create(fmt.Sprint(i))
	}
	source := remote.NewSource(backend.URL, remotetest.OperatorToken)
	counts := func() chat.Counts { return must(source.Counts(ctx, operator, true)) }
	equal(t, "the idle", counts().Statuses[chat.Waiting], 10)
	var watches []*chat.Watch
	for range 20 {
		watches = append(watches, source.Watch(operator, true))
	}
	eventually(ctx, t, "the event stream", func() bool { return backend.EventStreams() == 1 })
	// These lie past the first page, which is all that the probe sees.
	backend.Append("9", chat.Became(chat.Thinking, ""))
	for _, watch := range watches {
		told(ctx, t, watch, "a status", func() bool { return counts().Statuses[chat.Thinking] == 1 })
	}
	backend.Delete("8")
	told(ctx, t, watches[0], "a deletion", func() bool { return counts().Statuses[chat.Waiting] == 8 })
	backend.MuteEvents()
	backend.Append("0", chat.Became(chat.Replying, ""))
	told(ctx, t, watches[0], "a change whose event was lost", func() bool { return counts().Statuses[chat.Replying] == 1 })

	for _, watch := range watches {
		watch.Close()
	}
	eventually(ctx, t, "its end", func() bool { return backend.EventStreams() == 0 })
	equal(t, "event streams in all", requestsFor(backend, "/events"), []string{"/v1/events?scope=all"})
}

func TestMembersTokenShowsItsOwnConversations(t *testing.T) {
	ctx, backend := begin(t), remotetest.Serve(t)
	backend.Create("c", said("m", "", "Mine"))
	source := remote.NewSource(backend.URL, remotetest.MemberToken)
	defer source.Watch(operator, true).Close()
	equal(t, "the title", must(source.List(ctx, operator, everyone)).Conversations[0].Title, "Untitled")
	equal(t, "the text", must(source.Snapshot(ctx, operator, "c", chat.View{})).Leaf().Text(), "Mine")
	eventually(ctx, t, "the event stream", func() bool { return backend.EventStreams() == 1 })
}

func TestLongListIsCountedToTheLimitAndPagedToItsEnd(t *testing.T) {
	ctx, backend := begin(t), remotetest.Serve(t)
	backend.SetRowsPerPage(200)
	const idle = chat.CountLimit + 450
	for i := range idle {
		backend.Create(fmt.Sprint(i))
	}
	backend.Create("busy", chat.Became(chat.Replying, ""))
	backend.Create("stuck", chat.Became(chat.Thinking, ""), chat.Concerned(chat.Concerns{Stuck: true}))
	source := remote.NewSource(backend.URL, remotetest.OperatorToken)
	equal(t, "the counts", must(source.Counts(ctx, operator, true)), chat.Counts{
		Statuses: map[chat.Status]int{chat.Thinking: 1, chat.Replying: 1, chat.Waiting: chat.CountLimit}, Needs: map[chat.Need]int{chat.NeedsUnstick: 1},
	})
	equal(t, "requests past the limit", len(requestsFor(backend, fmt.Sprint("cursor=", chat.CountLimit))), 0)

	got, want := []string{}, []string{"stuck", "busy"}
	for i := range idle {
		want = append(want, fmt.Sprint(i))
	}
	for filter, more := everyone, true; more; more = filter.Cursor != "" {
		page := must(source.List(ctx, operator, filter))
		for _, c := range page.Conversations {
			got = append(got, c.ID)
		}
		filter.Cursor = string(page.NextCursor)
	}
	equal(t, "the pages", got, want)
}

func TestSnapshotsFetchOnlyChangesAndHonourDeletions(t *testing.T) {
	ctx, backend := begin(t), remotetest.Serve(t)
	backend.Create("c", supervise)
	for i := range 20 {
		backend.Append("c", said(fmt.Sprint(i+1), fmt.Sprint(i), "text"))
	}
	source := remote.NewSource(backend.URL, remotetest.OperatorToken)
	length := func() int { return len(must(source.Snapshot(ctx, operator, "c", chat.View{})).Messages) }
	equal(t, "the messages", length(), 20)
	before := len(requestsFor(backend, "/messages"))
	backend.Append("c", said("21", "20", "more"))
	equal(t, "the messages after one more", length(), 21)
	equal(t, "the requests for it", requestsFor(backend, "/messages")[before:], []string{"/v1/conversations/c/messages?after=21"})

	gate := must(stream.OpenGate(ctx, source, operator, "c", 22))
	defer gate.Close()
	backend.DeleteMessage("c", "21")
	equal(t, "the backfill for a frame of an unknown type", must(gate.Next(ctx)).Cover.Deleted, []string{"21"})
	equal(t, "the messages after a deletion", length(), 20)
	backend.Delete("c")
	_, err := gate.Next(ctx)
	equal(t, "the feed's end", problem.From(err).Code, problem.NotFound)

	backend.Create("c", supervise, said("new", "", "A shorter log"))
	equal(t, "the messages of a new log", length(), 1)
	backend.Delete("c")
	backend.Create("c", supervise)
	equal(t, "the messages of a log that went back unseen", length(), 0)
}

func TestBadAnswersAreWordedAndTheTokenStaysPut(t *testing.T) {
	ctx, elsewhere := begin(t), remotetest.Serve(t)
	const token = "the-token"
	answer := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	check := func(url, want string) {
		t.Helper()
		_, err := remote.NewSource(url, token).List(ctx, operator, everyone)
		if !problem.Is(err, problem.Unavailable) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
	for _, test := range []struct {
		handler http.Handler
		want    string
	}{
		{http.RedirectHandler(elsewhere.URL+"/v1/conversations", http.StatusTemporaryRedirect), "a redirect"},
		{http.NotFoundHandler(), "not that of a Glassbox API"},
		{answer("<html>" + token), "not that of a Glassbox API"},
		{answer(`{}`), "not that of a Glassbox API"},
		{answer(`{"conversations":[{"id":"c","status":"asleep"}]}`), "not that of a Glassbox API"},
		{answer(`{"conversations":[],"next_cursor":"for ever"}`), "not that of a Glassbox API"},
		{answer(strings.Repeat(" ", 64<<20+1)), "more than the 64 MB"},
		{http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, token, http.StatusBadGateway) }), "status 502"},
	} {
		server := httptest.NewServer(test.handler)
		check(server.URL, test.want)
		server.Close()
	}
	equal(t, "requests that followed the redirect", len(elsewhere.Requests()), 0)
	check(elsewhere.URL, "rejected the token")
	untrusted := httptest.NewTLSServer(answer(`{"conversations":[]}`))
	defer untrusted.Close()
	check(untrusted.URL, "certificate")
}
