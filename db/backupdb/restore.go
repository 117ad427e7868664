package backupdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
)

// ErrServing is the error of Restore while a server uses the database.
var ErrServing = errors.New("a Glassbox server is running on this instance: stop it, and restore again")

// filledByStarting are the tables, beside the job queue's, that can have rows before there is an account.
// A restore replaces no other row.
var filledByStarting = []string{"account_links", "direct_providers", "instance", "limits", "sessions", "sign_in_throttles"}

// Backup is a file that is whole, and that this Glassbox can restore.
type Backup struct {
	Manifest
	file io.ReadSeeker
}

// Verify reads all of a file, and needs no database.
func Verify(ctx context.Context, file io.ReadSeeker) (*Backup, error) {
	r, err := newReader(file)
	if err != nil {
		return nil, err
	}
	for range r.Tables {
		if err := r.table(func([]byte) error { return ctx.Err() }); err != nil {
			return nil, err
		}
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	if err := r.Schema.RefuseNewer("the backup"); err != nil {
		return nil, err
	}
	return &Backup{Manifest: r.Manifest, file: file}, nil
}

// Restore fills an empty database in one transaction, at the backup's version, and then migrates it. Servers and
// commands that start meanwhile wait. It passes over the tables that something else had put beside ours, and names them.
func (b *Backup) Restore(ctx context.Context, database *db.DB) (leftOut []string, err error) {
	schema, err := database.LockSchema(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = schema.Unlock() }()
	if err := errors.Join(refuseServer(ctx, database), refuseRows(ctx, database)); err != nil {
		return nil, err
	}
	if schema.Version.Exceeds(b.Schema) {
		if err := schema.Erase(ctx); err != nil {
			return nil, err
		}
	}
	if err := schema.MigrateTo(ctx, b.Schema); err != nil {
		return nil, err
	}
	if leftOut, err = b.load(ctx, database); err != nil {
		return nil, fmt.Errorf("nothing was restored: %w", err)
	}
	if err := schema.Migrate(ctx); err != nil {
		return leftOut, fmt.Errorf("the backup is restored, and the next start will try again to upgrade it: %w", err)
	}
	return leftOut, nil
}

// refuseServer knows a server by its connection for notices, which is open for as long as it runs and is used for nothing else.
func refuseServer(ctx context.Context, q sqlx.QueryerContext) error {
	var serving bool
	err := sqlx.GetContext(ctx, q, &serving, `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND query = $1)`,
		"LISTEN "+pq.QuoteIdentifier(db.Channel))
	if serving {
		return ErrServing
	}
	return err
}

func refuseRows(ctx context.Context, q sqlx.QueryerContext) error {
	tables, err := listTables(ctx, q)
	if err != nil {
		return err
	}
	// Backwards, so that the table named is likely to be users.
	for _, table := range slices.Backward(tables) {
		if slices.Contains(filledByStarting, table.Name) || strings.HasPrefix(table.Name, "river_") {
			continue
		}
		var filled bool
		if err := sqlx.GetContext(ctx, q, &filled, `SELECT EXISTS (SELECT FROM `+pq.QuoteIdentifier(table.Name)+`)`); err != nil {
			return err
		} else if filled {
			return fmt.Errorf("this instance is not empty (its table %s has rows), so nothing was changed: "+
				"restore into a new GLASSBOX_DATA_DIR, or give DATABASE_URL a new database", table.Name)
		}
	}
	return nil
}

func (b *Backup) load(ctx context.Context, database *db.DB) (leftOut []string, err error) {
	file, err := newReader(b.file)
	if err != nil {
		return nil, err
	}
	tx, err := begin(ctx, database, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	tables, err := listTables(ctx, tx)
	if err != nil {
		return nil, err
	}
	here := namesOf(tables)
	resume, err := makeRoom(ctx, tx, here)
	if err != nil {
		return nil, err
	}
	for _, table := range file.Tables {
		if slices.Contains(here, table.Name) {
			err = copyIn(ctx, tx, table, file)
		} else {
			leftOut, err = append(leftOut, table.Name), file.table(func([]byte) error { return ctx.Err() })
		}
		if err != nil {
			return nil, fmt.Errorf("the table %s: %w", table.Name, err)
		}
	}
	if err := file.finish(); err != nil {
		return nil, err
	}
	for _, s := range file.Sequences {
		// One that is not here has no class, and setval then does nothing.
		if _, err := tx.ExecContext(ctx, `SELECT setval(to_regclass(quote_ident($1)), $2, $3)`, s.Name, s.Value, s.Called); err != nil {
			return nil, err
		}
	}
	if _, err := tx.ExecContext(ctx, `ANALYZE `+quoted(here, "")+`;`+resume); err != nil {
		return nil, err
	}
	// A server that had just migrated may not have been listening yet at the first look.
	if err := refuseServer(ctx, tx); err != nil {
		return nil, err
	}
	return leftOut, tx.Commit()
}

// makeRoom empties the tables and sets aside their foreign keys and triggers, which their owner may do. It returns the
// statements that bring those back, and so check every reference at once.
func makeRoom(ctx context.Context, tx *sqlx.Tx, tables []string) (resume string, err error) {
	if _, err := tx.ExecContext(ctx, `LOCK `+quoted(tables, "")); err != nil {
		return "", err
	}
	// A command that began before the restore may have added some since.
	if err := refuseRows(ctx, tx); err != nil {
		return "", err
	}
	var suspend string
	err = tx.QueryRowContext(ctx, relations+`
		SELECT string_agg(format('ALTER TABLE %I %s', name, suspend), ';'), string_agg(format('ALTER TABLE %I %s', name, resume), ';' ORDER BY rule)
		FROM relations JOIN (
			SELECT conrelid, oid, format('DROP CONSTRAINT %I', conname), format('ADD CONSTRAINT %I %s', conname, pg_get_constraintdef(oid))
			FROM pg_constraint WHERE contype = 'f'
			UNION ALL
			SELECT tgrelid, oid, format('DISABLE TRIGGER %I', tgname), format('ENABLE TRIGGER %I', tgname)
			FROM pg_trigger WHERE NOT tgisinternal AND tgenabled = 'O'
		) rules (oid, rule, suspend, resume) USING (oid)`).Scan(&suspend, &resume)
	if err == nil {
		_, err = tx.ExecContext(ctx, suspend+`; TRUNCATE `+quoted(tables, "")+` RESTART IDENTITY`)
	}
	return resume, err
}

func copyIn(ctx context.Context, tx *sqlx.Tx, table Table, file *reader) error {
	// Cancelling a call would close the connection under the COPY, so ctx is asked between rows instead.
	steady := context.WithoutCancel(ctx)
	// FREEZE spares the new instance a vacuum of everything.
	copying, err := tx.PrepareContext(steady, `COPY `+pq.QuoteIdentifier(table.Name)+` (`+quoted(table.Columns, "")+`) FROM STDIN (FREEZE)`)
	if err != nil {
		return err
	}
	defer func() { _ = copying.Close() }()
	err = file.table(func(line []byte) error {
		if _, err := copying.ExecContext(steady, values(line)...); err != nil {
			return err
		}
		return ctx.Err()
	})
	if err == nil {
		_, err = copying.ExecContext(steady)
	}
	return err
}
