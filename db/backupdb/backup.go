package backupdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
)

// Write copies one moment of the database, at whatever version it has. It holds one row at a time, and keeps
// nothing waiting but a migration.
func Write(ctx context.Context, database *db.DB, to io.Writer) (manifest Manifest, err error) {
	schema, err := database.LockSchema(ctx)
	if err != nil {
		return manifest, err
	}
	defer func() { _ = schema.Unlock() }()
	if schema.Version.Own == 0 || schema.Version.Jobs == 0 {
		return manifest, errors.New("this database holds no Glassbox to back up: check DATABASE_URL")
	}
	tx, err := begin(ctx, database, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return manifest, err
	}
	defer func() { _ = tx.Rollback() }()
	if manifest, err = describe(ctx, tx, schema.Version); err != nil {
		return manifest, fmt.Errorf("list the tables: %w", err)
	}
	// Servers can start again: the tables' own locks now keep their shape.
	if err := schema.Unlock(); err != nil {
		return manifest, err
	}
	file, err := newWriter(to, manifest)
	if err != nil {
		return manifest, err
	}
	for _, table := range manifest.Tables {
		if err := copyOut(ctx, tx, table, file); err != nil {
			return manifest, fmt.Errorf("back up the table %s: %w", table.Name, err)
		}
	}
	return manifest, file.finish()
}

func describe(ctx context.Context, tx *sqlx.Tx, version db.Version) (m Manifest, err error) {
	m.Schema = version
	if m.Tables, err = listTables(ctx, tx); err != nil {
		return m, err
	}
	if _, err := tx.ExecContext(ctx, `LOCK `+quoted(namesOf(m.Tables), "")+` IN ACCESS SHARE MODE`); err != nil {
		return m, err
	}
	// A sequence ignores the snapshot, so it can only be ahead of the rows.
	if m.Sequences, err = listSequences(ctx, tx); err != nil {
		return m, err
	}
	err = tx.QueryRowContext(ctx, `SELECT now(), (SELECT count(*) FROM users), (SELECT count(*) FROM conversations), (SELECT key_fingerprint FROM instance)`).
		Scan(&m.MadeAt, &m.Accounts, &m.Conversations, &m.KeyFingerprint)
	return m, err
}

// copyOut selects, since the driver has no COPY TO. It reads a row only when it is asked for the next.
func copyOut(ctx context.Context, tx *sqlx.Tx, table Table, file *writer) error {
	rows, err := tx.QueryContext(ctx, `SELECT `+quoted(table.Columns, "::text")+` FROM ONLY `+pq.QuoteIdentifier(table.Name))
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	row, targets := make([]sql.NullString, len(table.Columns)), make([]any, len(table.Columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := file.row(row); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return file.endTable()
}
