package e2e

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"

	"glassbox/handlers/web"
	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
)

// tallyingModel appends a row and fills a column in one step, and sorts in the next. It makes its calls
// again even when it is told that they are done, and counts how often each row is asked for and answered.
type tallyingModel struct {
	mu              sync.Mutex
	asked, answered map[string]int
	// patience is how many more batches it answers before it hangs, and hung counts those since.
	patience, hung int
}

func (m *tallyingModel) reply(r scripted.Request) scripted.Reply {
	rows := r.FillRows()
	switch {
	case rows == nil && len(r.Messages) > 2:
		return scripted.Say("Done.")
	case rows == nil && strings.HasPrefix(r.Last(), "Step 1"):
		return scripted.Stream(scripted.ToolCall("a", "append_rows", `{"rows":[["item-0"]]}`),
			scripted.ToolCall("b", "fill_column", `{"column":"Loud","prompt":"Shout {{Item}}"}`))
	case rows == nil:
		return scripted.Stream(scripted.ToolCall("c", "sort_rows", `{"by":[{"column":"Item"}]}`))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, row := range rows {
		m.asked[row.Cells["Item"]]++
	}
	if m.patience--; m.patience < 0 {
		m.hung++
		return scripted.Stream(scripted.Wait(nil))
	}
	return scripted.Fill(rows, func(row scripted.FillRow) string {
		m.answered[row.Cells["Item"]]++
		return strings.ToUpper(row.Cells["Item"])
	})
}

// postRunFile sends a form that holds one file, and returns where the answer leads.
func postRunFile(c *plainClient, target string, data []byte) string {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", "items.csv")
	mustSucceed(c.t, err)
	_, err = file.Write(data)
	mustSucceed(c.t, err)
	mustSucceed(c.t, form.Close())
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.baseURL+target, &body)
	mustSucceed(c.t, err)
	request.Header.Set("Content-Type", form.FormDataContentType())
	request.Header.Set(web.CSRFHeader, c.sessionCSRF)
	response, err := c.pages.Do(request)
	mustSucceed(c.t, err)
	mustSucceed(c.t, response.Body.Close())
	equal(c.t, "the upload's status", response.StatusCode, http.StatusSeeOther)
	return response.Header.Get("Location")
}

func TestRunSurvivesKills(t *testing.T) {
	t.Parallel()
	const items, batchesAtOnce = 400, 4
	model := &tallyingModel{asked: map[string]int{}, answered: map[string]int{}, patience: 5}
	server := program.Serve(t, app.Script(model.reply))
	email := server.AddUser("operator")
	client, api := newPlainClient(t, server).signIn(email), server.API(email)
	agentID := path.Base(client.do("POST /agents/new " + url.Values{"name": {"Shouter"}, "prompt_1": {"Shout."}, "gate_1": {"on"}, "prompt_2": {"Sort."}}.Encode()).location)
	file := []byte("Item\n")
	for n := 1; n <= items; n++ {
		file = fmt.Appendf(file, "item-%d\n", n)
	}
	run := "/runs/" + path.Base(postRunFile(client, "/agents/"+agentID+"/runs", file))
	equal(t, "starting", client.do("POST "+run+"/start").status, http.StatusSeeOther)

	// A batch is committed before its worker asks for another, so once all four hang, every answer is stored.
	server.WaitUntil("the fill to hang", func() bool {
		model.mu.Lock()
		defer model.mu.Unlock()
		return model.hung == batchesAtOnce
	})
	server.Kill()
	model.mu.Lock()
	finished, unfinished := len(model.answered), len(model.asked)-len(model.answered)
	model.patience = items
	model.mu.Unlock()
	// This is what the job's lease does half a minute later. The turn is left open, for the next worker to end.
	server.ExecSQL(`UPDATE river_job SET state = 'available' WHERE kind = 'run' AND state = 'running'`)
	server.Start()
	const conversations = "/v1/conversations?scope=all&needs=approval"
	id := api.WaitJSON(conversations, "conversations.0.waiting_on", "review").JSON("conversations.0.id").String()

	server.Kill()
	server.Start()
	conversation := "/v1/conversations/" + id
	equal(t, "what it needs after a kill at the gate", api.Get(conversation).JSON("needs").String(), "approval")
	for range 2 {
		equal(t, "approving", client.do("POST "+run+" version=1&verdict=approved").status, http.StatusSeeOther)
	}
	download := run + "/versions/2/download?format=csv"
	server.WaitUntil("the result", func() bool { return client.do("GET "+download).status == http.StatusOK })

	_, text, _ := strings.Cut(client.do("GET "+download).hangUp(), "Item,Loud")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	mustSucceed(t, err)
	equal(t, "the rows, with the one that was appended", len(rows), items+1)
	equal(t, "the first", rows[0][0], "item-0")
	model.mu.Lock()
	defer model.mu.Unlock()
	askedAgain := 0
	for _, row := range rows {
		if row[1] != strings.ToUpper(row[0]) || model.answered[row[0]] != 1 {
			t.Fatalf("the row %q was answered %d times", row, model.answered[row[0]])
		}
		askedAgain += model.asked[row[0]] - 1
	}
	if finished == 0 || askedAgain != unfinished {
		t.Errorf("the kill left %d rows finished and %d unanswered, and %d were asked for again", finished, unfinished, askedAgain)
	}
	equal(t, "the replies", api.Get(conversation+"/messages").JSON(`messages.#(role=="assistant")#.outcome`).Raw, `["interrupted","complete","complete","complete"]`)
	equal(t, "what it needs at the end", api.Get(conversation).JSON("needs").Raw, "null")
}
