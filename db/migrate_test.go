package db_test

import (
	"strings"
	"sync"
	"testing"

	"glassbox/db"
	"glassbox/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestSimultaneousStartsMigrateOnce(t *testing.T) {
	url := dbtest.URL(t)
	pools := make([]*db.DB, 4)
	for i := range pools {
		var err error
		if pools[i], err = db.Open(url); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = pools[i].Close() })
	}
	var starts sync.WaitGroup
	for _, pool := range pools {
		starts.Go(func() {
			if err := pool.Migrate(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	for what, query := range map[string]string{
		"migrations applied twice": `SELECT count(*) - count(DISTINCT version_id) FROM goose_db_version`,
		"jobs":                     `SELECT count(*) FROM river_job`,
		"locks still held":         `SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'`,
	} {
		var count int
		if err := pools[0].Get(&count, query); err != nil || count != 0 {
			t.Errorf("%s: %d, %v", what, count, err)
		}
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	database := dbtest.New(t)
	database.MustExec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
	if err := database.Migrate(t.Context()); err == nil || !strings.Contains(err.Error(), "upgrade Glassbox") {
		t.Errorf("Migrate = %v", err)
	}
}
