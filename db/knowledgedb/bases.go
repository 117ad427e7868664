package knowledgedb

import (
	"context"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/corpus"
	"glassbox/internal/problem"
)

const (
	// searched holds for a document d whose entry e a search may find.
	searched = `(e.stored = e.chunks AND (d.state = 'ready' OR d.state = 'embedding' AND d.replaces IS NULL))`
	// shownReason keeps an owner's budget, and what a provider said to them, from those who only read their base.
	shownReason = `CASE WHEN b.owner_id = $1 OR d.state = 'failed' OR d.reason = '' THEN d.reason ELSE 'The embedding model cannot be used for now.' END`

	readableBases = `SELECT to_jsonb(b) || to_jsonb(counts) || jsonb_build_object(
		'owner_name', u.name,
		'model', CASE WHEN b.model = '' OR serving.outdated THEN '' ELSE serving.model END,
		'reindex', (
			SELECT jsonb_build_object('model', next.model, 'stopped', next.stopped, 'total', count(d.id),
				'done', count(*) FILTER (WHERE e.embedded = e.chunks), 'waiting', coalesce(max(` + shownReason + `), ''))
			FROM knowledge_indexes next
			LEFT JOIN knowledge_documents d ON d.base_id = b.id AND d.state = 'ready'
			LEFT JOIN knowledge_entries e ON e.document_id = d.id AND e.index_id = next.id
			WHERE next.base_id = b.id AND NOT next.serving GROUP BY next.id))
	FROM knowledge_bases b JOIN users u ON u.id = b.owner_id
	JOIN knowledge_indexes serving ON serving.base_id = b.id AND serving.serving
	CROSS JOIN LATERAL (
		SELECT count(*) AS documents, count(*) FILTER (WHERE d.state IN ('queued', 'reading', 'embedding')) AS indexing,
			count(*) FILTER (WHERE d.state IN ('failed', 'cancelled')) AS failed, coalesce(sum(e.chunks) FILTER (WHERE ` + searched + `), 0) AS passages
		FROM knowledge_documents d LEFT JOIN knowledge_entries e ON e.document_id = d.id AND e.index_id = serving.id WHERE d.base_id = b.id
	) counts WHERE ` + readable
)

// Bases lists those that a person can read: their own by name, then those that others share.
func (s *Store) Bases(ctx context.Context, userID string) ([]corpus.Base, error) {
	return all[corpus.Base](ctx, s.db, readableBases+` ORDER BY b.owner_id <> $1, lower(b.name), b.id`, userID)
}

// Base reads one that a person can read.
func (s *Store) Base(ctx context.Context, userID, id string) (corpus.Base, error) {
	return one[corpus.Base](ctx, s.db, readableBases+` AND b.id = $2`, userID, id)
}

// AddBase stores a person's new base, with an empty index, and returns its id.
func (s *Store) AddBase(ctx context.Context, userID string, base corpus.Base, target Target) (id string, err error) {
	err = s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		// The lock makes one person's additions take turns, so that the count holds.
		if err := exec(ctx, tx, `SELECT FROM users WHERE id = $1 FOR NO KEY UPDATE`, userID); err != nil {
			return err
		}
		var count int
		if err := tx.GetContext(ctx, &count, `SELECT count(*) FROM knowledge_bases WHERE owner_id = $1`, userID); err != nil {
			return err
		} else if count >= corpus.MaxBases {
			return problem.New(problem.BadRequest, "You can have up to %d knowledge bases. Delete one to make room.", corpus.MaxBases)
		}
		return tx.GetContext(ctx, &id, `
			WITH base AS (INSERT INTO knowledge_bases (owner_id, name, description, shared, model, max_tokens) VALUES ($1, $2, $3, $4, $5, $6) RETURNING id)
			INSERT INTO knowledge_indexes (base_id, serving, model, max_tokens) SELECT id, true, $5, $6 FROM base RETURNING base_id`,
			userID, base.Name, base.Description, base.Shared, target.Model, target.MaxTokens)
	})
	return id, err
}

// UpdateBase changes what a person typed of their base.
func (s *Store) UpdateBase(ctx context.Context, userID string, base corpus.Base) error {
	return s.inOwnBase(ctx, userID, base.ID, func(tx *sqlx.Tx) error {
		return exec(ctx, tx, `UPDATE knowledge_bases SET name = $2, description = $3, shared = $4 WHERE id = $1`, base.ID, base.Name, base.Description, base.Shared)
	})
}

// Unshare is an admin's handing of a shared base back to its owner alone.
func (s *Store) Unshare(ctx context.Context, viewer chat.Viewer, id string) error {
	return db.Translate(s.db.GetContext(ctx, &id, `UPDATE knowledge_bases SET shared = false WHERE $1 AND id = $2 AND shared RETURNING id`, viewer.Admin, id))
}

// DeleteBase deletes a person's base with all that it holds.
func (s *Store) DeleteBase(ctx context.Context, userID, id string) error {
	return s.inOwnBase(ctx, userID, id, func(tx *sqlx.Tx) error {
		return exec(ctx, tx, `DELETE FROM knowledge_bases WHERE id = $1`, id)
	})
}
