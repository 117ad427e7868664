package transformdb

import (
	"context"
	"encoding/json"

	"github.com/jmoiron/sqlx"

	"glassbox/internal/agent"
	"glassbox/internal/problem"
	"glassbox/internal/workspace"
)

// Agents lists a person's agents by name.
func (s *Store) Agents(ctx context.Context, userID string) ([]agent.Agent, error) {
	return all[agent.Agent](ctx, s.db, `SELECT to_jsonb(a) FROM agents a WHERE owner_id = $1 ORDER BY lower(name), id`, userID)
}

// Agent reads one of a person's agents.
func (s *Store) Agent(ctx context.Context, userID, id string) (agent.Agent, error) {
	return one[agent.Agent](ctx, s.db, "agent", `SELECT to_jsonb(a) FROM agents a WHERE owner_id = $1 AND id = $2`, userID, id)
}

// SaveAgent checks and stores a person's agent. One without an id is added, and given one.
func (s *Store) SaveAgent(ctx context.Context, userID string, a *agent.Agent) error {
	if err := a.Check(); err != nil {
		return err
	}
	steps, err := json.Marshal(a.Steps)
	if err != nil {
		return err
	}
	a.OwnerID = userID
	values := []any{userID, a.Name, a.Context, a.Model, a.Category, a.Tools, string(steps)}
	if a.ID != "" {
		return missing(s.db.GetContext(ctx, &a.ID, `UPDATE agents SET name = $2, context = $3, model = $4, category = $5, tools = $6, steps = $7
			WHERE owner_id = $1 AND id = $8 RETURNING id`, append(values, a.ID)...), "agent")
	}
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		if err := takeTurns(ctx, tx, userID); err != nil {
			return err
		}
		var count int
		if err := tx.GetContext(ctx, &count, `SELECT count(*) FROM agents WHERE owner_id = $1`, userID); err != nil {
			return err
		} else if count >= workspace.MaxEach {
			return problem.New(problem.BadRequest, "You can have up to %d agents. Delete one to make room.", workspace.MaxEach)
		}
		return tx.GetContext(ctx, &a.ID, `INSERT INTO agents (owner_id, name, context, model, category, tools, steps)
			VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`, values...)
	})
}

// Conversations lists those of the runs of a person's agent.
func (s *Store) Conversations(ctx context.Context, userID, agentID string) (ids []string, err error) {
	err = s.db.SelectContext(ctx, &ids, `SELECT conversation_id FROM runs WHERE owner_id = $1 AND agent_id = $2 AND conversation_id IS NOT NULL`, userID, agentID)
	return ids, missing(err, "agent")
}

// DeleteAgent deletes a person's agent, with whatever runs it still has.
func (s *Store) DeleteAgent(ctx context.Context, userID, id string) error {
	return missing(s.db.GetContext(ctx, &id, `DELETE FROM agents WHERE owner_id = $1 AND id = $2 RETURNING id`, userID, id), "agent")
}
