package chatdb

import (
	"context"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/internal/chat"
)

// Branch reads a conversation with one path through its tree, all as of one seq.
func (s *Store) Branch(ctx context.Context, viewer chat.Viewer, id string, view chat.View) (branch chat.Branch, err error) {
	err = s.db.InSnapshot(ctx, func(tx *sqlx.Tx) error {
		if branch.Conversation, err = readable(ctx, tx, viewer, id); err != nil {
			return err
		}
		leaf := string(branch.Conversation.CurrentLeafID)
		if view.Leaf != "" {
			if leaf, err = leafBelow(ctx, tx, id, view.Leaf); err != nil {
				return err
			}
		}
		if leaf == "" {
			return nil
		}
		if branch.Messages, err = path(ctx, tx, id, leaf); err != nil {
			return err
		}
		if branch.Messages, err = fold(ctx, tx, branch.Conversation, branch.Messages); err != nil {
			return err
		}
		branch.Siblings, err = siblings(ctx, tx, id, branch.Messages)
		return err
	})
	return branch, err
}

// Context reads the messages that lead to a leased turn's reply, root first.
func (s *Store) Context(ctx context.Context, lease chat.Lease, parentID string) ([]*chat.Message, error) {
	return path(ctx, s.db, lease.ConversationID, parentID)
}

func path(ctx context.Context, q sqlx.QueryerContext, conversationID, leaf string) ([]*chat.Message, error) {
	return selectJSON[*chat.Message](ctx, q, `
		WITH RECURSIVE path AS (
			SELECT * FROM messages WHERE conversation_id = $1 AND id = $2
			UNION ALL
			SELECT parent.* FROM path, LATERAL (SELECT * FROM messages WHERE id = path.parent_id LIMIT 1) parent
		)
		SELECT `+messageJSON+` FROM path m ORDER BY m.position`, conversationID, leaf)
}

// leafBelow follows the newest child down from a message.
func leafBelow(ctx context.Context, q sqlx.QueryerContext, conversationID, messageID string) (leaf string, err error) {
	err = sqlx.GetContext(ctx, q, &leaf, `
		WITH RECURSIVE down AS (
			SELECT id, position FROM messages WHERE conversation_id = $1 AND id = $2
			UNION ALL
			SELECT child.* FROM down, LATERAL (
				SELECT id, position FROM messages WHERE conversation_id = $1 AND parent_id = down.id ORDER BY position DESC LIMIT 1
			) child
		)
		SELECT id FROM down ORDER BY position DESC LIMIT 1`, conversationID, messageID)
	return leaf, missing(err, "message")
}

func siblings(ctx context.Context, q sqlx.QueryerContext, conversationID string, messages []*chat.Message) (map[string][]string, error) {
	var parents pq.StringArray
	for _, message := range messages {
		if message.ParentID != "" {
			parents = append(parents, string(message.ParentID))
		}
	}
	families, err := selectJSON[[]string](ctx, q, `
		SELECT jsonb_agg(id ORDER BY position) FROM (
			SELECT id, parent_id, position FROM messages WHERE conversation_id = $1 AND parent_id = ANY($2)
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
