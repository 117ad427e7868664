package transformdb

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/agent"
)

// ErrFenced says that a claim has ended: the run was stopped or deleted, or another worker has it.
var ErrFenced = errors.New("the run is no longer this worker's")

// Claim is the right to work on a run.
type Claim struct {
	RunID string
	Epoch int64
}

// claimed selects the run of the claim $1, $2 while that lasts.
const claimed = `id = $1 AND epoch = $2 AND state = 'running'`

// write runs a statement whose CTE "mine" locks the run if it is claimed. That lock orders it against whatever ends the claim.
func write(ctx context.Context, q sqlx.QueryerContext, claim Claim, ctes string, args ...any) error {
	var held bool
	err := sqlx.GetContext(ctx, q, &held, ctes+` SELECT EXISTS (SELECT FROM mine)`, append([]any{claim.RunID, claim.Epoch}, args...)...)
	if err == nil && !held {
		return ErrFenced
	}
	return db.Translate(err)
}

// BeginTurn notes the reply that the model is about to give. With no id it only checks the claim.
func BeginTurn(ctx context.Context, tx *sqlx.Tx, claim Claim, replyID string) error {
	return write(ctx, tx, claim, `WITH mine AS (UPDATE runs SET reply_id = nullif($3, '')::uuid WHERE `+claimed+` RETURNING id)`, replyID)
}

// Journal reads the calls of the step under way, in order.
func (s *Store) Journal(ctx context.Context, runID string) ([]agent.Call, error) {
	return all[agent.Call](ctx, s.db, `SELECT to_jsonb(c) FROM run_calls c WHERE run_id = $1 ORDER BY n`, runID)
}

// Record adds a call to the journal, or replaces the one with its number, and sets the run's progress. It is safe to repeat.
func (s *Store) Record(ctx context.Context, claim Claim, call agent.Call, progress *agent.Progress) error {
	encoded, err := json.Marshal(progress)
	if err != nil {
		return err
	}
	return write(ctx, s.db, claim, `
		WITH mine AS (UPDATE runs SET progress = nullif($3::jsonb, 'null') WHERE `+claimed+` RETURNING id),
		recorded AS (
			INSERT INTO run_calls SELECT id, $4, $5, $6, $7, $8, $9, $10 FROM mine
			ON CONFLICT (run_id, n) DO UPDATE SET finished = excluded.finished, result = excluded.result, warning = excluded.warning
		)`, string(encoded), call.N, call.Tool, call.Arguments, call.Finished, call.Result, call.Subject, call.Warning)
}

// SaveAnswers stores a batch of the fill with the number n, and adds it to the run's progress. It is safe to repeat.
func (s *Store) SaveAnswers(ctx context.Context, claim Claim, n int, batch agent.Answers) error {
	return write(ctx, s.db, claim, `
		WITH mine AS (SELECT id FROM runs WHERE `+claimed+` FOR NO KEY UPDATE),
		saved AS (INSERT INTO run_answers SELECT id, $3, $4, $5, $6 FROM mine ON CONFLICT DO NOTHING RETURNING cardinality(rows) AS rows),
		counted AS (UPDATE runs SET progress = jsonb_set(progress, '{done}', to_jsonb((progress ->> 'done')::int + saved.rows)) FROM saved WHERE id = $1)`,
		n, batch.Rows[0], pq.Array(batch.Rows), pq.StringArray(batch.Values))
}

// Answers gives each stored batch of a fill to take.
func (s *Store) Answers(ctx context.Context, runID string, n int, take func(agent.Answers)) error {
	rows, err := s.db.QueryContext(ctx, `SELECT json_build_object('Rows', rows, 'Values', answers) FROM run_answers WHERE run_id = $1 AND n = $2`, runID, n)
	if err != nil {
		return db.Translate(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var encoded []byte
		var batch agent.Answers
		if err := rows.Scan(&encoded); err != nil {
			return db.Translate(err)
		} else if err := json.Unmarshal(encoded, &batch); err != nil {
			return err
		}
		take(batch)
	}
	return db.Translate(rows.Err())
}
