//go:build peers

package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/llamacpp"
)

func TestLlamaCppEmbedsAKnowledgeBase(t *testing.T) {
	t.Parallel()
	server, llama := program.Serve(t), llamacpp.StartEmbeddings(t)
	api := server.API(server.AddUser("admin"))
	// The server takes only 512 tokens at once, whatever its window, so the chunks must be made smaller.
	model := app.Object{"id": llamacpp.Model, "context_window": llamacpp.Window}
	equal(t, "adding the provider", api.Do(http.MethodPost, "/v1/providers", app.Object{"name": "llama", "kind": "openai", "base_url": llama, "models": []any{model}}).Status, http.StatusOK)
	equal(t, "routing to it", api.Do(http.MethodPut, "/v1/routes/embedding", app.Object{"chain": []any{app.Object{"provider": "llama", "model": llamacpp.Model}}}).Status, http.StatusOK)

	base := baseThroughAPI(api)
	prose := strings.Repeat("Die Mühle steht am Fluss, 水车在河边. ", 400)
	postDocuments(api, base, textFile("mill.txt", prose), textFile("x.txt", "xxxx xxxx xxxx"), textFile("z.txt", "zzzz zzzz zzzz"))
	listed := api.WaitJSON(base+"/documents", "documents.#.status", `["ready","ready","ready"]`)
	equal(t, "every passage has a vector", listed.JSON("documents.#.embedded").Raw, listed.JSON("documents.#.passages").Raw)
	equal(t, "none was refused", listed.JSON("documents.#.detail").Raw, "[null,null,null]")

	// No document has these words, but the model reads bytes.
	for query, document := range map[string]string{"xxxxxx xxx": "x.txt", "zzzzzz zzz": "z.txt", prose[:900]: "mill.txt"} {
		found := api.Get(base + "/search?q=" + url.QueryEscape(query))
		equal(t, "the best hit and the note", found.JSON("[hits.0.document,note]").Raw, `["`+document+`",null]`)
	}
	ledger := api.Get("/v1/ledger?limit=200")
	equal(t, "the queries' rows", ledger.JSON(`[rows.0.status,rows.1.status,rows.2.status]`).Raw, `["ok","ok","ok"]`)
	equal(t, "answered requests with their tokens counted", ledger.JSON(`rows.#(input_tokens>0)#|#`).Int(), ledger.JSON(`rows.#(status=="ok")#|#`).Int())
}
