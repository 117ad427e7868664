package transformdb

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"glassbox/internal/agent"
	"glassbox/internal/ledger"
)

// RunsPerPage is how many of an agent's runs are listed at once.
const RunsPerPage = 50

// served are the ledger rows of run r that have a cost, known or not.
const served = `ledger l WHERE l.conversation_id = r.conversation_id AND l.status <> 'open' AND NOT l.unserved`

const runJSON = `to_jsonb(r) || jsonb_build_object(
	'agent', coalesce(r.agent, (SELECT to_jsonb(a) FROM agents a WHERE id = r.agent_id)),
	'needs', (SELECT needs FROM conversations WHERE id = r.conversation_id),
	'rows', (SELECT rows FROM run_versions WHERE run_id = r.id AND number = 0),
	'whole_rows', (SELECT rows FROM run_versions WHERE run_id = r.id ORDER BY number LIMIT 1))`

const spentJSON = `jsonb_build_object('spent', (
	SELECT jsonb_build_object('cost', coalesce(sum(cost), 0)::text, 'unknown', count(*) - count(cost)) FROM ` + served + `))`

const versionsJSON = `jsonb_build_object('versions', (SELECT jsonb_agg(v ORDER BY number) FROM run_versions v WHERE run_id = r.id AND number >= 0))`

// estimateJSON scales what each step's fills cost, and leaves out the work that a gate sent back.
const estimateJSON = `jsonb_build_object('estimate', (
	SELECT CASE WHEN count(*) = count(cost) THEN round(sum(CASE WHEN purpose = '` + ledger.PurposeFill + `' THEN cost * made.fill_scale ELSE cost END), 10)::text END
	FROM (SELECT l.* FROM ` + served + `) l
	LEFT JOIN LATERAL (SELECT verdict, fill_scale FROM run_versions WHERE run_id = r.id AND created_at > l.started_at ORDER BY number LIMIT 1) made ON true
	WHERE r.trial AND r.state = 'done' AND made.verdict IS DISTINCT FROM 'redone'))`

// Run reads one of a person's runs, with its versions, its cost so far and, for a trial, its estimate.
func (s *Store) Run(ctx context.Context, userID, id string) (agent.Run, error) {
	return one[agent.Run](ctx, s.db, "run", `SELECT `+runJSON+` || `+versionsJSON+` || `+spentJSON+` || `+estimateJSON+`
		FROM runs r WHERE owner_id = $1 AND id = $2 AND state <> 'uploading'`, userID, id)
}

// Runs lists a page of the runs of a person's agent, drafts too, newest first: those older than the run before, if that is given.
func (s *Store) Runs(ctx context.Context, userID, agentID, before string) (runs []agent.Run, more bool, err error) {
	runs, err = all[agent.Run](ctx, s.db, `SELECT `+runJSON+` || `+spentJSON+` FROM (
		SELECT * FROM runs WHERE owner_id = $1 AND agent_id = $2 AND id < $3 AND state <> 'uploading' ORDER BY id DESC LIMIT $4
	) r ORDER BY id DESC`, userID, agentID, cmp.Or(before, uuid.Max.String()), RunsPerPage+1)
	return runs[:min(len(runs), RunsPerPage)], len(runs) > RunsPerPage, err
}

// Held is a run, without its costs, and what only those who change it need.
type Held struct {
	agent.Run
	Ticket int64 `json:"ticket"`
	Epoch  int64 `json:"epoch"`
	// ReplyID is the model's latest reply in the step under way.
	ReplyID       string `json:"reply_id"`
	OwnerDisabled bool   `json:"owner_disabled"`
}

// Claim is the right to work on the run as it was held.
func (h Held) Claim() Claim { return Claim{RunID: h.ID, Epoch: h.Epoch} }

const heldJSON = `SELECT ` + runJSON + ` || ` + versionsJSON + ` ||
	jsonb_build_object('owner_disabled', (SELECT disabled FROM users WHERE id = r.owner_id)) FROM runs r`

// Peek reads a run for its job, as no one in particular.
func (s *Store) Peek(ctx context.Context, id string) (Held, error) {
	return one[Held](ctx, s.db, "run", heldJSON+` WHERE id = $1`, id)
}

// Working lists the runs that should each have a job.
func (s *Store) Working(ctx context.Context) ([]Held, error) {
	return all[Held](ctx, s.db, heldJSON+` WHERE state IN ('queued', 'running')`)
}

// Lock reads a run, and keeps it as it is until the transaction ends.
func Lock(ctx context.Context, tx *sqlx.Tx, id string) (Held, error) {
	// A statement that waited for the lock would still see the versions as they were before.
	if err := tx.GetContext(ctx, &id, `SELECT id FROM runs WHERE id = $1 FOR NO KEY UPDATE`, id); err != nil {
		return Held{}, missing(err, "run")
	}
	return one[Held](ctx, tx, "run", heldJSON+` WHERE id = $1`, id)
}
