package chatdb

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// The most that one person can have uploaded and not sent.
const (
	maxUnsentFiles = 100
	maxUnsentBytes = 500 << 20
)

// SaveFile stores a file under a new id. It lasts as long as a message of the owner's has an
// attachment part with that id, or for a day if none ever does.
func (s *Store) SaveFile(ctx context.Context, ownerID string, file chat.File) (chat.Attachment, error) {
	file.ID = NewID()
	attachment, err := json.Marshal(file.Attachment)
	if err == nil {
		_, err = s.db.ExecContext(ctx, `INSERT INTO files (id, owner_id, attachment, data, text) VALUES ($1, $2, $3, $4, $5)`,
			file.ID, ownerID, string(attachment), file.Data, file.Text)
	}
	return file.Attachment, db.Translate(err)
}

// FileData reads the bytes of one of the owner's files.
func (s *Store) FileData(ctx context.Context, ownerID, id string) (data []byte, err error) {
	err = s.db.GetContext(ctx, &data, `SELECT data FROM files WHERE id = $1 AND owner_id = $2`, id, ownerID)
	return data, missing(err, "file")
}

// FilePlace says whose a file is, and for anyone else through which message they might read it.
type FilePlace struct {
	chat.Attachment
	OwnerID, ConversationID, MessageID string
}

// LocateFile finds a file that the viewer may know of. One that is not theirs they may read only if they may read its message.
func (s *Store) LocateFile(ctx context.Context, viewer chat.Viewer, id string) (place FilePlace, err error) {
	err = s.db.QueryRowContext(ctx, `
		SELECT f.attachment, f.owner_id, coalesce(m.conversation_id::text, ''), coalesce(m.id::text, '') FROM files f LEFT JOIN LATERAL (
			SELECT m.conversation_id, m.id FROM attachments a JOIN messages m ON m.id = a.message_id JOIN conversations c ON c.id = m.conversation_id
			WHERE $3 AND a.file_id = f.id ORDER BY c.supervised DESC LIMIT 1
		) m ON true
		WHERE f.id = $1 AND (f.owner_id = $2 OR m.id IS NOT NULL)`, id, viewer.ID, viewer.Operator).
		Scan(jsonOf{&place.Attachment}, &place.OwnerID, &place.ConversationID, &place.MessageID)
	return place, missing(err, "file")
}

// Attachments describes those of the ids that are the owner's files, in the same order.
func (s *Store) Attachments(ctx context.Context, ownerID string, ids []string) ([]chat.Attachment, error) {
	return attachments(ctx, s.db, ownerID, ids, "")
}

// Attachments describes files for a new message, and keeps them from being deleted meanwhile. All must be the owner's.
func (t *Tx) Attachments(ctx context.Context, ids []string) ([]chat.Attachment, error) {
	found, err := attachments(ctx, t.tx, t.Conversation.OwnerID, ids, "ORDER BY id FOR NO KEY UPDATE")
	for i, id := range ids {
		if err == nil && (i >= len(found) || found[i].ID != id) {
			err = problem.Invalid("attachments", "Attachment %d is not stored: a file that is not sent is kept for a day. Remove it, and attach it again.", i+1)
		}
	}
	return found, err
}

func attachments(ctx context.Context, q sqlx.QueryerContext, ownerID string, ids []string, lock string) ([]chat.Attachment, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := selectJSON[chat.Attachment](ctx, q, `SELECT attachment FROM files WHERE owner_id = $1 AND id = ANY($2) `+lock,
		ownerID, pq.StringArray(slices.DeleteFunc(slices.Clone(ids), malformed)))
	slices.SortFunc(found, func(a, b chat.Attachment) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	return found, err
}

// malformed reports an id that would fail a whole query.
func malformed(id string) bool {
	parsed, err := uuid.Parse(id)
	return err != nil || parsed.String() != id
}

// Excerpts reads so many characters of the text of each of the owner's files, by id. With images set
// it reads the bytes of images too. A file that is not stored is left out.
func (s *Store) Excerpts(ctx context.Context, ownerID string, characters map[string]int, images bool) (map[string]chat.File, error) {
	var (
		ids    pq.StringArray
		counts pq.Int64Array
	)
	for id, count := range characters {
		if !malformed(id) {
			ids, counts = append(ids, id), append(counts, int64(count))
		}
	}
	var rows []struct {
		ID   string `db:"id"`
		Text string `db:"text"`
		Data []byte `db:"data"`
	}
	err := s.db.SelectContext(ctx, &rows, `
		SELECT id, substr(text, 1, characters) AS text, CASE WHEN $4 AND attachment ->> 'kind' = 'image' THEN data END AS data
		FROM unnest($2::uuid[], $3::int[]) wanted (id, characters) JOIN files USING (id) WHERE owner_id = $1`, ownerID, ids, counts, images)
	files := map[string]chat.File{}
	for _, row := range rows {
		files[row.ID] = chat.File{Data: row.Data, Text: row.Text}
	}
	return files, db.Translate(err)
}

// DiscardUpload deletes one of the owner's files, unless it has been sent.
func (s *Store) DiscardUpload(ctx context.Context, ownerID, id string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM files WHERE id = $1 AND owner_id = $2 AND NOT sent`, id, ownerID)
	return missing(err, "file")
}

// TrimUploads deletes the oldest of the owner's unsent files that are past the limits. Refusing new
// ones instead would let abandoned drafts, which nobody can see, block a person for a day.
func (s *Store) TrimUploads(ctx context.Context, ownerID string) error {
	_, err := s.db.ExecContext(ctx, `
		DELETE FROM files WHERE NOT sent AND id IN (
			SELECT id FROM (
				SELECT id, count(*) OVER newer AS files, sum(octet_length(data)) OVER newer AS bytes
				FROM files WHERE owner_id = $1 AND NOT sent WINDOW newer AS (ORDER BY id DESC)
			) unsent WHERE files > $2 OR bytes > $3)`, ownerID, maxUnsentFiles, maxUnsentBytes)
	return db.Translate(err)
}

// PruneUploads deletes the files that were uploaded over a day ago and never sent.
func (s *Store) PruneUploads(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM files WHERE NOT sent AND created_at < now() - interval '1 day'`)
	return db.Translate(err)
}
