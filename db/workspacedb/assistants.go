package workspacedb

import (
	"context"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/workspace"
)

const usableAssistants = `SELECT to_jsonb(a) || jsonb_build_object('owner_name', u.name)
	FROM assistants a JOIN users u ON u.id = a.owner_id WHERE (a.owner_id = $1 OR a.shared)`

// Assistants lists those that a person can use: their own by name, then those that others share.
func (s *Store) Assistants(ctx context.Context, userID string) ([]workspace.Assistant, error) {
	return all[workspace.Assistant](ctx, s, usableAssistants+` ORDER BY a.owner_id <> $1, lower(a.name), a.id`, userID)
}

// Assistant reads one that a person can use.
func (s *Store) Assistant(ctx context.Context, userID, id string) (workspace.Assistant, error) {
	return one[workspace.Assistant](ctx, s, usableAssistants+` AND a.id = $2`, userID, id)
}

// SaveAssistant checks and stores the viewer's assistant. One without an id is added, and given one.
// Only an admin's Supervised counts.
func (s *Store) SaveAssistant(ctx context.Context, viewer chat.Viewer, a *workspace.Assistant) error {
	if err := a.Check(); err != nil {
		return err
	}
	var supervised *bool
	if viewer.Admin {
		supervised = &a.Supervised
	}
	err := s.save(ctx, "assistants",
		`INSERT INTO assistants (owner_id, name, handle, avatar, instructions, model, category, temperature, top_p, max_output_tokens, tools, shared, supervised)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, coalesce($13, false))`,
		`UPDATE assistants SET name = $2, handle = $3, avatar = $4, instructions = $5, model = $6, category = $7, temperature = $8, top_p = $9,
			max_output_tokens = $10, tools = $11, shared = $12, supervised = coalesce($13, supervised) WHERE owner_id = $1 AND id = $14`,
		&a.ID, viewer.ID, a.Name, a.Handle, a.Avatar, a.Instructions, a.Model, a.Category, a.Temperature, a.TopP, a.MaxOutputTokens, a.Tools, a.Shared, supervised)
	switch {
	case db.Violates(err, "assistants_handle"):
		return problem.Invalid("handle", "Another of your assistants is @%s. Choose a different handle.", a.Handle)
	case db.Violates(err, "assistants_shared_handle"):
		return problem.Invalid("handle", "A shared assistant is already @%s. Choose a different handle to share this one.", a.Handle)
	}
	return err
}

// DeleteAssistant deletes one of a person's assistants. Conversations go on without it.
func (s *Store) DeleteAssistant(ctx context.Context, userID, id string) error {
	return s.change(ctx, `DELETE FROM assistants WHERE owner_id = $1 AND id = $2`, userID, id)
}

// Supervise is an admin's marking of anyone's shared assistant.
func (s *Store) Supervise(ctx context.Context, viewer chat.Viewer, id string, supervised bool) error {
	return s.change(ctx, `UPDATE assistants SET supervised = $3 WHERE $1 AND id = $2 AND shared`, viewer.Admin, id, supervised)
}

// Unshare is an admin's handing of a shared assistant back to its owner alone.
func (s *Store) Unshare(ctx context.Context, viewer chat.Viewer, id string) error {
	return s.change(ctx, `UPDATE assistants SET shared = false WHERE $1 AND id = $2 AND shared`, viewer.Admin, id)
}
