package e2e

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"glassbox/handlers/web"
	"glassbox/internal/e2e/app"
	"glassbox/internal/secret"
)

var markup = regexp.MustCompile(`(?s)^.*<main|<[^>]*>`)

// wordsOf is what a page says, for a test's failure.
func wordsOf(page string) string {
	return strings.Join(strings.Fields(markup.ReplaceAllString(page, " ")), " ")
}

// postAs sends a page's route a body that is no form.
func postAs(c *plainClient, route, contentType string, body io.Reader) {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.baseURL+route, body)
	mustSucceed(c.t, err)
	request.Header.Set("Content-Type", contentType)
	request.Header.Set(web.CSRFHeader, c.sessionCSRF)
	response, err := c.pages.Do(request)
	mustSucceed(c.t, err)
	mustSucceed(c.t, response.Body.Close())
	equal(c.t, "the status of "+route, response.StatusCode, http.StatusOK)
}

// shows reads a page that has to hold each text.
func (f *fullInstance) shows(as *plainClient, route string, texts ...string) (page string) {
	f.t.Helper()
	answer := as.do("GET " + route)
	page = answer.hangUp()
	for _, text := range texts {
		if answer.status != http.StatusOK || !strings.Contains(page, text) {
			f.t.Errorf("GET %s: status %d, and no %q in: %.1500s", route, answer.status, text, wordsOf(page))
		}
	}
	return page
}

// titled gives a conversation's id, and checks that its page holds each text.
func (f *fullInstance) titled(title string, texts ...string) (id string) {
	f.t.Helper()
	for _, archived := range []string{"false", "true"} {
		id += f.api.Get("/v1/conversations?limit=100&archived=" + archived).JSON(fmt.Sprintf(`conversations.#(title==%q).id`, title)).Str
	}
	if id == "" {
		f.t.Fatalf("no conversation has the title %q", title)
	}
	f.shows(f.member, "/c/"+id, append(texts, title)...)
	return id
}

func (f *fullInstance) messages(conversation, field string) string {
	f.t.Helper()
	return f.api.Get("/v1/conversations/" + conversation + "/messages").JSON(field).String()
}

// openEverything serves a restored copy of what fill made, in the given year, and checks each kind of record.
func (f *fullInstance) openEverything(year int) {
	// The addresses in a backup are those of servers that are gone.
	f.ExecSQL(`WITH p AS (UPDATE providers SET base_url = $1), s AS (UPDATE mcp_servers SET url = $2), u AS (UPDATE mcp_uses SET url = $2)
		UPDATE webhook SET sealed_url = $3`, f.ProviderURL, f.notes.URL, secret.NewBox(dumpSecretKey).Seal(f.hookURL))
	// These last a week, and could not be opened after it.
	f.ExecSQL(`UPDATE account_links SET expires_at = now() + interval '1 day'; UPDATE imports SET touched_at = now() WHERE state = 'done'`)
	f.Start()
	f.admin, f.member = newPlainClient(f.t, f.Server).signIn("admin@example.com"), newPlainClient(f.t, f.Server).signIn("member@example.com")
	f.api = f.Client(dumpToken)
	f.openConversations()
	f.openAdministration(year)
	f.openWorkspace()
	f.openKnowledge()
	f.openImports()
	f.openRuns()

	streaming := f.titled("Streaming", "As far as it got")
	ended := f.api.WaitJSON("/v1/conversations/"+streaming+"/messages", "messages.1.outcome", "interrupted")
	equal(f.t, "the reply that was streaming", ended.JSON("messages.1.text").Str, "As far as it got")
	equal(f.t, "going on after it", f.api.Chat(app.Object{"message": "More", "session_id": streaming}).Join("chunk", "text"), "Answer to: More")
	f.api.WaitJSON("/v1/ledger", `rows.#(status=="open")#|#`, "0")
	equal(f.t, "errors in the log", regexp.MustCompile(`.*\bERROR\b.*`).FindAllString(f.Log(), -1), nil)
}

