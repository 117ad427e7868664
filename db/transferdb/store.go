// Package transferdb stores uploaded exports while they are imported, and the reports of their imports.
package transferdb

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/problem"
	"glassbox/internal/transfer/report"
)

// ErrEnded says that an import is no longer its job's to run: it was stopped or deleted, or another run is ahead.
var ErrEnded = errors.New("the import has ended")

// Store reads and writes imports.
type Store struct{ db *db.DB }

// New makes a store.
func New(database *db.DB) *Store { return &Store{db: database} }

func (s *Store) imports(ctx context.Context, where string, args ...any) ([]report.Import, error) {
	var rows []struct {
		ID, Owner, Name, Failure string
		Size                     int64
		State                    report.State
		Tally                    []byte
		Created                  time.Time
	}
	err := s.db.SelectContext(ctx, &rows, `SELECT id, owner_id AS owner, file_name AS name, failure, size, state, tally, created_at AS created
		FROM imports WHERE state <> 'uploading' AND `+where, args...)
	found := make([]report.Import, len(rows))
	for i, row := range rows {
		found[i] = report.Import{ID: row.ID, OwnerID: row.Owner, FileName: row.Name, Size: row.Size, State: row.State, Failure: row.Failure, CreatedAt: row.Created}
		err = errors.Join(err, json.Unmarshal(row.Tally, &found[i].Tally))
	}
	return found, db.Translate(err)
}

// Recent lists a person's latest imports.
func (s *Store) Recent(ctx context.Context, ownerID string) ([]report.Import, error) {
	return s.imports(ctx, `owner_id = $1 ORDER BY created_at DESC LIMIT 20`, ownerID)
}

// Import reads one of a person's imports.
func (s *Store) Import(ctx context.Context, ownerID, id string) (report.Import, error) {
	found, err := s.imports(ctx, `owner_id = $1 AND id = $2`, ownerID, id)
	if len(found) > 0 {
		return found[0], err
	} else if err == nil || problem.Is(err, problem.NotFound) {
		err = problem.New(problem.NotFound, "That import does not exist. Reports are kept for a week.")
	}
	return report.Import{}, err
}

// Entries reads a page of an import's lines of one fate, after the line numbered after.
func (s *Store) Entries(ctx context.Context, of report.Import, fate report.Fate, after int64, limit int) (entries []report.Entry, err error) {
	err = s.db.SelectContext(ctx, &entries, `
		SELECT n, fate, coalesce(conversation_id::text, '') AS conversationid, detail,
			coalesce((SELECT title FROM conversations WHERE id = e.conversation_id), e.title) AS title
		FROM import_entries e WHERE import_id = $1 AND fate = $2 AND n > $3 ORDER BY n LIMIT $4`, of.ID, fate, after, limit)
	return entries, db.Translate(err)
}

// Start marks an import as running, unless it has ended.
func (s *Store) Start(ctx context.Context, id string) (report.Import, error) {
	if _, err := s.db.ExecContext(ctx, `UPDATE imports SET state = 'running' WHERE id = $1 AND state = 'queued'`, id); err != nil {
		return report.Import{}, db.Translate(err)
	}
	found, err := s.imports(ctx, `id = $1 AND state = 'running'`, id)
	if len(found) == 0 {
		return report.Import{}, cmp.Or(err, ErrEnded)
	}
	return found[0], err
}

// Advance moves a running import's tally on from where it had read so much, in the transaction
// that stored what the entries tell of.
func Advance(ctx context.Context, tx *sqlx.Tx, id string, read int64, tally report.Tally, entries []report.Entry) error {
	encoded, err := json.Marshal(tally)
	if err != nil {
		return err
	}
	var advanced []string
	err = tx.SelectContext(ctx, &advanced, `UPDATE imports SET tally = $3, touched_at = now()
		WHERE id = $1 AND state = 'running' AND (tally ->> 'read')::bigint = $2 RETURNING id`, id, read, string(encoded))
	if len(advanced) == 0 {
		return cmp.Or(err, ErrEnded)
	}
	var numbers pq.Int64Array
	var fates, conversations, titles, details pq.StringArray
	for _, entry := range entries {
		numbers, fates, details = append(numbers, entry.N), append(fates, string(entry.Fate)), append(details, entry.Detail)
		conversations, titles = append(conversations, entry.ConversationID), append(titles, entry.Title)
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO import_entries SELECT $1, fate, n, nullif(conversation, '')::uuid, CASE conversation WHEN '' THEN title ELSE '' END, detail
		FROM unnest($2::text[], $3::bigint[], $4::text[], $5::text[], $6::text[]) AS e(fate, n, conversation, title, detail)`,
		id, fates, numbers, conversations, titles, details)
	return err
}

// End ends an import that is under way, and removes its file.
func (s *Store) End(ctx context.Context, id string, state report.State, failure string) error {
	_, err := s.db.ExecContext(ctx, `
		WITH ended AS (UPDATE imports SET state = $2, failure = $3, touched_at = now() WHERE id = $1 AND state IN ('queued', 'running') RETURNING id)
		DELETE FROM import_chunks WHERE import_id = (SELECT id FROM ended)`, id, state, failure)
	return db.Translate(err)
}

// Tidy removes uploads that broke off, and whatever has not changed for a week. It spares an import that still has
// a job, as one does in an old backup.
func (s *Store) Tidy(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `
		DELETE FROM imports i WHERE touched_at < now() - CASE state WHEN 'uploading' THEN interval '1 hour' ELSE interval '7 days' END
			AND NOT EXISTS (SELECT FROM river_job WHERE kind = 'import' AND finalized_at IS NULL AND args ->> 'import_id' = i.id::text
				AND i.state IN ('queued', 'running'))`)
	return db.Translate(err)
}
