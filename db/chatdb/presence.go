package chatdb

import (
	"context"

	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/chat"
)

// presenceEnd outlasts two of the renewals and polls that come every 10 s.
const presenceEnd = `now() + interval '25 seconds'`

// MarkOnline notes that an operator has the dashboard open.
func (s *Store) MarkOnline(ctx context.Context, viewer chat.Viewer) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO presence VALUES ($1, $1, NULL, `+presenceEnd+`)
		ON CONFLICT (id) DO UPDATE SET until = excluded.until`, viewer.ID)
	return db.Translate(err)
}

// Attendance is one open stream of someone else's conversation.
type Attendance struct {
	ID, UserID, ConversationID string
}

// Attend adds or renews attendances, and returns the conversations that gained a watcher.
func (s *Store) Attend(ctx context.Context, attendances []Attendance) ([]Hint, error) {
	var ids, users, conversations pq.StringArray
	for _, a := range attendances {
		ids, users, conversations = append(ids, a.ID), append(users, a.UserID), append(conversations, a.ConversationID)
	}
	return s.changeAudience(ctx, `
		WITH attended AS (
			INSERT INTO presence SELECT a.*, `+presenceEnd+` FROM unnest($1::uuid[], $2::uuid[], $3::uuid[]) a(id, user_id, conversation_id)
			WHERE EXISTS (SELECT FROM users WHERE id = a.user_id) AND EXISTS (SELECT FROM conversations WHERE id = a.conversation_id)
			ON CONFLICT (id) DO UPDATE SET until = excluded.until RETURNING id, conversation_id
		), changed AS (SELECT * FROM attended WHERE id NOT IN (SELECT id FROM presence))`, ids, users, conversations)
}

// Leave ends the given attendances and those that have lapsed, and returns the conversations that lost a watcher.
func (s *Store) Leave(ctx context.Context, ids []string) ([]Hint, error) {
	return s.changeAudience(ctx, `WITH changed AS (DELETE FROM presence WHERE id = ANY($1) OR until < now() RETURNING conversation_id)`,
		pq.StringArray(ids))
}

const hintJSON = `jsonb_build_object('ConversationID', c.id, 'OwnerID', c.owner_id)`

// changeAudience runs a statement that defines "changed", and tells the other processes.
func (s *Store) changeAudience(ctx context.Context, with string, args ...any) ([]Hint, error) {
	hints, err := selectJSON[Hint](ctx, s.db, with+` SELECT `+hintJSON+` FROM conversations c
		WHERE c.id = ANY(ARRAY(SELECT conversation_id FROM changed))`, args...)
	if err != nil || len(hints) == 0 {
		return nil, err
	}
	return hints, s.announce(ctx, s.db, hints)
}

const onlineOperators = `presence p JOIN users u ON u.id = p.user_id
	WHERE p.conversation_id IS NULL AND p.until > now() AND u.role <> 'member' AND NOT u.disabled`

// OperatorsOnline lists the ids of the operators who have the dashboard open, in order.
func (s *Store) OperatorsOnline(ctx context.Context) (ids []string, err error) {
	err = s.db.SelectContext(ctx, &ids, `SELECT p.user_id FROM `+onlineOperators+` ORDER BY 1`)
	return ids, db.Translate(err)
}

// Asking lists the conversations whose owners wait for a human.
func (s *Store) Asking(ctx context.Context) ([]Hint, error) {
	return selectJSON[Hint](ctx, s.db, `SELECT `+hintJSON+` FROM conversations c WHERE c.urgency > 0 AND c.concerns ? 'asked'`)
}

// Audience says who is there for one of the viewer's own conversations.
func (s *Store) Audience(ctx context.Context, viewer chat.Viewer, id string) (audience chat.Audience, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT jsonb_build_object(
			'watching', ARRAY(SELECT name FROM users WHERE id IN (
				SELECT user_id FROM presence WHERE conversation_id = c.id AND until > now()) ORDER BY name),
			'operator_online', EXISTS (SELECT FROM `+onlineOperators+` AND u.id <> c.owner_id))
		FROM conversations c WHERE c.id = $1 AND c.owner_id = $2`, id, viewer.ID).Scan(jsonOf{&audience})
	return audience, missing(err, "conversation")
}

// Abandoned lists the conversations whose handler is no longer an operator who can sign in, with that handler's id.
func (s *Store) Abandoned(ctx context.Context) ([]chat.Conversation, error) {
	return selectJSON[chat.Conversation](ctx, s.db, `SELECT jsonb_build_object('id', id, 'owner_id', owner_id, 'handler_id', handler_id)
		FROM conversations c WHERE urgency > 1 AND handler = 'human'
		AND NOT EXISTS (SELECT FROM users WHERE id = c.handler_id AND role <> 'member' AND NOT disabled)`)
}
