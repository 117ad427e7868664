package dbtest_test

import (
	"testing"

	"glassbox/db"
	"glassbox/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func open(t *testing.T, url string) *db.DB {
	t.Helper()
	pool, err := db.Open(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pool.Close() })
	return pool
}

func tables(t *testing.T, pool *db.DB) (count int) {
	t.Helper()
	if err := pool.Get(&count, `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`); err != nil {
		t.Fatal(err)
	}
	return count
}

func TestNewIsMigratedAndApart(t *testing.T) {
	first := dbtest.New(t)
	migrated := tables(t, first)
	if migrated == 0 {
		t.Fatal("a new database has no tables")
	}
	first.MustExec(`CREATE TABLE extra ()`)
	if got := tables(t, dbtest.New(t)); got != migrated {
		t.Errorf("the next database has %d tables, want %d", got, migrated)
	}
}

func TestURLIsEmpty(t *testing.T) {
	if got := tables(t, open(t, dbtest.URL(t))); got != 0 {
		t.Errorf("an empty database has %d tables", got)
	}
}

func TestDatabaseEndsWithItsTestEvenIfInUse(t *testing.T) {
	var pool *db.DB
	t.Run("owner", func(owner *testing.T) {
		pool = open(t, dbtest.URL(owner))
		if err := pool.Ping(); err != nil {
			owner.Fatal(err)
		}
	})
	if err := pool.Ping(); err == nil {
		t.Error("the database outlived its test")
	}
}
