package chatdb

import (
	"context"

	"github.com/jmoiron/sqlx"

	"glassbox/internal/chat"
)

const changesPerPage = 200

// Changes reads a page of the messages that changed after a seq, all as of one moment.
func (s *Store) Changes(ctx context.Context, viewer chat.Viewer, id string, after int64) (changes chat.Changes, err error) {
	err = s.db.InSnapshot(ctx, func(tx *sqlx.Tx) error {
		if changes.Conversation, err = readable(ctx, tx, viewer, id); err != nil {
			return err
		}
		// An open reply's last change is in the log, so it is only known after folding.
		messages, err := selectJSON[*chat.Message](ctx, tx, `
			(SELECT `+messageJSON+` FROM messages m
				WHERE m.conversation_id = $1 AND m.seq > $2 AND m.outcome IS NOT NULL ORDER BY m.seq LIMIT $3)
			UNION ALL
			SELECT `+messageJSON+` FROM messages m WHERE m.conversation_id = $1 AND m.outcome IS NULL`, id, after, changesPerPage+1)
		if err != nil {
			return err
		}
		if messages, err = fold(ctx, tx, changes.Conversation, messages); err != nil {
			return err
		}
		changes = chat.ChangesOf(chat.State{Conversation: changes.Conversation, Messages: messages}, after, changesPerPage)
		return tx.SelectContext(ctx, &changes.Deleted,
			`SELECT message_id FROM tombstones WHERE conversation_id = $1 AND seq > $2 AND seq <= $3`, id, after, changes.Seq)
	})
	return changes, err
}
