package knowledgedb

import (
	"context"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/corpus"
)

// A ready document's figures are those of the index that serves, and any other's of the one that it is going into.
const readableDocuments = `SELECT to_jsonb(d) || jsonb_build_object(
		'state', CASE WHEN d.state = 'embedding' AND d.reason <> '' THEN 'waiting' ELSE d.state END,
		'reason', CASE WHEN d.state = 'ready' THEN '' ELSE ` + shownReason + ` END,
		'passages', e.chunks, 'embedded', e.embedded, 'refused', e.refused)
	FROM knowledge_documents d JOIN knowledge_bases b ON b.id = d.base_id
	JOIN knowledge_indexes serving ON serving.base_id = b.id AND serving.serving
	JOIN knowledge_working working ON working.base_id = b.id
	LEFT JOIN knowledge_entries e ON e.document_id = d.id AND e.index_id = CASE WHEN d.state = 'ready' THEN serving.id ELSE working.id END
	WHERE ` + readable

const (
	status = `CASE WHEN d.state = 'ready' THEN 'ready' WHEN d.state IN ('failed', 'cancelled') THEN 'failed' ELSE 'indexing' END`
	byName = ` ORDER BY lower(coalesce((SELECT name FROM knowledge_documents WHERE id = d.replaces), d.name)), d.created_at, d.id`
)

// Documents lists some of a base that a person can read by name, a replacement after what it replaces.
func (s *Store) Documents(ctx context.Context, userID, baseID string, pick corpus.Pick) ([]corpus.Document, error) {
	if err := s.db.GetContext(ctx, &baseID, `SELECT b.id FROM knowledge_bases b WHERE b.id = $2 AND `+readable, userID, baseID); err != nil {
		return nil, db.Translate(err)
	}
	return all[corpus.Document](ctx, s.db, readableDocuments+` AND d.id = ANY(ARRAY(
		SELECT d.id FROM knowledge_documents d WHERE d.base_id = $2 AND $3 IN ('', `+status+`)`+byName+` OFFSET $4 LIMIT nullif($5, 0)))`+byName,
		userID, baseID, pick.Status, pick.Skip, pick.Most)
}

// Document reads one that a person can read.
func (s *Store) Document(ctx context.Context, userID, id string) (corpus.Document, error) {
	return document(ctx, s.db, userID, id)
}

func document(ctx context.Context, q sqlx.QueryerContext, userID, id string) (corpus.Document, error) {
	return one[corpus.Document](ctx, q, readableDocuments+` AND d.id = $2`, userID, id)
}

// change runs fn on a person's own document as it is once its base is locked. Since fn may remove
// the last thing that a new index was waiting for, that is looked at afterwards.
func (s *Store) change(ctx context.Context, userID, id string, fn func(*sqlx.Tx, corpus.Document) error) error {
	found, err := s.Document(ctx, userID, id)
	if err != nil {
		return err
	}
	return s.inOwnBase(ctx, userID, found.BaseID, func(tx *sqlx.Tx) error {
		if found, err = document(ctx, tx, userID, id); err != nil {
			return err
		}
		if err := fn(tx, found); err != nil {
			return err
		}
		return promote(ctx, tx, found.BaseID)
	})
}

// Cancel ends a document's indexing. What was made of it is kept for a retry.
func (s *Store) Cancel(ctx context.Context, userID, id string) error {
	return s.change(ctx, userID, id, func(tx *sqlx.Tx, d corpus.Document) error {
		if !d.State.Busy() {
			return nil
		}
		return abandon(ctx, tx, id, corpus.Cancelled, "")
	})
}

// abandon ends a document that is not ready. One that is being replaced has nothing left to serve, and goes.
func abandon(ctx context.Context, tx *sqlx.Tx, id string, state corpus.State, reason string) error {
	if err := exec(ctx, tx, `DELETE FROM knowledge_documents WHERE id = $1 AND EXISTS (SELECT FROM knowledge_documents WHERE replaces = $1)`, id); err != nil {
		return err
	}
	return exec(ctx, tx, `UPDATE knowledge_documents SET state = $2, reason = $3, waiting_since = NULL, epoch = epoch + 1 WHERE id = $1`, id, state, reason)
}

// Retry queues a document that failed, was cancelled or is waiting.
func (s *Store) Retry(ctx context.Context, userID, id string) error {
	return s.change(ctx, userID, id, func(tx *sqlx.Tx, d corpus.Document) error { return s.retry(ctx, tx, d) })
}

func (s *Store) retry(ctx context.Context, tx *sqlx.Tx, d corpus.Document) error {
	if !d.State.CanRetry() {
		return nil
	}
	if err := unpause(ctx, tx, d.BaseID); err != nil {
		return err
	}
	return s.queue(ctx, tx, `UPDATE knowledge_documents d SET `+anew+`, state = CASE WHEN sections > 0 THEN 'embedding' ELSE 'queued' END WHERE id = $1`, d.ID)
}

// anew takes a document from the job that it had.
const anew = `epoch = epoch + 1, reason = '', waiting_since = NULL`

// queue gives a job to each document d that a statement changes.
func (s *Store) queue(ctx context.Context, tx *sqlx.Tx, update string, args ...any) error {
	var jobs []Job
	if err := tx.SelectContext(ctx, &jobs, update+` RETURNING d.id, d.epoch, d.state = 'ready' AS again`, args...); err != nil {
		return err
	}
	for _, job := range jobs {
		if err := s.enqueue(ctx, tx, job); err != nil {
			return err
		}
	}
	return nil
}

// DeleteDocument deletes a person's document, its file and its part of each index.
func (s *Store) DeleteDocument(ctx context.Context, userID, id string) error {
	return s.change(ctx, userID, id, func(tx *sqlx.Tx, _ corpus.Document) error {
		return exec(ctx, tx, `DELETE FROM knowledge_documents WHERE id = $1`, id)
	})
}

// Passage reads a place in a document that a person can read, with up to margin bytes on either side.
// It takes the offsets as they come, so the texts may hold parts of characters.
func (s *Store) Passage(ctx context.Context, userID string, place corpus.Place, margin int) (p corpus.Passage, err error) {
	if p.Document, err = s.Document(ctx, userID, place.DocumentID); err != nil {
		return p, err
	}
	start := max(place.From-margin, 0)
	var text []byte
	err = s.db.QueryRowContext(ctx, `
		SELECT b.name, d.sections, s.page, s.format = 'converted', length(s.text), substring(s.text FROM $5::int + 1 FOR $6), coalesce((
			SELECT c.heading FROM knowledge_entries e JOIN knowledge_indexes i ON i.id = e.index_id AND i.serving JOIN knowledge_chunks c ON c.entry_id = e.id
			WHERE e.document_id = d.id AND (c.section, c.to_byte) > (s.n, $7) AND c.section = s.n ORDER BY c.n LIMIT 1), s.heading)
		FROM knowledge_sections s JOIN knowledge_documents d ON d.id = s.document_id JOIN knowledge_bases b ON b.id = d.base_id
		WHERE `+readable+` AND d.id = $2 AND s.n = $3 AND length(s.text) >= $4`,
		userID, place.DocumentID, place.Section, place.To, start, place.To+margin-start, place.From).
		Scan(&p.BaseName, &p.Sections, &p.Page, &p.Converted, &p.SectionBytes, &text, &p.Heading)
	if err != nil {
		return p, db.Translate(err)
	}
	from, to := place.From-start, place.To-start
	p.Place, p.Before, p.Text, p.After = place, string(text[:from]), string(text[from:to]), string(text[to:])
	return p, nil
}
