package chatdb

import (
	"context"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/chat"
)

// Whole reads one of the viewer's own conversations with every message, oldest first, all as of one
// seq. A reply that is streaming has its text so far.
func (s *Store) Whole(ctx context.Context, viewer chat.Viewer, id string) (state chat.State, err error) {
	err = s.db.InSnapshot(ctx, func(tx *sqlx.Tx) error {
		if state.Conversation, err = conversation(ctx, tx, viewer.AsOwner(), id); err != nil {
			return err
		}
		state.Messages, err = selectJSON[*chat.Message](ctx, tx, `SELECT `+messageJSON+` FROM messages m WHERE m.conversation_id = $1 ORDER BY m.position`, id)
		if err == nil {
			state.Messages, err = fold(ctx, tx, state.Conversation, state.Messages)
		}
		return err
	})
	return state, err
}

// OwnIDs lists all of the viewer's own conversations, archived ones too, oldest first.
func (s *Store) OwnIDs(ctx context.Context, viewer chat.Viewer) (ids []string, err error) {
	err = s.db.SelectContext(ctx, &ids, `SELECT id FROM conversations WHERE owner_id = $1 ORDER BY created_at, id`, viewer.ID)
	return ids, db.Translate(err)
}
