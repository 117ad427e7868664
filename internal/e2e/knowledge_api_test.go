package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"glassbox/internal/corpus"
	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

// baseThroughAPI makes a knowledge base, and returns its path.
func baseThroughAPI(api *app.Client) string {
	return "/v1/knowledgebases/" + api.Do(http.MethodPost, "/v1/knowledgebases", app.Object{"name": "Handbook"}).JSON("id").Str
}

func postDocuments(api *app.Client, base string, files ...browser.File) app.Response {
	return postFiles(api, base+"/documents", files...)
}

func TestKnowledgeAPIFromUploadToDeletion(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	api := server.API(server.AddUser("member"))
	equal(t, "a base with no name", api.Do(http.MethodPost, "/v1/knowledgebases", app.Object{}).Status, http.StatusBadRequest)
	base := baseThroughAPI(api)
	equal(t, "a new base's documents and hits", api.Get(base+"/documents").Body+api.Get(base+"/search?q=leave").JSON("hits").Raw, `{"documents":[]}[]`)

	leave := textFile("leave.md", "# Leave\n\nParents get twelve weeks.")
	added := postDocuments(api, base, leave, unreadableFile(), textFile("same.md", string(leave.Data)))
	equal(t, "the answer to an upload", added.JSON("[documents.#.name,documents.0.status,documents.2.duplicate]").Raw, `[["leave.md","program.bin","leave.md"],"indexing",true]`)
	refused := postDocuments(api, base, textFile("huge.txt", strings.Repeat("a", corpus.MaxFileBytes+1)), textFile("stock.csv", "item;count\nbolts;40\n"))
	equal(t, "a file past the limit", refused.JSON("[error,message]").Raw, `["too_large","A file can be up to 50 MB. Too big: huge.txt. 1 other file was added."]`)
	listed := api.WaitJSON(base+"/documents", "documents.#.status", `["ready","failed","ready"]`)
	equal(t, "the failure names its file", strings.HasPrefix(listed.JSON("documents.1.detail").Str, "program.bin"), true)

	found := api.Get(base + "/search?q=How+many+weeks+does+a+parent+have%3F")
	equal(t, "a search", found.JSON("[hits.#,hits.0.document,hits.0.page,hits.0.text,text_only]").Raw, `[1,"leave.md",null,"# Leave\n\nParents get twelve weeks.",true]`)
	equal(t, "no query", api.Do(http.MethodGet, base+"/search", nil).Status, http.StatusBadRequest)

	document := "/documents/" + listed.JSON("documents.0.id").Str
	equal(t, "deleting through another base", api.Do(http.MethodDelete, baseThroughAPI(api)+document, nil).Status, http.StatusNotFound)
	equal(t, "deleting a document", api.Do(http.MethodDelete, base+document, nil).Status, http.StatusNoContent)
	equal(t, "its hits", api.Get(base+"/search?q=weeks").JSON("hits").Raw, "[]")
	equal(t, "deleting the base", api.Do(http.MethodDelete, base, nil).Status, http.StatusNoContent)
	equal(t, "the bases left", api.Get("/v1/knowledgebases").JSON("knowledgebases.#.documents").Raw, "[0]")
}

func TestIndexingThatIsKilledFinishesWithNothingDoubled(t *testing.T) {
	t.Parallel()
	const passages, lostBatch = 150, 3
	server := program.Prepare(t)
	var requests atomic.Int64
	killed := make(chan struct{})
	server.Provider.Embedding = func(scripted.EmbeddingRequest) scripted.Reply {
		if requests.Add(1) == lostBatch {
			select {
			case <-killed:
			case <-t.Context().Done():
			}
		}
		return scripted.Reply{}
	}
	server.Start()
	embeddingModel(server)
	api := server.API(server.AddUser("member"))
	base := baseThroughAPI(api)
	var text strings.Builder
	for n := range passages {
		fmt.Fprintf(&text, "# Topic %d\n\nIts code is k%dz.\n\n", n, n)
	}
	postDocuments(api, base, textFile("topics.md", text.String()))
	server.WaitUntil("sent the batch that will be lost", func() bool { return requests.Load() == lostBatch })
	equal(t, "the status mid-way", api.Get(base+"/documents").JSON("documents.0.status").Str, "indexing")
	server.Kill()
	close(killed)

	// The sweep that frees a dead process's jobs has its own test, and takes half a minute.
	server.ExecSQL(`UPDATE river_job SET state = 'available' WHERE kind = 'index' AND state = 'running'`)
	server.Start()
	listed := api.WaitJSON(base+"/documents", "documents.#.status", `["ready"]`)
	equal(t, "passages, and those embedded", listed.JSON("documents.0.[passages,embedded]").Raw, fmt.Sprintf("[%d,%d]", passages, passages))
	sent, distinct := 0, map[string]bool{}
	all := server.Provider.EmbeddingRequests()
	for _, request := range all {
		for _, input := range request.Texts {
			sent, distinct[input] = sent+1, true
		}
	}
	equal(t, "passages sent, and sendings", []int{len(distinct), sent}, []int{passages, passages + len(all[lostBatch-1].Texts)})
	equal(t, "ledger rows", api.Get("/v1/ledger").JSON(`rows.#(purpose=="embedding")#|#`).Int(), int64(len(all)))
	for _, code := range []string{"k0z", "k70z", "k149z"} {
		found := api.Get(base + "/search?limit=50&q=" + code)
		equal(t, "hits that hold "+code, []any{strings.Count(found.Body, code), strings.Contains(found.JSON("hits.0.text").Str, code), found.JSON("note").Raw}, []any{1, true, "null"})
	}
}
