package knowledge

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/internal/corpus"
	"glassbox/internal/document"
	"glassbox/internal/gateway"
	"glassbox/internal/jobs"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
	"glassbox/internal/secret"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// fixture is a running Service, with a base of its owner's and no embedding model.
type fixture struct {
	*Service
	t                  *testing.T
	db                 *db.DB
	setup              *gateway.Setup
	provider           *scripted.Provider
	parts              Parts
	owner, other, base string
	// script sees each request for embeddings first, as Provider.Embedding does.
	script atomic.Pointer[func(scripted.EmbeddingRequest) scripted.Reply]
	// impostor, if set, answers in the provider's place.
	impostor atomic.Pointer[http.HandlerFunc]
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, db: dbtest.New(t), provider: scripted.New(nil)}
	f.owner, f.other = f.person("owner"), f.person("other")
	f.answer(func(scripted.EmbeddingRequest) scripted.Reply { return scripted.Reply{} })
	f.provider.Embedding = func(request scripted.EmbeddingRequest) scripted.Reply { return (*f.script.Load())(request) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if impostor := f.impostor.Load(); impostor != nil {
			(*impostor)(w, r)
			return
		}
		f.provider.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)

	log, store := slog.New(slog.NewTextHandler(t.Output(), nil)), gatewaydb.New(f.db)
	catalog, err := gateway.NewCatalog(store, secret.NewBox(strings.Repeat("k", 32)), gateway.Environment{StuckAfter: time.Minute})
	f.ok(err)
	f.parts = Parts{DB: f.db, Reader: document.NewReader(), Catalog: catalog, Gateway: gateway.New(store, "test", log), Log: log}
	f.setup = gateway.NewSetup(catalog, f.parts.Gateway)
	acme := provider.Provider{Name: "acme", Kind: provider.OpenAI, BaseURL: server.URL + "/v1"}
	for model, window := range map[string]int{"wide": 8192, "narrow": 200, "unknown": 0} {
		acme.Models = append(acme.Models, provider.Model{
			Ref: provider.Ref{Provider: "acme", Model: model}, ContextWindow: window, Embeds: true, Prices: provider.Prices{Input: &price, Output: &price},
		})
	}
	_, err = f.setup.Put(t.Context(), acme, "")
	f.ok(err)

	f.Service, f.parts.Queue = f.process(0)
	running, stop := context.WithCancel(context.Background())
	var loops sync.WaitGroup
	loops.Go(func() { f.parts.Queue.Run(running) })
	loops.Go(func() { f.Run(running) })
	t.Cleanup(func() { stop(); loops.Wait() })
	f.base = f.newBase("Handbook")
	return f
}

