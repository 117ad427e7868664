package db_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/backupdb"
	"glassbox/db/dbtest"
)

const (
	addAccount      = `INSERT INTO users (email, name, role) VALUES ('member@example.com', 'Member', 'member');`
	addConversation = `INSERT INTO conversations (id, owner_id, title, status_since, created_at, active_at)
		SELECT gen_random_uuid(), id, 'Kept', now(), now(), now() FROM users;`
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, what string, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("%s: the error is %v, want one with %q", what, err, words)
	}
}

func wantContents(t *testing.T, what, url string, want dbtest.Contents) {
	t.Helper()
	if changed := dbtest.ContentsOf(t, url).Differences(want); len(changed) > 0 {
		t.Errorf("%s, these differ: %v", what, changed)
	}
}

func poolOn(t *testing.T, url string) *db.DB {
	pool, err := db.Open(url)
	succeed(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	return pool
}

func migratedTo(t *testing.T, version db.Version) (url string) {
	url = dbtest.URL(t)
	schema, err := poolOn(t, url).LockSchema(t.Context())
	succeed(t, err)
	succeed(t, errors.Join(schema.MigrateTo(t.Context(), version), schema.Unlock()))
	return url
}

func backUp(t *testing.T, url string) ([]byte, backupdb.Manifest) {
	var file bytes.Buffer
	manifest, err := backupdb.Write(t.Context(), poolOn(t, url), &file)
	succeed(t, err)
	return file.Bytes(), manifest
}

func restore(t *testing.T, file []byte, url string) (leftOut []string, err error) {
	backup, err := backupdb.Verify(t.Context(), bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	return backup.Restore(t.Context(), poolOn(t, url))
}

func TestEveryTypeSurvivesWhateverTheSettingsAndWithNoSuperuser(t *testing.T) {
	t.Parallel()
	const table = `CREATE TABLE "later ""table""" (
		id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "order" int REFERENCES "later ""table""", twice int GENERATED ALWAYS AS (id * 2) STORED,
		text text, bytes bytea, exact numeric, float float8, small float4, texts text[], grid int[], document jsonb, documents jsonb[], raw json,
		words tsvector, at timestamptz, day date, span interval, bits bit(8), yes boolean)`
	sourceURL, targetURL := dbtest.MigratedURL(t), dbtest.URL(t)
	source := poolOn(t, sourceURL)
	source.MustExec(addAccount + addConversation + table + `;
		INSERT INTO "later ""table""" VALUES
			(DEFAULT, 2, DEFAULT, E'a\tb\r\nc\\n é😀\\', '\x005c0a0dff', 1.2300, 0.1::float8 + 0.2, 1e-45, '{"NULL",NULL,"a,\"b\\",""}', '[0:1][2:3]={{1,2},{3,NULL}}',
				'{"a": [1.10, "\n\\"]}', ARRAY['{"b": null}'::jsonb], '{ "b":1,  "a":2 }', $$'it''s':1A,3 'a\\b' 'two words':2$$,
				'1883-02-03 04:05:06.123456+00', '2001-02-03', '-1 day -2 hours', '00100101', true),
			(DEFAULT, 1, DEFAULT, '\N', '', 'NaN', '-0', 'Infinity', '{}', '{}', 'null', '{}', '0', '', '-infinity', '0044-03-15 BC', '-1 year +3 seconds', '00000000', false);
		INSERT INTO "later ""table""" (text) VALUES ('\.'), (''), (NULL), (repeat(E'long\n', 100000)), ('gone');
		DELETE FROM "later ""table""" WHERE text = 'gone'`)

	owner := "owner_" + strings.ToLower(rand.Text())
	admin := poolOn(t, targetURL)
	admin.MustExec(`CREATE ROLE ` + owner + ` LOGIN; GRANT CREATE ON SCHEMA public TO ` + owner)
	asOwner := strings.Replace(targetURL, "user=glassbox", "user="+owner, 1)
	poolOn(t, asOwner).MustExec(table)
	for pool, settings := range map[*db.DB][]string{
		source: {`extra_float_digits = -5`, `IntervalStyle = sql_standard`, `bytea_output = escape`, `TimeZone = 'Asia/Kolkata'`},
		admin:  {`array_nulls = off`, `IntervalStyle = iso_8601`, `TimeZone = 'America/Sao_Paulo'`, `DateStyle = 'SQL, DMY'`},
	} {
		var name string
		succeed(t, pool.Get(&name, `SELECT current_database()`))
		for _, setting := range settings {
			pool.MustExec(`ALTER DATABASE ` + name + ` SET ` + setting)
		}
	}

	file, _ := backUp(t, sourceURL)
	_, err := restore(t, file, asOwner)
	succeed(t, err)
	wantContents(t, "after the restore", targetURL, dbtest.ContentsOf(t, sourceURL))
	var restorer string
	if succeed(t, admin.Get(&restorer, `SELECT tableowner FROM pg_tables WHERE tablename = 'users'`)); restorer != owner {
		t.Errorf("the restore ran as %s", restorer)
	}

	leftOut, err := restore(t, file, dbtest.MigratedURL(t))
	if err != nil || !slices.Equal(leftOut, []string{`later "table"`}) {
		t.Errorf("where no migration makes that table, the restore left out %q: %v", leftOut, err)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestASlowBackupHoldsOneMomentAndKeepsNothingWaiting(t *testing.T) {
	t.Parallel()
	url := dbtest.MigratedURL(t)
	database := poolOn(t, url)
	database.MustExec(addAccount + addConversation)
	before := dbtest.ContentsOf(t, url)
	meanwhile := sync.OnceFunc(func() {
		database.MustExec(`DELETE FROM users`)
		starting, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		succeed(t, database.Migrate(starting))
		// The pool's transactions may be idle for 5 s.
		time.Sleep(5500 * time.Millisecond)
	})
	var file bytes.Buffer
	_, err := backupdb.Write(t.Context(), database, io.MultiWriter(&file, writerFunc(func(p []byte) (int, error) {
		meanwhile()
		return len(p), nil
	})))
	succeed(t, err)
	_, err = restore(t, file.Bytes(), url)
	succeed(t, err)
	wantContents(t, "after the restore", url, before)

	_, err = backupdb.Write(t.Context(), database, writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC }))
	wantRefusal(t, "a full disk", err, "no space left")
}

func TestBadBackupsAndFullInstancesAreRefusedAndNothingChanges(t *testing.T) {
	t.Parallel()
	sourceURL, url := dbtest.MigratedURL(t), dbtest.MigratedURL(t)
	poolOn(t, sourceURL).MustExec(addAccount + addConversation)
	good, manifest := backUp(t, sourceURL)
	text := dbtest.BackupText(t, good)
	edited := func(old, replacement string) []byte {
		return dbtest.BackupOf(t, strings.Replace(text, old, replacement, 1))
	}
	account := text[strings.LastIndex(text[:strings.Index(text, "member@")], "\n")+1:]
	account = account[:strings.Index(account, "\n")+1]
	empty := dbtest.ContentsOf(t, url)
	for _, c := range []struct {
		what  string
		file  []byte
		words string
	}{
		{"an empty file", nil, "not a Glassbox backup"},
		{"a dump of another tool", []byte("-- PostgreSQL database dump"), "not a Glassbox backup"},
		{"another gzip", dbtest.Gzipped(t, "-- PostgreSQL database dump"), "not a Glassbox backup"},
		{"no checksum", dbtest.Gzipped(t, text), "cut short"},
		{"a wrong checksum", dbtest.Gzipped(t, text+"sha256 00\n"), "damaged"},
		{"two backups in one", slices.Concat(good, good), "damaged"},
		{"a newer format", edited("backup 1", "backup 2"), "upgrade Glassbox"},
		{"a newer schema", edited(fmt.Sprint(`"own":`, manifest.Schema.Own), fmt.Sprint(`"own":`, manifest.Schema.Own+1)), "upgrade Glassbox"},
		{"a newer job queue", edited(fmt.Sprint(`"jobs":`, manifest.Schema.Jobs), fmt.Sprint(`"jobs":`, manifest.Schema.Jobs+1)), "upgrade Glassbox"},
		{"a row that Postgres refuses", edited("\tmember\t", "\tking\t"), "nothing was restored: the table users"},
		{"a reference to nothing", edited(account, ""), "nothing was restored"},
	} {
		_, err := restore(t, c.file, url)
		wantRefusal(t, c.what, err, c.words)
	}
	// The first ten bytes are gzip's header, most of which means nothing.
	for at := 10; at < len(good); at += 7 {
		_, err := backupdb.Verify(t.Context(), bytes.NewReader(good[:at]))
		wantRefusal(t, fmt.Sprint("a cut at byte ", at), err, "cut short")
		damaged := slices.Clone(good)
		damaged[at] ^= 0xff
		// Now and then the changed byte unpacks to the same text.
		if _, err = backupdb.Verify(t.Context(), bytes.NewReader(damaged)); err != nil || dbtest.BackupText(t, damaged) != text {
			wantRefusal(t, fmt.Sprint("damage at byte ", at), err, "backup")
		}
	}
	wantContents(t, "after the refusals", url, empty)

	_, err := restore(t, good, url)
	succeed(t, err)
	poolOn(t, url).MustExec(addConversation)
	full := dbtest.ContentsOf(t, url)
	_, err = restore(t, good, url)
	wantRefusal(t, "a second restore", err, "not empty (its table users has rows)")
	wantContents(t, "after a second restore", url, full)

	nothing := dbtest.URL(t)
	untouched := dbtest.ContentsOf(t, nothing)
	_, err = backupdb.Write(t.Context(), poolOn(t, nothing), io.Discard)
	wantRefusal(t, "a backup of an empty database", err, "holds no Glassbox")
	wantContents(t, "after it", nothing, untouched)
}

func TestAnOlderDatabaseIsBackedUpAsItIsAndMigratedOnceRestored(t *testing.T) {
	t.Parallel()
	older := db.Version{Own: 10, Jobs: 6}
	sourceURL, url := migratedTo(t, older), dbtest.MigratedURL(t)
	source := poolOn(t, sourceURL)
	source.MustExec(addAccount + addConversation + `INSERT INTO river_job (kind, args, max_attempts) VALUES ('import', '{}', 3)`)
	before := dbtest.ContentsOf(t, sourceURL)
	file, manifest := backUp(t, sourceURL)
	if wantContents(t, "after the backup", sourceURL, before); manifest.Schema != older {
		t.Errorf("the backup has version %s", manifest.Schema)
	}

	const notOurs = `CREATE FUNCTION notes() RETURNS int LANGUAGE sql AS 'SELECT 1'; CREATE TABLE notes (id serial)`
	poolOn(t, url).MustExec(notOurs)
	_, err := restore(t, file, url)
	succeed(t, err)
	succeed(t, source.Migrate(t.Context()))
	source.MustExec(notOurs)
	wantContents(t, "between an upgrade and a restore", url, dbtest.ContentsOf(t, sourceURL))
}

func TestANewerDatabaseIsRefusedBeforeAnyChange(t *testing.T) {
	t.Parallel()
	good, _ := backUp(t, dbtest.MigratedURL(t))
	for _, newer := range []string{
		`INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`,
		`INSERT INTO river_migration (line, version) VALUES ('main', 99999)`,
	} {
		// The other migrator has work to do, and must not do it.
		url := migratedTo(t, db.Version{Own: 1, Jobs: 5})
		database := poolOn(t, url)
		database.MustExec(newer)
		before := dbtest.ContentsOf(t, url)
		wantRefusal(t, "migrating", database.Migrate(t.Context()), "upgrade Glassbox")
		_, err := backupdb.Write(t.Context(), database, io.Discard)
		wantRefusal(t, "a backup", err, "upgrade Glassbox")
		_, err = restore(t, good, url)
		wantRefusal(t, "a restore", err, "upgrade Glassbox")
		wantContents(t, "after the refusals", url, before)
	}
}

// The end-to-end tests open each record of this dump.
func TestTheFirstSchemasDumpHasARowInEveryTable(t *testing.T) {
	t.Parallel()
	const advice = "A released migration never changes: add a new one. Before the first release, run make first-schema."
	transient := []string{"presence", "river_leader", "river_notification"}
	file, err := os.ReadFile("testdata/first-schema.backup")
	succeed(t, err)
	dump, err := backupdb.Verify(t.Context(), bytes.NewReader(file))
	succeed(t, err)
	if _, now := backUp(t, migratedTo(t, dump.Schema)); !reflect.DeepEqual(now.Tables, dump.Tables) {
		t.Fatalf("the migrations up to %s no longer make the dump's tables and columns. %s", dump.Schema, advice)
	}
	rows := strings.SplitN(dbtest.BackupText(t, file), "\n", 3)[2]
	for _, table := range dump.Tables {
		if strings.HasPrefix(rows, "\\.\n") && !slices.Contains(transient, table.Name) {
			t.Errorf("the table %s has no row", table.Name)
		}
		_, rows, _ = strings.Cut("\n"+rows, "\n\\.\n")
	}
}
