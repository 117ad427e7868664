package chatdb_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbseed"
	"glassbox/db/dbtest"
	"glassbox/internal/chat"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func seeded(t *testing.T, history dbseed.History, tables ...dbseed.Table) *db.DB {
	t.Helper()
	database := dbtest.New(t)
	if err := history.Fill(t.Context(), database, tables...); err != nil {
		t.Fatal(err)
	}
	return database
}

// rowsRead counts the rows and index entries that a read visits. The pool must have one connection.
func rowsRead(t *testing.T, database *db.DB, read func() error) int {
	t.Helper()
	database.MustExec("BEGIN")
	defer database.MustExec("COMMIT")
	soFar := func() (n int) {
		err := database.Get(&n, `SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class WHERE relnamespace = 'public'::regnamespace`)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	before := soFar()
	if err := read(); err != nil {
		t.Fatal(err)
	}
	return soFar() - before
}

// Statements are prepared, so Postgres may run either kind of plan.
func TestListsAndCountsDoNotScanHistory(t *testing.T) {
	const stored = 60_000
	database := seeded(t, dbseed.History{People: 1000, Conversations: stored, Turns: 1}, dbseed.Ledger)
	database.SetMaxOpenConns(1)
	// Workers would keep their counts to themselves.
	database.MustExec("SET max_parallel_workers = 0")
	store := chatdb.New(database)
	deep := func(urgency int) string {
		return fmt.Sprintf("%d_%d_%s", urgency, time.Now().AddDate(0, -10, 0).UnixMicro(), chatdb.NewID())
	}
	filters := []chat.Filter{
		{}, {Cursor: deep(0)}, {Status: chat.Waiting}, {Status: chat.Waiting, Cursor: deep(0)}, {Status: chat.Thinking},
		{Needs: chat.NeedsRepair}, {Needs: chat.NeedsRepair, Cursor: deep(3)}, {Needs: chat.NeedsUnstick},
		{Query: "invoice"}, {Query: "question"}, {Query: "number 12345"}, {Query: "question", Needs: chat.NeedsUnstick},
		{Query: "no such title"}, {Query: "no such title", Status: chat.Waiting},
	}
	operator, busiest := chat.Viewer{ID: dbseed.PersonID(999), Operator: true}, chat.Viewer{ID: dbseed.PersonID(0)}
	for _, mode := range []string{"force_custom_plan", "force_generic_plan"} {
		database.MustExec("SET plan_cache_mode = " + mode)
		for name, list := range map[string]struct {
			viewer    chat.Viewer
			dashboard bool
		}{"an operator's dashboard": {operator, true}, "a member's dashboard": {busiest, true}, "a member's sidebar": {busiest, false}} {
			for _, filter := range filters {
				filter.Everyone, filter.Triage, filter.Limit = list.dashboard, list.dashboard, 50
				most := 1500
				if filter.Query != "" {
					// A search may go through all that its viewer can read, which is a tenth.
					most += stored / 10
				}
				read := rowsRead(t, database, func() error {
					_, err := store.List(t.Context(), list.viewer, filter)
					return err
				})
				if read > most {
					t.Errorf("%s, %s, %+v: read %d rows, want at most %d", mode, name, filter, read, most)
				}
			}
			read := rowsRead(t, database, func() error {
				_, err := store.Counts(t.Context(), list.viewer, true)
				return err
			})
			if read < chat.CountLimit || read > chat.CountLimit+stored/50 {
				t.Errorf("%s, %s: counting read %d rows, want the limit of idle ones and those that failed", mode, name, read)
			}
		}
	}
}

func TestAnOperatorsSearchPagesThroughOwnAndSupervisedTogether(t *testing.T) {
	store := chatdb.New(seeded(t, dbseed.History{People: 10, Conversations: 1000, Turns: 2}, dbseed.Messages))
	operator := chat.Viewer{ID: dbseed.PersonID(1), Operator: true}
	readable := func(query string, limit int) (ids []string) {
		filter := chat.Filter{Everyone: true, Triage: true, Query: query, Limit: limit}
		for more := true; more; more = filter.Cursor != "" {
			page, err := store.List(t.Context(), operator, filter)
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range page.Conversations {
				if query != "" || operator.Reads(c) {
					ids = append(ids, c.ID)
				}
			}
			filter.Cursor = string(page.NextCursor)
		}
		return ids
	}
	want := readable("", 1000)
	for _, limit := range []int{1, 7, 8, 200} {
		// Every title has the word.
		if got := readable("QUESTION", limit); len(want) <= 100 || !slices.Equal(got, want) {
			t.Errorf("in pages of %d the search gave %d conversations, not the %d readable ones in their order", limit, len(got), len(want))
		}
	}
}

func TestABriefListIsTheSameListWithLessOfEach(t *testing.T) {
	store, owner := chatdb.New(seeded(t, dbseed.History{People: 1, Conversations: 120, Turns: 1})), chat.Viewer{ID: dbseed.PersonID(0)}
	whole, wholeErr := store.List(t.Context(), owner, chat.Filter{Limit: 100})
	brief, briefErr := store.List(t.Context(), owner, chat.Filter{Limit: 100, Brief: true})
	same := slices.EqualFunc(whole.Conversations, brief.Conversations, func(a, b chat.Conversation) bool {
		return a.ID == b.ID && a.Title == b.Title && a.Status == b.Status && a.Needs == b.Needs && a.Pinned == b.Pinned && a.Supervised == b.Supervised
	})
	if wholeErr != nil || briefErr != nil || !same || brief.NextCursor == "" || brief.NextCursor != whole.NextCursor {
		t.Errorf("got %+v, %v; want %+v, %v", brief, briefErr, whole, wholeErr)
	}
}
