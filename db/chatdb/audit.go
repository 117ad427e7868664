package chatdb

import (
	"context"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/chat"
)

// recordAct counts an operator's reads of one conversation within a minute as one look: a page,
// its stream and each reconnection all read.
const recordAct = `
	INSERT INTO audit (deed, actor_id, actor_name, actor_email, conversation_id, owner_email, detail)
	SELECT $1, actor.id, actor.name, actor.email, $3, owner.email, $5 FROM users actor, users owner
	WHERE actor.id = $2 AND owner.id = $4 AND ($1 <> 'look' OR NOT EXISTS (
		SELECT FROM audit WHERE conversation_id = $3 AND actor_id = $2 AND deed = 'look' AND at > now() - interval '1 minute'))`

func record(ctx context.Context, q sqlx.ExecerContext, viewer chat.Viewer, c chat.Conversation, deed chat.Deed, detail string) error {
	_, err := q.ExecContext(ctx, recordAct, deed, viewer.ID, c.ID, c.OwnerID, detail)
	return db.Translate(err)
}

// Audit records a deed, if the transaction commits.
func (t *Tx) Audit(ctx context.Context, viewer chat.Viewer, deed chat.Deed, detail string) error {
	return record(ctx, t.tx, viewer, t.Conversation, deed, detail)
}

// Look records that the viewer has read someone else's conversation.
func (s *Store) Look(ctx context.Context, viewer chat.Viewer, c chat.Conversation) error {
	return record(ctx, s.db, viewer, c, chat.Looked, "")
}

// ActQuery selects a page of the audit log.
type ActQuery struct {
	// ConversationID, if set, keeps one conversation's acts.
	ConversationID string
	// Deed, if set, keeps one kind.
	Deed chat.Deed
	// Before is the id of the last act of the page before, or 0.
	Before int64
	Limit  int
}

// Acts reads the audit log, newest first. An admin reads all of it, and anyone else what was done to their conversations.
func (s *Store) Acts(ctx context.Context, viewer chat.Viewer, query ActQuery) ([]chat.Act, error) {
	var where conditions
	if viewer.Admin {
		where.add("true")
	} else {
		where.add("EXISTS (SELECT FROM conversations WHERE id = a.conversation_id AND owner_id = %s)", viewer.ID)
	}
	if query.ConversationID != "" {
		where.add("a.conversation_id = %s", query.ConversationID)
	}
	if query.Deed != "" {
		where.add("a.deed = %s", query.Deed)
	}
	if query.Before > 0 {
		where.add("a.id < %s", query.Before)
	}
	limit := where.bind(query.Limit)
	return selectJSON[chat.Act](ctx, s.db, `SELECT to_jsonb(a) FROM audit a WHERE `+where.String()+` ORDER BY a.id DESC LIMIT `+limit, where.args...)
}
