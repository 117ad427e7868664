package knowledgedb

import (
	"context"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
)

// Target is the index that every base should have. With no Model, each keeps the one that it has.
type Target struct {
	Model     string `json:"model" db:"model"`
	MaxTokens int    `json:"max_tokens" db:"max_tokens"`
}

// Index is one making of a base's chunks and vectors.
type Index struct {
	ID int64 `json:"id"`
	Target
	Serving bool `json:"serving"`
	// Dimensions is 0 until it has a vector.
	Dimensions int `json:"dimensions"`
	// Outdated says that its model's name has come to mean another model.
	Outdated bool `json:"outdated"`
}

// Astray lists the bases that have not been arranged for a target.
func (s *Store) Astray(ctx context.Context, target Target) (baseIDs []string, err error) {
	err = s.db.SelectContext(ctx, &baseIDs, `SELECT id FROM knowledge_bases WHERE (model, max_tokens) <> ($1, $2)`, target.Model, target.MaxTokens)
	return baseIDs, db.Translate(err)
}

// Arrange starts, or drops, the making of a new index so that a base comes to meet a target.
func (s *Store) Arrange(ctx context.Context, baseID string, target Target) error {
	return s.inBase(ctx, baseID, func(tx *sqlx.Tx) error {
		changed, err := touch(ctx, tx, `UPDATE knowledge_bases SET model = $2, max_tokens = $3 WHERE id = $1 AND (model, max_tokens) <> ($2, $3)`,
			baseID, target.Model, target.MaxTokens)
		if err != nil || !changed {
			return err
		}
		// A window that was raised holds for the documents to come.
		err = exec(ctx, tx, `UPDATE knowledge_indexes SET max_tokens = greatest(max_tokens, $3) WHERE base_id = $1 AND model = $2`, baseID, target.Model, target.MaxTokens)
		if err != nil {
			return err
		}
		return s.arrange(ctx, tx, baseID)
	})
}

// Outdate says that an index's model now gives vectors of another size, and starts a new index.
func (s *Store) Outdate(ctx context.Context, baseID string, indexID int64) error {
	return s.inBase(ctx, baseID, func(tx *sqlx.Tx) error {
		changed, err := touch(ctx, tx, `UPDATE knowledge_indexes SET outdated = true WHERE id = $1 AND NOT outdated`, indexID)
		if err != nil || !changed {
			return err
		}
		return s.arrange(ctx, tx, baseID)
	})
}

// Narrow lowers the limit of the chunks that an index gets from now on.
func (s *Store) Narrow(ctx context.Context, indexID int64, maxTokens int) error {
	return exec(ctx, s.db, `UPDATE knowledge_indexes SET max_tokens = least(max_tokens, $2) WHERE id = $1`, indexID, maxTokens)
}

func (s *Store) arrange(ctx context.Context, tx *sqlx.Tx, baseID string) error {
	// Chunks that are smaller than they need be are not worth paying for again.
	const fits = `(i.base_id = b.id AND (b.model = '' OR i.model = b.model AND i.max_tokens <= b.max_tokens AND NOT i.outdated))`
	err := exec(ctx, tx, `
		DELETE FROM knowledge_indexes next USING knowledge_bases b WHERE b.id = $1 AND next.base_id = b.id AND NOT next.serving
		AND next.id IS DISTINCT FROM (SELECT i.id FROM knowledge_indexes i WHERE `+fits+` ORDER BY i.serving DESC LIMIT 1)`, baseID)
	if err != nil {
		return err
	}
	err = exec(ctx, tx, `
		INSERT INTO knowledge_indexes (base_id, serving, model, max_tokens) SELECT b.id, false, b.model, b.max_tokens
		FROM knowledge_bases b WHERE b.id = $1 AND NOT EXISTS (SELECT FROM knowledge_indexes i WHERE `+fits+`)`, baseID)
	if err != nil {
		return err
	}
	return s.redirect(ctx, tx, baseID)
}

// redirect takes every document from the index that it was going into, and queues those that have work to do.
// One that is still being read finds its index afterwards.
func (s *Store) redirect(ctx context.Context, tx *sqlx.Tx, baseID string) error {
	if err := unpause(ctx, tx, baseID); err != nil {
		return err
	}
	if err := exec(ctx, tx, `UPDATE knowledge_documents SET `+anew+` WHERE base_id = $1 AND state = 'ready'`, baseID); err != nil {
		return err
	}
	err := s.queue(ctx, tx, `
		UPDATE knowledge_documents d SET `+anew+` FROM knowledge_working w WHERE d.base_id = $1 AND w.base_id = $1
		AND (d.state = 'embedding' OR d.state = 'ready' AND w.embeds
			AND NOT EXISTS (SELECT FROM knowledge_entries e WHERE e.document_id = d.id AND e.index_id = w.id AND e.embedded = e.chunks))`, baseID)
	if err != nil {
		return err
	}
	return promote(ctx, tx, baseID)
}

func unpause(ctx context.Context, tx *sqlx.Tx, baseID string) error {
	return exec(ctx, tx, `UPDATE knowledge_indexes SET trouble = '', paused_until = '-infinity' WHERE base_id = $1 AND trouble <> ''`, baseID)
}

// SetStopped halts, or goes on with, the making of a person's base's new index.
func (s *Store) SetStopped(ctx context.Context, userID, baseID string, stopped bool) error {
	return s.inOwnBase(ctx, userID, baseID, func(tx *sqlx.Tx) error { return s.setStopped(ctx, tx, baseID, stopped) })
}

func (s *Store) setStopped(ctx context.Context, tx *sqlx.Tx, baseID string, stopped bool) error {
	making, err := touch(ctx, tx, `UPDATE knowledge_indexes SET stopped = $2 WHERE base_id = $1 AND NOT serving`, baseID, stopped)
	if err != nil || !making {
		return err
	}
	return s.redirect(ctx, tx, baseID)
}

// promote puts a base's new index in the old one's place, if it has the vectors of every ready document
// and the words of every other that is being searched.
func promote(ctx context.Context, tx *sqlx.Tx, baseID string) error {
	complete, err := touch(ctx, tx, `
		DELETE FROM knowledge_indexes old USING knowledge_indexes next
		WHERE old.base_id = $1 AND old.serving AND next.base_id = $1 AND NOT next.serving AND NOT next.stopped AND NOT EXISTS (
			SELECT FROM knowledge_documents d JOIN knowledge_entries e ON e.document_id = d.id AND e.index_id = old.id
			WHERE d.base_id = $1 AND `+searched+` AND NOT EXISTS (
				SELECT FROM knowledge_entries made WHERE made.document_id = d.id AND made.index_id = next.id
				AND made.chunks = CASE WHEN d.state = 'ready' THEN made.embedded ELSE made.stored END))`, baseID)
	if err != nil || !complete {
		return err
	}
	return exec(ctx, tx, `
		WITH revised AS (UPDATE knowledge_bases SET revision = revision + 1 WHERE id = $1)
		UPDATE knowledge_indexes SET serving = true WHERE base_id = $1`, baseID)
}
