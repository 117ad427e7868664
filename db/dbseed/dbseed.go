// Package dbseed fills a migrated database with a large made-up history, for benchmarks and for tests
// of query plans. It writes rows directly, as they stand once replies have ended and their frames are pruned.
package dbseed

import (
	"context"
	"fmt"
	"time"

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

// Table is a part of a history that only some uses need.
type Table string

// The optional tables.
const (
	Messages Table = insertMessages
	// Ledger also has a row for each conversation's title.
	Ledger Table = insertLedger
)

// Fill adds the people, their conversations and the given tables. It leaves the database vacuumed,
// analysed and checkpointed, as one that had grown slowly would be.
func (h History) Fill(ctx context.Context, database *db.DB, tables ...Table) error {
	if _, err := database.ExecContext(ctx, insertPeople, h.People); err != nil {
		return fmt.Errorf("seed people: %w", err)
	}
	until := time.Now().Add(-time.Hour)
	for _, insert := range append([]Table{insertConversations}, tables...) {
		if _, err := database.ExecContext(ctx, string(insert), h.People, h.Conversations, h.Turns, until); err != nil {
			return fmt.Errorf("seed history: %w", err)
		}
	}
	for _, statement := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := database.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}
