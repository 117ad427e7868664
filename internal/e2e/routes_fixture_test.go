package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"glassbox/db"
	"glassbox/db/accountdb"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/internal/e2e/app"
	"glassbox/internal/paths"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
	"glassbox/static"
)

// Markers are letters alone, so that no escaping or markup can disguise one.
const (
	markerPrefix    = "SECRET"
	titleMarker     = markerPrefix + "title"
	messageMarker   = markerPrefix + "message"
	replyMarker     = markerPrefix + "reply"
	reasoningMarker = markerPrefix + "reasoning"
	errorMarker     = markerPrefix + "error"
	// searchWord is in the title and the messages. It is no marker, since a page repeats its search.
	searchWord     = "quince"
	failingMessage = messageMarker + " again"
)

// walkRole is who makes a request.
type walkRole int

const (
	asSignedOut walkRole = iota
	asMember
	asOperator
	asAdmin
	asOwner
	walkRoles
)

func (r walkRole) String() string {
	return [...]string{"signed out", "as another member", "as an operator", "as an admin", "as the owner"}[r]
}

// secretChat is a private conversation with a complete reply, and then one that failed.
type secretChat struct{ id, reply string }

// walkFixture is a server with someone of each role, and the things that routes name.
type walkFixture struct {
	t        *testing.T
	server   *app.Server
	subPath  string
	people   *auth.Service
	clients  [walkRoles]*plainClient
	ownerAPI *app.Client
	chat     secretChat
	// own is a conversation of each visitor's, with nothing secret in it.
	own [walkRoles]string
	// values fill placeholders, as do {chat}, {reply} and {own}.
	values map[string]string
}

func markedScript(r scripted.Request) scripted.Reply {
	switch {
	case !strings.Contains(r.Last(), messageMarker):
		return scripted.Say("Nothing to hide")
	case r.IsTitle():
		return scripted.Say(titleMarker + " " + searchWord)
	case strings.HasSuffix(r.Last(), failingMessage):
		return scripted.Stream(scripted.Reasoning(reasoningMarker), scripted.Text(replyMarker), scripted.Error("boom", errorMarker))
	}
	return scripted.Stream(scripted.Reasoning(reasoningMarker), scripted.Text(replyMarker+" "+searchWord+"\n```mermaid\ngraph TD; "+replyMarker+"\n```"), scripted.Usage(3, 4))
}

func newWalkFixture(t *testing.T) *walkFixture {
	f := &walkFixture{t: t, server: program.Serve(t, app.ScriptAll(markedScript))}
	address, err := url.Parse(f.server.URL)
	mustSucceed(t, err)
	database, err := db.Open(f.server.DatabaseURL)
	mustSucceed(t, err)
	t.Cleanup(func() { _ = database.Close() })
	f.subPath, f.people = address.Path, auth.New(accountdb.New(database), paths.Paths{})
	f.values = map[string]string{
		"unknown": "01900000-0000-7000-8000-000000000000", "word": searchWord, "model": provider.EnvironmentName + "/" + scripted.DefaultModel,
		"version": static.New().Version(), "asset": "css/app.css", "artifact": "diagram-2-1",
	}
	f.clients[asSignedOut], f.own[asSignedOut] = newPlainClient(t, f.server), f.values["unknown"]
	member := f.addVisitor(asMember, "member", account.Member)
	f.addVisitor(asOperator, "operator", account.Operator)
	admin := f.addVisitor(asAdmin, "admin", account.Admin)
	f.values["owner"] = f.addVisitor(asOwner, "owner", account.Member).ID
	f.values["person"] = f.addUser("person", account.Member).ID
	f.addLinks(admin, member)
	f.addSpareToken()
	f.values["import"] = "01900000-0000-7000-8000-000000000001"
	f.server.ExecSQL(`INSERT INTO imports (id, owner_id, file_name, state) VALUES ($1, $2, $3, 'queued')`, f.values["import"], f.values["owner"], markerPrefix+".zip")
	f.addWorkspace()
	f.addRun()
	f.values["server"], f.values["listed"] = "01900000-0000-7000-8000-000000000061", "01900000-0000-7000-8000-000000000062"
	f.server.ExecSQL(`WITH s AS (INSERT INTO mcp_servers (id, owner_id, url, public) VALUES ($1, $2, $5, false), ($3, $4, $5, true) RETURNING *)
		INSERT INTO mcp_uses (user_id, server_id, name, url) SELECT owner_id, id, CASE WHEN public THEN 'Listed' ELSE $6 END, url FROM s`,
		f.values["server"], f.values["owner"], f.values["listed"], f.addUser("lister", account.Member).ID, f.server.URL, markerPrefix+"server")
	f.ownerAPI = f.server.Client(f.clients[asOwner].bearer)
	f.addKnowledge()
	f.chat = f.newSecretChat()
	return f
}

func (f *walkFixture) addUser(name string, role account.Role) account.User {
	user, err := f.people.AddUser(f.t.Context(), auth.NewUser{Email: name + "@example.com", Role: role, Password: app.Password})
	mustSucceed(f.t, err)
	return user
}

