// Package conformance holds the one suite that every conversation source must pass.
package conformance

import (
	"context"
	"fmt"
	"reflect"
	"testing"
	"time"

	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/handlers/api/apitest"
	"glassbox/handlers/stream"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/demo/simulation"
	"glassbox/internal/problem"
	"glassbox/internal/remote"
	"glassbox/internal/remote/remotetest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// backing is a source, and the means to write what it reads. Its ids need not be the source's.
type backing struct {
	source             stream.ConversationSource
	operator, stranger chat.Viewer
	create             func() (id string)
	newMessageID       func() string
	append             func(id string, frames ...chat.Frame)
	// strike does nothing where frames come from Postgres, which loses none.
	strike func(id string, fault simulation.Fault)
}

var (
	localOperator = chat.Viewer{ID: "operator", Operator: true}
	localStranger = chat.Viewer{ID: "stranger"}
)

// overPostgres also returns the API's address, and an operator's token.
func overPostgres(t *testing.T) (b backing, url, token string) {
	server := apitest.Serve(t)
	owner, _ := server.Person("owner", account.Member)
	b = backing{
		source: server.Source, create: func() string { return server.Create(owner) }, newMessageID: chatdb.NewID,
		append: server.Append, strike: func(string, simulation.Fault) {}, stranger: chat.Viewer{ID: chatdb.NewID()},
	}
	b.operator, token = server.Person("operator", account.Operator)
	return b, server.URL, token
}

func numbered(format string) func() string {
	n := 0
	return func() string {
		n++
		return fmt.Sprintf(format, n)
	}
}

var backings = map[string]func(*testing.T) backing{
	"postgres": func(t *testing.T) backing {
		b, _, _ := overPostgres(t)
		return b
	},
	"remote glassbox": func(t *testing.T) backing {
		b, url, token := overPostgres(t)
		b.source, b.operator = remote.NewSource(url, token), localOperator
		return b
	},
	"remote minimal": func(t *testing.T) backing {
		backend, newID := remotetest.Serve(t), numbered(`../c "%d"/#?é%%`)
		create := func() string {
			id := newID()
			backend.Create(id)
			return id
		}
		return backing{
			source: remote.NewSource(backend.URL, remotetest.OperatorToken), operator: localOperator, stranger: localStranger,
			create: create, newMessageID: numbered(`m:%d, <b>.x`), append: backend.Append, strike: backend.Strike,
		}
	},
	"simulation": func(*testing.T) backing {
		source, newID := simulation.NewSource(), numbered("c%d")
		create := func() string {
			id := newID()
			source.Create(id, chat.Viewer{ID: "owner"})
			return id
		}
		return backing{
			source: source, operator: localOperator, stranger: localStranger,
			create: create, newMessageID: numbered("m%d"), append: source.Append, strike: source.Strike,
		}
	},
}

// world is one test's source.
type world struct {
	backing
	t   *testing.T
	ctx context.Context
}

func inEveryWorld(t *testing.T, test func(*world)) {
	t.Parallel()
	for name, back := range backings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			test(&world{backing: back(t), t: t, ctx: ctx})
		})
	}
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if !reflect.DeepEqual(got, want) {
		w.t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (w *world) refused(what string, err error, code problem.Code) {
	w.t.Helper()
	if !problem.Is(err, code) {
		w.t.Errorf("%s: got %v, want %s", what, err, code)
	}
}
