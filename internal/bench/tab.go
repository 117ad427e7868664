package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"glassbox/db"
	"glassbox/db/accountdb"
	"glassbox/db/dbseed"
	"glassbox/handlers/web"
	"glassbox/internal/auth"
	"glassbox/internal/chat"
	"glassbox/internal/paths"
	"glassbox/views/chatview"
)

// openingAtOnce is how many tabs are opened side by side.
const openingAtOnce = 16

// sessions signs seeded people in, without the cost of their passwords, and returns each one's cookie by their id.
func (g *instance) sessions(ctx context.Context, people int) (cookies map[string]string, err error) {
	cookies = map[string]string{}
	err = g.withDatabase(ctx, func(pool *db.DB) error {
		store := accountdb.New(pool)
		service := auth.New(store, paths.Paths{})
		for n := range people {
			user, err := store.User(ctx, dbseed.PersonID(n))
			if err != nil {
				return err
			}
			session, err := service.StartSession(ctx, user, auth.Session{}, user.ID)
			if err != nil {
				return err
			}
			cookies[user.ID] = web.SessionCookie + "=" + session.Token
		}
		return nil
	})
	return cookies, err
}

// tab makes the requests that the chat page makes.
type tab struct {
	site, cookie string
	// path and form are the page's, and streamPath that of the stream that it names.
	path, streamPath string
	form             url.Values
	stream           *pageStream
}

// pageStream is one open stream of a page.
type pageStream struct {
	body io.Closer
	// caughtUp closes with the conversation's first event, or without one the first of any kind.
	// answered closes when a turn that followed has ended, and closed when the stream has.
	caughtUp, answered, closed chan struct{}
	lists                      atomic.Int64
	// events are the conversation's, and may be read once the stream has closed.
	events []pageEvent
}

type pageEvent struct {
	seq  int64
	at   time.Time
	html string
}

func (t *tab) request(ctx context.Context, method, path string, header http.Header, body string) (*http.Response, error) {
	header.Set("Cookie", t.cookie)
	return fetch(ctx, http.DefaultClient, method, t.site+path, header, body)
}

// load reads a page, for its stream and its composer's fields.
func (t *tab) load(ctx context.Context, path string) error {
	response, err := t.request(ctx, http.MethodGet, path, http.Header{}, "")
	if err != nil {
		return err
	}
	t.path, t.form = path, url.Values{}
	return t.adopt(response)
}

func (t *tab) adopt(response *http.Response) error {
	page, err := io.ReadAll(response.Body)
	for element := range elements(string(page)) {
		if path := attribute(element, "sse-connect"); path != "" {
			t.streamPath = path
		} else if element.Data == "input" && attribute(element, "type") == "hidden" {
			t.form.Set(attribute(element, "name"), attribute(element, "value"))
		}
	}
	return errors.Join(err, response.Body.Close())
}

// send posts a message. On a new chat the answer names another stream, which replaces the first.
func (t *tab) send(ctx context.Context, message string) error {
	t.form.Set("message", message)
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Hx-Request": {"true"}, "Hx-Current-Url": {t.site + t.path}}
	response, err := t.request(ctx, http.MethodPost, "/send", header, t.form.Encode())
	if err != nil {
		return err
	}
	if err := t.adopt(response); err != nil || response.StatusCode == http.StatusNoContent {
		return err
	}
	t.path = response.Header.Get("HX-Push-Url")
	t.close()
	return t.connect(ctx)
}

func (t *tab) conversation() string { return strings.TrimPrefix(t.path[1:], "c/") }

// connect opens the page's stream, and waits until it has brought the page up to date.
func (t *tab) connect(ctx context.Context) error {
	// The stream outlasts ctx, until close.
	response, err := t.request(context.WithoutCancel(ctx), http.MethodGet, t.streamPath, http.Header{"Accept": {"text/event-stream"}}, "") //nolint:bodyclose // close does.
	if err != nil {
		return err
	}
	t.stream = &pageStream{body: response.Body, caughtUp: make(chan struct{}), answered: make(chan struct{}), closed: make(chan struct{})}
	go t.stream.read(response.Body, t.conversation() != "", strings.Contains(t.streamPath, "after=-1"))
	return t.stream.await(ctx, t.stream.caughtUp)
}

func (t *tab) close() {
	if t.stream != nil {
		_ = t.stream.body.Close()
		<-t.stream.closed
	}
}

func (s *pageStream) await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-s.closed:
		return errors.New("a page's stream ended early")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// read takes a first event for an answer only if the stream follows a send.
func (s *pageStream) read(body io.Reader, hasConversation, afterSend bool) {
	defer close(s.closed)
	caughtUp, answered := sync.OnceFunc(func() { close(s.caughtUp) }), sync.OnceFunc(func() { close(s.answered) })
	waiting := chatview.StatusOf(chat.Conversation{Status: chat.Waiting}).Words
	var data []byte
	var isPatch bool
	seq := int64(-1)
	lines := bufio.NewScanner(body)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(": "))
		switch string(field) {
		case "event":
			isPatch = string(value) == "patch"
		case "id":
			seq, _ = strconv.ParseInt(string(value), 10, 64)
		case "data":
			data = append(append(data, value...), '\n')
		case "":
			if isPatch && seq >= 0 {
				s.events = append(s.events, pageEvent{seq, time.Now(), string(data[:len(data)-1])})
				if (afterSend || len(s.events) > 1) && bytes.Contains(data, []byte(waiting)) {
					answered()
				}
			} else if isPatch {
				s.lists.Add(1)
				data = nil // A list is large, and an idle tab would keep its room.
			}
			if seq >= 0 || !hasConversation {
				caughtUp()
			}
			data, seq = data[:0], -1
		}
	}
}

// openTabs calls open for each tab, a few at a time.
func openTabs(tabs []*tab, open func(*tab) error) error {
	var next atomic.Int64
	var failures [openingAtOnce]error
	var openers sync.WaitGroup
	for i := range failures {
		openers.Go(func() {
			for n := next.Add(1); n <= int64(len(tabs)) && failures[i] == nil; n = next.Add(1) {
				failures[i] = open(tabs[n-1])
			}
		})
	}
	openers.Wait()
	if err := cmp.Or(failures[:]...); err != nil {
		return fmt.Errorf("open %d tabs: %w", len(tabs), err)
	}
	return nil
}

func closeTabs(tabs []*tab) {
	for _, t := range tabs {
		t.close()
	}
}

// seededTabs makes a tab for each seeded conversation, the latest first, as its owner's browser would have loaded it.
func (g *instance) seededTabs(ctx context.Context, cookies map[string]string) (tabs []*tab, err error) {
	var heads []struct {
		ID, Owner string
		Seq       int64
	}
	err = g.withDatabase(ctx, func(pool *db.DB) error {
		return pool.SelectContext(ctx, &heads, `SELECT id, owner_id AS owner, seq FROM conversations JOIN logs USING (id) ORDER BY id DESC`)
	})
	for _, head := range heads {
		tabs = append(tabs, &tab{
			site: g.url, cookie: cookies[head.Owner], path: "/c/" + head.ID, streamPath: fmt.Sprintf("/events?c=%s&after=%d", head.ID, head.Seq),
		})
	}
	return tabs, err
}