func (f *fullInstance) openAdministration(year int) {
	f.shows(f.admin, "/admin/people", "member@example.com", "invited@example.com")
	f.shows(newPlainClient(f.t, f.Server), "/invite/"+dumpInvitation, "invited@example.com")
	f.shows(f.admin, "/admin/providers", "large", "small", "vectors")
	f.shows(f.admin, "/admin/routes", "poetry")
	f.shows(f.admin, "/admin/budgets", "765.43", `value="543"`, `value="21"`)
	f.shows(f.admin, "/admin/settings", `value="77"`, "127.0.0.1")
	f.shows(f.admin, "/admin/audit", "admin@example.com", "member@example.com")
	equal(f.t, "a removed default is back", strings.Contains(f.shows(f.admin, "/admin/direct", "Local", "OpenRouter"), "api.groq.com/openai/v1</"), false)
	f.shows(f.admin, fmt.Sprintf("/usage?from=%d-01-01&to=%[1]d-12-31", year), "member@example.com", "lab", "poetry")
	f.post(f.admin, "/admin/settings/webhook/test")
	equal(f.t, "the webhook is signed", strings.Contains(fmt.Sprint(<-f.hookHits), "Signature"), true)
}

func (f *fullInstance) openConversations() {
	branches := f.titled("Branches", "A quince, please", "Thinking it over", "2 of 2")
	equal(f.t, "the branches", f.messages(branches, "messages.#.text"), `["A quince, please","Answer to: A quince, please","Answer to: A quince, please"]`)
	equal(f.t, "the deleted messages", f.api.Get("/v1/conversations/"+branches+"/messages?after=1").JSON("deleted.#").Int(), 1)
	equal(f.t, "its costs", f.api.Get("/v1/ledger?session_id="+branches).JSON(`rows.#(purpose=="chat")#.cost`).Raw, `["0.020005","0.020005","0.020005"]`)
	f.shows(f.member, "/c/"+branches+"?receipt="+f.messages(branches, "messages.1.id"), "large", "It matches the digest")
	f.shows(f.member, "/search?q=quince", branches)

	attached := f.titled("Attachments", "notes.txt", "picture.png")
	for name, data := range map[string]string{"notes.txt": "Tab\there, \\N, é\r\n", "picture.png": "\x89PNG\r\n\x1a\n\x00"} {
		file := f.api.Get("/v1/files/" + f.messages(attached, fmt.Sprintf(`messages.0.parts.#(file.name==%q).file.id`, name)))
		equal(f.t, "the start of "+name, file.Body[:min(len(file.Body), len(data))], data)
	}
	failure := f.titled("Failure", "Half of it", "The provider broke")
	equal(f.t, "what a failure needs", f.api.Get("/v1/conversations/"+failure).JSON("needs").Str, "failed")
	f.api.Chat(app.Object{"message": "And dogs?", "session_id": f.titled("Summary", "note0", "note5", "They talked about cats.")})
	equal(f.t, "the summary is sent on", strings.Contains(lastChat(f.Server), "about cats"), true)

	takeover := f.titled("Takeover", "An operator answers")
	equal(f.t, "its handler", f.api.Get("/v1/conversations/"+takeover).JSON("[handler,supervised]").Raw, `["human",true]`)
	f.shows(f.admin, "/dashboard?c="+takeover, "Anybody there?", "An operator answers")
	f.shows(f.member, "/direct?c="+f.titled("Direct"), "From a browser", "Relayed text")

	next := f.call(f.api, http.MethodPost, "/v1/chat/completions", app.Object{"model": "coding", "messages": []app.Object{
		{"role": "system", "content": "Be an application"}, {"role": "user", "content": "From an application"},
		{"role": "assistant", "content": "Answer to: From an application"}, {"role": "user", "content": "Once more"},
	}})
	application := next.Header.Get("X-Session-Id")
	equal(f.t, "the conversation that an application goes on in", f.api.Get("/v1/conversations/"+application).JSON("title").Str, "Application")
	f.shows(f.member, "/c/"+application, "Answer to: From an application", "Once more")
	f.shows(f.member, "/c/"+application+"?receipt="+f.messages(application, "messages.1.id"), "Be an application")
}

