package chatdb_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbseed"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/search"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func said(role chat.Role, text string) *chat.Message {
	return &chat.Message{ID: chatdb.NewID(), Role: role, Outcome: chat.Complete, Parts: []chat.Part{{Kind: chat.TextPart, Text: text}}}
}

func retitle(tx *chatdb.Tx, title chat.Optional) {
	tx.Write(chat.Update(chat.Change{Title: chat.To(title)}))
}

// found pages through a search. A title's id is its conversation's.
func found(t *testing.T, store *chatdb.Store, viewer chat.Viewer, typed string, limit int) (ids []string) {
	t.Helper()
	for page, more := (chat.Hits{}), true; more; more = page.NextCursor != "" {
		var err error
		page, err = store.Search(t.Context(), viewer, search.Parse(typed), page.NextCursor, limit)
		must(t, err)
		for _, hit := range page.Hits {
			if hit.Message == nil {
				ids = append(ids, hit.ConversationID)
			} else {
				ids = append(ids, hit.Message.ID)
			}
		}
	}
	return ids
}

func listed(t *testing.T, store *chatdb.Store, viewer chat.Viewer, typed string) (ids []string) {
	t.Helper()
	filter := chat.Filter{Everyone: true, Triage: true, Query: typed, Limit: 50}
	for more := true; more; more = filter.Cursor != "" {
		page, err := store.List(t.Context(), viewer, filter)
		must(t, err)
		for _, c := range page.Conversations {
			ids = append(ids, c.ID)
		}
		filter.Cursor = string(page.NextCursor)
	}
	return ids
}

func TestTheIndexFollowsEveryChange(t *testing.T) {
	database := seeded(t, dbseed.History{People: 2})
	store, ctx, owner := chatdb.New(database), t.Context(), chat.Viewer{ID: dbseed.PersonID(0)}
	expect := func(typed string, want ...string) {
		t.Helper()
		if got := found(t, store, owner, typed, 20); !slices.Equal(got, want) {
			t.Errorf("%q finds %v, want %v", typed, got, want)
		}
	}
	question, reply := said(chat.User, "a question"), said(chat.Assistant, "an answer")
	reply.Outcome, reply.Parts = "", append(reply.Parts, chat.Part{Kind: chat.ReasoningPart, Text: "musing"})
	created, err := store.Create(ctx, owner, func(tx *chatdb.Tx) error {
		retitle(tx, "Draft")
		return tx.AddMessage(ctx, question)
	})
	must(t, err)
	id := created.Conversation.ID
	change := func(fn func(*chatdb.Tx) error) {
		t.Helper()
		_, err := store.Change(ctx, owner, id, fn)
		must(t, err)
	}
	expect("draft", id)
	expect("question", question.ID)
	change(func(tx *chatdb.Tx) error { return tx.AddMessage(ctx, reply) })
	expect("answer")
	change(func(tx *chatdb.Tx) error {
		retitle(tx, "Final")
		return tx.EndReply(ctx, reply, chat.Interrupted, chat.Ending{})
	})
	expect("answer", reply.ID)
	expect("musing")
	expect("draft")
	expect("final", id)
	if got := found(t, store, chat.Viewer{ID: dbseed.PersonID(1), Operator: true}, "answer", 20); got != nil {
		t.Errorf("someone else finds %v", got)
	}

	change(func(tx *chatdb.Tx) error {
		_, err := tx.DeleteMessages(ctx, []string{reply.ID}, "")
		retitle(tx, "")
		return err
	})
	expect("answer")
	expect("final")
	expect("question", question.ID)
	_, err = store.Delete(ctx, owner, id)
	must(t, err)
	var left int
	if must(t, database.Get(&left, `SELECT count(*) FROM search_entries`)); left != 0 {
		t.Errorf("%d entries outlive their conversation", left)
	}
	if _, err := store.Search(ctx, owner, search.Parse("a"), "1_x", 20); !problem.Is(err, problem.BadRequest) {
		t.Errorf("a made-up cursor gets %v", err)
	}
}

// withCorpus has more messages and conversations than a search scans, so the oldest are found only through the index.
func withCorpus(t *testing.T) (database *db.DB, major chat.Viewer) {
	database = seeded(t, dbseed.History{People: 2})
	must(t, dbseed.Corpus{Messages: 16_000, Major: "seeded-0@example.com", Minor: "seeded-1@example.com"}.Fill(t.Context(), database))
	return database, chat.Viewer{ID: dbseed.PersonID(0)}
}

