package knowledgedb

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
)

// Every write here names the count that it goes on from. If another has got there first, or the entry
// has gone, it does nothing, so that a job that runs twice doubles nothing.

// Entry is a document in an index. Of its Chunks, the first Stored are there, and the first Embedded have vectors.
type Entry struct {
	ID        int64 `json:"id"`
	MaxTokens int   `json:"max_tokens"`
	Chunks    int   `json:"chunks"`
	Stored    int   `json:"stored"`
	Embedded  int   `json:"embedded"`
}

// Chunk is a passage on its way into an index.
type Chunk struct {
	Section, From, To, Page int
	Heading, Lead           string
	// Lexemes hold no space.
	Lexemes []string
}

// StartEntry gives a task's document an empty entry in place of the one that it had in an index, if any.
func (s *Store) StartEntry(ctx context.Context, t Task, in Placement, maxTokens, chunks int) error {
	return s.inBase(ctx, t.BaseID, func(tx *sqlx.Tx) error {
		if err := exec(ctx, tx, `DELETE FROM knowledge_entries WHERE id = $1`, in.Entry.ID); err != nil {
			return err
		}
		return exec(ctx, tx, `
			INSERT INTO knowledge_entries (index_id, document_id, max_tokens, chunks)
			SELECT i.id, d.id, $3, $4 FROM knowledge_indexes i, knowledge_documents d WHERE i.id = $1 AND d.id = $2 ON CONFLICT DO NOTHING`,
			in.Index.ID, t.DocumentID, maxTokens, chunks)
	})
}

// One chunk in sampleEvery is a sample. It is prime, so as not to fall in step with a document's own pattern.
const sampleEvery = 31

// AddChunks stores an entry's next chunks.
func (s *Store) AddChunks(ctx context.Context, in Placement, chunks []Chunk) error {
	var sections, froms, tos, pages pq.Int64Array
	var headings, leads, lexemes pq.StringArray
	prefix := lexemePrefix(in.Index.ID)
	for _, c := range chunks {
		sections, froms, tos, pages = append(sections, int64(c.Section)), append(froms, int64(c.From)), append(tos, int64(c.To)), append(pages, int64(c.Page))
		headings, leads, lexemes = append(headings, c.Heading), append(leads, c.Lead), append(lexemes, prefix+strings.Join(c.Lexemes, " "+prefix))
	}
	return exec(ctx, s.db, `
		WITH entry AS (UPDATE knowledge_entries SET stored = stored + $3 WHERE id = $1 AND stored = $2 RETURNING id), added AS (
			INSERT INTO knowledge_chunks
			SELECT entry.id, $2 + c.n - 1, c.section, c.from_byte, c.to_byte, c.page, c.heading, c.lead, array_to_tsvector(string_to_array(c.lexemes, ' '))
			FROM entry, unnest($4::int[], $5::int[], $6::int[], $7::int[], $8::text[], $9::text[], $10::text[])
				WITH ORDINALITY AS c (section, from_byte, to_byte, page, heading, lead, lexemes, n)
			RETURNING entry_id, n, lexemes
		)
		INSERT INTO knowledge_samples SELECT entry_id, lexemes FROM added WHERE (entry_id + n) % $11 = 0`,
		in.Entry.ID, in.Entry.Stored, len(chunks), sections, froms, tos, pages, headings, leads, lexemes, sampleEvery)
}

func lexemePrefix(indexID int64) string { return strconv.FormatInt(indexID, 36) + "." }

// MergeWords moves newly stored lexemes into the full-text indexes proper. Until then each term of each search reads them all.
func (s *Store) MergeWords(ctx context.Context) error {
	return exec(ctx, s.db, `SELECT gin_clean_pending_list('knowledge_words'), gin_clean_pending_list('knowledge_words_sample')`)
}

// Inputs are the texts to embed for up to most of an entry's chunks that have no vector.
func (s *Store) Inputs(ctx context.Context, t Task, most int) (inputs []string, err error) {
	entry := t.Working.Entry
	err = s.db.SelectContext(ctx, &inputs, `
		SELECT c.lead || `+chunkText+` FROM knowledge_chunks c JOIN knowledge_sections s ON s.document_id = $1 AND s.n = c.section
		WHERE c.entry_id = $2 AND c.n >= $3 AND c.n < $4 ORDER BY c.n`, t.DocumentID, entry.ID, entry.Embedded, entry.Embedded+most)
	return inputs, db.Translate(err)
}

// chunkText is the text of a chunk c in its section s.
const chunkText = `convert_from(substring(s.text FROM c.from_byte + 1 FOR c.to_byte - c.from_byte), 'UTF8')`

// ErrDimensions says that vectors are not of the size that their index has.
var ErrDimensions = errors.New("knowledgedb: the index has vectors of another size")

// AddVectors stores the next vectors of a task's working entry, of which refused are blank, and ends its waiting.
func (s *Store) AddVectors(ctx context.Context, t Task, dimensions int, vectors [][]byte, refused int) error {
	index, entry := t.Working.Index, t.Working.Entry
	if index.Dimensions == 0 {
		err := s.db.GetContext(ctx, &index.Dimensions, `
			UPDATE knowledge_indexes SET dimensions = CASE dimensions WHEN 0 THEN $2 ELSE dimensions END WHERE id = $1 RETURNING dimensions`, index.ID, dimensions)
		if err != nil {
			return db.Translate(err)
		}
	}
	if index.Dimensions != dimensions {
		return ErrDimensions
	}
	err := exec(ctx, s.db, `
		WITH entry AS (UPDATE knowledge_entries SET embedded = embedded + $3, refused = refused + $4 WHERE id = $1 AND embedded = $2 RETURNING id)
		INSERT INTO knowledge_vectors SELECT entry.id, $2 + v.n - 1, v.vector FROM entry, unnest($5::bytea[]) WITH ORDINALITY AS v (vector, n)`,
		entry.ID, entry.Embedded, len(vectors), refused, pq.ByteaArray(vectors))
	if err != nil {
		return err
	}
	return exec(ctx, s.db, `UPDATE knowledge_documents SET reason = '', waiting_since = NULL WHERE id = $1 AND epoch = $2 AND reason <> ''`, t.DocumentID, t.Epoch)
}

// Run is some consecutive vectors of an entry.
type Run struct {
	EntryID     int64
	From, Count int
}

// Vectors reads runs, each as its vectors end to end. One whose entry has gone is empty.
func (s *Store) Vectors(ctx context.Context, runs []Run) (packed [][]byte, err error) {
	var entries, froms, counts pq.Int64Array
	for _, run := range runs {
		entries, froms, counts = append(entries, run.EntryID), append(froms, int64(run.From)), append(counts, int64(run.Count))
	}
	err = s.db.SelectContext(ctx, &packed, `
		SELECT (SELECT string_agg(vector, '' ORDER BY n) FROM knowledge_vectors WHERE entry_id = r.entry AND n >= r.first AND n < r.first + r.count)
		FROM unnest($1::bigint[], $2::int[], $3::int[]) WITH ORDINALITY AS r (entry, first, count, place) ORDER BY r.place`, entries, froms, counts)
	return packed, db.Translate(err)
}

// Gone gives those of some entries that have been deleted.
func (s *Store) Gone(ctx context.Context, entryIDs []int64) (gone []int64, err error) {
	err = s.db.SelectContext(ctx, &gone, `
		SELECT asked FROM unnest($1::bigint[]) asked WHERE NOT EXISTS (SELECT FROM knowledge_entries WHERE id = asked)`, pq.Int64Array(entryIDs))
	return gone, db.Translate(err)
}
