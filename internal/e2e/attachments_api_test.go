package e2e

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"testing"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func textFile(name, text string) browser.File { return browser.File{Name: name, Data: []byte(text)} }

func imageFile(name string) browser.File {
	picture := image.NewRGBA(image.Rect(0, 0, 240, 160))
	for i := range 240 * 160 {
		picture.Set(i%240, i/240, color.RGBA{R: uint8(i % 240), G: uint8(i / 240), B: 200, A: 255})
	}
	var data bytes.Buffer
	_ = png.Encode(&data, picture)
	return browser.File{Name: name, Data: data.Bytes()}
}

func longFile() browser.File {
	return textFile("long.txt", "OPENING "+strings.Repeat("cats sleep all day é ", 3000)+"CLOSING")
}

func unreadableFile() browser.File {
	return textFile("program.bin", "\x7fELF\x02\x01\x01"+strings.Repeat("\x00\x01\x02", 40))
}

func upload(api *app.Client, files ...browser.File) app.Response {
	return postFiles(api, "/v1/files", files...)
}

func postFiles(api *app.Client, route string, files ...browser.File) app.Response {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, file := range files {
		part, _ := form.CreateFormFile("file", file.Name)
		_, _ = part.Write(file.Data)
	}
	_ = form.Close()
	return api.WithHeader("Content-Type", form.FormDataContentType()).Do(http.MethodPost, route, body.String())
}

func stored(t *testing.T, api *app.Client, file browser.File) (id string) {
	t.Helper()
	answer := upload(api, file)
	if answer.Status != http.StatusOK {
		t.Fatalf("uploading %s: status %d: %s", file.Name, answer.Status, answer.Body)
	}
	return answer.JSON("id").String()
}

func wantStoredFiles(server *app.Server, count int) {
	server.ExecSQL(fmt.Sprintf(`DO $$ BEGIN IF (SELECT count(*) FROM files) <> %d THEN
		RAISE '%% files are stored', (SELECT count(*) FROM files); END IF; END $$`, count))
}

func wantContaining(t *testing.T, what, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if absent, negated := strings.CutPrefix(want, "no "); strings.Contains(got, absent) == negated {
			t.Errorf("%s should hold %q: %.1500s", what, want, got)
		}
	}
}

// filesServer has a model that sees, one known not to, one that refuses images, and one with a small
// window. The default model's window is unknown, and holds 6,000 bytes.
func filesServer(t *testing.T) *app.Server {
	server := program.Serve(t, app.Script(func(r scripted.Request) scripted.Reply {
		switch {
		case r.Model == "telling" && len(contextText(r)) > 6000:
			return scripted.Fail(http.StatusBadRequest, "context_length_exceeded", "This model's maximum context length is 1500 tokens.")
		case len(contextText(r)) > 6000:
			return scripted.Fail(http.StatusBadRequest, "context_length_exceeded", "Too long.")
		case r.Model == "refusing" && len(r.Images) > 0:
			return scripted.Fail(http.StatusInternalServerError, "server_error", "image input is not supported")
		case isSummary(r):
			return scripted.Say("They talked about cats.")
		}
		return scripted.Say(fmt.Sprintf("Images seen: %d.", len(r.Images)))
	}))
	server.Provider.Key = ""
	server.ExecSQL(`WITH p AS (INSERT INTO providers (name, preset, base_url) VALUES ('lab', 'other', $1))
		INSERT INTO models (provider, id, context_window, takes_images)
		VALUES ('lab', 'blind', 0, 'no'), ('lab', 'refusing', 0, ''), ('lab', 'telling', 0, ''), ('lab', 'small', 1200, 'yes')`, server.ProviderURL)
	return server
}

