package chatdb

import (
	"context"
	"time"

	"glassbox/internal/chat"
)

// Relay is how far a browser has got with a turn that it holds. Its times are the database's.
type Relay struct {
	TurnID, ReplyID string
	Running         bool
	// Batch is the number of the last batch taken, and Bytes the size of all the output offered.
	Batch, Bytes int
	// WaitingOn is what the model was last doing, for when no answer text flows.
	WaitingOn               chat.Wait
	TextAt, ProgressAt, Now time.Time
}

// StartRelay hands a turn that this transaction has started to a browser.
func (t *Tx) StartRelay(ctx context.Context, turnID string) error {
	_, err := t.tx.ExecContext(ctx, `
		WITH marked AS (UPDATE conversations SET direct = true WHERE id = $1 AND NOT direct)
		INSERT INTO relays (turn_id) VALUES ($2)`, t.Conversation.ID, turnID)
	return err
}

// Relay reads one of the conversation's relayed turns. Any other turn is not found.
func (t *Tx) Relay(ctx context.Context, turnID string) (r Relay, err error) {
	err = t.tx.QueryRowContext(ctx, `
		SELECT t.id, t.reply_ids[1], t.ended_at IS NULL, r.batch, r.bytes, r.waiting_on, r.text_at, r.progress_at, clock_timestamp()
		FROM turns t JOIN relays r ON r.turn_id = t.id WHERE t.conversation_id = $1 AND t.id = $2`, t.Conversation.ID, turnID).
		Scan(&r.TurnID, &r.ReplyID, &r.Running, &r.Batch, &r.Bytes, &r.WaitingOn, &r.TextAt, &r.ProgressAt, &r.Now)
	return r, missing(err, "direct reply")
}

// RenewRelay stores a relay's progress, and extends its turn's lease.
func (t *Tx) RenewRelay(ctx context.Context, r Relay) error {
	_, err := t.tx.ExecContext(ctx, `
		WITH renewed AS (UPDATE turns SET lease_until = `+leaseEnd+` WHERE id = $1 AND lease_until < `+leaseEnd+` - interval '1 second')
		UPDATE relays SET batch = $2, bytes = $3, waiting_on = $4, text_at = $5, progress_at = $6 WHERE turn_id = $1 AND batch < $2`,
		r.TurnID, r.Batch, r.Bytes, r.WaitingOn, r.TextAt, r.ProgressAt)
	return err
}

// QuietRelays lists the relayed turns that count as replying, though no answer text has come for too long.
func (s *Store) QuietRelays(ctx context.Context) ([]chat.Lease, error) {
	return selectJSON[chat.Lease](ctx, s.db, `
		SELECT jsonb_build_object('TurnID', t.id, 'ConversationID', t.conversation_id, 'OwnerID', t.owner_id, 'Epoch', l.epoch)
		FROM turns t,
			LATERAL (SELECT text_at FROM relays WHERE turn_id = t.id LIMIT 1) r,
			LATERAL (SELECT l.epoch, c.status FROM `+conversationRows+` WHERE c.id = t.conversation_id LIMIT 1) l
		WHERE t.ended_at IS NULL AND l.status = 'replying' AND r.text_at < now() - make_interval(secs => $1)`, chat.ReplyingFor.Seconds())
}

// DirectConversations lists the latest 50 of the viewer's conversations that hold a relayed reply, pinned ones first.
func (s *Store) DirectConversations(ctx context.Context, viewer chat.Viewer) ([]chat.Conversation, error) {
	const order = ` ORDER BY c.pinned DESC, c.active_at DESC, c.id DESC`
	return selectJSON[chat.Conversation](ctx, s.db, `SELECT `+conversationJSON+`
		FROM (SELECT * FROM conversations c WHERE owner_id = $1 AND direct AND NOT archived`+order+` LIMIT 50) c,
		LATERAL (SELECT seq FROM logs WHERE id = c.id LIMIT 1) l`+order, viewer.ID)
}
