package chatdb

import (
	"context"

	"glassbox/internal/chat"
)

// SourcesUpTo reads the passages that were retrieved for a message of a leased turn's conversation and for its
// ancestors, which Context leaves out once they are summarised.
func (s *Store) SourcesUpTo(ctx context.Context, lease chat.Lease, messageID string) ([]chat.Source, error) {
	return selectJSON[chat.Source](ctx, s.db, `
		WITH RECURSIVE path AS (
			SELECT parent_id, parts, details FROM messages WHERE conversation_id = $1 AND id = $2
			UNION ALL
			SELECT parent.* FROM path, LATERAL (SELECT parent_id, parts, details FROM messages WHERE id = path.parent_id LIMIT 1) parent
		)
		SELECT DISTINCT source FROM path, LATERAL (
			SELECT jsonb_path_query(parts, '$[*].result.sources[*]')
			UNION ALL
			SELECT jsonb_path_query(details, '$.sent.excerpts.sources[*]')
		) found(source) WHERE details @> '{"sent": {"cites": true}}'`, lease.ConversationID, messageID)
}
