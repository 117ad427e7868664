// Package workspacedb stores projects, assistants, prompts and people's own instructions.
package workspacedb

import (
	"context"
	"encoding/json"

	"glassbox/db"
	"glassbox/internal/workspace"
)

// Store holds the workspace's SQL.
type Store struct{ db *db.DB }

// New makes a store.
func New(database *db.DB) *Store { return &Store{db: database} }

// Setting reads what a person's turn is given. The assistant is the one with the handle, their own before
// a shared one, or else the one with the id. Any of the three may be empty, and what they may not use is left out.
func (s *Store) Setting(ctx context.Context, userID, projectID, assistantID, handle string) (setting workspace.Setting, err error) {
	var encoded []byte
	err = s.db.GetContext(ctx, &encoded, `SELECT jsonb_build_object(
		'instructions', (SELECT text FROM instructions WHERE user_id = $1),
		'project', (SELECT to_jsonb(p) FROM projects p WHERE id = nullif($2, '')::uuid AND owner_id = $1),
		'assistant', (SELECT to_jsonb(a) FROM assistants a WHERE (owner_id = $1 OR shared) AND (id = nullif($3, '')::uuid OR handle = nullif($4, ''))
			ORDER BY handle <> $4, owner_id <> $1 LIMIT 1))`, userID, projectID, assistantID, handle)
	if err != nil {
		return setting, db.Translate(err)
	}
	return setting, json.Unmarshal(encoded, &setting)
}
