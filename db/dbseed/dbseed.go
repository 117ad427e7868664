// Package dbseed fills a migrated database with a large made-up history, for benchmarks and for tests
// of query plans. It writes rows directly, as they stand once replies have ended and their frames are pruned.
package dbseed

import (
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
)

// History is how much to make. The same one always gives the same rows, but for their times.
type History struct {
	// People own the conversations, a few of them very many. None can sign in.
	People int
	// Conversations cover the past year. One in ten is supervised, and one in a hundred has failed.
	Conversations int
	// Turns is the number in each conversation. Each has two messages and a ledger row.
	Turns int
}

// PersonID is the id of the nth person, from 0. The earlier own more.
func PersonID(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012x", n) }

// PersonEmail is the address of the nth person.
func PersonEmail(n int) string { return fmt.Sprintf("seeded-%d@example.com", n) }

// Table is a part of a history that only some uses need.
type Table string

// The optional tables.
const (
	Messages Table = insertMessages
	// Ledger also has a row for each conversation's title.
	Ledger Table = insertLedger
)

// Fill adds the people, their conversations and the given tables, all of it searchable.
func (h History) Fill(ctx context.Context, database *db.DB, tables ...Table) error {
	return load(ctx, database, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, insertPeople, h.People); err != nil {
			return err
		}
		until := time.Now().Add(-time.Hour)
		for _, insert := range append([]Table{insertConversations}, tables...) {
			if _, err := tx.ExecContext(ctx, string(insert), h.People, h.Conversations, h.Turns, until); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, indexRows)
		return err
	})
}

// load runs fill without the checks of foreign keys, and builds the search index afterwards, which is several
// times faster. It leaves the database vacuumed, analysed and checkpointed, as one that had grown slowly would be.
func load(ctx context.Context, database *db.DB, fill func(*sqlx.Tx) error) error {
	err := database.InTx(ctx, func(tx *sqlx.Tx) error {
		var createIndex string
		if err := tx.GetContext(ctx, &createIndex, `SELECT pg_get_indexdef('search_index'::regclass)`); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `SET LOCAL session_replication_role = replica; SET LOCAL maintenance_work_mem = '256MB'; DROP INDEX search_index`)
		if err != nil {
			return err
		}
		if err := fill(tx); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, createIndex+`; ALTER INDEX search_index ALTER COLUMN 1 SET STATISTICS 0`)
		return err
	})
	if err != nil {
		return fmt.Errorf("seed history: %w", err)
	}
	return settle(ctx, database)
}

func settle(ctx context.Context, database *db.DB) error {
	for _, statement := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := database.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}
