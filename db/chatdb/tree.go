package chatdb

import (
	"context"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/chat"
)

// LeafBelow is the leaf last viewed on the branch through a message.
func (t *Tx) LeafBelow(ctx context.Context, messageID string) (string, error) {
	return leafBelow(ctx, t.tx, t.Conversation.ID, messageID)
}

// Choose makes a message's path the one last viewed, at every fork along it. Write a frame first:
// the conversation's seq must be newer than any choice so far.
func (t *Tx) Choose(ctx context.Context, messageID string) error {
	_, err := t.tx.ExecContext(ctx, `
		WITH RECURSIVE up AS (
			SELECT id, parent_id, chosen FROM messages WHERE conversation_id = $1 AND id = $2
			UNION ALL
			SELECT parent.* FROM up, LATERAL (SELECT id, parent_id, chosen FROM messages WHERE id = up.parent_id LIMIT 1) parent
		)
		UPDATE messages SET chosen = $3 WHERE id = ANY(ARRAY(
			SELECT id FROM up WHERE parent_id IS NULL
				OR chosen <= (SELECT max(chosen) FROM messages WHERE conversation_id = $1 AND parent_id = up.parent_id AND id <> up.id)))`,
		t.Conversation.ID, messageID, t.Conversation.Seq)
	return err
}

func subtree(ctx context.Context, q sqlx.QueryerContext, conversationID, messageID string) (ids []string, err error) {
	err = sqlx.SelectContext(ctx, q, &ids, `
		WITH RECURSIVE down AS (
			SELECT id FROM messages WHERE conversation_id = $1 AND id = $2
			UNION ALL
			SELECT child.id FROM down, LATERAL (SELECT id FROM messages WHERE conversation_id = $1 AND parent_id = down.id OFFSET 0) child
		)
		SELECT id FROM down`, conversationID, messageID)
	if err == nil && len(ids) == 0 {
		return nil, notFound("message")
	}
	return ids, missing(err, "message")
}

// Subtree lists a message and all that descends from it.
func (t *Tx) Subtree(ctx context.Context, messageID string) ([]string, error) {
	return subtree(ctx, t.tx, t.Conversation.ID, messageID)
}

// SubtreeSize counts what deleting one of the viewer's own messages would take.
func (s *Store) SubtreeSize(ctx context.Context, viewer chat.Viewer, conversationID, messageID string) (int, error) {
	if _, err := conversation(ctx, s.db, viewer.AsOwner(), conversationID); err != nil {
		return 0, err
	}
	ids, err := subtree(ctx, s.db, conversationID, messageID)
	return len(ids), err
}

// Locate finds one of the viewer's own messages, as stored, and its conversation.
func (s *Store) Locate(ctx context.Context, viewer chat.Viewer, messageID string) (conversationID string, message *chat.Message, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT c.id, `+messageJSON+` FROM messages m JOIN conversations c ON c.id = m.conversation_id
		WHERE m.id = $1 AND c.owner_id = $2`, messageID, viewer.ID).Scan(&conversationID, jsonOf{&message})
	return conversationID, message, missing(err, "message")
}

// DeleteMessages deletes a whole subtree, none of it open, and leaves tombstones at the next seq, which
// the caller must write. It returns the leaf last viewed among what remains below the subtree's parent.
func (t *Tx) DeleteMessages(ctx context.Context, ids []string, parentID chat.Optional) (nearest string, err error) {
	_, err = t.tx.ExecContext(ctx, `
		WITH gone AS (DELETE FROM messages WHERE conversation_id = $1 AND id = ANY($2) RETURNING id)
		INSERT INTO tombstones SELECT $1, $3, id FROM gone`, t.Conversation.ID, pq.StringArray(ids), t.Conversation.Seq+1)
	if t.forgets = true; err != nil {
		return "", err
	}
	from := []string{string(parentID)}
	if parentID == "" {
		from = nil
		err := t.tx.SelectContext(ctx, &from, `SELECT id FROM messages WHERE conversation_id = $1 AND parent_id IS NULL
			ORDER BY chosen DESC, position DESC LIMIT 1`, t.Conversation.ID)
		if err != nil || len(from) == 0 {
			return "", err
		}
	}
	return t.LeafBelow(ctx, from[0])
}

// FirstRoot is the oldest message with no parent, or nil.
func (t *Tx) FirstRoot(ctx context.Context) (*chat.Message, error) {
	roots, err := selectJSON[*chat.Message](ctx, t.tx, `SELECT `+messageJSON+` FROM messages m
		WHERE m.conversation_id = $1 AND m.parent_id IS NULL ORDER BY m.position LIMIT 1`, t.Conversation.ID)
	if len(roots) == 0 {
		return nil, err
	}
	return roots[0], nil
}

// forget drops the whole log, but for the output of replies that still stream, whose rows don't hold it yet.
func (t *Tx) forget(ctx context.Context) error {
	_, err := t.tx.ExecContext(ctx, `
		WITH raised AS (UPDATE logs SET floor = seq WHERE id = $1)
		DELETE FROM frames WHERE conversation_id = $1 AND (message_id IS NULL
			OR message_id <> ALL(ARRAY(SELECT id FROM messages WHERE conversation_id = $1 AND outcome IS NULL)))`, t.Conversation.ID)
	return err
}

// Delete deletes one of the viewer's own conversations, with all that it holds. That fences a running turn.
func (s *Store) Delete(ctx context.Context, viewer chat.Viewer, id string) (Commit, error) {
	return s.Change(ctx, viewer, id, func(t *Tx) error {
		t.epoch, t.forgets = t.epoch+1, true
		if _, err := t.tx.ExecContext(ctx, `DELETE FROM conversations WHERE id = $1`, t.Conversation.ID); err != nil {
			return err
		}
		return s.announce(ctx, t.tx, []Hint{{ConversationID: t.Conversation.ID, OwnerID: t.Conversation.OwnerID}})
	})
}

// prunedAtOnce bounds the logs that one transaction holds.
const prunedAtOnce = 50

// Prune drops the frames of turns that ended over a day ago, and raises their logs' floors. It leaves a
// busy log for the next time. A turn's row goes too, unless a request's key leads to it.
func (s *Store) Prune(ctx context.Context) error {
	for pruned := prunedAtOnce; pruned == prunedAtOnce; {
		err := s.db.GetContext(ctx, &pruned, `
			WITH due AS (
				SELECT t.id, t.conversation_id, t.prune_through, t.request_key FROM turns t JOIN logs l ON l.id = t.conversation_id
				WHERE t.prune_through IS NOT NULL AND t.ended_at < now() - interval '1 day'
				ORDER BY t.ended_at LIMIT $1 FOR NO KEY UPDATE OF l SKIP LOCKED
			), floors AS (SELECT conversation_id, max(prune_through) AS floor FROM due GROUP BY 1),
			raised AS (UPDATE logs l SET floor = greatest(l.floor, f.floor) FROM floors f WHERE l.id = f.conversation_id),
			dropped AS (DELETE FROM frames USING floors f WHERE frames.conversation_id = f.conversation_id AND frames.seq <= f.floor),
			kept AS (UPDATE turns SET prune_through = NULL WHERE id IN (SELECT id FROM due WHERE request_key IS NOT NULL)),
			gone AS (DELETE FROM turns WHERE id IN (SELECT id FROM due WHERE request_key IS NULL))
			SELECT count(*) FROM due`, prunedAtOnce)
		if err != nil {
			return db.Translate(err)
		}
	}
	return nil
}