func (f *fullInstance) openWorkspace() {
	f.shows(f.member, "/settings", "Always be brief", "Command line")
	f.shows(f.member, "/workspace/prompts/"+f.find(f.member, "/workspace/prompts")+"/edit", "Shorten this text")
	f.shows(f.member, "/workspace/projects/"+f.find(f.member, "/workspace/projects"), "Garden", "In a project")
	f.shows(f.member, "/workspace/assistants/"+f.find(f.member, "/workspace/assistants")+"/edit", "Edit with care", `value="0.3"`)
	inProject := f.titled("In a project", "Editor")
	f.shows(f.member, "/c/"+inProject+"?receipt="+f.messages(inProject, "messages.1.id"), "Always be brief", "It is about a garden", "Edit with care")

	f.titled("Tool", "notes: knock knock", "The tool has answered")
	f.shows(f.member, "/workspace/tools/"+f.find(f.member, "/workspace/tools"), "Repeats a message.")
	equal(f.t, "the header that the tool server got", f.notes.Header("X-Key"), []string{dumpHeader})
	drawing := "/c/" + f.titled("Artifact", "A page")
	f.shows(f.member, drawing+"/artifacts/"+firstMatch(f.t, f.shows(f.member, drawing), `[?;&]artifact=([\w-]+)`)+"/download", "<p>Drawn</p>")
}

func (f *fullInstance) openKnowledge() {
	cited := f.titled("Citation", "Source 1: leave.md")
	document := "/documents/" + f.messages(cited, "messages.1.sources.0.document_id")
	f.shows(f.member, document, "Parents get sixteen weeks of paid leave.")
	f.shows(f.member, document+"/file", leavePolicy)
	base := "/v1/knowledgebases/" + f.find(f.member, "/knowledge")
	f.api.WaitJSON(base+"/documents", `[documents.#.status,documents.#(name=="leave.md").embedded,documents.#(name=="desks.md").embedded]`,
		fmt.Sprintf(`[["ready","ready"],1,%d]`, dumpChunks))
	equal(f.t, "a search", f.api.Get(base+"/search?q=parents").JSON("[hits.0.document,text_only]").Raw, `["leave.md",false]`)
	for _, request := range f.Provider.EmbeddingRequests() {
		equal(f.t, "a stored vector was made again", strings.Contains(request.Texts[0], "sixteen weeks"), false)
	}
}

func (f *fullInstance) openImports() {
	f.titled("Tide tables", "At 06:10 in Brest.", "1 of 3")
	f.waitForRow(`SELECT FROM imports HAVING count(*) FILTER (WHERE state = 'done') = 2`)
	f.titled("Knots", "Best knot?")
	var reports string
	for _, link := range regexp.MustCompile(`/transfer/imports/[\w-]+`).FindAllString(f.shows(f.member, "/transfer"), -1) {
		reports += f.shows(f.member, link)
	}
	for _, text := range []string{"Imported 1 conversation from ChatGPT", "Tide tables", "Imported 1 conversation from LibreChat"} {
		equal(f.t, "the reports hold "+text, strings.Contains(reports, text), true)
	}
}

func (f *fullInstance) openRuns() {
	agent := "/agents/" + f.find(f.member, "/agents")
	f.shows(f.member, agent+"/edit", "Shouter", "Shout.", "Sort.")
	f.waitForRow(`SELECT FROM runs HAVING count(*) FILTER (WHERE state = 'review') = 2`)
	var runs []string
	mustSucceed(f.t, f.database.Select(&runs, `SELECT '/runs/' || id FROM runs ORDER BY created_at`))
	atGate, resumed := runs[0], runs[1]
	f.shows(f.member, agent, atGate, resumed)
	f.shows(f.member, atGate, "waits for your review")
	f.post(f.member, atGate, "version", "1", "verdict", "approved")
	f.waitForRow(`SELECT FROM runs WHERE state = 'done'`)
	f.shows(f.member, atGate+"/versions/2/download?format=csv", "item-0,ITEM-0", "item-2,ITEM-2")

	equal(f.t, "the rows of the run that went on", strings.Count(f.shows(f.member, resumed+"/versions/1/download?format=csv"), ",ITEM-"), dumpRunRows+1)
	f.model.mu.Lock()
	defer f.model.mu.Unlock()
	equal(f.t, "its finished batch was kept", len(f.model.asked) < dumpRunRows+1, true)
}
