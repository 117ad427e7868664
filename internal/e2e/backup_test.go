package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"glassbox/db/backupdb"
	"glassbox/db/dbtest"
	"glassbox/db/jobsdb"
	"glassbox/internal/e2e/app"
	"glassbox/internal/secret"
)

const (
	firstSchemaDump = "../../db/testdata/first-schema.backup"
	// The dump's dates are moved back to this year, so that all that can expire has, whatever today is.
	firstSchemaYear = 2004
)

func exits(t *testing.T, result app.Result, code int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if said := result.Stdout + result.Stderr; result.Code != code || !strings.Contains(said, text) {
			t.Errorf("want code %d and %q, got code %d and: %s", code, text, result.Code, said)
		}
	}
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	mustSucceed(t, err)
	return data
}

func TestAnInstanceAtWorkIsBackedUpAndGoesOnElsewhere(t *testing.T) {
	t.Parallel()
	source, live, quiet := prepareFullInstance(t), filepath.Join(t.TempDir(), "live"), filepath.Join(t.TempDir(), "quiet")
	year := time.Now().UTC().Year()
	source.fill()
	exits(t, source.Run("", "backup", live), 0, "Backed up 2 accounts and 15 conversations", "Keep a copy of GLASSBOX_SECRET_KEY")
	exits(t, source.Run("", "restore", live), 1, "server is running")
	text := dbtest.BackupText(t, contentOf(t, live))
	for _, hidden := range []string{dumpSecretKey, dumpProviderKey, dumpHeader, app.Password} {
		equal(t, "the backup holds "+hidden, strings.Contains(text, hidden) || strings.Contains(text, fmt.Sprintf("%x", hidden)), false)
	}

	// Tables can be compared only while nothing changes them. A restore frees the jobs that were running.
	source.Kill()
	source.WaitSQL(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
		AND (query LIKE 'LISTEN%' OR state = 'active' AND backend_type = 'client backend' AND wait_event IS DISTINCT FROM 'advisory')`, "0")
	_, err := jobsdb.Release(t.Context(), source.database, 0)
	mustSucceed(t, err)
	source.MustRun("", "backup", quiet)
	twin := program.Prepare(t)
	exits(t, twin.Run("", "restore", quiet), 0, "GLASSBOX_SECRET_KEY does not fit", "--forget-keys")
	equal(t, "the tables that differ", dbtest.ContentsOf(t, twin.DatabaseURL).Differences(dbtest.ContentsOf(t, source.DatabaseURL)), []string{})

	restored := prepareFullInstance(t)
	exits(t, restored.Run("", "restore", live), 0, "Restored 2 accounts and 15 conversations", "GLASSBOX_SECRET_KEY fits")
	restored.openEverything(year)
	if os.Getenv("GLASSBOX_TEST_WRITE_DUMP") != "" && !t.Failed() {
		mustSucceed(t, os.WriteFile(firstSchemaDump, dbtest.BackupOf(t, yearsEarlier(text, year-firstSchemaYear)), 0o644))
	}
}

func yearsEarlier(text string, years int) string {
	return regexp.MustCompile(`\b20\d\d-\d\d-\d\d`).ReplaceAllStringFunc(text, func(date string) string {
		year, _ := strconv.Atoi(date[:4])
		return strconv.Itoa(year-years) + strings.Replace(date[4:], "-02-29", "-02-28", 1)
	})
}

func TestTheFirstSchemasDumpOpensWhole(t *testing.T) {
	t.Parallel()
	dump, err := backupdb.Verify(t.Context(), bytes.NewReader(contentOf(t, firstSchemaDump)))
	mustSucceed(t, err)
	equal(t, "the dump's year", dump.MadeAt.UTC().Year(), firstSchemaYear)
	restored := prepareFullInstance(t)
	restored.MustRun("", "restore", firstSchemaDump)
	restored.openEverything(firstSchemaYear)
}

func TestBackupAndRestoreBetweenDataFolders(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	file, cut := filepath.Join(folder, "glassbox.backup"), filepath.Join(t.TempDir(), "cut")
	source, target := program.Prepare(t, app.PrivatePostgres()), program.Prepare(t, app.PrivatePostgres())
	sourceKey, targetKey := filepath.Join(source.DataDir, secret.KeyFile), filepath.Join(target.DataDir, secret.KeyFile)
	exits(t, source.Run("", "backup", file), 1, "holds no Glassbox")
	equal(t, "it left the file and the data folder absent", absent(file) && absent(source.DataDir), true)

	source.Start()
	exits(t, source.Run("", "backup", file), 0, "Backed up 0 accounts")
	empty := contentOf(t, file)
	exits(t, source.Run("", "backup", file), 1, "has no account")
	equal(t, "the earlier backup, after a failure", contentOf(t, file), empty)
	exits(t, source.Run("", "restore", file), 1, "server is running")
	token := source.Token(source.AddUser("member"))
	conversation := source.Client(token).Chat(app.Object{"message": "Hello"}).Join("meta", "session_id")
	exits(t, source.Run("", "backup", folder), 1, "is not a file")
	exits(t, source.Run("", "backup", file), 0, "1 account and 1 conversation to "+file, "Keep a copy of "+sourceKey)
	written, err := os.ReadDir(folder)
	mustSucceed(t, err)
	info, err := os.Stat(file)
	mustSucceed(t, err)
	equal(t, "the files written, and the backup's mode", []any{len(written), info.Mode()}, []any{1, fs.FileMode(0o600)})

	mustSucceed(t, os.WriteFile(cut, contentOf(t, file)[:info.Size()/2], 0o600))
	exits(t, target.Run("", "restore", cut), 1, "cut short")
	equal(t, "it left the data folder absent", absent(target.DataDir), true)
	exits(t, target.Run("", "restore", file), 0, "There is no secret key", "copy the original secret.key to "+targetKey)
	equal(t, "it made no key", absent(targetKey), true)
	mustSucceed(t, os.WriteFile(targetKey, contentOf(t, sourceKey), 0o600))
	target.Start()
	equal(t, "the reply", target.Client(token).Get("/v1/conversations/"+conversation+"/messages").JSON("messages.1.text").Str, "You said: Hello")
}

func TestAServerOnDatabaseURLHoldsOffARestoreAndANewerSchemaEveryCommand(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	exits(t, server.Run("", "restore", firstSchemaDump), 1, "server is running")
	server.Stop()
	// Having only been started, it is still empty.
	server.MustRun("", "restore", firstSchemaDump)
	exits(t, server.Run("", "restore", firstSchemaDump), 1, "not empty")

	server.ExecSQL(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
	for _, args := range [][]string{
		{"serve"}, {"user", "add", "new@example.com"}, {"user", "reset", "member@example.com"}, {"token", "create", "member@example.com"},
		{"import", firstSchemaDump, "--user", "member@example.com"}, {"backup", filepath.Join(t.TempDir(), "backup")}, {"restore", firstSchemaDump},
	} {
		exits(t, server.Run(app.Password, args...), 1, "from a newer Glassbox")
	}
}
