package db_test

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/dbtest"
)

func watch(t *testing.T, pool *db.DB) *db.Contact {
	contact := db.NewContact(pool)
	var watching sync.WaitGroup
	watching.Go(func() { contact.Run(t.Context()) })
	t.Cleanup(watching.Wait)
	return contact
}

func TestAFullDatabaseIsAnOutageOnlyForAProcessWithNoConnection(t *testing.T) {
	t.Parallel()
	url, role := dbtest.URL(t), "limited_"+strings.ToLower(rand.Text())
	admin := poolOn(t, url)
	admin.MustExec(`CREATE ROLE ` + role + ` LOGIN CONNECTION LIMIT 1`)
	pool := poolOn(t, strings.Replace(url, "user=glassbox", "user="+role, 1))
	succeed(t, pool.PingContext(t.Context()))
	contact := watch(t, pool)
	waitUntilAwayIs := func(want bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); contact.Away() != want; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("Away is still %t", !want)
			}
			_ = pool.PingContext(t.Context())
		}
	}

	if _, err := pool.ExecContext(t.Context(), `SELECT pg_sleep(2)`); err != nil || contact.Away() {
		t.Fatalf("with the last connection in its hands, Away is %t and a statement gave %v", contact.Away(), err)
	}
	admin.MustExec(`ALTER ROLE ` + role + ` CONNECTION LIMIT 0`)
	admin.MustExec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = $1`, role)
	waitUntilAwayIs(true)
	admin.MustExec(`ALTER ROLE ` + role + ` CONNECTION LIMIT -1`)
	waitUntilAwayIs(false)
}

func TestLongStatementsThatFillThePoolsAreNoOutage(t *testing.T) {
	t.Parallel()
	general := poolOn(t, dbtest.URL(t))
	reserved, err := general.Reserve(1)
	succeed(t, err)
	t.Cleanup(func() { _ = reserved.Close() })
	contact := watch(t, reserved)
	var statements sync.WaitGroup

	// Both outlast the silence that counts as an outage, and the first also the reserved pool's patience.
	for pool, seconds := range map[*db.DB]int{general: 9, reserved: 4} {
		for range pool.Stats().MaxOpenConnections {
			statements.Go(func() {
				if _, err := pool.ExecContext(t.Context(), `SELECT pg_sleep($1)`, seconds); err != nil {
					t.Errorf("a statement of %d s: %v", seconds, err)
				}
			})
		}
	}
	statements.Wait()
	if unbroken := contact.Unbroken(); contact.Away() || unbroken < 9*time.Second {
		t.Errorf("contact has lasted only %s", unbroken)
	}
}
