package direct_test

import (
	"encoding/json"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/tidwall/gjson"

	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/handlers/direct"
	"glassbox/handlers/web"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/ledger"
	"glassbox/internal/live"
	"glassbox/internal/turn"
	"glassbox/views/ui"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const address = "http://127.0.0.1:1/v1"

type fixture struct {
	t      *testing.T
	server *webtest.Server
	chats  *chatdb.Store
	ledger *gatewaydb.Store
	runner *turn.Runner
	viewer chat.Viewer
	client *webtest.Client
}

func newFixture(t *testing.T) *fixture {
	database := dbtest.New(t)
	f := &fixture{t: t, chats: chatdb.New(database), ledger: gatewaydb.New(database)}
	f.runner = turn.NewRunner(f.chats, live.NewHub(f.chats), nil, nil, nil, nil, nil, slog.New(slog.DiscardHandler))
	f.server = webtest.Serve(t, database, func(_ *webtest.Server, root fiber.Router) {
		direct.Handlers{Relay: turn.NewRelay(f.runner, f.ledger, time.Hour), Chats: f.chats, Providers: f.ledger}.Mount(root)
	})
	f.viewer, f.client = f.admin("owner")
	f.client.Post("/admin/direct", "name", "Own", "base_url", address).Want(200, "Own is listed")
	return f
}

func (f *fixture) admin(name string) (chat.Viewer, *webtest.Client) {
	user := f.server.AddUser(name, account.Admin)
	client := f.server.SignedIn(user)
	token, _ := client.Get("/admin/direct").Find("[name=" + ui.CSRFField + "]").Attr("value")
	return chat.Viewer{ID: user.ID, Name: name, Operator: true}, client.With(web.CSRFHeader, token)
}

func (f *fixture) start(fields ...string) *webtest.Page {
	return f.client.Post("/direct/turns", append([]string{"action", "send", "message", "Hi", "provider", "Own", "address", address, "model", "m"}, fields...)...)
}

// begin starts a turn, and returns its conversation and the route of its batches.
func (f *fixture) begin(fields ...string) (id, route string) {
	answer := gjson.Parse(f.start(fields...).Want(200).Body)
	return answer.Get("conversation").Str, strings.TrimPrefix(answer.Get("batches").Str, webtest.Prefix)
}

func (f *fixture) send(route string, batch turn.Batch) *webtest.Page {
	body, err := json.Marshal(batch)
	f.same("encoding", err, nil)
	return f.client.Do("POST", route, "application/json", string(body))
}

func (f *fixture) stored(id string) (chat.Conversation, *chat.Message, ledger.Row) {
	f.t.Helper()
	branch, err := f.chats.Branch(f.t.Context(), f.viewer, id, chat.View{})
	f.same("reading the branch", err, nil)
	page, err := f.ledger.Ledger(f.t.Context(), gatewaydb.LedgerQuery{Everyone: true, ConversationID: id})
	f.same("reading the ledger", err, nil)
	return branch.Conversation, branch.Leaf(), page.Rows[0]
}

func (f *fixture) same(what string, got, want any) {
	f.t.Helper()
	if !reflect.DeepEqual(got, want) {
		f.t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func TestBatchesLandOnceAndInOrder(t *testing.T) {
	f := newFixture(t)
	id, route := f.begin("key", "once")
	_, again := f.begin("key", "once")
	f.same("a repeated start", again, route)
	f.start("conversation", id).Want(409)

	f.send(route, turn.Batch{Number: 1, Reasoning: "Hm"}).Want(200, "true")
	conversation, _, _ := f.stored(id)
	f.same("while reasoning", conversation.WaitingOn, chat.OnReasoning)
	f.send(route, turn.Batch{Number: 3, Text: "early"}).Want(400, "before batch 2")
	for range 2 {
		f.send(route, turn.Batch{Number: 2, Text: "a\x00"}).Want(200, "true")
	}
	_, stranger := f.admin("stranger")
	stranger.Do("POST", route, "application/json", `{"number":3,"text":"theirs"}`).Want(404)
	for _, absurd := range []turn.Report{
		{Outcome: "fine"}, {Outcome: chat.Complete, Cost: "1000"}, {Outcome: chat.Complete, Cost: "-1"}, {Outcome: chat.Complete, Cost: "1e999999999"},
		{Outcome: chat.Complete, Usage: &chat.Usage{Input: -1}}, {Outcome: chat.Complete, Usage: &chat.Usage{CacheRead: 1 << 30}},
	} {
		f.send(route, turn.Batch{Number: 3, Text: "absurd", End: &absurd}).Want(400)
	}
	for _, cost := range []string{"0.25", "9"} {
		f.send(route, turn.Batch{Number: 3, Text: "b", End: &turn.Report{Outcome: chat.Complete, Cost: cost}}).Want(200, "false")
	}
	conversation, reply, row := f.stored(id)
	f.same("the end", []any{conversation.Status, reply.Outcome, reply.Text(), reply.Reasoning()}, []any{chat.Waiting, chat.Complete, "a\uFFFDb", "Hm"})
	f.same("the row", []any{row.Status, row.Direct, row.Cost.String()}, []any{ledger.OK, true, "0.25"})
	_, again = f.begin("key", "once")
	f.same("a start repeated after the end", again, "")
}

func TestATakeoverFencesTheRelay(t *testing.T) {
	f := newFixture(t)
	id, route := f.begin("supervised", "on")
	f.send(route, turn.Batch{Number: 1, Text: "a"}).Want(200, "true")
	operator, _ := f.admin("operator")
	f.same("taking over", f.runner.TakeOver(t.Context(), operator, id), nil)
	f.send(route, turn.Batch{Number: 2, Text: "b", End: &turn.Report{Outcome: chat.Complete}}).Want(200, "false")
	_, reply, row := f.stored(id)
	f.same("the reply", []any{reply.Outcome, reply.Text(), row.ErrorCode}, []any{chat.Stopped, "a", ledger.CodeCancelled})
	_, route = f.begin("conversation", id)
	f.same("batches of a message to the operator", route, "")
}

func TestLimitsHoldButBudgetsDoNot(t *testing.T) {
	f := newFixture(t)
	_, err := f.server.DB.Exec(`WITH b AS (INSERT INTO budgets (scope, period, amount) VALUES ('instance', 'day', 0)) UPDATE limits SET concurrent_turns = 1`)
	f.same("setting limits", err, nil)
	id, route := f.begin()
	f.start().Want(429)
	piece := strings.Repeat("word", 64<<10)
	f.send(route, turn.Batch{Number: 1, Text: piece + "!"}).Want(413)
	for number := 1; number <= 17; number++ {
		f.same("running", gjson.Get(f.send(route, turn.Batch{Number: number, Text: piece}).Body, "running").Bool(), number < 17)
	}
	_, reply, _ := f.stored(id)
	f.same("the reply", []any{reply.Outcome, len(reply.Text())}, []any{chat.Incomplete, 4 << 20})
	f.start("address", "https://elsewhere.example/v1").Want(400, "no longer listed")
	f.start("model", "").Want(400, "model's id")
	f.start("action", "replace").Want(400, "action must be")
}

func TestOnlySafeAddressesAreListed(t *testing.T) {
	f := newFixture(t)
	page := f.client.Get("/admin/direct").Want(200, "Groq", "OpenRouter")
	for entered, why := range map[string]string{
		"http://example.com/v1":        "must start with https",
		"https://*.example.com":        "The host must be",
		"https://a.example;script-src": "The host must be",
		"http://[::1]:8080":            "The host must be",
		"https://me:pw@example.com":    "cannot hold a user name",
		address + "/":                  "already listed",
		f.server.Paths.Absolute("/v1"): "own address",
	} {
		f.same("the input", page.Submit("Add provider", "name", "New-one", "base_url", entered).WantInvalid("base_url", why).Value("base_url"), entered)
	}
	page.Submit("Add provider", "name", "Own", "base_url", "https://example.com").WantInvalid("name", "already a provider")
}
