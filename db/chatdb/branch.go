package chatdb

import (
	"context"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/internal/chat"
)

// Branch reads a conversation with a view's messages, all as of one seq. The latest of the current
// branch cost the same however long it is.
func (s *Store) Branch(ctx context.Context, viewer chat.Viewer, id string, view chat.View) (branch chat.Branch, err error) {
	err = s.db.InSnapshot(ctx, func(tx *sqlx.Tx) error {
		if branch.Conversation, err = readable(ctx, tx, viewer, id); err != nil {
			return err
		}
		var end string
		if branch.Tip, end, err = locate(ctx, tx, branch.Conversation, view); err != nil || end == "" {
			return err
		}
		if branch.Messages, err = path(ctx, tx, id, end, view.Limit); err != nil {
			return err
		}
		if last := branch.Leaf(); last == nil {
			return notFound("message")
		} else if end == branch.Tip && last.Compared && view.Compares() {
			replies, err := selectJSON[*chat.Message](ctx, tx, `SELECT `+messageJSON+` FROM messages m
				WHERE m.conversation_id = $1 AND m.parent_id = $2 AND m.details ? 'compared' ORDER BY m.position`, id, last.ParentID)
			if err != nil {
				return err
			}
			branch.Compare(replies)
		}
		if branch.Messages, err = fold(ctx, tx, branch.Conversation, branch.Messages); err != nil {
			return err
		}
		branch.Siblings, err = siblings(ctx, tx, id, branch.Messages)
		return err
	})
	return branch, err
}

// locate finds the tip of a view's branch, and the last message that the view holds.
func locate(ctx context.Context, q sqlx.QueryerContext, c chat.Conversation, view chat.View) (tip, end string, err error) {
	tip = string(c.CurrentLeafID)
	if view.Upto {
		return view.Leaf, view.Leaf, nil
	} else if view.Leaf != "" {
		if tip, err = leafBelow(ctx, q, c.ID, view.Leaf); err != nil {
			return "", "", err
		}
	}
	if view.Limit == 0 || view.Focus() == "" {
		return tip, tip, nil
	}
	var focusDepth, tipDepth int
	err = q.QueryRowxContext(ctx, `SELECT focus.depth, tip.depth FROM messages focus, messages tip
		WHERE focus.conversation_id = $1 AND focus.id = $2 AND tip.id = $3`, c.ID, view.Focus(), tip).Scan(&focusDepth, &tipDepth)
	if err == nil {
		err = sqlx.GetContext(ctx, q, &end, `
			WITH RECURSIVE up AS (
				SELECT id, parent_id, depth FROM messages WHERE id = $1
				UNION ALL
				SELECT parent.* FROM up, LATERAL (SELECT id, parent_id, depth FROM messages WHERE id = up.parent_id LIMIT 1) parent
			)
			SELECT id FROM up WHERE depth = $2 LIMIT 1`, tip, view.End(focusDepth, tipDepth))
	}
	return tip, end, missing(err, "message")
}

// Context reads the messages that lead to a leased turn's replies, oldest first, back to what a summary among them covers.
func (s *Store) Context(ctx context.Context, lease chat.Lease, parentID string) ([]*chat.Message, error) {
	return contextOf(ctx, s.db, lease.ConversationID, parentID)
}

// Context is Store.Context within a transaction.
func (t *Tx) Context(ctx context.Context, parentID string) ([]*chat.Message, error) {
	return contextOf(ctx, t.tx, t.Conversation.ID, parentID)
}

func contextOf(ctx context.Context, q sqlx.QueryerContext, conversationID, parentID string) ([]*chat.Message, error) {
	return selectJSON[*chat.Message](ctx, q, `
		WITH RECURSIVE path AS (
			SELECT *, coalesce((details #>> '{summary,covers}')::int, 0) AS covered FROM messages WHERE conversation_id = $1 AND id = $2
			UNION ALL
			SELECT parent.*, greatest(path.covered, (parent.details #>> '{summary,covers}')::int)
			FROM path, LATERAL (SELECT * FROM messages WHERE id = path.parent_id LIMIT 1) parent WHERE path.depth > path.covered
		)
		SELECT `+messageJSON+` FROM path m ORDER BY m.depth`, conversationID, parentID)
}

