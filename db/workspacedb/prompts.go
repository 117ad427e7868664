package workspacedb

import (
	"context"

	"glassbox/db"
	"glassbox/internal/problem"
	"glassbox/internal/workspace"
)

// Prompts lists a person's prompts by shortcut.
func (s *Store) Prompts(ctx context.Context, userID string) ([]workspace.Prompt, error) {
	return all[workspace.Prompt](ctx, s, `SELECT to_jsonb(p) FROM prompts p WHERE owner_id = $1 ORDER BY shortcut`, userID)
}

// Prompt reads one of a person's prompts.
func (s *Store) Prompt(ctx context.Context, userID, id string) (workspace.Prompt, error) {
	return one[workspace.Prompt](ctx, s, `SELECT to_jsonb(p) FROM prompts p WHERE owner_id = $1 AND id = $2`, userID, id)
}

// SavePrompt checks and stores a person's prompt. One without an id is added, and given one.
func (s *Store) SavePrompt(ctx context.Context, userID string, p *workspace.Prompt) error {
	if err := p.Check(); err != nil {
		return err
	}
	err := s.save(ctx, "prompts",
		`INSERT INTO prompts (owner_id, name, shortcut, text) VALUES ($1, $2, $3, $4)`,
		`UPDATE prompts SET name = $2, shortcut = $3, text = $4 WHERE owner_id = $1 AND id = $5`,
		&p.ID, userID, p.Name, p.Shortcut, p.Text)
	if db.Violates(err, "prompts_shortcut") {
		return problem.Invalid("shortcut", "Another of your prompts is /%s. Choose a different shortcut.", p.Shortcut)
	}
	return err
}

// DeletePrompt deletes one of a person's prompts.
func (s *Store) DeletePrompt(ctx context.Context, userID, id string) error {
	return s.change(ctx, `DELETE FROM prompts WHERE owner_id = $1 AND id = $2`, userID, id)
}
