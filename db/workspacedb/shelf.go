package workspacedb

import (
	"context"
	"encoding/json"

	"glassbox/db"
	"glassbox/internal/workspace"
)

// Shelf reads the projects and assistants that a person can use in one query, by name and without their instructions.
func (s *Store) Shelf(ctx context.Context, userID string) (shelf workspace.Shelf, err error) {
	var encoded []byte
	err = s.db.GetContext(ctx, &encoded, `SELECT jsonb_build_object(
		'projects', (SELECT jsonb_agg(p ORDER BY lower(name), id) FROM (
			SELECT id, name, tools, pinned FROM projects WHERE owner_id = $1) p),
		'assistants', (SELECT jsonb_agg(a ORDER BY lower(name), id) FROM (
			SELECT id, owner_id, name, handle, avatar, model, category, tools, supervised FROM assistants WHERE owner_id = $1 OR shared) a))`, userID)
	if err != nil {
		return shelf, db.Translate(err)
	}
	return shelf, json.Unmarshal(encoded, &shelf)
}
