package db

import (
	"context"
	"sync"
	"time"
)

const (
	pingEvery = 400 * time.Millisecond
	// A longer silence means that the database, or this process, stood still.
	silenceLimit = 3 * time.Second
)

// Contact knows whether the database answers. Asking it never waits, even on a frozen database.
type Contact struct {
	db *DB

	mu sync.Mutex
	// last is zero after a failure.
	since, last time.Time
}

// NewContact watches a database that has just answered.
func NewContact(database *DB) *Contact {
	now := time.Now()
	return &Contact{db: database, since: now, last: now}
}

// Run keeps asking until ctx ends.
func (c *Contact) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingEvery):
		}
		_, err := c.db.ExecContext(context.WithoutCancel(ctx), `SELECT`)
		c.mu.Lock()
		now := time.Now()
		if now.Sub(c.last) > silenceLimit {
			c.since = now
		}
		if c.last = now; err != nil {
			c.last = time.Time{}
		}
		c.mu.Unlock()
	}
}

// Unbroken is how long the database has answered without a gap. It is 0 while it is away.
func (c *Contact) Unbroken() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.last) > silenceLimit {
		return 0
	}
	return time.Since(c.since)
}

// Away reports whether the database has stopped answering.
func (c *Contact) Away() bool { return c.Unbroken() == 0 }
