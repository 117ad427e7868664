// Package transformdb stores transform agents, their runs, the runs' versions, and the journal of each step under way.
// What must change together with a run's conversation is a function of that conversation's transaction.
package transformdb

import (
	"context"
	"encoding/json"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/problem"
)

// Store reads and writes them.
type Store struct{ db *db.DB }

// New makes a store.
func New(database *db.DB) *Store { return &Store{db: database} }

// all decodes the rows of a query that selects one JSON column.
func all[T any](ctx context.Context, q sqlx.QueryerContext, query string, args ...any) ([]T, error) {
	var rows [][]byte
	if err := sqlx.SelectContext(ctx, q, &rows, query, args...); err != nil {
		return nil, db.Translate(err)
	}
	records := make([]T, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row, &records[i]); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// one is all for a single record, which it names if there is none.
func one[T any](ctx context.Context, q sqlx.QueryerContext, what, query string, args ...any) (record T, err error) {
	var row []byte
	if err := sqlx.GetContext(ctx, q, &row, query, args...); err != nil {
		return record, missing(err, what)
	}
	err = json.Unmarshal(row, &record)
	return record, err
}

func missing(err error, what string) error {
	if err = db.Translate(err); problem.Is(err, problem.NotFound) {
		return problem.New(problem.NotFound, "That %s does not exist, or it was deleted.", what)
	}
	return err
}

// takeTurns makes one person's additions wait for each other, so that a count of them holds.
func takeTurns(ctx context.Context, tx *sqlx.Tx, ownerID string) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('agents ' || $1, 0))`, ownerID)
	return err
}