func TestFileLimitsAndHeaders(t *testing.T) {
	t.Parallel()
	server := filesServer(t)
	api := server.API(server.AddUser("member"))
	refused(t, "no token", upload(server.Client(""), longFile()), 401, "unauthorized")
	refused(t, "no file", upload(api), 400, "bad_request")
	refused(t, "two files", upload(api, longFile(), longFile()), 400, "bad_request")
	refused(t, "an empty file", upload(api, textFile("empty.txt", "")), 400, "bad_request")
	refused(t, "a program", upload(api, unreadableFile()), 400, "bad_request")
	padded := func(size int) browser.File {
		file := imageFile("big.png")
		file.Data = append(file.Data, make([]byte, size-len(file.Data))...)
		return file
	}
	refused(t, "a byte too many", upload(api, padded(25<<20+1)), 413, "too_large")
	refused(t, "far too much", upload(api, padded(30<<20)), 413, "too_large")
	wantStoredFiles(server, 0)

	for _, c := range []struct {
		file                   browser.File
		mediaType, disposition string
	}{
		{padded(25 << 20), "image/png", "inline; filename=big.png"},
		{textFile("page.png", "<html><script>alert(1)</script>"), "application/octet-stream", "attachment; filename=page.png"},
		{textFile(`a"; b.svg`, `<svg xmlns="http://www.w3.org/2000/svg"/>`), "application/octet-stream", `attachment; filename="a\"; b.svg"`},
		{textFile("é\u202etxt.js", "alert(1)"), "application/octet-stream", "attachment; filename*=utf-8''%C3%A9txt.js"},
	} {
		path := "/v1/files/" + stored(t, api, c.file)
		got := api.Get(path)
		equal(t, "the headers of "+c.file.Name,
			[]string{got.Header.Get("Content-Type"), got.Header.Get("Content-Disposition"), got.Header.Get("X-Content-Type-Options")},
			[]string{c.mediaType, c.disposition, "nosniff"})
		wantContaining(t, "the policy", got.Header.Get("Content-Security-Policy"), "sandbox;", "default-src 'none'")
		equal(t, "the bytes are the same", got.Body == string(c.file.Data), true)
		equal(t, "asking again", api.WithHeader("If-None-Match", got.Header.Get("ETag")).Do(http.MethodGet, path, nil).Status, 304)
	}

	var ids []string
	for n := range 101 {
		ids = append(ids, stored(t, api, textFile(fmt.Sprint(n, ".txt"), "text")))
	}
	wantStoredFiles(server, 100)
	for what, attached := range map[string][]string{"eleven files": ids[1:12], "a file twice": {ids[1], ids[1]}, "a trimmed file": ids[:2], "no id": {"x"}} {
		refused(t, what, api.Do(http.MethodPost, "/v1/chat", app.Object{"message": "Hi", "attachments": attached}), 400, "bad_request")
	}
	equal(t, "ten files alone", api.Chat(app.Object{"attachments": ids[1:11]}).Join("meta", "outcome"), "complete")

	server.ExecSQL(`UPDATE files SET created_at = now() - interval '25 hours' WHERE id <> $1`, ids[100])
	pool, err := db.Open(server.DatabaseURL)
	mustSucceed(t, err)
	mustSucceed(t, errors.Join(chatdb.New(pool).PruneUploads(t.Context()), pool.Close()))
	wantStoredFiles(server, 11)
}

func TestFilesAreForTheirReadersAndGoWithTheirLastMessage(t *testing.T) {
	t.Parallel()
	server := filesServer(t)
	email := server.AddUser("member")
	server.AddUserAs("stranger@example.com", "member")
	owner, stranger, operator := server.API(email), server.API("stranger@example.com"), server.API(server.AddUser("operator"))
	id := stored(t, owner, textFile("plan.md", "confidential"))
	statuses := func() (all []int) {
		for _, api := range []*app.Client{owner, stranger, operator} {
			all = append(all, api.Do(http.MethodGet, "/v1/files/"+id, nil).Status)
		}
		return all
	}
	equal(t, "before it is sent", statuses(), []int{200, 404, 404})
	refused(t, "another's file", stranger.Do(http.MethodPost, "/v1/chat", app.Object{"attachments": []string{id}}), 400, "bad_request")
	session := owner.Chat(app.Object{"message": "Read it", "attachments": []string{id}}).Join("meta", "session_id")
	conversation := "/v1/conversations/" + session
	messages := owner.Get(conversation + "/messages")
	wantContaining(t, "the messages", messages.Body, `"type":"attachment"`, "plan.md", "no confidential")
	equal(t, "while private", statuses(), []int{200, 404, 403})

	accepted(t, owner, http.MethodPost, conversation+"/ask", nil)
	equal(t, "while supervised", statuses(), []int{200, 404, 200})
	server.ExecSQL(`DO $$ BEGIN IF NOT EXISTS (SELECT FROM audit WHERE deed = 'look') THEN RAISE 'the look was not recorded'; END IF; END $$`)
	accepted(t, operator, http.MethodPost, conversation+"/takeover", nil)
	second := stored(t, owner, imageFile("screen.png"))
	equal(t, "sending to an operator", owner.Chat(app.Object{"session_id": session, "attachments": []string{second}}).Types(), []string{"done", "meta"})
	operator.Get("/v1/files/" + second)
	accepted(t, operator, http.MethodPost, conversation+"/release", nil)
	accepted(t, owner, http.MethodDelete, conversation+"/supervision", nil)
	equal(t, "private again", statuses(), []int{200, 404, 403})

	first := "/v1/messages/" + messages.JSON(`messages.#(role=="user").id`).String()
	owner.Stream(http.MethodPost, first+"/edit", app.Object{"message": "Without", "attachments": []string{}}).ToEnd()
	wantContaining(t, "an edit that lists none", lastChat(server), "no plan.md")
	owner.Stream(http.MethodPost, first+"/edit", app.Object{"message": "Again"}).ToEnd()
	wantContaining(t, "an edit", lastChat(server), "<attachment name=\"plan.md\">\nconfidential\n</attachment>\n\nAgain")
	equal(t, "deleting the first version", owner.Do(http.MethodDelete, first, nil).Status, 204)
	wantStoredFiles(server, 1)
	equal(t, "deleting the conversation", owner.Do(http.MethodDelete, conversation, nil).Status, 204)
	equal(t, "once deleted", statuses(), []int{404, 404, 404})

	owner.Chat(app.Object{"attachments": []string{stored(t, owner, imageFile("sent.png"))}})
	stored(t, owner, imageFile("unsent.png"))
	server.ExecSQL(`DELETE FROM users WHERE email = $1`, email)
	wantStoredFiles(server, 0)
}

