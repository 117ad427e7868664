// Package instance opens what the settings name: the database, ready for use, and the address to serve at.
package instance

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"glassbox/db"
	"glassbox/db/private"
	"glassbox/internal/config"
	"glassbox/internal/problem"
)

const reservedConnections = 3

// Database is a migrated database, and the private Postgres behind it if there is one.
type Database struct {
	*db.DB
	// Reserved is a small pool for frames and leases, which never queue behind requests.
	Reserved *db.DB
	private  *private.Server
	unwatch  func()
}

// ForServer waits for a database that isn't up yet. Only one server may use a private Postgres.
func ForServer(ctx context.Context, settings config.Config, log *slog.Logger) (*Database, error) {
	return open(ctx, settings, log, private.Serve, func(prepare func() error) error {
		err := prepare()
		if !problem.Is(err, problem.Unavailable) {
			return err
		}
		log.Warn("waiting for the database", "cause", problem.From(err).Cause)
		return db.Persist(ctx, prepare)
	})
}

// ForCommand works beside a running server or without one, and fails at once if the database is away.
func ForCommand(ctx context.Context, settings config.Config, log *slog.Logger) (*Database, error) {
	return open(ctx, settings, log, private.Attach, once)
}

// ForDemo makes an empty database, which Close removes. It takes no settings, so it cannot reach real data.
func ForDemo(ctx context.Context, log *slog.Logger) (*Database, error) {
	start := func(ctx context.Context, _ string, log *slog.Logger) (*private.Server, error) {
		server, err := private.Throwaway(ctx, log)
		if err == nil {
			log.Info("started a throwaway Postgres", "url", server.URL())
		}
		return server, err
	}
	return open(ctx, config.Config{}, log, start, once)
}

func once(prepare func() error) error { return prepare() }

type starter func(context.Context, string, *slog.Logger) (*private.Server, error)

func open(ctx context.Context, settings config.Config, log *slog.Logger, start starter, reach func(prepare func() error) error) (_ *Database, err error) {
	d := &Database{}
	defer func() {
		if err != nil {
			_ = d.Close()
		}
	}()
	url := settings.DatabaseURL
	if url == "" {
		if d.private, err = start(ctx, settings.DataDir, log); err != nil {
			return nil, err
		}
		url = d.private.URL()
	}
	if d.DB, err = db.Open(url); err != nil {
		return nil, err
	}
	if d.Reserved, err = d.Reserve(reservedConnections); err != nil {
		return nil, err
	}
	return d, reach(func() error {
		if err := d.PingContext(ctx); err != nil {
			return fmt.Errorf("connect to the database: %w", db.Translate(err))
		}
		return db.Translate(d.Migrate(ctx))
	})
}

// Watch keeps contact with the database until Close, so that a frozen one cannot hold up a shutdown either.
func (d *Database) Watch(log *slog.Logger) *db.Contact {
	contact := db.NewContact(d.DB)
	contact.Log = log
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { contact.Run(ctx) })
	d.unwatch = func() {
		cancel()
		watching.Wait()
	}
	return contact
}

// Close closes the pools, and stops a private Postgres that no other process uses.
func (d *Database) Close() error {
	if d.unwatch != nil {
		d.unwatch()
	}
	for _, pool := range []*db.DB{d.Reserved, d.DB} {
		if pool != nil {
			_ = pool.Close() // It fails only to say goodbye on a connection that an outage broke.
		}
	}
	if d.private != nil {
		return d.private.Close()
	}
	return nil
}
