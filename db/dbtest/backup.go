package dbtest

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"glassbox/db"
)

// BackupText unpacks a backup, and leaves off its checksum.
func BackupText(t testing.TB, backup []byte) string {
	t.Helper()
	packed, err := gzip.NewReader(bytes.NewReader(backup))
	check(t, err)
	text, err := io.ReadAll(packed)
	check(t, err)
	return string(text[:bytes.LastIndex(text, []byte("sha256 "))])
}

// BackupOf undoes BackupText.
func BackupOf(t testing.TB, text string) []byte {
	t.Helper()
	return Gzipped(t, fmt.Sprintf("%ssha256 %x\n", text, sha256.Sum256([]byte(text))))
}

// Gzipped packs any text.
func Gzipped(t testing.TB, text string) []byte {
	t.Helper()
	var file bytes.Buffer
	packed := gzip.NewWriter(&file)
	_, err := io.WriteString(packed, text)
	check(t, err)
	check(t, packed.Close())
	return file.Bytes()
}

// Contents holds, by name, each table's rows and each sequence's state, and the definitions of all else.
type Contents map[string]string

// ContentsOf reads rows in Postgres's binary form, which neither a setting nor a backup has a part in.
func ContentsOf(t testing.TB, url string) Contents {
	t.Helper()
	pool, err := db.Open(url)
	check(t, err)
	defer func() { _ = pool.Close() }()
	var parts []struct{ Name, Query string }
	check(t, pool.Select(&parts, `
		SELECT relname AS name, CASE
			WHEN relkind = 'S' THEN format('SELECT (last_value, is_called)::text FROM %I', relname)
			WHEN relname IN ($1, $2) THEN format('SELECT count(*)::text FROM %I', relname)
			ELSE format('SELECT md5(%s) FROM %I t', (
				-- A row's form as a whole holds the ids of its columns' types, which differ between databases.
				SELECT string_agg(format('coalesce(md5(%s(t.%I)), ''null'')', typsend, attname), ' || ')
				FROM pg_attribute JOIN pg_type y ON y.oid = atttypid WHERE attrelid = c.oid AND attnum > 0), relname) END AS query
		FROM pg_class c WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'S')
		UNION ALL VALUES
			('constraints', 'SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = ''public''::regnamespace'),
			('indexes', 'SELECT indexdef FROM pg_indexes WHERE schemaname = ''public'''),
			('triggers', 'SELECT tgname || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal'),
			('functions', 'SELECT proname FROM pg_proc WHERE pronamespace = ''public''::regnamespace')`, db.OwnVersions, db.JobsVersions))
	contents := Contents{}
	for _, part := range parts {
		var rows []string
		check(t, pool.Select(&rows, part.Query))
		slices.Sort(rows)
		contents[part.Name] = strings.Join(rows, "\n")
	}
	return contents
}

// Differences names the parts that are not the same in both.
func (c Contents) Differences(other Contents) []string {
	all := maps.Clone(c)
	maps.Copy(all, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		_, here := c[name]
		_, there := other[name]
		return here && there && c[name] == other[name]
	})
}
