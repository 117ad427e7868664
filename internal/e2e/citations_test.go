package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

const (
	leavePolicy = "# Leave\n\nParents get sixteen weeks of paid leave."
	deskPolicy  = "# Desks\n\nDesks are kept for staff who are on leave."
)

// pdfFile has a page for each line of text. It has no table of its objects, which readers rebuild.
func pdfFile(name string, pages ...string) browser.File {
	var kids, objects strings.Builder
	for i, text := range pages {
		page, drawing := 3+2*i, "BT /F1 12 Tf 72 700 Td ("+text+") Tj ET"
		fmt.Fprintf(&kids, "%d 0 R ", page)
		fmt.Fprintf(&objects, "%d 0 obj <</Type /Page /Parent 2 0 R /Contents %d 0 R>> endobj\n", page, page+1)
		fmt.Fprintf(&objects, "%d 0 obj <</Length %d>> stream\n%s\nendstream endobj\n", page+1, len(drawing), drawing)
	}
	return browser.File{Name: name, Data: fmt.Appendf(nil, `%%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Count %d /Kids [%s] /MediaBox [0 0 612 792] /Resources <</Font <</F1 <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
%strailer <</Root 1 0 R>>
`, len(pages), kids.String(), objects.String())}
}

// citesLeave searches if it can, and then cites the passage on parents, and one that does not exist.
func citesLeave(pause scripted.Step) app.Option {
	number := regexp.MustCompile(`<passage cite="(\[\d+\])" document="leave\.`)
	return app.Script(func(request scripted.Request) scripted.Reply {
		found := number.FindStringSubmatch(request.Last())
		switch searched := request.Messages[len(request.Messages)-1].Role == "tool"; {
		case request.Last() == "Again":
			return scripted.Say("As I said [1, p. 2].")
		case !searched && len(request.Tools) > 0:
			call := scripted.ToolCall("call-1", request.Tools[0].Name, `{"query":"How many weeks of leave do parents get?"}`)
			return scripted.Stream(call, scripted.Finish("tool_calls"), scripted.Usage(100, 0))
		case found == nil:
			return scripted.Say("I have no passage [1].")
		}
		return scripted.Stream(scripted.Text("Sixteen weeks "+found[1]+", all"), pause, scripted.Text(" of it paid [7]. Not `weeks[2]`."), scripted.Usage(100, 0))
	})
}

func TestACitedAnswerLeadsToItsPassage(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	server := program.Prepare(t, citesLeave(scripted.Wait(gate)))
	server.Provider.Key = ""
	server.Start()
	email := server.AddUser("member")
	tab := signIn(t, server, email)
	tab.Open("/knowledge/new")
	tab.Fill(browser.Field("Name"), "Handbook")
	tab.Follow(browser.Button("Create knowledge base"))
	base := tab.Path()
	leave := pdfFile("leave.pdf", "Contents", "Parents get sixteen weeks of paid leave.", "Index")
	tab.ChooseFiles(browser.Button("Files"), leave, textFile("desks.md", deskPolicy))
	tab.Click(browser.Button("Upload"))
	// The API's wait is the longer, and the PDF engine takes seconds of CPU to start.
	api, throughAPI := server.API(email), "/v1/knowledgebases/"+path.Base(base)
	api.WaitJSON(throughAPI+"/documents", "documents.#.status", `["ready","ready"]`)
	equal(t, "the page that the API gives", api.Get(throughAPI+"/search?q=sixteen").JSON("hits.#.[document,page]").Raw, `[["leave.pdf",2]]`)
	tab.WaitText("3 pages")

	tab.Open("/")
	reader := tab.StartReader()
	tab.TabTo(toolsSummary)
	tab.Press("Enter")
	tab.Select(browser.Field("Handbook").In(browser.Role("group", "Knowledge")), "This conversation")
	tab.WaitTextIn(toolsSummary, "1 on")
	tab.CheckAccessibility("citations-picker")
	say(tab, "How long is parental leave?")
	citation := browser.Link("Source 1: leave.pdf, page 2")
	// The reply is still held.
	tab.WaitFor(citation)
	close(gate)
	waitIdle(tab, 2)
	reader.WaitSpoken("Sixteen weeks [1], all of it paid [7: not retrieved]. Not weeks[2].")
	reader.WaitSpoken("Searched by text only.")
	equal(t, "the links in the answer", browser.Eval[int](tab, `document.querySelectorAll(".answer a").length`), 1)
	equal(t, "the sources", strings.Fields(tab.Text(browser.Role("list", "Sources"))), strings.Fields("[1] leave.pdf, page 2"))

	// That ends the reader, which stumbles when the panel that holds its cursor goes.
	tab.Reload()
	tab.Click(browser.Link("Receipt"))
	tab.WaitTextIn(browser.Role("list", "Cited"), "[1] leave.pdf, page 2")
	equal(t, "what was not cited", strings.Fields(tab.Text(browser.Role("list", "Retrieved, but not cited"))), strings.Fields("[2] desks.md Desks"))
	tab.WaitTextIn(browser.CSS("#panel"), "Cited, but not retrieved [7]")
	tab.CheckAccessibility("citations-receipt")
	tab.Click(browser.Link("Close Receipt"))
	tab.WaitTextGone("Context sent")

	say(tab, "Again")
	waitIdle(tab, 4)
	tab.WaitTextIn(lastArticle, "retrieved for an earlier reply")
	conversation := tab.Path()
	tab.Open(conversation)
	tab.TabTo(citation.In(lastArticle))
	tab.Press("Enter")
	tab.WaitFocus(browser.CSS("mark"))
	tab.WaitTextIn(browser.CSS("mark"), "Parents get sixteen weeks of paid leave.")
	tab.WaitFor(browser.Heading("leave.pdf"))
	tab.WaitText("Passage from leave.pdf, page 2")
	tab.WaitText("2 of 3")

	server.ExecSQL(`WITH p AS (INSERT INTO providers (name, preset, base_url) VALUES ('lab', 'other', $1))
		INSERT INTO models (provider, id, takes_tools) VALUES ('lab', 'plain', 'no')`, server.ProviderURL)
	tab.Open(conversation)
	tab.Select(browser.Field("Model"), "lab / plain")
	say(tab, "How many weeks of leave do parents get?")
	waitIdle(tab, 6)
	tab.WaitFor(citation.In(lastArticle))
	tab.Click(browser.Button("The model cannot search, so it was given 2 passages"))
	tab.WaitTextIn(lastArticle, "Desks are kept for staff")
	tab.Set(browser.Viewport(360, 900))
	tab.CheckAccessibility("citations-narrow")
	tab.Set(browser.Viewport(1280, 800))

	tab.Open(base + "/delete")
	tab.Follow(browser.Button("Delete knowledge base"))
	tab.Open(conversation)
	say(tab, "And now?")
	tab.WaitTextIn(lastArticle, "A knowledge base was left out")
	waitIdle(tab, 8)
	tab.Click(toolsSummary)
	tab.WaitFor(browser.Field("Unavailable knowledge base"))
	tab.Set(browser.Viewport(360, 900))
	tab.Screenshot("citations-lost-base")
}

