package workspacedb

import (
	"context"

	"glassbox/internal/workspace"
)

// Projects lists a person's projects: the pinned first, then by name.
func (s *Store) Projects(ctx context.Context, userID string) ([]workspace.Project, error) {
	return all[workspace.Project](ctx, s, `SELECT to_jsonb(p) FROM projects p WHERE owner_id = $1 ORDER BY pinned DESC, lower(name), id`, userID)
}

// Project reads one of a person's projects.
func (s *Store) Project(ctx context.Context, userID, id string) (workspace.Project, error) {
	return one[workspace.Project](ctx, s, `SELECT to_jsonb(p) FROM projects p WHERE owner_id = $1 AND id = $2`, userID, id)
}

// SaveProject checks and stores a person's project. One without an id is added, and given one.
func (s *Store) SaveProject(ctx context.Context, userID string, p *workspace.Project) error {
	if err := p.Check(); err != nil {
		return err
	}
	return s.save(ctx, "projects",
		`INSERT INTO projects (owner_id, name, instructions, tools, pinned) VALUES ($1, $2, $3, $4, $5)`,
		`UPDATE projects SET name = $2, instructions = $3, tools = $4, pinned = $5 WHERE owner_id = $1 AND id = $6`,
		&p.ID, userID, p.Name, p.Instructions, p.Tools, p.Pinned)
}

// DeleteProject deletes one of a person's projects. Its conversations stay.
func (s *Store) DeleteProject(ctx context.Context, userID, id string) error {
	return s.change(ctx, `DELETE FROM projects WHERE owner_id = $1 AND id = $2`, userID, id)
}

// PinProject pins or unpins one of a person's projects.
func (s *Store) PinProject(ctx context.Context, userID, id string, pinned bool) error {
	return s.change(ctx, `UPDATE projects SET pinned = $3 WHERE owner_id = $1 AND id = $2`, userID, id, pinned)
}
