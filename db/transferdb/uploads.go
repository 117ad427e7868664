package transferdb

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/problem"
	"glassbox/internal/transfer/report"
)

const (
	chunkBytes = 1 << 20
	// cachedChunks lets a reader go back and forth across a boundary, or between two files of a ZIP.
	cachedChunks = 3
	// maxUnderway bounds the disk that one person's uploads take.
	maxUnderway = 5
)

// Receive stores a file and returns its import's id. Queue runs in the transaction that completes
// it. After an error nothing of the file stays.
func (s *Store) Receive(ctx context.Context, ownerID, name string, file io.Reader, queue func(tx *sqlx.Tx, id string) error) (string, error) {
	id := uuid.Must(uuid.NewV7()).String()
	if err := s.begin(ctx, id, ownerID, name); err != nil {
		return "", err
	}
	err := s.store(ctx, id, file)
	if err == nil {
		err = s.db.InTx(ctx, func(tx *sqlx.Tx) error {
			if _, err := tx.ExecContext(ctx, `UPDATE imports SET state = 'queued' WHERE id = $1`, id); err != nil {
				return err
			}
			return queue(tx, id)
		})
	}
	if err != nil {
		// If this fails too, Tidy does it later.
		_, _ = s.db.ExecContext(ctx, `DELETE FROM imports WHERE id = $1 AND state = 'uploading'`, id)
		return "", err
	}
	return id, nil
}

func (s *Store) begin(ctx context.Context, id, ownerID, name string) error {
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('upload ' || $1, 0))`, ownerID); err != nil {
			return err
		}
		// An upload that has been silent for longer than a request may be has lost its process.
		var underway int
		err := tx.GetContext(ctx, &underway, `SELECT count(*) FROM imports WHERE owner_id = $1
			AND (state IN ('queued', 'running') OR state = 'uploading' AND touched_at > now() - interval '5 minutes')`, ownerID)
		if err != nil {
			return err
		} else if underway >= maxUnderway {
			return problem.New(problem.RateLimited, "You have %d imports under way. Wait for one to end, or stop one.", maxUnderway)
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO imports (id, owner_id, file_name) VALUES ($1, $2, $3)`, id, ownerID, name)
		return err
	})
}

func (s *Store) store(ctx context.Context, id string, file io.Reader) error {
	var chunk bytes.Buffer
	for n := 0; ; n++ {
		chunk.Reset()
		size, err := chunk.ReadFrom(io.LimitReader(file, chunkBytes))
		if err != nil || size == 0 {
			return err
		}
		_, err = s.db.ExecContext(ctx, `
			WITH grown AS (UPDATE imports SET size = size + $4, touched_at = now() WHERE id = $1)
			INSERT INTO import_chunks VALUES ($1, $2, $3)`, id, n, chunk.Bytes(), size)
		if err != nil {
			return db.Translate(err)
		}
	}
}

// File reads an import's upload, for one goroutine.
func (s *Store) File(ctx context.Context, of report.Import) io.ReaderAt {
	return &file{size: of.Size, fetch: func(n int64) (data []byte, err error) {
		err = db.Translate(s.db.GetContext(ctx, &data, `SELECT data FROM import_chunks WHERE import_id = $1 AND n = $2`, of.ID, n))
		if problem.Is(err, problem.NotFound) {
			err = ErrEnded
		}
		return data, err
	}}
}

type file struct {
	size   int64
	fetch  func(n int64) ([]byte, error)
	recent []chunk
}

type chunk struct {
	n    int64
	data []byte
}

func (f *file) ReadAt(p []byte, offset int64) (read int, err error) {
	for read < len(p) {
		at := offset + int64(read)
		if at < 0 || at >= f.size {
			return read, io.EOF
		}
		data, err := f.chunk(at / chunkBytes)
		if err != nil {
			return read, err
		}
		read += copy(p[read:], data[at%chunkBytes:])
	}
	return read, nil
}

func (f *file) chunk(n int64) ([]byte, error) {
	if i := slices.IndexFunc(f.recent, func(c chunk) bool { return c.n == n }); i >= 0 {
		return f.recent[i].data, nil
	}
	data, err := f.fetch(n)
	if err == nil {
		f.recent = append([]chunk{{n, data}}, f.recent[:min(len(f.recent), cachedChunks-1)]...)
	}
	return data, err
}
