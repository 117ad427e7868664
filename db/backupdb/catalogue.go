package backupdb

import (
	"context"
	"database/sql"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
)

// relations begins a query with the schema's tables and sequences, but for those of extensions and of the migrators.
const relations = `
	WITH migrators AS (SELECT to_regclass(name) AS oid FROM unnest('{` + db.OwnVersions + `,` + db.JobsVersions + `}'::text[]) name),
	relations AS (
		SELECT c.oid, c.relname AS name, c.relkind AS kind FROM pg_class c
		WHERE pg_table_is_visible(c.oid) AND c.relkind IN ('r', 'S')
			AND c.relnamespace IN (SELECT relnamespace FROM pg_class JOIN migrators USING (oid))
			AND NOT EXISTS (SELECT FROM migrators WHERE oid = c.oid)
			AND NOT EXISTS (SELECT FROM pg_depend d WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid
				AND (d.deptype = 'e' OR d.refobjid IN (SELECT oid FROM migrators)))
	) `

// begin starts a transaction that may take any time, and in which a value's text is exact and means the same to
// every server. It outlasts ctx, since the driver cannot roll back in the middle of a COPY.
func begin(ctx context.Context, database *db.DB, options *sql.TxOptions) (*sqlx.Tx, error) {
	tx, err := database.BeginTxx(context.WithoutCancel(ctx), options)
	if err != nil {
		return nil, err
	}
	// The join passes over the settings that an older Postgres lacks.
	_, err = tx.ExecContext(ctx, `
		SELECT set_config(name, value, true) FROM pg_settings JOIN (VALUES
			('idle_in_transaction_session_timeout', '0'), ('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),
			('DateStyle', 'ISO, MDY'), ('TimeZone', 'UTC'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'), ('bytea_output', 'hex'),
			('array_nulls', 'on'), ('lc_monetary', 'C'), ('xmloption', 'content'), ('row_security', 'off'), ('synchronize_seqscans', 'off')
		) wanted (name, value) USING (name)`)
	if err != nil {
		_ = tx.Rollback()
		return nil, err
	}
	return tx, nil
}

func listTables(ctx context.Context, q sqlx.QueryerContext) (tables []Table, err error) {
	var found []struct {
		Name    string
		Columns pq.StringArray
	}
	err = sqlx.SelectContext(ctx, q, &found, relations+`
		SELECT name, array_agg(attname::text ORDER BY attnum) AS columns FROM relations JOIN pg_attribute ON attrelid = oid
		WHERE kind = 'r' AND attnum > 0 AND NOT attisdropped AND attgenerated = '' GROUP BY name ORDER BY name`)
	for _, table := range found {
		tables = append(tables, Table{Name: table.Name, Columns: table.Columns})
	}
	return tables, err
}

func listSequences(ctx context.Context, q sqlx.QueryerContext) (sequences []Sequence, err error) {
	if err := sqlx.SelectContext(ctx, q, &sequences, relations+`SELECT name FROM relations WHERE kind = 'S' ORDER BY name`); err != nil {
		return nil, err
	}
	for i, sequence := range sequences {
		if err := sqlx.GetContext(ctx, q, &sequences[i], `SELECT last_value AS value, is_called AS called FROM `+pq.QuoteIdentifier(sequence.Name)); err != nil {
			return nil, err
		}
	}
	return sequences, nil
}

// quoted lists names for a statement, each followed by suffix.
func quoted(names []string, suffix string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = pq.QuoteIdentifier(name) + suffix
	}
	return strings.Join(list, ", ")
}

func namesOf(tables []Table) (names []string) {
	for _, table := range tables {
		names = append(names, table.Name)
	}
	return names
}
