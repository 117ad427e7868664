package gateway

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"glassbox/db"
	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
	"glassbox/internal/secret"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const apiKey = "sk-test-0123456789"

type fixture struct {
	*testing.T
	db       *db.DB
	store    *gatewaydb.Store
	box      *secret.Box
	instance string
	userID   string
	catalog  *Catalog
	gateway  *Gateway
	setup    *Setup
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, db: dbtest.New(t), box: secret.NewBox(strings.Repeat("k", 32))}
	f.store = gatewaydb.New(f.db)
	f.ok(f.db.Get(&f.userID, `INSERT INTO users (email, name, role) VALUES ('admin@example.com', 'Admin', 'admin') RETURNING id`))
	f.start(Environment{})
	return f
}

// start wires the parts as a starting server does.
func (f *fixture) start(env Environment) {
	var err error
	f.instance, err = CheckSecretKey(f.Context(), f.store, f.box)
	f.ok(err)
	f.catalog, err = NewCatalog(f.store, f.box, env)
	f.ok(err)
	f.gateway = New(f.store, f.instance, slog.New(slog.DiscardHandler))
	f.setup = NewSetup(f.catalog, f.gateway)
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) exec(query string, args ...any) {
	f.Helper()
	_, err := f.db.Exec(query, args...)
	f.ok(err)
}

func (f *fixture) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	f.Cleanup(server.Close)
	return server.URL + "/v1"
}

// refusingURL holds a port without listening on it, so nothing else can answer there.
func (f *fixture) refusingURL() string {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	f.ok(err)
	f.Cleanup(func() { _ = syscall.Close(socket) })
	f.ok(syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(socket)
	f.ok(err)
	return fmt.Sprintf("http://127.0.0.1:%d/v1", address.(*syscall.SockaddrInet4).Port)
}

// add stores a provider with one model, and makes that the default.
func (f *fixture) add(preset, baseURL string, model provider.Model) provider.Provider {
	f.Helper()
	p, err := f.setup.Connect(provider.Provider{Name: model.Provider, Preset: preset}, Connection{BaseURL: baseURL, Key: apiKey})
	f.ok(err)
	f.ok(f.setup.AddProvider(f.Context(), f.userID, p, model, true))
	return p
}

// script adds a provider that gives the replies in turn, and then repeats the last.
func (f *fixture) script(prices provider.Prices, replies ...scripted.Reply) *scripted.Provider {
	var asked atomic.Int64
	server := scripted.New(func(scripted.Request) scripted.Reply { return replies[min(int(asked.Add(1)), len(replies))-1] })
	server.Key = apiKey
	f.add("other", f.serve(server), modelOf("acme", "small", prices))
	return server
}

// route is the first of a plan.
func (f *fixture) route(category string, picked provider.Ref) (Route, error) {
	plan, err := f.catalog.Plan(f.Context(), Ask{UserID: f.userID, Category: category, Picked: picked})
	if err != nil {
		return Route{}, err
	}
	return plan.Routes[0], nil
}

func (f *fixture) call(text string) Call {
	f.Helper()
	route, err := f.route("coding", provider.Ref{})
	f.ok(err)
	return Call{
		Route: route, UserID: f.userID, ConversationID: uuid.NewString(), MessageID: uuid.NewString(),
		Purpose: ledger.PurposeChat, Category: "coding", Messages: []llm.Message{{Role: "user", Text: text}},
	}
}

// rows is the ledger, newest first.
func (f *fixture) rows() []ledger.Row {
	f.Helper()
	page, err := f.store.Ledger(f.Context(), gatewaydb.LedgerQuery{Everyone: true, Limit: 1000})
	f.ok(err)
	return page.Rows
}

// ledger sums up each row as "status code tokens cost", oldest first.
func (f *fixture) ledger() string {
	f.Helper()
	var lines []string
	for _, row := range f.rows() {
		tokens := "?"
		if row.Tokens != nil {
			tokens = fmt.Sprint(*row.Tokens)
		} else if row.Unserved {
			tokens = "unserved"
		}
		line := strings.Join(strings.Fields(fmt.Sprintln(row.Status, row.ErrorCode, tokens, money(row.Cost))), " ")
		lines = append([]string{line}, lines...)
	}
	return strings.Join(lines, "; ")
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("never saw %s", what)
		}
	}
}

func modelOf(name, id string, prices provider.Prices) provider.Model {
	return provider.Model{Ref: provider.Ref{Provider: name, Model: id}, Prices: prices}
}

func dollars(text string) *decimal.Decimal { return new(decimal.RequireFromString(text)) }

func priced(input, output string) provider.Prices {
	return provider.Prices{Input: dollars(input), Output: dollars(output)}
}

func money(cost *decimal.Decimal) string {
	if cost == nil {
		return "$?"
	}
	return "$" + cost.String()
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Code
	} else if err != nil {
		return err.Error()
	}
	return ""
}

func same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func mentions(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one that mentions %q", err, words)
	}
}
