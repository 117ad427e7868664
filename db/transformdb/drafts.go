package transformdb

import (
	"context"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/agent"
)

// maxDrafts bounds the disk that one person's unstarted runs take. The oldest make room.
const maxDrafts = 10

func newID() string { return uuid.Must(uuid.NewV7()).String() }

// Receive adds a run of a person's agent that nobody sees until it has its input, and returns its id.
func (s *Store) Receive(ctx context.Context, userID, agentID, fileName string) (string, error) {
	id := newID()
	err := s.db.GetContext(ctx, &id, `INSERT INTO runs (id, owner_id, agent_id, file_name)
		SELECT $1, owner_id, id, $4 FROM agents WHERE owner_id = $2 AND id = $3 FOR KEY SHARE RETURNING id`, id, userID, agentID, fileName)
	return id, missing(err, "agent")
}

// Draft gives a received run its input, and the file that this was read from, if there was one.
func (s *Store) Draft(ctx context.Context, userID, id string, input agent.Version, fileBlob string, fileSize int) error {
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		if err := addVersion(ctx, tx, id, input); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE runs SET state = 'draft', file_blob = nullif($2, '')::uuid, file_size = $3 WHERE id = $1`, id, fileBlob, fileSize); err != nil {
			return err
		}
		return trimDrafts(ctx, tx, userID)
	})
}

func trimDrafts(ctx context.Context, tx *sqlx.Tx, userID string) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM runs WHERE state = 'draft' AND id IN (
		SELECT id FROM runs WHERE owner_id = $1 AND state = 'draft' ORDER BY id DESC OFFSET $2)`, userID, maxDrafts)
	return err
}

// Copy makes a draft with the whole input of one of a person's runs, and returns its id.
func (s *Store) Copy(ctx context.Context, userID, fromID string) (id string, err error) {
	err = s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		if id, err = Copy(ctx, tx, userID, fromID); err != nil {
			return err
		}
		return trimDrafts(ctx, tx, userID)
	})
	return id, err
}

// Copy is Store.Copy within a transaction.
func Copy(ctx context.Context, tx *sqlx.Tx, userID, fromID string) (string, error) {
	id := newID()
	err := tx.GetContext(ctx, &id, `
		WITH source AS (
			SELECT r.agent_id, r.file_name, r.file_blob, r.file_size, v.* FROM runs r JOIN run_versions v ON v.run_id = r.id
			WHERE r.owner_id = $2 AND r.id = $3 ORDER BY v.number LIMIT 1
		), versions AS (
			INSERT INTO run_versions (run_id, number, step, parent, note, warnings, rows, verdict, blob, size)
			SELECT $1, 0, 0, 0, '', warnings, rows, '', blob, size FROM source
		), chunks AS (
			INSERT INTO run_chunks SELECT $1, c.blob, n, data FROM source s JOIN run_chunks c ON c.run_id = s.run_id AND c.blob IN (s.blob, s.file_blob)
		)
		INSERT INTO runs (id, owner_id, agent_id, file_name, file_blob, file_size, state)
		SELECT $1, $2, agent_id, file_name, file_blob, file_size, 'draft' FROM source RETURNING id`, id, userID, fromID)
	return id, missing(err, "run")
}

// DeleteDraft deletes one of a person's runs unless it has started, and reports whether it did.
func (s *Store) DeleteDraft(ctx context.Context, userID, id string) (deleted bool, err error) {
	err = s.db.GetContext(ctx, &deleted, `WITH gone AS (DELETE FROM runs WHERE owner_id = $1 AND id = $2 AND conversation_id IS NULL RETURNING id)
		SELECT EXISTS (SELECT FROM gone)`, userID, id)
	return deleted, missing(err, "run")
}

// PruneDrafts deletes the runs that were uploaded over a day ago and never started.
func (s *Store) PruneDrafts(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM runs WHERE state IN ('uploading', 'draft') AND created_at < now() - interval '1 day'`)
	return db.Translate(err)
}
