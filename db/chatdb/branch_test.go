package chatdb_test

import (
	"testing"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbseed"
	"glassbox/internal/chat"
)

// messagesVisited is rowsRead for a read that has its own transaction, after which the counts are flushed.
// The pool must have one connection.
func messagesVisited(t *testing.T, database *db.DB, read func()) int {
	t.Helper()
	soFar := func() (n int) {
		database.MustExec("SELECT pg_stat_force_next_flush()")
		err := database.Get(&n, `SELECT sum(pg_stat_get_tuples_returned(oid))::bigint FROM pg_class
			WHERE oid = 'messages'::regclass OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = 'messages'::regclass)`)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	before := soFar()
	read()
	return soFar() - before
}

// A generic plan expects a conversation of average length, for which any index on its id will do.
func TestTheEndOfALongConversationIsReadWithoutTheRest(t *testing.T) {
	const length, covered = 10_000, 9_950
	for name, others := range map[string]int{"alone": 0, "among short ones": 10_000} {
		database := seeded(t, dbseed.History{People: 1, Conversations: 1, Turns: length / 2}, dbseed.Messages)
		database.SetMaxOpenConns(1)
		var id, leaf string
		if err := database.QueryRow(`SELECT id, current_leaf_id FROM conversations`).Scan(&id, &leaf); err != nil {
			t.Fatal(err)
		}
		database.MustExec(`UPDATE messages SET details = details || jsonb_build_object('summary', jsonb_build_object('covers', $1::int))
			WHERE depth = $1::int + 21`, covered)
		if err := (dbseed.History{Conversations: others, Turns: 1}).Fill(t.Context(), database, dbseed.Messages); err != nil {
			t.Fatal(err)
		}
		store, owner := chatdb.New(database), chat.Viewer{ID: dbseed.PersonID(0)}
		page := func(view chat.View) func() {
			return func() {
				view.Limit = chat.PageLength
				if branch, err := store.Branch(t.Context(), owner, id, view); err != nil || len(branch.Messages) != chat.PageLength {
					t.Fatalf("%+v has %d messages, with error %v", view, len(branch.Messages), err)
				}
			}
		}
		reads := map[string]func(){
			"the page":         page(chat.View{}),
			"the leaf's link":  page(chat.View{Leaf: leaf}),
			"earlier messages": page(chat.View{Leaf: leaf, Upto: true}),
			"a turn's context": func() {
				if path, err := store.Context(t.Context(), chat.Lease{ConversationID: id}, leaf); err != nil || len(path) != length-covered {
					t.Fatalf("the context has %d messages, with error %v", len(path), err)
				}
			},
		}
		for _, mode := range []string{"force_custom_plan", "force_generic_plan"} {
			database.MustExec("SET plan_cache_mode = " + mode)
			for what, read := range reads {
				if visited := messagesVisited(t, database, read); visited < chat.PageLength || visited > 200 {
					t.Errorf("%s, %s: %s visited %d rows, want about as many as it returns", name, mode, what, visited)
				}
			}
		}
	}
}
