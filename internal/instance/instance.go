// Package instance opens what the settings name: the database, ready for use, and the address to serve at.
package instance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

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
}

// ForServer waits for a database that isn't up yet. Only one server may use a private Postgres.
func ForServer(ctx context.Context, settings config.Config, log *slog.Logger) (*Database, error) {
	return open(ctx, settings, log, private.Serve, func(ping func() error) error {
		err := ping()
		if !problem.Is(err, problem.Unavailable) {
			return err
		}
		log.Warn("waiting for the database", "cause", errors.Unwrap(err))
		return db.Persist(ctx, ping)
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

func once(ping func() error) error { return ping() }

type starter func(context.Context, string, *slog.Logger) (*private.Server, error)

func open(ctx context.Context, settings config.Config, log *slog.Logger, start starter, reach func(ping func() error) error) (_ *Database, err error) {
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
	if err := reach(func() error { return db.Translate(d.PingContext(ctx)) }); err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	return d, d.Migrate(ctx)
}

// Close closes the pools, and stops a private Postgres that no other process uses.
func (d *Database) Close() (err error) {
	for _, pool := range []*db.DB{d.Reserved, d.DB} {
		if pool != nil {
			err = errors.Join(err, pool.Close())
		}
	}
	if d.private != nil {
		err = errors.Join(err, d.private.Close())
	}
	return err
}
