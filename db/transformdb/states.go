package transformdb

import (
	"context"
	"encoding/json"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/internal/agent"
	"glassbox/internal/problem"
)

// maxWorking keeps one person's runs from filling the queue.
const maxWorking = 5

// Admit refuses a person who has as many runs working as they may.
func Admit(ctx context.Context, tx *sqlx.Tx, userID string) error {
	if err := takeTurns(ctx, tx, userID); err != nil {
		return err
	}
	var working int
	err := tx.GetContext(ctx, &working, `SELECT count(*) FROM runs WHERE owner_id = $1 AND state IN ('queued', 'running')`, userID)
	if err == nil && working >= maxWorking {
		return problem.New(problem.RateLimited, "You have %d runs working. Wait for one to end, or stop one.", maxWorking)
	}
	return err
}

// Start gives a draft its conversation and its copy of the agent.
func Start(ctx context.Context, tx *sqlx.Tx, id, conversationID string, a agent.Agent) error {
	encoded, err := json.Marshal(a)
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE runs SET conversation_id = $2, agent = $3, started_at = now() WHERE id = $1`, id, conversationID, string(encoded))
	}
	return err
}

// MakeTrial puts the first rows in the place of a draft's input, which is kept for the whole run.
func MakeTrial(ctx context.Context, tx *sqlx.Tx, id string, firstRows agent.Version, sheetScales map[string]float64) error {
	encoded, err := json.Marshal(sheetScales)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `WITH marked AS (UPDATE runs SET trial = true, sheet_scales = $2 WHERE id = $1)
		UPDATE run_versions SET number = -1 WHERE run_id = $1 AND number = 0`, id, string(encoded))
	if err != nil {
		return err
	}
	return addVersion(ctx, tx, id, firstRows)
}

// Follow notes the whole run that was started from a trial.
func Follow(ctx context.Context, tx *sqlx.Tx, trialID, wholeID string) error {
	_, err := tx.ExecContext(ctx, `UPDATE runs SET whole_run_id = $2 WHERE id = $1`, trialID, wholeID)
	return err
}

// Move puts a run in a state, at a step. Queuing it gives it a new ticket.
func Move(ctx context.Context, tx *sqlx.Tx, id string, state agent.State, step int, reason string) error {
	_, err := tx.ExecContext(ctx, `UPDATE runs SET state = $2, step = $3, reason = $4, ticket = ticket + ($2 = 'queued')::int,
		ended_at = CASE WHEN $2 IN ('stopped', 'failed', 'rejected', 'done') THEN now() END WHERE id = $1`, id, state, step, reason)
	return err
}

// Stop stops a run if it is working, which fences its worker, and reports whether it was.
func Stop(ctx context.Context, tx *sqlx.Tx, id, reason string) (stopped bool, err error) {
	err = tx.GetContext(ctx, &stopped, `WITH stopped AS (
		UPDATE runs SET state = 'stopped', reason = $2, ended_at = now() WHERE id = $1 AND state IN ('queued', 'running') RETURNING id
	) SELECT EXISTS (SELECT FROM stopped)`, id, reason)
	return stopped, err
}

// TakeUp makes the caller a run's worker, and fences any other.
func TakeUp(ctx context.Context, tx *sqlx.Tx, id string) error {
	_, err := tx.ExecContext(ctx, `UPDATE runs SET state = 'running', epoch = epoch + 1 WHERE id = $1`, id)
	return err
}

// EndStep stores the version that a step made, in the place of its journal. It drops the bytes that earlier workers left unfinished.
func EndStep(ctx context.Context, tx *sqlx.Tx, id string, version agent.Version) error {
	if err := addVersion(ctx, tx, id, version); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `
		WITH journal AS (DELETE FROM run_calls WHERE run_id = $1),
		unfinished AS (
			DELETE FROM run_chunks WHERE run_id = $1 AND blob NOT IN (SELECT blob FROM run_versions WHERE run_id = $1)
				AND blob IS DISTINCT FROM (SELECT file_blob FROM runs WHERE id = $1)
		)
		UPDATE runs SET reply_id = NULL, progress = NULL WHERE id = $1`, id)
	return err
}

func addVersion(ctx context.Context, tx *sqlx.Tx, id string, v agent.Version) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO run_versions (run_id, number, step, parent, reply_id, note, warnings, rows, verdict, blob, size, fill_scale)
		VALUES ($1, $2, $3, $4, nullif($5, '')::uuid, $6, coalesce($7::text[], '{}'), $8, $9, $10, $11, $12)`,
		id, v.Number, v.Step, v.Parent, v.ReplyID, v.Note, pq.StringArray(v.Warnings), v.Rows, v.Verdict, v.Blob, v.Size, max(1, v.FillScale))
	return err
}

// Judge stores the verdict on a version.
func Judge(ctx context.Context, tx *sqlx.Tx, id string, number int, verdict agent.Verdict, comment string) error {
	_, err := tx.ExecContext(ctx, `UPDATE run_versions SET verdict = $3, comment = $4 WHERE run_id = $1 AND number = $2`, id, number, verdict, comment)
	return err
}
