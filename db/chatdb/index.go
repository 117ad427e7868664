package chatdb

import (
	"context"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/search"
)

// Index makes a conversation's title and the given messages findable, for a transaction that has inserted
// their rows in bulk. It reads the conversation's ID, OwnerID, Title and CreatedAt, and may be repeated.
func Index(ctx context.Context, tx *sqlx.Tx, conversation chat.Conversation, messages []*chat.Message) error {
	// Whoever finds the index's pending list over their limit merges it. At half the usual limit, that is never a turn.
	if _, err := tx.ExecContext(ctx, `SET LOCAL gin_pending_list_limit = '2MB'`); err != nil {
		return db.Translate(err)
	}
	return index(ctx, tx, conversation, messages)
}

func index(ctx context.Context, tx *sqlx.Tx, conversation chat.Conversation, messages []*chat.Message) error {
	ids, times := pq.StringArray{conversation.ID}, pq.Int64Array{conversation.CreatedAt.UnixMilli()}
	words := pq.StringArray{search.Words(string(conversation.Title))}
	for _, message := range messages {
		if found := wordsOf(message); found != "" {
			ids, times, words = append(ids, message.ID), append(times, message.CreatedAt.UnixMilli()), append(words, found)
		}
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO search_entries (conversation_id, id, owner_id, at, words)
		SELECT $1, id, $2, timestamptz 'epoch' + at * interval '1 millisecond', words
		FROM unnest($3::uuid[], $4::bigint[], $5::text[]) AS e(id, at, words)
		ON CONFLICT (conversation_id, id) DO UPDATE SET words = excluded.words WHERE search_entries.words <> excluded.words`,
		conversation.ID, conversation.OwnerID, ids, times, words)
	return db.Translate(err)
}

// wordsOf is empty for a message that gets no entry.
func wordsOf(message *chat.Message) string {
	if message.Open() {
		return ""
	}
	return search.Words(message.Searchable())
}

// TidyIndex merges the search index's pending list. New entries go there, which is cheap; left to fill up,
// it would be merged by whichever turn was committing.
func (s *Store) TidyIndex(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `SELECT gin_clean_pending_list('search_index')`)
	return db.Translate(err)
}
