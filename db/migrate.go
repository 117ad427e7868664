package db

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrationLock is "glassbox" in ASCII.
const migrationLock int64 = 0x676c617373626f78

// Migrate brings our schema and the job queue's up to date. Processes that start together take turns.
func (d *DB) Migrate(ctx context.Context) (err error) {
	holder, err := d.Conn(ctx)
	if err != nil {
		return fmt.Errorf("connect to migrate: %w", err)
	}
	defer func() { _ = holder.Close() }()
	if _, err := holder.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, migrationLock); err != nil {
		return fmt.Errorf("wait for other processes to migrate: %w", err)
	}
	defer func() {
		_, unlocking := holder.ExecContext(context.WithoutCancel(ctx), `SELECT pg_advisory_unlock($1)`, migrationLock)
		err = errors.Join(err, unlocking)
	}()
	if err := d.migrateJobs(ctx); err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	return d.migrateOwn(ctx)
}

func (d *DB) migrateJobs(ctx context.Context) error {
	migrator, err := rivermigrate.New(riverdatabasesql.New(d.DB.DB), nil)
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

func (d *DB) migrateOwn(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, d.DB.DB, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the schema version: %w", err)
	}
	if stored > known {
		return fmt.Errorf("the database has schema version %d, from a newer Glassbox than this one (version %d): upgrade Glassbox", stored, known)
	}
	return nil
}
