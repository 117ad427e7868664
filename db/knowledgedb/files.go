package knowledgedb

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"slices"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/corpus"
	"glassbox/internal/problem"
)

// partBytes keeps each statement small: the driver sends bytes at twice their size.
const partBytes = 1 << 20

// Add stores a person's upload and queues its indexing, unless the base holds the same bytes.
func (s *Store) Add(ctx context.Context, userID string, upload corpus.Upload) (added corpus.Added, err error) {
	digest := sha256.Sum256(upload.Data)
	err = s.inOwnBase(ctx, userID, upload.BaseID, func(tx *sqlx.Tx) error {
		fileID, err := storeFile(ctx, tx, userID, digest[:], upload.Data)
		if err != nil {
			return err
		}
		var id string
		err = tx.GetContext(ctx, &id, `SELECT id FROM knowledge_documents WHERE file_id = $1 AND base_id = $2`, fileID, upload.BaseID)
		if added.Duplicate = err == nil; added.Duplicate {
			err = s.repeat(ctx, tx, userID, id, upload)
		} else if errors.Is(err, sql.ErrNoRows) {
			id, err = s.insert(ctx, tx, fileID, upload)
		}
		if err != nil {
			return err
		}
		added.Document, err = document(ctx, tx, userID, id)
		return err
	})
	return added, err
}

// storeFile locks the file's row, so that no deletion takes it before its document is there.
func storeFile(ctx context.Context, tx *sqlx.Tx, ownerID string, digest, data []byte) (id int64, err error) {
	var stored bool
	err = tx.QueryRowContext(ctx, `
		INSERT INTO knowledge_files (owner_id, digest) VALUES ($1, $2) ON CONFLICT (owner_id, digest) DO UPDATE SET digest = excluded.digest
		RETURNING id, xmax <> 0`, ownerID, digest).Scan(&id, &stored)
	if err != nil || stored {
		return id, err
	}
	for n, part := range slices.Collect(slices.Chunk(data, partBytes)) {
		if err := exec(ctx, tx, `INSERT INTO knowledge_file_parts VALUES ($1, $2, $3)`, id, n, part); err != nil {
			return 0, err
		}
	}
	return id, nil
}

// repeat takes an upload of a document's own bytes as the wish to have just that one, ready.
func (s *Store) repeat(ctx context.Context, tx *sqlx.Tx, userID, id string, upload corpus.Upload) error {
	d, err := document(ctx, tx, userID, id)
	if err != nil {
		return err
	}
	if upload.Replaces == id || upload.Replaces == "" && upload.Name == d.Name {
		if err := exec(ctx, tx, `DELETE FROM knowledge_documents WHERE replaces = $1`, id); err != nil {
			return err
		}
	}
	return s.retry(ctx, tx, d)
}

func (s *Store) insert(ctx context.Context, tx *sqlx.Tx, fileID int64, upload corpus.Upload) (id string, err error) {
	replaced, err := makeWay(ctx, tx, upload)
	if err != nil {
		return "", err
	}
	var count int
	if err := tx.GetContext(ctx, &count, `SELECT count(*) FROM knowledge_documents WHERE base_id = $1 AND replaces IS NULL`, upload.BaseID); err != nil {
		return "", err
	} else if count >= corpus.MaxDocuments && replaced == "" {
		return "", problem.New(problem.BadRequest, "A knowledge base can hold up to %d documents. Delete one to make room, or start another base.", corpus.MaxDocuments)
	}
	err = tx.GetContext(ctx, &id, `
		INSERT INTO knowledge_documents (base_id, file_id, name, size, token_id, replaces, created_at)
		VALUES ($1, $2, $3, $4, nullif($5, '')::uuid, (SELECT id FROM knowledge_documents WHERE id = nullif($6, '')::uuid), clock_timestamp()) RETURNING id`,
		upload.BaseID, fileID, upload.Name, len(upload.Data), upload.TokenID, replaced)
	if err != nil {
		return "", err
	}
	return id, s.enqueue(ctx, tx, Job{DocumentID: id})
}

// makeWay finds the document that an upload replaces, if any. It deletes an earlier attempt to replace
// that one, and the document itself if it will never serve.
func makeWay(ctx context.Context, tx *sqlx.Tx, upload corpus.Upload) (id string, err error) {
	err = tx.GetContext(ctx, &id, `
		SELECT coalesce(replaces, id) FROM knowledge_documents
		WHERE base_id = $1 AND (id = nullif($2, '')::uuid OR $2 = '' AND name = $3) ORDER BY created_at DESC LIMIT 1`, upload.BaseID, upload.Replaces, upload.Name)
	if errors.Is(err, sql.ErrNoRows) && upload.Replaces == "" {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return id, exec(ctx, tx, `DELETE FROM knowledge_documents WHERE replaces = $1 OR id = $1 AND state IN ('failed', 'cancelled')`, id)
}

// File reads the upload of a document that a person can read.
func (s *Store) File(ctx context.Context, userID, documentID string) (file corpus.File, err error) {
	d, err := s.Document(ctx, userID, documentID)
	if err != nil {
		return file, err
	}
	file = corpus.File{Name: d.Name, MediaType: d.MediaType, Data: make([]byte, 0, d.Size)}
	for n := 0; int64(len(file.Data)) < d.Size; n++ {
		var part []byte
		err := s.db.GetContext(ctx, &part, `
			SELECT p.data FROM knowledge_file_parts p JOIN knowledge_documents d ON d.file_id = p.file_id WHERE d.id = $1 AND p.n = $2`, d.ID, n)
		if err != nil {
			return corpus.File{}, db.Translate(err)
		}
		file.Data = append(file.Data, part...)
	}
	return file, nil
}
