package chatdb

import (
	"context"

	"glassbox/db"
	"glassbox/internal/chat"
)

// pendingRows are the requests that a running reply still waits on.
const pendingRows = `permissions p JOIN messages m ON m.id = p.message_id
	WHERE p.conversation_id = $1 AND p.decision IS NULL AND m.outcome IS NULL`

// Pending reads the conversation's permission requests that wait for a decision.
func (t *Tx) Pending(ctx context.Context) ([]chat.Permission, error) {
	return selectJSON[chat.Permission](ctx, t.tx, `SELECT to_jsonb(p) FROM `+pendingRows+` ORDER BY p.id`, t.Conversation.ID)
}

// Allowed reports whether the owner has allowed a tool for the whole conversation.
func (t *Tx) Allowed(ctx context.Context, tool string) (allowed bool, err error) {
	err = t.tx.GetContext(ctx, &allowed, `SELECT EXISTS (
		SELECT FROM permissions WHERE conversation_id = $1 AND tool = $2 AND decision = 'conversation')`, t.Conversation.ID, tool)
	return allowed, err
}

// PutPermission stores a request, or changes one that is undecided, and shows it on its call. The
// conversation needs approval for as long as any waits.
func (t *Tx) PutPermission(ctx context.Context, p chat.Permission, warned bool) error {
	var stored []string
	err := t.tx.SelectContext(ctx, &stored, `INSERT INTO permissions AS p VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, ''))
		ON CONFLICT (id) DO UPDATE SET deadline = excluded.deadline, decision = excluded.decision WHERE p.decision IS NULL RETURNING id`,
		p.ID, t.Conversation.ID, p.MessageID, p.CallID, p.Tool, p.Again, p.Deadline, p.Decision)
	if err != nil || len(stored) == 0 {
		return err
	}
	t.Write(p.Frame(warned))
	pending, err := t.Pending(ctx)
	t.SetConcerns(func(c *chat.Concerns) { c.Approval = len(pending) > 0 })
	return err
}

// Permission reads a request in one of the viewer's own conversations.
func (s *Store) Permission(ctx context.Context, viewer chat.Viewer, id string) (p chat.Permission, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT to_jsonb(p) FROM permissions p JOIN conversations c ON c.id = p.conversation_id
		WHERE p.id = $1 AND c.owner_id = $2`, id, viewer.ID).Scan(jsonOf{&p})
	return p, missing(err, "permission request")
}

// InDoubt lists the tools that must ask again, on whatever branch: those that had started in a reply that a
// crash interrupted, or were running in one that was stopped, and that the owner has not let run since.
func (s *Store) InDoubt(ctx context.Context, lease chat.Lease) (tools []string, err error) {
	err = s.db.SelectContext(ctx, &tools, `
		SELECT DISTINCT part #>> '{call,key}' FROM messages m, jsonb_path_query(m.parts, '$[*] ? (exists(@.call.key) && exists(@.call.state.started_at))') part
		WHERE m.conversation_id = $1 AND m.outcome IN ('interrupted', 'stopped')
			AND (m.outcome = 'interrupted' OR NOT m.parts @> jsonb_build_array(jsonb_build_object('result', jsonb_build_object('call_id', part #> '{call,id}'))))
			AND NOT EXISTS (SELECT FROM permissions p JOIN messages later ON later.id = p.message_id
				WHERE p.conversation_id = $1 AND p.tool = part #>> '{call,key}' AND p.decision IN ('once', 'conversation') AND later.position > m.position)`,
		lease.ConversationID)
	return tools, db.Translate(err)
}

// SavePreamble keeps what a leased turn sends ahead of its messages, unless the conversation has it already or is gone.
func (s *Store) SavePreamble(ctx context.Context, lease chat.Lease, digest, preamble string) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO preambles SELECT id, $2, $3 FROM conversations WHERE id = $1 FOR KEY SHARE
		ON CONFLICT DO NOTHING`, lease.ConversationID, digest, preamble)
	return db.Translate(err)
}

// Preamble reads one back for someone who has read its reply. One that is not here, as after an import, is empty.
func (s *Store) Preamble(ctx context.Context, conversationID, digest string) (preamble string, err error) {
	err = s.db.GetContext(ctx, &preamble, `SELECT coalesce((SELECT preamble FROM preambles WHERE conversation_id = $1 AND digest = $2), '')`,
		conversationID, digest)
	return preamble, db.Translate(err)
}

// Exchange reads a message and its ancestors up to the nearest that the owner wrote, oldest first.
func (s *Store) Exchange(ctx context.Context, c chat.Conversation, messageID string) ([]*chat.Message, error) {
	messages, err := selectJSON[*chat.Message](ctx, s.db, `
		WITH RECURSIVE up AS (
			SELECT * FROM messages WHERE conversation_id = $1 AND id = $2
			UNION ALL
			SELECT parent.* FROM up, LATERAL (SELECT * FROM messages WHERE id = up.parent_id LIMIT 1) parent WHERE up.role <> 'user'
		)
		SELECT `+messageJSON+` FROM up m ORDER BY m.depth`, c.ID, messageID)
	if err == nil && len(messages) == 0 {
		return nil, notFound("message")
	}
	return messages, missing(err, "message")
}
