package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"glassbox/db"
	"glassbox/db/gatewaydb"
	"glassbox/internal/artifact"
	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
	"glassbox/internal/tools/mcptest"
)

// The dump of the first schema holds these, so they cannot change.
const (
	dumpSecretKey   = "not a secret: the key of the test dump"
	dumpProviderKey = "not-a-real-key"
	dumpToken       = "not-a-real-token"
	dumpInvitation  = "not-a-real-invitation"
	dumpHeader      = "not-a-real-header"
	dumpRunRows     = 120
	// One chunk in 31 is kept as a sample.
	dumpChunks = 32
)

// fullInstance is a server that has, or will be given, every kind of record, and all that those records name.
type fullInstance struct {
	t *testing.T
	*app.Server
	database *db.DB
	model    *tallyingModel
	notes    *mcptest.Server
	hookURL  string
	hookHits chan http.Header
	// The member owns nearly everything, and api has their token.
	admin, member *plainClient
	api           *app.Client
}

func prepareFullInstance(t *testing.T) *fullInstance {
	f := &fullInstance{t: t, notes: mcptest.Start(t, "notes"), hookHits: make(chan http.Header, 100)}
	f.model = &tallyingModel{asked: map[string]int{}, answered: map[string]int{}, patience: 2 * dumpRunRows}
	f.Server = program.Prepare(t, app.Script(f.reply), app.WithoutProvider(), app.Env("GLASSBOX_SECRET_KEY", dumpSecretKey))
	f.Provider.Key = dumpProviderKey
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { f.hookHits <- r.Header }))
	t.Cleanup(hook.Close)
	f.hookURL = hook.URL
	var err error
	f.database, err = db.Open(f.DatabaseURL)
	mustSucceed(t, err)
	t.Cleanup(func() { _ = f.database.Close() })
	return f
}

func (f *fullInstance) reply(r scripted.Request) scripted.Reply {
	last, calls := r.Last(), func(name, arguments string) scripted.Reply {
		return scripted.Stream(scripted.ToolCall("call-1", name, arguments), scripted.Finish("tool_calls"), scripted.Usage(10, 1))
	}
	switch {
	case isSummary(r):
		return scripted.Say("They talked about cats.")
	case r.FillRows() != nil || strings.Contains(string(r.Body), "fill_column"):
		return f.model.reply(r)
	case r.Messages[len(r.Messages)-1].Role == "tool":
		return scripted.Say("The tool has answered [1].")
	case last == "Use the tool":
		return calls("echo", `{"message":"knock knock"}`)
	case last == "Search the handbook":
		return calls(r.Tools[0].Name, `{"query":"weeks of leave for parents"}`)
	case last == "Draw a page":
		return calls(artifact.ToolName, artifact.Document{ID: "page", Title: "A page", Kind: "html", Content: "<p>Drawn</p>"}.Arguments())
	case last == "Hang":
		return scripted.Stream(scripted.Text("As far as it got"), scripted.Wait(nil))
	case last == "Fail":
		return scripted.Stream(scripted.Text("Half of it"), scripted.Error("boom", "The provider broke"))
	}
	return scripted.Stream(scripted.Reasoning("Thinking it over"), scripted.Text("Answer to: "+last[:min(len(last), 30)]), scripted.Usage(10, 5))
}

// post sends a form of names and values, and returns the last part of the path that it leads to.
func (f *fullInstance) post(as *plainClient, route string, fields ...string) string {
	f.t.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	answer := as.do("POST " + route + " " + form.Encode())
	if answer.status >= http.StatusBadRequest {
		f.t.Fatalf("POST %s: status %d: %s", route, answer.status, wordsOf(answer.hangUp()))
	}
	return path.Base(answer.location)
}

func (f *fullInstance) call(api *app.Client, method, route string, body any) app.Response {
	f.t.Helper()
	answer := api.Do(method, route, body)
	if answer.Status >= http.StatusBadRequest {
		f.t.Fatalf("%s %s: status %d: %s", method, route, answer.Status, answer.Body)
	}
	return answer
}

func (f *fullInstance) name(conversation, title string) (route string) {
	f.call(f.api, http.MethodPatch, "/v1/conversations/"+conversation, app.Object{"title": title})
	return "/v1/conversations/" + conversation
}

// chat starts a conversation with a title that a test can find it by.
func (f *fullInstance) chat(title string, body app.Object) (id, reply string) {
	events := f.api.Chat(body)
	f.name(events.Join("meta", "session_id"), title)
	return events.Join("meta", "session_id"), events.Join("meta", "message_id")
}

func (f *fullInstance) waitForRow(query string) {
	f.t.Helper()
	f.WaitUntil(query, func() (found bool) {
		mustSucceed(f.t, f.database.Get(&found, `SELECT EXISTS (`+query+`)`))
		return found
	})
}

