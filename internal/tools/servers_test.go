package tools

import (
	"bytes"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"glassbox/db"
	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/db/toolsdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/secret"
	"glassbox/internal/tools/mcpclient"
	"glassbox/internal/tools/mcptest"
	"glassbox/internal/toolserver"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type fixture struct {
	*testing.T
	db      *db.DB
	servers *Servers
	box     *Box
}

func newFixture(t *testing.T, commands ...toolserver.Command) fixture {
	t.Parallel()
	database, pool := dbtest.New(t), mcpclient.NewPool(mcpclient.DefaultLimits(), slog.New(slog.DiscardHandler))
	t.Cleanup(pool.Close)
	servers := NewServers(toolsdb.New(database), secret.NewBox("key"), commands, pool)
	return fixture{t, database, servers, NewBox().WithServers(servers)}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func (f fixture) user(role string) (id string) {
	f.must(f.db.Get(&id, `INSERT INTO users (email, name, role) VALUES (gen_random_uuid(), $1, $1) RETURNING id`, role))
	return id
}

func (f fixture) save(user, id string, draft toolserver.Draft) string {
	f.Helper()
	id, err := f.servers.Save(f.Context(), user, id, draft)
	f.must(err)
	return id
}

func (f fixture) open(user string, keys ...string) (byName map[string]Tool, notes string) {
	open := f.box.Open(f.Context(), user, chat.KitOf(keys...))
	f.Cleanup(open.Close)
	byName = map[string]Tool{}
	for _, tool := range open.Tools {
		byName[tool.Name] = tool
	}
	return byName, strings.Join(open.Notes, " ")
}

func (f fixture) run(tool Tool) string {
	return tool.Run(f.Context(), []byte(`{"message":"hi"}`), func(string) {}).Text
}

// expect compares the notes of opening a server, or else what its echo says.
func (f fixture) expect(user, key, part string) {
	f.Helper()
	tools, said := f.open(user, key)
	if len(tools) > 0 {
		said = f.run(tools["echo"])
	}
	if !strings.Contains(said, part) {
		f.Errorf("got %q, want %q", said, part)
	}
}

func TestPublicServersKeepEachPersonsHeadersApart(t *testing.T) {
	f := newFixture(t)
	old, moved := mcptest.Start(t, "old"), mcptest.Start(t, "moved")
	owner, member := f.user("admin"), f.user("member")
	draft := toolserver.Draft{Name: "notes", URL: old.URL, Headers: "X-Key: owner's"}
	id := f.save(owner, "", draft)
	theirs := toolserver.Draft{Name: "mine", URL: old.URL, Headers: "X-Key: member's"}
	_, err := f.servers.Save(t.Context(), member, id, theirs)
	f.equal("a private server is unknown to others", problem.Is(err, problem.NotFound), true)

	draft.Public, draft.Headers = true, ""
	f.save(owner, id, draft)
	f.expect(member, id, "You have not added")
	f.save(member, id, theirs)
	f.expect(member, id, "old: hi")
	f.equal("headers for the member", old.Header("X-Key"), []string{"member's"})
	f.expect(owner, id, "old: hi")
	f.equal("headers for both", old.Header("X-Key"), []string{"member's", "owner's"})
	stored, err := f.servers.Server(t.Context(), owner, id)
	f.must(err)
	f.equal("headers are stored plain", bytes.Contains(stored.SealedHeaders, []byte("owner")), false)

	before, _ := f.open(member, id)
	f.must(f.servers.Allow(t.Context(), member, id, []string{before["echo"].Key}))
	members, _ := f.open(member, id)
	owners, _ := f.open(owner, id)
	f.equal("who is asked", []bool{before["echo"].Asks, members["echo"].Asks, members["add"].Asks, owners["echo"].Asks}, []bool{true, false, true, true})

	draft.URL = moved.URL
	_, err = f.servers.Save(t.Context(), owner, id, draft)
	f.equal("moving with stored headers", problem.From(err).Field, "headers")
	draft.DropHeaders = true
	f.save(owner, id, draft)
	f.equal("a call that was waiting", f.run(members["echo"]), "The server was not called. Its address changed during this reply.")
	f.expect(member, id, "changed its address")
	_, err = f.servers.Save(t.Context(), member, id, theirs)
	f.equal("a form with the old address is refused", problem.Is(err, problem.BadRequest), true)
	f.save(member, id, toolserver.Draft{Name: "mine", URL: moved.URL})
	f.expect(member, id, "moved: hi")
	f.expect(owner, id, "moved: hi")
	f.equal("headers at the new address", moved.Header("X-Key"), []string{""})
	members, _ = f.open(member, id)
	f.equal("it asks again", members["echo"].Asks, true)

	f.must(f.servers.Remove(t.Context(), member, id))
	f.expect(owner, id, "moved: hi")
	f.must(f.servers.Remove(t.Context(), owner, id))
	tools, notes := f.open(owner, id)
	f.equal("a deleted server", []any{len(tools), notes}, []any{0, ""})
}

func TestTheOwnersRoleAtTheTimeOfUseDecidesTheGuard(t *testing.T) {
	f := newFixture(t)
	server, owner, admin := mcptest.Start(t, "a"), f.user("admin"), f.user("admin")
	draft := toolserver.Draft{Name: "a", URL: server.URL, Public: true}
	id := f.save(owner, "", draft)
	f.save(admin, id, draft)
	tools, _ := f.open(owner, id)
	f.equal("an admin's call", f.run(tools["echo"]), "a: hi")
	f.db.MustExec(`UPDATE users SET role = 'operator' WHERE id = $1`, owner)
	f.equal("the next call is refused", strings.Contains(f.run(tools["echo"]), "private or local address"), true)
	f.expect(admin, id, "private or local address")
}

func TestADeadServerCostsOnlyItsOwnToolsAndPrompts(t *testing.T) {
	f := newFixture(t)
	user := f.user("admin")
	var keys []string
	for _, name := range []string{"a", "b", "dead"} {
		server := mcptest.Start(t, name)
		if keys = append(keys, f.save(user, "", toolserver.Draft{Name: name, URL: server.URL})); name == "dead" {
			server.Stop()
		}
	}
	tools, notes := f.open(user, keys...)
	f.equal("same-named tools", []string{f.run(tools["a__echo"]), f.run(tools["b__echo"])}, []string{"a: hi", "b: hi"})
	f.equal("notes", notes, "The tools of dead were left out. It could not be reached: connect: connection refused.")
	prompts, promptNotes := f.box.Prompts(t.Context(), user)
	f.equal("prompts and notes", []int{len(prompts), len(promptNotes)}, []int{4, 1})
	text, err := f.box.Prompt(t.Context(), user, keys[1], "review", map[string]string{"code": "x", "language": "Go"})
	f.must(err)
	f.equal("a prompt", text, "Review this Go code: x")
}

func TestATurnsOwnToolsKeepTheirNamesAndCount(t *testing.T) {
	f := newFixture(t)
	user := f.user("admin")
	key := f.save(user, "", toolserver.Draft{Name: "a", URL: mcptest.Start(t, "a").URL})
	own := make([]Tool, maxTools-1)
	own[0].Name = "add"
	open := f.box.Open(t.Context(), user, chat.KitOf(key), own...)
	defer open.Close()
	f.equal("the count, the first and the last", []any{len(open.Tools), open.Tools[0].Name, open.Tools[len(open.Tools)-1].Name}, []any{maxTools, "add", "a__add"})
	f.equal("notes", open.Notes, []string{"A model takes at most 128 tools, so a had 3 left out."})
}

func TestANewSecretKeyErasesHeaders(t *testing.T) {
	f := newFixture(t)
	server, user, store := mcptest.Start(t, "a"), f.user("admin"), gatewaydb.New(f.db)
	draft := toolserver.Draft{Name: "a", URL: server.URL, Headers: "X-Key: k"}
	id := f.save(user, "", draft)
	_, _, err := store.Instance(t.Context(), []byte("old"))
	f.must(err)
	_, err = store.AdoptKey(t.Context(), []byte("new"))
	f.must(err)
	f.expect(user, id, "headers were erased")
	f.save(user, id, draft)
	f.expect(user, id, "a: hi")
}

func TestBadDraftsNameTheirField(t *testing.T) {
	f := newFixture(t, toolserver.Command{Name: "file"})
	const address = "https://example.com/mcp"
	user := f.user("member")
	f.save(user, "", toolserver.Draft{Name: "taken", URL: address})
	for field, drafts := range map[string][]toolserver.Draft{
		"name":    {{URL: address}, {Name: "taken", URL: address}, {Name: "file", URL: address}},
		"url":     {{Name: "a", URL: "file:///tmp"}, {Name: "a", URL: "https://me:secret@example.com"}},
		"headers": {{Name: "a", URL: address, Headers: "Bearer secret"}, {Name: "a", URL: address, Headers: "Host: secret"}, {Name: "a", URL: address, Headers: "A: secret\rB: c"}},
	} {
		for _, draft := range drafts {
			if _, err := f.servers.Save(t.Context(), user, "", draft); err == nil || problem.From(err).Field != field || strings.Contains(err.Error(), "secret") {
				t.Errorf("%+v: got %v, want a fault in %s", draft, err, field)
			}
		}
	}
}

func TestNamesAreValidAndUnique(t *testing.T) {
	long := strings.Repeat("x", 64)
	given := []Tool{{Name: "draw"}, {Name: "draw"}, {Name: "a.b"}, {Name: "a_b"}, {Name: "9"}, {Name: long + "1"}, {Name: long + "2"}, {Name: "e"}, {Name: "e"}}
	giveNames(given, []string{"", "My art", "s", "s", "s", "s", "s", "日", "本"})
	for i, want := range []string{"draw", "My_art__draw", "a_b_2", "a_b", "_9", long, long[:60] + "_2", "___e", "___e_2"} {
		if given[i].Name != want {
			t.Errorf("tool %d is named %q, want %q", i, given[i].Name, want)
		}
	}
}