// process is another Service on the same database, with nothing running.
func (f *fixture) process(cacheBytes int) (*Service, *jobs.Runner) {
	queue, err := jobs.New(f.db, db.NewContact(f.db), slog.New(slog.DiscardHandler))
	f.ok(err)
	parts := f.parts
	parts.Queue, parts.CacheBytes = queue, cacheBytes
	service := New(parts)
	service.patience, service.pace.leastPatience = time.Minute, 0
	return service, queue
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.t.Helper()
	if !reflect.DeepEqual(got, want) {
		f.t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func (f *fixture) holds(what, text, part string) {
	f.t.Helper()
	if !strings.Contains(text, part) {
		f.t.Fatalf("%s: %q does not hold %q", what, text, part)
	}
}

func (f *fixture) refused(what string, err error, code problem.Code) {
	f.t.Helper()
	if !problem.Is(err, code) {
		f.t.Fatalf("%s: got %v, want %s", what, err, code)
	}
}

func (f *fixture) until(what string, holds func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(25 * time.Millisecond) {
		var failures []string
		f.ok(f.db.Select(&failures, `SELECT errors[1] ->> 'error' FROM river_job WHERE errors[1] IS NOT NULL`))
		if len(failures) > 0 || time.Now().After(deadline) {
			f.t.Fatalf("gave up waiting until %s; the jobs' errors are %q", what, failures)
		}
	}
}

func (f *fixture) count(from string) (n int) {
	f.t.Helper()
	f.ok(f.db.Get(&n, `SELECT count(*) FROM `+from))
	return n
}

func (f *fixture) person(name string) (id string) {
	f.ok(f.db.Get(&id, `INSERT INTO users (email, name, role) VALUES ($1 || '@example.com', $1, 'member') RETURNING id`, name))
	return id
}

func (f *fixture) newBase(name string) string {
	base := corpus.Base{Name: name}
	f.ok(f.SaveBase(f.t.Context(), f.owner, &base))
	return base.ID
}

func (f *fixture) answer(script func(scripted.EmbeddingRequest) scripted.Reply) {
	f.script.Store(&script)
}

// hold keeps the requests that match unanswered until release is called. Reached closes at the first.
func (f *fixture) hold(matches func(scripted.EmbeddingRequest) bool) (reached <-chan struct{}, release func()) {
	first, gate := make(chan struct{}), make(chan struct{})
	arrive, release := sync.OnceFunc(func() { close(first) }), sync.OnceFunc(func() { close(gate) })
	f.t.Cleanup(release)
	f.answer(func(request scripted.EmbeddingRequest) scripted.Reply {
		if matches(request) {
			arrive()
			<-gate
		}
		return scripted.Reply{}
	})
	return first, release
}

func (f *fixture) await(what string, reached <-chan struct{}) {
	f.t.Helper()
	f.until(what, func() bool {
		select {
		case <-reached:
			return true
		default:
			return false
		}
	})
}

func mentions(word string) func(scripted.EmbeddingRequest) bool {
	return func(request scripted.EmbeddingRequest) bool {
		return slices.ContainsFunc(request.Texts, func(text string) bool { return strings.Contains(text, word) })
	}
}

// route sets the embedding category's chain, and has the bases follow.
func (f *fixture) route(models ...string) {
	f.t.Helper()
	var chain []provider.Ref
	for _, model := range models {
		chain = append(chain, provider.Ref{Provider: "acme", Model: model})
	}
	f.ok(f.setup.SetChain(f.t.Context(), provider.EmbeddingCategory, chain))
	f.ok(f.followModel(f.t.Context()))
}

func (f *fixture) add(name, text string) corpus.Added {
	f.t.Helper()
	added, err := f.Add(f.t.Context(), f.owner, corpus.Upload{BaseID: f.base, Name: name, Data: []byte(text)})
	f.ok(err)
	return added
}

func (f *fixture) reaches(id string, state corpus.State) (d corpus.Document) {
	f.t.Helper()
	f.until("the document is "+string(state), func() bool {
		var err error
		d, err = f.Document(f.t.Context(), f.owner, id)
		f.ok(err)
		return d.State == state
	})
	return d
}

func (f *fixture) readBase() corpus.Base {
	f.t.Helper()
	base, err := f.Base(f.t.Context(), f.owner, f.base)
	f.ok(err)
	return base
}

func (f *fixture) settle() {
	f.t.Helper()
	f.until("the base is idle", func() bool { return !f.readBase().Busy() })
}

func (f *fixture) query(text string) corpus.Query {
	return corpus.Query{UserID: f.owner, BaseIDs: []string{f.base}, Text: text}
}

func (f *fixture) find(text string) corpus.Result {
	f.t.Helper()
	result, err := f.Search(f.t.Context(), f.query(text))
	f.ok(err)
	return result
}

// best is the first hit of a search that must have one.
func (f *fixture) best(text string) corpus.Hit {
	f.t.Helper()
	result := f.find(text)
	if len(result.Hits) == 0 {
		f.t.Fatalf("nothing was found for %q; the note is %q", text, result.Note)
	}
	return result.Hits[0]
}

// sent counts how often each text went to a model.
func (f *fixture) sent(model string) map[string]int {
	counts := map[string]int{}
	for _, request := range f.provider.EmbeddingRequests() {
		for _, text := range request.Texts {
			if request.Model == model {
				counts[text]++
			}
		}
	}
	return counts
}