func TestSearchingALongHistory(t *testing.T) {
	database, major := withCorpus(t)
	store, ctx := chatdb.New(database), t.Context()
	operator := chat.Viewer{ID: dbseed.PersonID(1), Operator: true}

	t.Run("pages hold every match once, newest first", func(t *testing.T) {
		var all []struct{ ID, Conversation, Text string }
		must(t, database.Select(&all, `SELECT id, conversation, text FROM (
			SELECT m.id, c.id AS conversation, m.parts -> 0 ->> 'text' AS text, m.created_at, owner_id FROM messages m JOIN conversations c ON c.id = m.conversation_id
			UNION ALL SELECT id, id, title, created_at, owner_id FROM conversations) texts WHERE owner_id = $1 ORDER BY created_at DESC`, major.ID))
		words := make([]string, len(all))
		for i, row := range all {
			words[i] = search.Words(row.Text)
		}
		word, han := dbseed.Word, dbseed.HanWord
		for _, typed := range []string{
			word(150), word(3000), dbseed.OldTopic, word(900)[:4], word(40) + " " + word(300), `"` + word(3) + " " + word(30) + `"`,
			han(60), han(130), han(0) + han(5) + " " + han(2),
		} {
			var want, conversations []string
			terms := search.Parse(typed).Terms
			for i, row := range all {
				if !slices.ContainsFunc(terms, func(term search.Term) bool { return !strings.Contains(words[i], term.Needle()) }) {
					want, conversations = append(want, row.ID), append(conversations, row.Conversation)
				}
			}
			if got := found(t, store, major, typed, 50); len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("%q finds %d, want %d", typed, len(got), len(want))
			}
			if got, want := listed(t, store, major, typed), slices.Compact(conversations); !slices.Equal(got, want) {
				t.Errorf("%q lists %d, want %d", typed, len(got), len(want))
			}
		}
	})

	t.Run("an operator finds only what is supervised", func(t *testing.T) {
		old := listed(t, store, major, dbseed.OldTopic)
		database.MustExec(`UPDATE conversations SET supervised = id >= $1 WHERE owner_id = $2`, old[2], major.ID)
		own := listed(t, store, operator.AsOwner(), dbseed.OldTopic)
		if got := listed(t, store, operator, dbseed.OldTopic); !slices.Equal(got, slices.Concat(old[:3], own)) {
			t.Errorf("the operator finds %v, want %v and their own %v", got, old[:3], own)
		}
	})

	t.Run("huge and odd texts", func(t *testing.T) {
		var huge strings.Builder
		for n := 0; huge.Len() < 4<<20; n++ {
			fmt.Fprintf(&huge, "w%d ", n)
		}
		long := strings.Repeat("x", 3000)
		messages := []*chat.Message{said(chat.User, "alpha "+huge.String()+"the very end"), said(chat.User, long+` it's 100% C++ \ 東京`)}
		created, err := store.Create(ctx, major, func(tx *chatdb.Tx) error {
			must(t, tx.AddMessage(ctx, messages[0]))
			return tx.AddMessage(ctx, messages[1])
		})
		must(t, err)
		// As an import would, this puts them before everything else.
		database.MustExec(`DELETE FROM search_entries WHERE conversation_id = $1`, created.Conversation.ID)
		for _, message := range messages {
			message.CreatedAt = time.Date(1969, 1, 1, 0, 0, 0, 0, time.UTC)
		}
		must(t, database.InTx(ctx, func(tx *sqlx.Tx) error { return chatdb.Index(ctx, tx, created.Conversation, messages) }))
		for range 2 {
			for typed, want := range map[string][]string{
				`alpha "very end"`: {messages[0].ID}, "w400000": {messages[0].ID}, `"end very"`: nil, "alpha omega": nil,
				long: {messages[1].ID}, `it's 100% c++ \ 京`: {messages[1].ID}, `'&|!(:* <-> "`: nil, strings.Repeat("東 ", 3000): {messages[1].ID},
			} {
				if got := found(t, store, major, typed, 20); !slices.Equal(got, want) {
					t.Errorf("%.40q finds %v, want %v", typed, got, want)
				}
			}
			must(t, store.TidyIndex(ctx))
		}
	})

	// Statements are prepared, so Postgres may run either kind of plan.
	t.Run("no plan reads the whole history", func(t *testing.T) {
		database.SetMaxOpenConns(1)
		database.MustExec("SET max_parallel_workers = 0")
		for _, mode := range []string{"force_custom_plan", "force_generic_plan"} {
			database.MustExec("SET plan_cache_mode = " + mode)
			// A short page costs the scan and the count of it.
			for typed, most := range map[string]int{dbseed.Word(0): 200, dbseed.Word(30_000): 20_200, dbseed.Word(0) + " nowhere": 20_200} {
				read := rowsRead(t, database, func() error {
					_, err := store.Search(ctx, major, search.Parse(typed), "", 20)
					return err
				})
				if read > most {
					t.Errorf("%s, %q: read %d rows, want at most %d", mode, typed, read, most)
				}
			}
		}
	})
}