func TestWhatAModelRefusesIsLeftOutAndSaid(t *testing.T) {
	t.Parallel()
	server := filesServer(t)
	email := server.AddUser("member")
	api := server.API(email)
	pages := newPlainClient(t, server).signIn(email)
	var session string
	// send returns the notes, and how many requests were refused.
	send := func(model, text string, files ...browser.File) (notes string, retries int) {
		t.Helper()
		ids := []string{}
		for _, file := range files {
			ids = append(ids, stored(t, api, file))
		}
		events := api.Chat(app.Object{"message": text, "session_id": session, "model_hint": model, "attachments": ids})
		session = events.Join("meta", "session_id")
		equal(t, "the outcome on "+model, events.Join("meta", "outcome")+events.Join("error", "error.message"), "complete")
		wantContaining(t, "the receipt", pages.do("GET /c/"+session+"/messages/"+events.Join("meta", "message_id")+"/receipt").hangUp(), "It matches the digest")
		reply := api.Get("/v1/conversations/" + session + "/messages").JSON(fmt.Sprintf("messages.#(id==%q)", events.Join("meta", "message_id")))
		return reply.Get("sent.notes").String(), len(reply.Get("retries").Array())
	}
	picture := imageFile("cat.png")
	notes, _ := send("", "Look", picture)
	request := slices.DeleteFunc(server.Provider.Requests(), scripted.Request.IsTitle)[0]
	equal(t, "the images sent", request.Images, []string{"data:image/png;base64," + base64.StdEncoding.EncodeToString(picture.Data)})
	equal(t, "the notes", notes, "")
	for _, want := range []int{1, 0} {
		notes, retries := send("lab/refusing", "And now?")
		wantContaining(t, "the notes", notes, "refused the request with images", "cat.png")
		equal(t, "requests with images that were refused", retries, want)
	}

	session = ""
	notes, retries := send("lab/telling", "Read", longFile())
	wantContaining(t, "the notes", notes, "long.txt was cut to fit")
	equal(t, "overflows where the provider names its window", retries, 1)

	session = ""
	notes, retries = send("", "Read", longFile(), textFile("short.txt", "WHOLE"))
	wantContaining(t, "the notes", notes, "long.txt was cut to fit", "no short.txt")
	wantContaining(t, "the context", lastChat(server), "OPENING", "WHOLE", "Cut here", "no CLOSING")
	equal(t, "overflows where it does not", retries, 3)
	_, retries = send("", "More")
	equal(t, "overflows for the next message", retries, 0)

	session = ""
	all, _ := send("lab/small", "Read", textFile("facts.txt", "FACTS"))
	for n := range 7 {
		notes, _ = send("lab/small", wordy(n))
		all += notes
	}
	wantContaining(t, "the notes of a long talk", all, "the summary in place of facts.txt")
	requests := server.Provider.Requests()
	wantContaining(t, "the request for a summary", contextText(requests[slices.IndexFunc(requests, isSummary)]), "FACTS")
}