// SummaryBeside finds the widest summary of a message's own past that was made for a reply to it, or to another version of it.
func (s *Store) SummaryBeside(ctx context.Context, lease chat.Lease, messageID string) (*chat.Summary, error) {
	found, err := selectJSON[*chat.Summary](ctx, s.db, `SELECT reply.summary FROM messages m,
		LATERAL (SELECT id FROM messages WHERE conversation_id = $1 AND parent_id = m.parent_id OFFSET 0) version,
		LATERAL (SELECT details -> 'summary' AS summary FROM messages WHERE conversation_id = $1 AND parent_id = version.id OFFSET 0) reply
		WHERE m.id = $2 AND (reply.summary ->> 'covers')::int <= m.depth
		ORDER BY (reply.summary ->> 'covers')::int DESC LIMIT 1`, lease.ConversationID, messageID)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// path reads a message and its ancestors, oldest first: limit of them in all, or with 0 every one.
func path(ctx context.Context, q sqlx.QueryerContext, conversationID, last string, limit int) ([]*chat.Message, error) {
	messages, err := selectJSON[*chat.Message](ctx, q, `
		WITH RECURSIVE path AS (
			SELECT *, 1 AS n FROM messages WHERE conversation_id = $1 AND id = $2
			UNION ALL
			SELECT parent.*, path.n + 1 FROM path, LATERAL (SELECT * FROM messages WHERE id = path.parent_id LIMIT 1) parent WHERE path.n <> $3
		)
		SELECT `+messageJSON+` FROM path m ORDER BY m.depth`, conversationID, last, limit)
	return messages, missing(err, "message")
}

// leafBelow follows the branch last viewed down from a message.
func leafBelow(ctx context.Context, q sqlx.QueryerContext, conversationID, messageID string) (leaf string, err error) {
	err = sqlx.GetContext(ctx, q, &leaf, `
		WITH RECURSIVE down AS (
			SELECT id, depth FROM messages WHERE conversation_id = $1 AND id = $2
			UNION ALL
			SELECT child.* FROM down, LATERAL (
				SELECT id, depth FROM messages WHERE conversation_id = $1 AND parent_id = down.id ORDER BY chosen DESC, position DESC LIMIT 1
			) child
		)
		SELECT id FROM down ORDER BY depth DESC LIMIT 1`, conversationID, messageID)
	return leaf, missing(err, "message")
}

func siblings(ctx context.Context, q sqlx.QueryerContext, conversationID string, messages []*chat.Message) (map[string][]string, error) {
	var parents pq.StringArray
	for _, message := range messages {
		if message.ParentID != "" {
			parents = append(parents, string(message.ParentID))
		}
	}
	// Given "= ANY", a generic plan reads the whole conversation and filters it. OFFSET keeps the look-ups apart.
	families, err := selectJSON[[]string](ctx, q, `
		SELECT jsonb_agg(id ORDER BY position) FROM (
			SELECT child.* FROM (SELECT DISTINCT unnest($2::uuid[])) parent(id), LATERAL (
				SELECT id, parent_id, position FROM messages WHERE conversation_id = $1 AND parent_id = parent.id OFFSET 0
			) child
			UNION ALL
			SELECT id, parent_id, position FROM messages WHERE conversation_id = $1 AND parent_id IS NULL
		) children GROUP BY parent_id HAVING count(*) > 1`, conversationID, parents)
	byMember := map[string][]string{}
	for _, family := range families {
		for _, id := range family {
			byMember[id] = family
		}
	}
	return byMember, err
}
