package db_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/dbtest"
)

func TestLongStatementsThatFillThePoolsAreNoOutage(t *testing.T) {
	t.Parallel()
	general, err := db.Open(dbtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	reserved, err := general.Reserve(1)
	if err != nil {
		t.Fatal(err)
	}
	contact := db.NewContact(reserved)
	ctx, stop := context.WithCancel(t.Context())
	var watching, statements sync.WaitGroup
	watching.Go(func() { contact.Run(ctx) })
	t.Cleanup(func() {
		stop()
		watching.Wait()
		_, _ = general.Close(), reserved.Close()
	})

	// Both outlast the silence that counts as an outage, and the first also the reserved pool's patience.
	for pool, seconds := range map[*db.DB]int{general: 9, reserved: 4} {
		for range pool.Stats().MaxOpenConnections {
			statements.Go(func() {
				if _, err := pool.ExecContext(ctx, `SELECT pg_sleep($1)`, seconds); err != nil {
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
