package chatdb

import (
	"context"
	"errors"

	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

const leaseEnd = `now() + interval '10 seconds'`

// ErrKeyTaken says that an earlier turn has the same request key.
var ErrKeyTaken = errors.New("a turn with this request key exists")

// ErrRun refuses to treat the conversation of an agent's run as a chat.
var ErrRun = problem.New(problem.BadRequest, "This conversation is the record of an agent's run, so it cannot be written in, changed or taken over. Its owner can stop, resume or delete the run on the run's page.")

// StartTurn records a turn and leases it to the caller. A conversation runs one turn at a time.
func (t *Tx) StartTurn(ctx context.Context, turn chat.Turn) (chat.Lease, error) {
	if t.Conversation.RunID != "" {
		return chat.Lease{}, ErrRun
	}
	return t.StartStep(ctx, turn)
}

// StartStep is StartTurn for the run whose conversation this is.
func (t *Tx) StartStep(ctx context.Context, turn chat.Turn) (chat.Lease, error) {
	err := t.tx.GetContext(ctx, &t.epoch, `
		WITH turn AS (
			INSERT INTO turns (id, conversation_id, owner_id, after_seq, reply_ids, request_key, request_digest, lease_until)
			VALUES ($1, $2, $3, $4, $5, nullif($6, ''), $7, `+leaseEnd+`)
		)
		UPDATE logs SET epoch = epoch + 1, ticket = 0 WHERE id = $2 RETURNING epoch`,
		turn.ID, t.Conversation.ID, t.Conversation.OwnerID, turn.After, pq.StringArray(turn.ReplyIDs), turn.Key, turn.Digest)
	switch {
	case db.Violates(err, "turns_by_key"):
		err = ErrKeyTaken
	case db.Violates(err, "turns_one_running"):
		err = problem.New(problem.TurnInFlight, "A reply is still running in this conversation. Wait for it, or stop it.")
	}
	return t.lease(turn.ID), err
}

// EndTurn ends the running turn and fences its holder.
func (t *Tx) EndTurn(ctx context.Context) error {
	return t.tx.GetContext(ctx, &t.epoch, `
		WITH turn AS (UPDATE turns SET ended_at = now(), prune_through = $2 WHERE conversation_id = $1 AND ended_at IS NULL)
		UPDATE logs SET epoch = epoch + 1, ticket = 0 WHERE id = $1 RETURNING epoch`, t.Conversation.ID, t.Conversation.Seq)
}

// LeaseLapsed reports whether the running turn's lease has run out.
func (t *Tx) LeaseLapsed(ctx context.Context) (lapsed bool, err error) {
	err = t.tx.GetContext(ctx, &lapsed, `SELECT EXISTS (
		SELECT FROM turns WHERE conversation_id = $1 AND ended_at IS NULL AND lease_until < now())`, t.Conversation.ID)
	return lapsed, err
}

// TurnByKey finds the viewer's turn that was started with a request key.
func (s *Store) TurnByKey(ctx context.Context, viewer chat.Viewer, key string) (chat.Turn, error) {
	turn := chat.Turn{Key: key}
	err := s.db.QueryRowContext(ctx, `SELECT id, conversation_id, after_seq, reply_ids, request_digest
		FROM turns WHERE owner_id = $1 AND request_key = $2`, viewer.ID, key).
		Scan(&turn.ID, &turn.ConversationID, &turn.After, (*pq.StringArray)(&turn.ReplyIDs), &turn.Digest)
	return turn, missing(err, "turn")
}

// RenewLeases extends the leases of the turns, and returns those that are still running.
func (s *Store) RenewLeases(ctx context.Context, turnIDs []string) (running []string, err error) {
	err = s.db.SelectContext(ctx, &running, `
		WITH free AS (SELECT id FROM turns WHERE id = ANY($1) AND ended_at IS NULL FOR NO KEY UPDATE SKIP LOCKED),
		renewed AS (UPDATE turns SET lease_until = `+leaseEnd+` WHERE id IN (SELECT id FROM free))
		SELECT id FROM turns WHERE id = ANY($1) AND ended_at IS NULL`, pq.StringArray(turnIDs))
	return running, db.Translate(err)
}

// LapsedLeases lists the running turns that nobody has renewed in time.
func (s *Store) LapsedLeases(ctx context.Context) ([]chat.Lease, error) {
	return selectJSON[chat.Lease](ctx, s.db, `
		SELECT jsonb_build_object('TurnID', t.id, 'ConversationID', t.conversation_id, 'OwnerID', t.owner_id, 'Epoch', l.epoch)
		FROM turns t JOIN logs l ON l.id = t.conversation_id WHERE t.ended_at IS NULL AND t.lease_until < now()`)
}