func TestChatAPISearchesOnlyWhatItsCallerMayRead(t *testing.T) {
	t.Parallel()
	server := program.Prepare(t, citesLeave(scripted.KeepAlive()), app.WithoutProvider())
	email := server.AddUser("member")
	embeddingModel(server)
	server.ExecSQL(`WITH priced AS (UPDATE models SET input_price = 1000000, output_price = 0)
		INSERT INTO routes VALUES ('coding', 1, 'lab', 'spare')`)
	server.Start()
	owner, other := server.API(email), server.API(server.AddUser("admin"))

	base := owner.Do(http.MethodPost, "/v1/knowledgebases", map[string]any{"name": "Secret handbook"}).JSON("id").String()
	documents := "/v1/knowledgebases/" + base + "/documents"
	postFiles(owner, documents, textFile("leave.md", leavePolicy))
	document := owner.WaitJSON(documents, "documents.0.status", "ready").JSON("documents.0.id").String()

	ask := map[string]any{"message": "How long is leave?", "knowledgebases": []string{base}}
	events := owner.Chat(ask)
	meta := events[len(events)-1]
	equal(t, "it asks for approval", slices.Contains(events.Types(), "permission_request"), false)
	equal(t, "the source", fmt.Sprint(meta.JSON("sources.#.[number,document_id,document]")), fmt.Sprintf(`[[1,%q,"leave.md"]]`, document))
	session := meta.JSON("session_id").String()
	equal(t, "the message's sources", owner.Get("/v1/conversations/"+session+"/messages").JSON(`messages.#(role=="assistant").sources`).Raw, meta.JSON("sources").Raw)
	equal(t, "the tool names the base", bytes.Contains(server.Provider.Requests()[0].Body, []byte("Secret handbook")), true)
	// Each token costs a dollar: a hundred for each step, and eight for the search.
	equal(t, "the search's cost", owner.Get("/v1/ledger?session_id="+session).JSON(`rows.#(purpose=="embedding")#.cost`).Raw, `["8"]`)
	equal(t, "the turn's cost", meta.JSON("cost").String(), "208")

	for _, id := range []string{base, "no such id"} {
		equal(t, "the status for "+id, other.Do(http.MethodPost, "/v1/chat", map[string]any{"message": "Hi", "knowledgebases": []string{id}}).Status, http.StatusNotFound)
	}
	equal(t, "what those stored", other.Get("/v1/conversations").JSON("conversations.#").Int(), 0)

	server.ExecSQL(`INSERT INTO assistants (owner_id, name, handle, tools, shared) SELECT owner_id, 'Guide', 'guide', 'kb:' || id, true FROM knowledge_bases`)
	before := len(server.Provider.Requests())
	events = other.Chat(map[string]any{"message": "@guide How long is leave?"})
	meta = events[len(events)-1]
	equal(t, "a shared assistant's private base", fmt.Sprint(meta.JSON("[outcome,notes,sources]")),
		`["complete",["A knowledge base was left out: it was deleted, or is not shared with you."]]`)
	for _, request := range server.Provider.Requests()[before:] {
		equal(t, "its model learns of it", bytes.Contains(request.Body, []byte("Secret handbook")), false)
	}

	server.ExecSQL(`UPDATE knowledge_bases SET shared = true`)
	equal(t, "once it is shared", strings.HasPrefix(other.Chat(ask).Join("chunk", "text"), "Sixteen weeks [1]"), true)
}
