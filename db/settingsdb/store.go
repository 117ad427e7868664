// Package settingsdb stores the instance's settings and its webhook. Nothing is cached, so a change
// holds in every process at once.
package settingsdb

import (
	"context"
	"encoding/json"

	"glassbox/db"
	"glassbox/internal/settings"
)

// Store holds the settings' SQL.
type Store struct{ db *db.DB }

// New makes a Store.
func New(database *db.DB) *Store { return &Store{db: database} }

// Settings reads every setting.
func (s *Store) Settings(ctx context.Context) (current settings.Settings, err error) {
	var stored []byte
	if err := s.db.GetContext(ctx, &stored, `SELECT coalesce(jsonb_object_agg(name, value), '{}') FROM settings`); err != nil {
		return current, db.Translate(err)
	}
	err = json.Unmarshal(stored, &current)
	return current, err
}

// Save replaces every setting.
func (s *Store) Save(ctx context.Context, changed settings.Settings) error {
	values, err := json.Marshal(changed)
	if err != nil {
		return err
	}
	_, err = s.db.ExecContext(ctx, `
		INSERT INTO settings (name, value) SELECT key, value FROM jsonb_each($1)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, string(values))
	return db.Translate(err)
}

// SupervisedByDefault says where the Supervised switch of a new chat starts.
func (s *Store) SupervisedByDefault(ctx context.Context) (bool, error) {
	current, err := s.Settings(ctx)
	return current.SupervisedByDefault, err
}