// fill makes every kind of record through pages and the API. It leaves a reply, an import, a document and a run under way.
func (f *fullInstance) fill() {
	f.Provider.Embedding = func(r scripted.EmbeddingRequest) scripted.Reply {
		if strings.Contains(r.Texts[0], "Desks") {
			<-f.t.Context().Done()
		}
		return scripted.Reply{}
	}
	f.Start()
	f.admin, f.member = newPlainClient(f.t, f.Server).signIn(f.AddUser("admin")), newPlainClient(f.t, f.Server).signIn(f.AddUser("member"))
	f.api = f.API(f.member.email)
	adminAPI := f.API(f.admin.email)
	f.fillAdministration(adminAPI)
	f.fillConversations(adminAPI)
	f.fillWorkspace()
	mustSucceed(f.t, gatewaydb.New(f.database).SumUp(f.t.Context()))
	f.fillKnowledge()
	f.fillImports()
	f.fillRuns()
	hanging := f.api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": "Hang"})
	hanging.Until("chunk")
	f.name(hanging.Header.Get("X-Session-Id"), "Streaming")
	// The secrets that the product made up give way to ones that can stand in a test.
	f.ExecSQL(`UPDATE api_tokens SET hash = sha256($1) WHERE user_id = (SELECT id FROM users WHERE role = 'member')`, []byte(dumpToken))
	f.ExecSQL(`UPDATE account_links SET hash = sha256($1) WHERE kind = 'invite'`, []byte(dumpInvitation))
}

func (f *fullInstance) fillAdministration(api *app.Client) {
	f.post(f.admin, "/admin/people", "email", "invited@example.com", "role", "operator")
	newPlainClient(f.t, f.Server).do("POST /login email=nobody@example.com&password=wrong")
	f.post(f.admin, "/admin/providers/new", "preset", "other", "name", "unfinished", "base_url", f.ProviderURL, "api_key", dumpProviderKey)
	f.call(api, http.MethodPost, "/v1/providers", app.Object{"name": "lab", "kind": "openai", "base_url": f.ProviderURL, "api_key": dumpProviderKey, "models": []app.Object{
		{"id": "large", "input_price": "1000.50", "output_price": "2000"},
		{"id": "small", "context_window": 800, "input_price": "0", "output_price": "0"},
		{"id": "vectors", "embeds": true, "input_price": "0.02", "output_price": "0"},
	}})
	f.post(f.admin, "/admin/routes", "category", "poetry")
	for category, model := range map[string]string{"coding": "large", "poetry": "small", "embedding": "vectors"} {
		f.call(api, http.MethodPut, "/v1/routes/"+category, app.Object{"chain": []app.Object{{"provider": "lab", "model": model}}})
	}
	f.call(api, http.MethodPut, "/v1/budgets/"+f.member.email, app.Object{"period": "month", "limit": "98765.43"})
	f.post(f.admin, "/admin/budgets/limits", "requests_a_minute", "543", "concurrent_turns", "21")
	f.post(f.admin, "/admin/settings", "operator_wait_seconds", "77")
	f.post(f.admin, "/admin/settings/webhook", "url", f.hookURL, "secret", "not-a-real-secret")
	f.post(f.admin, "/admin/direct", "name", "Local", "base_url", f.ProviderURL)
	f.post(f.admin, "/admin/direct/remove", "name", "Groq")
}

func (f *fullInstance) fillConversations(operator *app.Client) {
	_, reply := f.chat("Branches", app.Object{"message": "A quince, please"})
	for range 2 {
		reply = f.api.Stream(http.MethodPost, "/v1/messages/"+reply+"/regenerate", nil).ToEnd().Join("meta", "message_id")
	}
	f.call(f.api, http.MethodDelete, "/v1/messages/"+reply, nil)
	f.chat("Attachments", app.Object{"message": "Read these", "attachments": []string{
		stored(f.t, f.api, textFile("notes.txt", "Tab\there, \\N, é\r\n")), stored(f.t, f.api, imageFile("picture.png")),
	}})
	f.chat("Failure", app.Object{"message": "Fail"})
	long, _ := f.chat("Summary", app.Object{"message": wordy(0), "task_category": "poetry"})
	for n := range 5 {
		f.api.Chat(app.Object{"message": wordy(n + 1), "session_id": long})
	}

	supervised, _ := f.chat("Takeover", app.Object{"message": "Anybody there?", "supervised": true})
	f.call(operator, http.MethodPost, "/v1/conversations/"+supervised+"/takeover", nil)
	f.call(operator, http.MethodPost, "/v1/conversations/"+supervised+"/messages", app.Object{"text": "An operator answers"})

	completion := f.call(f.api, http.MethodPost, "/v1/chat/completions", app.Object{"model": "coding", "messages": []app.Object{
		{"role": "system", "content": "Be an application"}, {"role": "user", "content": "From an application"},
	}})
	f.name(completion.Header.Get("X-Session-Id"), "Application")

	started := f.member.do("POST /direct/turns " + url.Values{
		"action": {"send"}, "message": {"From a browser"}, "provider": {"Local"}, "address": {f.ProviderURL}, "model": {"own"},
	}.Encode()).hangUp()
	batches := firstMatch(f.t, started, `(/direct/[\w-]+/turns/[\w-]+)`)
	postAs(f.member, batches, "application/json", strings.NewReader(`{"number":1,"text":"Relayed text","end":{"outcome":"complete"}}`))
	f.name(strings.Split(batches, "/")[2], "Direct")
}

