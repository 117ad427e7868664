package workspacedb

import (
	"context"

	"glassbox/db"
	"glassbox/internal/workspace"
)

// Instructions reads a person's own instructions.
func (s *Store) Instructions(ctx context.Context, userID string) (text string, err error) {
	err = s.db.GetContext(ctx, &text, `SELECT coalesce((SELECT text FROM instructions WHERE user_id = $1), '')`, userID)
	return text, db.Translate(err)
}

// SaveInstructions checks and stores a person's own instructions.
func (s *Store) SaveInstructions(ctx context.Context, userID, text string) error {
	if err := workspace.CheckText("instructions", &text); err != nil {
		return err
	}
	return s.change(ctx, `INSERT INTO instructions (user_id, text) VALUES ($1, $2) ON CONFLICT (user_id) DO UPDATE SET text = $2`, userID, text)
}
