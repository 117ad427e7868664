package workspacedb

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/problem"
	"glassbox/internal/workspace"
)

// all decodes the rows of a query that selects one JSON column.
func all[T any](ctx context.Context, s *Store, query string, args ...any) ([]T, error) {
	var rows [][]byte
	if err := s.db.SelectContext(ctx, &rows, query, args...); err != nil {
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

func one[T any](ctx context.Context, s *Store, query string, args ...any) (record T, err error) {
	var row []byte
	if err := s.db.GetContext(ctx, &row, query, args...); err != nil {
		return record, db.Translate(err)
	}
	err = json.Unmarshal(row, &record)
	return record, err
}

// save adds a row if id is empty, and otherwise changes the owner's row with that id. In both statements
// $1 is the owner and the values follow; update takes the id last.
func (s *Store) save(ctx context.Context, table, insert, update string, id *string, ownerID string, values ...any) error {
	args := append([]any{ownerID}, values...)
	if *id != "" {
		return s.change(ctx, update, append(args, *id)...)
	}
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		// The lock makes one person's additions take turns, so that the count holds.
		if _, err := tx.ExecContext(ctx, `SELECT FROM users WHERE id = $1 FOR NO KEY UPDATE`, ownerID); err != nil {
			return db.Translate(err)
		}
		var count int
		if err := tx.GetContext(ctx, &count, `SELECT count(*) FROM `+table+` WHERE owner_id = $1`, ownerID); err != nil {
			return db.Translate(err)
		} else if count >= workspace.MaxEach {
			return problem.New(problem.BadRequest, "You can have up to %d %s. Delete one to make room.", workspace.MaxEach, table)
		}
		return db.Translate(tx.GetContext(ctx, id, insert+` RETURNING id`, args...))
	})
}

// change runs a statement that must touch a row.
func (s *Store) change(ctx context.Context, statement string, args ...any) error {
	result, err := s.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return db.Translate(err)
	}
	touched, err := result.RowsAffected()
	if err == nil && touched == 0 {
		err = sql.ErrNoRows
	}
	return db.Translate(err)
}