func (f *fullInstance) fillWorkspace() {
	f.post(f.member, "/settings/instructions", "instructions", "Always be brief")
	f.post(f.member, "/workspace/prompts/new", "name", "Shorten", "text", "Shorten this text")
	f.post(f.member, "/workspace/projects/new", "name", "Garden", "instructions", "It is about a garden")
	f.post(f.member, "/workspace/assistants/new", "name", "Editor", "instructions", "Edit with care", "temperature", "0.3")
	f.chat("In a project", app.Object{
		"message": "Plant what?", "project_id": f.find(f.member, "/workspace/projects"), "assistant_id": f.find(f.member, "/workspace/assistants"),
	})

	f.post(f.admin, "/workspace/tools/new", "name", "notes", "url", f.notes.URL, "public", "on")
	server := "/workspace/tools/" + f.find(f.admin, "/workspace/tools")
	f.post(f.member, server+"/add", "name", "notes", "url", f.notes.URL, "headers", "X-Key: "+dumpHeader)
	f.name(decidedCall(f.t, f.api, "Use the tool", "conversation", "notes").Join("meta", "session_id"), "Tool")
	f.post(f.member, server+"/allow", "allow", firstMatch(f.t, f.member.do("GET "+server).hangUp(), `value="([^"]+)"[^>]* name="allow"`))

	drawing, _ := f.chat("Artifact", app.Object{"message": "Hello"})
	f.post(f.member, "/send", "conversation", drawing, "message", "Draw a page", "tool", "keep:artifacts")
	f.api.WaitJSON("/v1/conversations/"+drawing+"/messages", "messages.3.outcome", "complete")
}

func (f *fullInstance) fillKnowledge() {
	base := baseThroughAPI(f.api)
	postDocuments(f.api, base, textFile("leave.md", leavePolicy))
	f.api.WaitJSON(base+"/documents", "documents.0.status", "ready")
	f.chat("Citation", app.Object{"message": "Search the handbook", "knowledgebases": []string{path.Base(base)}})
	desks := deskPolicy
	for floor := 1; floor < dumpChunks; floor++ {
		desks += fmt.Sprintf("\n\n## Floor %d\n\nDesks face the window.", floor)
	}
	postDocuments(f.api, base, textFile("desks.md", desks))
	f.waitForRow(`SELECT FROM knowledge_documents WHERE state = 'embedding'`)
}

func (f *fullInstance) fillImports() {
	postRunFile(f.member, "/transfer", sampleExport(f.t, "chatgpt"))
	f.waitForRow(`SELECT FROM imports WHERE state = 'done'`)
	// An import waits for this lock before it stores anything.
	holder, err := f.database.Conn(f.t.Context())
	mustSucceed(f.t, err)
	f.t.Cleanup(func() { _ = holder.Close() })
	_, err = holder.ExecContext(f.t.Context(), `SELECT pg_advisory_lock(hashtextextended('import ' || id, 0)) FROM users`)
	mustSucceed(f.t, err)
	postRunFile(f.member, "/transfer", sampleExport(f.t, "librechat"))
	f.waitForRow(`SELECT FROM river_job WHERE kind = 'import' AND state = 'running' AND args ->> 'import_id' IN (SELECT import_id::text FROM import_chunks)`)
}

func (f *fullInstance) fillRuns() {
	agent := f.post(f.member, "/agents/new", "name", "Shouter", "prompt_1", "Shout.", "gate_1", "on", "prompt_2", "Sort.")
	start := func(rows int) {
		file := []byte("Item\n")
		for n := range rows {
			file = fmt.Appendf(file, "item-%d\n", n+1)
		}
		f.post(f.member, "/runs/"+path.Base(postRunFile(f.member, "/agents/"+agent+"/runs", file))+"/start")
	}
	start(2)
	f.waitForRow(`SELECT FROM runs WHERE state = 'review'`)
	f.model.mu.Lock()
	f.model.patience = 1
	f.model.mu.Unlock()
	start(dumpRunRows)
	f.waitForRow(`SELECT FROM run_answers`)
}

// find gives the id in the first link from a list's page to one of its items.
func (f *fullInstance) find(as *plainClient, list string) string {
	f.t.Helper()
	return firstMatch(f.t, as.do("GET "+list).hangUp(), list+`/([0-9a-f-]{36})`)
}

func firstMatch(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("nothing matches %s in: %s", pattern, wordsOf(text))
	}
	return match[1]
}
