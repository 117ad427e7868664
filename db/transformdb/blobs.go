package transformdb

import (
	"context"
	"slices"
)

const chunkBytes = 1 << 20

// SaveBlob stores the bytes of a workbook or a file with a run, and returns their name.
func (s *Store) SaveBlob(ctx context.Context, runID string, data []byte) (string, error) {
	blob := newID()
	for n, chunk := range slices.Collect(slices.Chunk(data, chunkBytes)) {
		err := s.db.GetContext(ctx, new(int), `INSERT INTO run_chunks SELECT id, $2, $3, $4 FROM runs WHERE id = $1 FOR KEY SHARE RETURNING n`, runID, blob, n, chunk)
		if err != nil {
			return "", missing(err, "run")
		}
	}
	return blob, nil
}

// Blob reads them back, given how many there are.
func (s *Store) Blob(ctx context.Context, runID, blob string, size int64) ([]byte, error) {
	data := make([]byte, 0, size)
	for n := 0; int64(len(data)) < size; n++ {
		var chunk []byte
		if err := s.db.GetContext(ctx, &chunk, `SELECT data FROM run_chunks WHERE run_id = $1 AND blob = $2 AND n = $3`, runID, blob, n); err != nil {
			return nil, missing(err, "run")
		}
		data = append(data, chunk...)
	}
	return data, nil
}
