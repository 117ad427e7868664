package chatdb

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/chat"
)

// AddRequest stores the request behind a message. Pieces that the request before it on the branch held are not stored again.
func (t *Tx) AddRequest(ctx context.Context, messageID string, request chat.Request) error {
	var earlier []struct {
		ID   string
		Hash []byte
	}
	if err := t.tx.SelectContext(ctx, &earlier, `
		WITH RECURSIVE up AS (
			SELECT parent_id, NULL::uuid[] AS piece_ids FROM messages WHERE id = $1
			UNION ALL
			SELECT (SELECT parent_id FROM messages WHERE id = up.parent_id), (SELECT piece_ids FROM application_requests WHERE message_id = up.parent_id)
			FROM up WHERE up.piece_ids IS NULL AND up.parent_id IS NOT NULL
		)
		SELECT p.* FROM up, unnest(up.piece_ids) piece(id), LATERAL (SELECT id, hash FROM application_pieces WHERE id = piece.id LIMIT 1) p`, messageID); err != nil {
		return err
	}
	stored := make(map[string]string, len(request.Pieces))
	for _, piece := range earlier {
		stored[string(piece.Hash)] = piece.ID
	}
	var all, ids, bodies pq.StringArray
	var hashes pq.ByteaArray
	for _, piece := range request.Pieces {
		id, known := stored[string(piece.Hash)]
		if !known {
			id = NewID()
			stored[string(piece.Hash)] = id
			ids, hashes, bodies = append(ids, id), append(hashes, piece.Hash), append(bodies, piece.Body)
		}
		all = append(all, id)
	}
	// A request that is left for an operator holds its place until AwaitAnswer says for how long.
	_, err := t.tx.ExecContext(ctx, `
		WITH pieces AS (INSERT INTO application_pieces SELECT id, $1, hash, body FROM unnest($5::uuid[], $6::bytea[], $7::text[]) AS p(id, hash, body))
		INSERT INTO application_requests VALUES ($1, $2, $3, $4, CASE WHEN $8 THEN `+leaseEnd+` END)`,
		messageID, t.Conversation.ID, request.TokenID, all, ids, hashes, bodies, t.Conversation.Handler == chat.ByHuman)
	return err
}

// Request reads the request behind a message. It has no pieces if no application sent the message.
func (t *Tx) Request(ctx context.Context, messageID string) (chat.Request, error) {
	return requestOf(ctx, t.tx, t.Conversation.OwnerID, messageID)
}

// Request is Tx.Request for a message of the owner's.
func (s *Store) Request(ctx context.Context, ownerID, messageID string) (chat.Request, error) {
	return requestOf(ctx, s.db, ownerID, messageID)
}

func requestOf(ctx context.Context, q sqlx.QueryerContext, ownerID, messageID string) (request chat.Request, err error) {
	var rows []struct {
		Token string
		chat.Piece
	}
	err = sqlx.SelectContext(ctx, q, &rows, `
		SELECT r.token_id AS token, p.hash, p.body FROM application_requests r JOIN conversations c ON c.id = r.conversation_id,
		unnest(r.piece_ids) WITH ORDINALITY AS piece(id, n), LATERAL (SELECT hash, body FROM application_pieces WHERE id = piece.id LIMIT 1) p
		WHERE r.message_id = $1 AND c.owner_id = $2 ORDER BY piece.n`, messageID, ownerID)
	for _, row := range rows {
		request.TokenID, request.Pieces = row.Token, append(request.Pieces, row.Piece)
	}
	return request, db.Translate(err)
}

// MarkReply records that an application was given a message as its reply.
func (s *Store) MarkReply(ctx context.Context, messageID string, mark []byte) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO application_replies SELECT id, conversation_id, $2 FROM messages WHERE id = $1 FOR KEY SHARE
		ON CONFLICT DO NOTHING`, messageID, mark)
	return db.Translate(err)
}

// OnlyReply finds the reply that has a mark. Its ids are empty unless there is exactly one.
func (s *Store) OnlyReply(ctx context.Context, mark []byte) (conversationID, messageID string, err error) {
	var found []struct{ Conversation, Message string }
	err = s.db.SelectContext(ctx, &found, `SELECT conversation_id AS conversation, message_id AS message FROM application_replies WHERE mark = $1 LIMIT 2`, mark)
	if len(found) != 1 {
		return "", "", db.Translate(err)
	}
	return found[0].Conversation, found[0].Message, nil
}

// LatestReply finds the conversation's last reply that has a mark, or gives "".
func (t *Tx) LatestReply(ctx context.Context, mark []byte) (messageID string, err error) {
	err = t.tx.GetContext(ctx, &messageID, `SELECT coalesce((SELECT message_id::text FROM application_replies
		WHERE mark = $1 AND conversation_id = $2 ORDER BY application_replies.message_id DESC LIMIT 1), '')`, mark, t.Conversation.ID)
	return messageID, err
}

// Unheard reads what operators have written on the current branch since the last reply that the application was given.
func (t *Tx) Unheard(ctx context.Context) ([]*chat.Message, error) {
	return selectJSON[*chat.Message](ctx, t.tx, `
		WITH RECURSIVE up AS (
			SELECT * FROM messages m WHERE id = nullif($1, '')::uuid AND NOT EXISTS (SELECT FROM application_replies WHERE message_id = m.id)
			UNION ALL
			SELECT parent.* FROM up, LATERAL (SELECT * FROM messages WHERE id = up.parent_id LIMIT 1) parent
			WHERE NOT EXISTS (SELECT FROM application_replies WHERE message_id = parent.id)
		)
		SELECT `+messageJSON+` FROM up m WHERE m.role = 'operator' ORDER BY m.depth`, t.Conversation.CurrentLeafID)
}

// AwaitAnswer records that the request behind a message stays open for so long, or with 0 that it no longer does.
func (s *Store) AwaitAnswer(ctx context.Context, messageID string, wait time.Duration) error {
	_, err := s.db.ExecContext(ctx, `UPDATE application_requests SET waits_until = now() + nullif($2::bigint, 0) * interval '1 millisecond'
		WHERE message_id = $1`, messageID, wait.Milliseconds())
	return db.Translate(err)
}

// Awaited reports whether a request is open for an operator's answer.
func (t *Tx) Awaited(ctx context.Context) (awaited bool, err error) {
	err = t.tx.GetContext(ctx, &awaited, `SELECT EXISTS (SELECT FROM application_requests WHERE conversation_id = $1 AND waits_until > now())`, t.Conversation.ID)
	return awaited, err
}