func (f *walkFixture) addVisitor(as walkRole, name string, role account.Role) account.User {
	user := f.addUser(name, role)
	token, err := f.people.CreateToken(f.t.Context(), user.ID, "Walk")
	mustSucceed(f.t, err)
	f.clients[as] = newPlainClient(f.t, f.server).signIn(user.Email)
	f.clients[as].bearer = token
	api := f.server.Client(token)
	f.own[as] = api.Chat(app.Object{"message": "Hello"}).Join("meta", "session_id")
	api.WaitJSON("/v1/conversations/"+f.own[as], "title", "Nothing to hide")
	return user
}

// addLinks makes an {invitation} to withdraw, and the secrets of an {invite} and a {reset} link that last.
func (f *walkFixture) addLinks(admin, member account.User) {
	ctx := f.t.Context()
	_, err := f.people.Invite(ctx, admin.ID, "withdrawn@example.com", account.Member)
	mustSucceed(f.t, err)
	invitations, err := f.people.Invitations(ctx)
	mustSucceed(f.t, err)
	invite, err := f.people.Invite(ctx, admin.ID, "invited@example.com", account.Member)
	mustSucceed(f.t, err)
	reset, err := f.people.ResetLink(ctx, admin.ID, member.ID)
	mustSucceed(f.t, err)
	f.values["invitation"], f.values["invite"], f.values["reset"] = invitations[0].ID, path.Base(invite.Route), path.Base(reset.Route)
}

// addSpareToken gives the owner a {token} that the walk does not use.
func (f *walkFixture) addSpareToken() {
	secret, err := f.people.CreateToken(f.t.Context(), f.values["owner"], "Spare")
	mustSucceed(f.t, err)
	_, credential, err := f.people.Bearer(f.t.Context(), secret)
	mustSucceed(f.t, err)
	f.values["token"] = credential.TokenID
}

// addWorkspace gives the owner a private {project}, {assistant} and {prompt}.
func (f *walkFixture) addWorkspace() {
	const id = "01900000-0000-7000-8000-000000000002"
	f.values["project"], f.values["assistant"], f.values["prompt"] = id, id, id
	for _, table := range []string{"projects (id, owner_id, name, tools, instructions)", "assistants (id, owner_id, name, handle, instructions)", "prompts (id, owner_id, name, shortcut, text)"} {
		f.server.ExecSQL(`INSERT INTO `+table+` VALUES ($1, $2, 'Kept', 'kept', $3)`, id, f.values["owner"], markerPrefix+"instructions")
	}
}

// addRun gives the owner an {agent}, and a {run} of it that waits at a gate on the version {number}.
func (f *walkFixture) addRun() {
	owner := f.clients[asOwner]
	f.values["agent"] = path.Base(owner.do("POST /agents/new name=Kept&gate_1=on&prompt_1=" + messageMarker).location)
	f.values["run"] = path.Base(owner.do("POST /agents/" + f.values["agent"] + "/runs/empty").location)
	f.values["number"] = "1"
	owner.do("POST /runs/" + f.values["run"] + "/start")
	events := owner.do("GET /runs/" + f.values["run"] + "/events")
	events.waitFor("waits for your review")
	events.hangUp()
}

// addKnowledge gives the owner a private {base} with a {document} that is ready.
func (f *walkFixture) addKnowledge() {
	f.values["base"] = f.ownerAPI.Do(http.MethodPost, "/v1/knowledgebases", app.Object{"name": markerPrefix + "base"}).JSON("id").Str
	documents := "/v1/knowledgebases/" + f.values["base"] + "/documents"
	postFiles(f.ownerAPI, documents, textFile(markerPrefix+"document.txt", markerPrefix+"passage "+searchWord))
	f.values["document"] = f.ownerAPI.WaitJSON(documents, "documents.0.status", "ready").JSON("documents.0.id").Str
}

func (f *walkFixture) newSecretChat() secretChat {
	f.values["file"] = stored(f.t, f.ownerAPI, textFile(markerPrefix+"name.txt", markerPrefix+"file"))
	id := f.ownerAPI.Chat(app.Object{"message": messageMarker + " " + searchWord, "attachments": []string{f.values["file"]}}).Join("meta", "session_id")
	f.ownerAPI.WaitJSON("/v1/conversations/"+id, "title", titleMarker+" "+searchWord)
	return secretChat{id: id, reply: f.ownerAPI.Chat(app.Object{"message": failingMessage, "session_id": id}).Join("meta", "message_id")}
}

func (f *walkFixture) ownersAccount() string {
	user, err := f.people.User(f.t.Context(), f.values["owner"])
	mustSucceed(f.t, err)
	tokens, err := f.people.Tokens(f.t.Context(), user.ID)
	mustSucceed(f.t, err)
	return fmt.Sprintf("%+v with %d tokens", user, len(tokens))
}

var walkPlaceholder = regexp.MustCompile(`\{\w+\}`)

func (f *walkFixture) fill(role walkRole, request string) string {
	f.values["chat"], f.values["reply"], f.values["own"] = f.chat.id, f.chat.reply, f.own[role]
	return walkPlaceholder.ReplaceAllStringFunc(request, func(placeholder string) string {
		value, known := f.values[strings.Trim(placeholder, "{}")]
		if !known {
			f.t.Fatalf("%s: the fixture has no %s", request, placeholder)
		}
		return value
	})
}

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
