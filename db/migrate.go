package db

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrationLock is "glassbox" in ASCII.
const migrationLock int64 = 0x676c617373626f78

// The tables that say which migrations have run.
const (
	OwnVersions  = "goose_db_version"
	JobsVersions = "river_migration"
)

// Version counts the migrations that made a schema: ours, and the job queue's. It is zero for an empty database.
type Version struct {
	Own  int `json:"own"`
	Jobs int `json:"jobs"`
}

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Own, v.Jobs) }

// Exceeds reports whether v has a migration that other lacks.
func (v Version) Exceeds(other Version) bool { return v.Own > other.Own || v.Jobs > other.Jobs }

// RefuseNewer fails for a version that this program does not know. Its subject is what has that version.
func (v Version) RefuseNewer(subject string) error {
	latest, err := LatestVersion()
	if err == nil && v.Exceeds(latest) {
		return fmt.Errorf("%s has schema version %s, from a newer Glassbox than this one (%s), so nothing was changed: upgrade Glassbox", subject, v, latest)
	}
	return err
}

// LatestVersion is the one that Migrate leads to.
func LatestVersion() (Version, error) {
	own, jobs, err := scripts()
	return Version{Own: len(own), Jobs: len(jobs)}, err
}

// scripts gives the SQL of each migration. Both kinds are numbered from 1, with no gaps.
func scripts() (own, jobs []string, err error) {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return nil, nil, err
	}
	for i, name := range names {
		if number, err := goose.NumericComponent(name); err != nil || number != int64(i+1) {
			return nil, nil, fmt.Errorf("%s should have the number %d", name, i+1)
		}
		script, err := migrations.ReadFile(name)
		if err != nil {
			return nil, nil, err
		}
		own = append(own, string(script))
	}
	migrator, err := rivermigrate.New(riverdatabasesql.New(nil), nil)
	if err != nil {
		return nil, nil, err
	}
	for _, migration := range migrator.AllVersions() {
		jobs = append(jobs, migration.SQLUp)
	}
	return own, jobs, nil
}

// Migrate brings our schema and the job queue's up to date. Processes that start together take turns.
func (d *DB) Migrate(ctx context.Context) (err error) {
	schema, err := d.LockSchema(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, schema.Unlock()) }()
	return schema.Migrate(ctx)
}

// Schema is the right to migrate a database, which one process has at a time.
type Schema struct {
	// Version is what the database has now.
	Version Version
	db      *DB
	holder  *sqlx.Conn
}

// LockSchema waits for that right. It refuses a database from a newer Glassbox.
func (d *DB) LockSchema(ctx context.Context) (*Schema, error) {
	holder, err := d.Connx(ctx)
	if err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	s := &Schema{db: d, holder: holder}
	if _, err = holder.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, migrationLock); err != nil {
		_ = holder.Close()
		return nil, fmt.Errorf("wait for other processes to migrate: %w", err)
	}
	if err = s.readVersion(ctx); err == nil {
		err = s.Version.RefuseNewer("the database")
	}
	if err != nil {
		return nil, errors.Join(err, s.Unlock())
	}
	return s, nil
}

// Unlock does nothing the second time.
func (s *Schema) Unlock() error {
	_, err := s.holder.ExecContext(context.Background(), `SELECT pg_advisory_unlock($1)`, migrationLock)
	if errors.Is(err, sql.ErrConnDone) {
		return nil
	}
	_ = s.holder.Close()
	return err
}

// readVersion asks neither migrator, since goose would create its table to answer.
func (s *Schema) readVersion(ctx context.Context) error {
	highest := func(into *int, column, table string) error {
		var exists bool
		if err := s.holder.GetContext(ctx, &exists, `SELECT to_regclass($1) IS NOT NULL`, table); err != nil || !exists {
			return err
		}
		return s.holder.GetContext(ctx, into, `SELECT coalesce(max(`+column+`), 0) FROM `+table)
	}
	if err := errors.Join(highest(&s.Version.Own, "version_id", OwnVersions), highest(&s.Version.Jobs, "version", JobsVersions)); err != nil {
		return fmt.Errorf("read the schema version: %w", err)
	}
	return nil
}

// Migrate goes to the latest version.
func (s *Schema) Migrate(ctx context.Context) error {
	latest, err := LatestVersion()
	if err != nil {
		return err
	}
	return s.MigrateTo(ctx, latest)
}

// MigrateTo runs the migrations up to a version that have not run yet.
func (s *Schema) MigrateTo(ctx context.Context, target Version) error {
	if target.Jobs > s.Version.Jobs {
		if err := s.migrateJobs(ctx, target.Jobs); err != nil {
			return fmt.Errorf("migrate the job queue: %w", err)
		}
		s.Version.Jobs = target.Jobs
	}
	if target.Own > s.Version.Own {
		if err := s.migrateOwn(ctx, target.Own); err != nil {
			return fmt.Errorf("migrate the database: %w", err)
		}
		s.Version.Own = target.Own
	}
	return nil
}

func (s *Schema) migrateJobs(ctx context.Context, target int) error {
	migrator, err := rivermigrate.New(riverdatabasesql.New(s.db.DB.DB), nil)
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: target})
	return err
}

func (s *Schema) migrateOwn(ctx context.Context, target int) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, s.db.DB.DB, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.UpTo(ctx, int64(target))
	return err
}

// namedObject finds the names that a migration gives. River's come after a comment.
var namedObject = regexp.MustCompile(`(?:TABLE|VIEW|FUNCTION|TYPE|SEQUENCE|RENAME TO)\s+(?:IF NOT EXISTS\s+)?(?:/\*.*?\*/)?(\w+)`)

// Erase drops all that migrations made, with its rows, and leaves whatever else the database holds.
func (s *Schema) Erase(ctx context.Context) error {
	own, jobs, err := scripts()
	if err != nil {
		return err
	}
	names := []string{OwnVersions}
	for _, match := range namedObject.FindAllStringSubmatch(strings.Join(append(own, jobs...), "\n"), -1) {
		names = append(names, match[1])
	}
	var drops string
	err = s.holder.GetContext(ctx, &drops, `
		SELECT coalesce(string_agg(format('DROP %s IF EXISTS %s CASCADE', o.type, o.identity), ';'), '')
		FROM pg_depend d, pg_identify_object(d.classid, d.objid, 0) o
		WHERE d.refclassid = 'pg_namespace'::regclass AND d.refobjid = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
			AND substring(o.identity FROM '[.]"?([[:alnum:]_]+)') = ANY($1)
			AND NOT EXISTS (SELECT FROM pg_depend e WHERE (e.classid, e.objid, e.deptype) = (d.classid, d.objid, 'e'))`, pq.Array(names))
	if err == nil {
		// Statements that are sent together are one transaction.
		_, err = s.holder.ExecContext(ctx, drops)
	}
	if err != nil {
		return fmt.Errorf("erase the schema: %w", err)
	}
	s.Version = Version{}
	return nil
}
