// Package knowledgedb stores knowledge bases: their documents, and the indexes that are made of them.
package knowledgedb

import (
	"context"
	"encoding/json"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/problem"
)

// Job is a turn of work on a document. It counts only while its epoch is the document's.
type Job struct {
	DocumentID string `json:"document_id" db:"id"`
	Epoch      int    `json:"epoch" db:"epoch"`
	// Again says that the document is ready, so nobody is waiting for it.
	Again bool `json:"again" db:"again"`
}

// Store reads and writes knowledge bases.
type Store struct {
	db      *db.DB
	enqueue func(context.Context, *sqlx.Tx, Job) error
}

// New makes a Store, which calls enqueue in each transaction that makes work.
func New(database *db.DB, enqueue func(context.Context, *sqlx.Tx, Job) error) *Store {
	return &Store{db: database, enqueue: enqueue}
}

// readable holds for a base b that the user $1 may read.
const readable = `(b.owner_id = $1 OR b.shared)`

// inBase runs fn with a base locked.
func (s *Store) inBase(ctx context.Context, baseID string, fn func(*sqlx.Tx) error) error {
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		if err := tx.GetContext(ctx, &baseID, `SELECT id FROM knowledge_bases WHERE id = $1 FOR NO KEY UPDATE`, baseID); err != nil {
			return err
		}
		return fn(tx)
	})
}

// inOwnBase is inBase for a person's change.
func (s *Store) inOwnBase(ctx context.Context, userID, baseID string, fn func(*sqlx.Tx) error) error {
	if err := s.CheckOwner(ctx, userID, baseID); err != nil {
		return err
	}
	return s.inBase(ctx, baseID, fn)
}

// CheckOwner refuses a person who may not change a base. A base's owner never changes.
func (s *Store) CheckOwner(ctx context.Context, userID, baseID string) error {
	var own bool
	err := s.db.GetContext(ctx, &own, `SELECT b.owner_id = $1 FROM knowledge_bases b WHERE b.id = $2 AND `+readable, userID, baseID)
	if err == nil && !own {
		return problem.New(problem.Forbidden, "This knowledge base is not yours, so you can't change it.")
	}
	return db.Translate(err)
}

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

func one[T any](ctx context.Context, q sqlx.QueryerContext, query string, args ...any) (record T, err error) {
	var row []byte
	if err := sqlx.GetContext(ctx, q, &row, query, args...); err != nil {
		return record, db.Translate(err)
	}
	err = json.Unmarshal(row, &record)
	return record, err
}

func exec(ctx context.Context, q sqlx.ExecerContext, statement string, args ...any) error {
	_, err := q.ExecContext(ctx, statement, args...)
	return db.Translate(err)
}

// touch is exec that also says whether any row was changed.
func touch(ctx context.Context, q sqlx.ExecerContext, statement string, args ...any) (bool, error) {
	result, err := q.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, db.Translate(err)
	}
	touched, err := result.RowsAffected()
	return touched > 0, err
}
