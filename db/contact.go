package db

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	pingEvery = 400 * time.Millisecond
	// A longer silence means that the database, or this process, stood still.
	silenceLimit = 3 * time.Second
	// Silence is counted in beats, so that time in which this process stood still is not held against the database.
	beat = 200 * time.Millisecond

	tooManyConnections = "53300"
)

// Contact knows whether the database answers, by a connection that nothing else queues for. While it
// does not, every statement of this process fails at once, those under way included. For as long as it
// does, a statement may take any time.
type Contact struct {
	// Log hears when the database goes and comes back. Set it before Run.
	Log *slog.Logger
	db  *DB

	mu sync.Mutex
	// last is by the wall clock, which like the database's leases runs on while the machine sleeps.
	since, last time.Time
}

// NewContact watches a database that has just answered.
func NewContact(database *DB) *Contact {
	now := time.Now()
	return &Contact{Log: slog.New(slog.DiscardHandler), db: database, since: now, last: now.Round(0)}
}

// Run keeps asking until ctx ends.
func (c *Contact) Run(ctx context.Context) {
	own, err := open(c.db.url, 1, dialer{link: c.db.link, scout: true, patience: reservedPatience})
	if err != nil {
		c.Log.Error("cannot watch the database", "error", err)
		return
	}
	defer func() { _ = own.Close() }()
	for ticks := time.Tick(pingEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			c.ask(ctx, own)
		}
	}
}

func (c *Contact) ask(ctx context.Context, own *DB) {
	answer := make(chan error, 1)
	go func() {
		_, err := own.ExecContext(context.WithoutCancel(ctx), `SELECT`)
		if err != nil && !c.Away() {
			// One broken connection is not yet an outage.
			_, err = own.ExecContext(context.WithoutCancel(ctx), `SELECT`)
		}
		answer <- err
	}()
	for silence := beat; ; silence += beat {
		select {
		case <-ctx.Done():
			return
		case err := <-answer:
			c.note(err)
			return
		case <-time.After(beat):
			if silence == silenceLimit {
				c.note(errAway)
			}
		}
	}
}

func (c *Contact) note(err error) {
	wasAway := c.Away()
	// A database that is full still serves the connections that it has, and cutting them would give their places away.
	full := !wasAway && sqlState(err) == tooManyConnections && c.db.Stats().OpenConnections > 0
	if err != nil && !full {
		if !wasAway {
			c.db.link.cut()
			c.Log.Warn("lost the database", "cause", err)
		}
		return
	}
	c.mu.Lock()
	now := time.Now()
	gap := now.Sub(c.last)
	if c.last = now.Round(0); wasAway || gap > silenceLimit {
		c.since = now
	}
	c.mu.Unlock()
	if wasAway {
		c.db.link.mend()
		c.Log.Info("the database is back", "after", gap.Round(100*time.Millisecond))
	}
}

// Unbroken is how long the database has answered without a gap. It is 0 while it is away.
func (c *Contact) Unbroken() time.Duration {
	if c.Away() {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.last) > silenceLimit {
		return 0
	}
	return time.Since(c.since)
}

// Away reports whether the database has stopped answering. It never waits, even on a frozen database.
func (c *Contact) Away() bool { return c.db.link.isDown() }
