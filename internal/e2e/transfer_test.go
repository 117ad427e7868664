package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"mime"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func sampleExport(t *testing.T, source string) []byte {
	data, err := os.ReadFile("../transfer/testdata/" + source + ".json")
	mustSucceed(t, err)
	return data
}

func zipped(t *testing.T, files ...browser.File) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, file := range files {
		w, err := archive.Create(file.Name)
		mustSucceed(t, err)
		_, err = w.Write(file.Data)
		mustSucceed(t, err)
	}
	mustSucceed(t, archive.Close())
	return packed.Bytes()
}

func downloadExport(t *testing.T, client *plainClient, route string) browser.File {
	response, err := client.pages.Get(client.baseURL + route)
	mustSucceed(t, err)
	defer func() { _ = response.Body.Close() }()
	_, parameters, err := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	mustSucceed(t, err)
	data, err := io.ReadAll(response.Body)
	mustSucceed(t, err)
	return browser.File{Name: parameters["filename"], Data: data}
}

func uploadExport(tab *browser.Tab, name string, data []byte) {
	tab.Open("/transfer")
	tab.ChooseFiles(browser.Button("File to import"), browser.File{Name: name, Data: data})
	tab.TabTo(browser.Button("Import"))
	tab.Press("Enter")
}

func TestImportByUploadThenGoOnAndExport(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Always(scripted.Say("Low tide is at noon.")))
	email := server.AddUser("member")
	tab := signIn(t, server, email)
	check := func(state string) {
		t.Helper()
		tab.CheckAccessibility(state)
		tab.Set(browser.Viewport(360, 900))
		tab.Screenshot(state + " on a phone")
		equal(t, state+" scrolls sideways", browser.Eval[bool](tab, "document.documentElement.scrollWidth > innerWidth"), false)
		tab.Set(browser.Viewport(1280, 900))
	}

	// The job is held back, so that the page is seen waiting and the server restarts before the import.
	server.ExecSQL(`CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.state = 'pending'; RETURN NEW; END $$;
		CREATE TRIGGER hold BEFORE INSERT ON river_job FOR EACH ROW WHEN (NEW.kind = 'import') EXECUTE FUNCTION hold()`)
	uploadExport(tab, "export.zip", zipped(t,
		browser.File{Name: "user.json", Data: []byte(`{"email":"member@example.com"}`)},
		browser.File{Name: "inner.zip", Data: zipped(t,
			browser.File{Name: "conversations-000.json", Data: sampleExport(t, "chatgpt")},
			browser.File{Name: "conversations-001.json", Data: []byte(`[{"title":"<b>Broken</b>","mapping":7}]`)})}))
	tab.WaitText("Waiting for its turn.")
	check("import waiting")
	reader := tab.StartReader()
	tab.AllowErrors("ERR_CONNECTION", "ERR_EMPTY_RESPONSE")
	server.Kill()
	tab.WaitText("progress is unknown")
	server.ExecSQL(`DROP TRIGGER hold ON river_job; UPDATE river_job SET state = 'available' WHERE kind = 'import'`)
	server.Start()
	reader.WaitSpoken("Imported 1 conversation from ChatGPT. Added 4 messages. Skipped 1 conversation.")
	tab.WaitText("<b>Broken</b>")
	tab.WaitText(`Entry 1 of "conversations-001.json" is damaged`)
	check("import report")

	tab.Follow(browser.Link("Imported (1)"))
	tab.Follow(browser.Link("Tide tables"))
	tab.WaitText("At 06:10 in Brest.")
	tab.WaitText("1 of 3")
	check("imported conversation")
	conversation := "/c/" + filepath.Base(browser.Eval[string](tab, "location.pathname"))
	say(tab, "And low tide?")
	tab.WaitText("Low tide is at noon.")
	tab.Click(browser.Link("Receipt").Nth(0))
	tab.WaitTextIn(browser.CSS("#panel"), "gpt-test")

	client := newPlainClient(t, server).signIn(email)
	var exports []browser.File
	for _, route := range []string{conversation + "/export?format=json", "/transfer/export"} {
		exports = append(exports, downloadExport(t, client, route))
	}
	equal(t, "the JSON's name", exports[0].Name, "Tide tables.json")

	// Without JavaScript, someone else takes the ZIP in.
	other := signIn(t, server, server.AddUser("operator"), browser.WithoutJavaScript())
	uploadExport(other, exports[1].Name, exports[1].Data)
	other.WaitPath("/transfer/imports/")
	server.WaitUntil("the report", func() bool {
		other.Reload()
		return strings.Contains(other.Text(browser.CSS("main")), "Imported 1 conversation from Glassbox. Added 6 messages.")
	})

	uploadExport(tab, exports[0].Name, exports[0].Data)
	tab.WaitText("Nothing new was imported. 1 conversation was already here.")
	uploadExport(tab, "holiday.jpg", []byte("\xff\xd8\xff"))
	tab.WaitTextIn(browser.CSS(`.notice[data-tone="danger"]`), "Nothing was imported.")

	// Five that wait are the most; the refusal keeps the form, and one can be stopped.
	server.ExecSQL(`INSERT INTO imports (id, owner_id, file_name, state)
		SELECT gen_random_uuid(), id, 'waiting-' || n || '.zip', 'queued' FROM users, generate_series(1, 5) n WHERE email = $1`, email)
	tab.AllowErrors("429")
	uploadExport(tab, "more.json", []byte("[]"))
	tab.WaitText("You have 5 imports under way.")
	tab.WaitFocus(browser.CSS(".result"))
	tab.Click(browser.Button("Where to get an export"))
	check("import page")
	tab.Follow(browser.Link("waiting-1.zip"))
	tab.Follow(browser.Button("Stop importing"))
	tab.WaitText("You stopped this import. Nothing was imported.")
}

func TestImportByCommand(t *testing.T) {
	t.Parallel()
	server := program.Prepare(t)
	email := server.AddUser("member")
	run := func(data []byte, args ...string) string {
		file := filepath.Join(t.TempDir(), "export")
		mustSucceed(t, os.WriteFile(file, data, 0o600))
		result := server.Run("", append([]string{"import", file}, args...)...)
		return fmt.Sprintf("%d\n%s%s", result.Code, result.Stdout, result.Stderr)
	}
	equal(t, "with no server", run(sampleExport(t, "librechat"), "--user", email),
		"0\nImported      Knots: 4 messages.\n\nImported 1 conversation from LibreChat. Added 4 messages.\n")
	equal(t, "again", run(sampleExport(t, "librechat"), "--user", email),
		"0\nAlready here  Knots: No new messages.\n\nNothing new was imported. 1 conversation was already here.\n")
	equal(t, "with nothing to take", run([]byte(`[{"title":"Bell\u0007","mapping":{}}]`), "--user", email),
		"1\nSkipped       Bell: Entry 1 has no message with any content.\n\nglassbox: Nothing was imported. Skipped 1 conversation.\n")
	equal(t, "with no user", run(nil)[:24], "1\nglassbox: say whose co")

	server.Start()
	tab := signIn(t, server, email)
	tab.WaitFor(browser.Link("Knots"))
	run(sampleExport(t, "openwebui"), "--user", email)
	tab.WaitText("Weather")
	api := server.API(email)
	id := api.Get("/v1/conversations?q=bowline").JSON("conversations.0.id").String()
	equal(t, "the first frame", api.Stream("GET", "/v1/conversations/"+id+"/stream?after=0", nil).Until("reset").Type(), "reset")
}
