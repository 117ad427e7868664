package knowledgedb

import (
	"context"
	"strings"

	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/corpus"
	"glassbox/internal/problem"
)

// Shelf is a base as a search sees it.
type Shelf struct {
	BaseID string `json:"id"`
	// Revision advances when an index or a document takes another's place.
	Revision int64 `json:"revision"`
	Index    Index `json:"index"`
	// Stopped says that the owner has stopped the making of a new index.
	Stopped bool `json:"stopped"`
	// Unread counts the new documents whose words are not in the index yet.
	Unread int `json:"unread"`
}

// Shelves reads bases to search them, in the order of their ids. It is not_found unless the person can read each of these distinct ids.
func (s *Store) Shelves(ctx context.Context, userID string, baseIDs []string) ([]Shelf, error) {
	shelves, err := all[Shelf](ctx, s.db, `
		SELECT jsonb_build_object('id', b.id, 'revision', b.revision, 'index', to_jsonb(i),
			'stopped', EXISTS (SELECT FROM knowledge_indexes WHERE base_id = b.id AND stopped),
			'unread', (SELECT count(*) FROM knowledge_documents d WHERE d.base_id = b.id AND d.state IN ('queued', 'reading', 'embedding') AND d.replaces IS NULL
				AND NOT EXISTS (SELECT FROM knowledge_entries e WHERE e.document_id = d.id AND e.index_id = i.id AND e.stored = e.chunks)))
		FROM knowledge_bases b JOIN knowledge_indexes i ON i.base_id = b.id AND i.serving
		WHERE b.id = ANY($2::uuid[]) AND `+readable+` ORDER BY b.id`, userID, pq.StringArray(baseIDs))
	if err == nil && len(shelves) < len(baseIDs) {
		return nil, problem.New(problem.NotFound, "That knowledge base does not exist, or it was deleted.")
	}
	return shelves, err
}

// Holding is an entry as a search sees it.
type Holding struct {
	ID       int64
	IndexID  int64 `db:"index_id"`
	Chunks   int
	Embedded int
	Searched bool
}

// Scope is what some shelves hold.
type Scope struct {
	Shelves  []Shelf
	Holdings []Holding
}

// Scope reads the entries of shelves.
func (s *Store) Scope(ctx context.Context, shelves []Shelf) (scope Scope, err error) {
	var indexIDs pq.Int64Array
	for _, shelf := range shelves {
		indexIDs = append(indexIDs, shelf.Index.ID)
	}
	scope.Shelves = shelves
	err = s.db.SelectContext(ctx, &scope.Holdings, `
		SELECT e.id, e.index_id, e.chunks, e.embedded, `+searched+` AS searched
		FROM knowledge_entries e JOIN knowledge_documents d ON d.id = e.document_id WHERE e.index_id = ANY($1) ORDER BY e.id`, indexIDs)
	return scope, db.Translate(err)
}

// Word is a lexeme to look for, which holds no quote or backslash. A Prefix need only start one of a chunk's.
type Word struct {
	Lexeme string
	Prefix bool
}

// tsquery matches the chunks of the scope that hold all the words.
func (scope Scope) tsquery(words ...Word) string {
	alternatives, needed := make([]string, len(scope.Shelves)), make([]string, len(words))
	for i, shelf := range scope.Shelves {
		for j, word := range words {
			if needed[j] = "'" + lexemePrefix(shelf.Index.ID) + word.Lexeme + "'"; word.Prefix {
				needed[j] += ":*"
			}
		}
		alternatives[i] = strings.Join(needed, " & ")
	}
	return strings.Join(alternatives, " | ")
}

// Estimate says about how many chunks hold each word. For a rare one that may be 0.
func (s *Store) Estimate(ctx context.Context, scope Scope, words []Word) (counts []int, err error) {
	var queries pq.StringArray
	for _, word := range words {
		queries = append(queries, scope.tsquery(word))
	}
	err = s.db.SelectContext(ctx, &counts, `
		SELECT $2 * knowledge_sampled(q.words::tsquery) FROM unnest($1::text[]) WITH ORDINALITY AS q (words, n) ORDER BY q.n`, queries, sampleEvery)
	return counts, db.Translate(err)
}

// Key identifies a chunk for as long as its entry lasts.
type Key struct {
	EntryID int64 `json:"entry_id"`
	N       int   `json:"n"`
}

// Lookup asks for up to Most chunks that hold all of some words.
type Lookup struct {
	Words []Word
	Most  int
}

// Matches answers each lookup.
func (s *Store) Matches(ctx context.Context, scope Scope, lookups []Lookup) ([][]Key, error) {
	var queries pq.StringArray
	limits, hidden := pq.Int64Array{}, pq.Int64Array{}
	for _, lookup := range lookups {
		queries, limits = append(queries, scope.tsquery(lookup.Words...)), append(limits, int64(lookup.Most))
	}
	for _, holding := range scope.Holdings {
		if !holding.Searched {
			hidden = append(hidden, holding.ID)
		}
	}
	var rows []struct{ Entries, Ns pq.Int64Array }
	err := s.db.SelectContext(ctx, &rows, `
		SELECT found.* FROM unnest($1::text[], $2::int[]) WITH ORDINALITY AS q (words, most, n),
		LATERAL (SELECT array_agg(m.entry_id) AS entries, array_agg(m.n) AS ns FROM knowledge_matches(q.words::tsquery, $3, q.most) m) found
		ORDER BY q.n`, queries, limits, hidden)
	matches := make([][]Key, len(rows))
	for i, row := range rows {
		for j, entryID := range row.Entries {
			matches[i] = append(matches[i], Key{entryID, int(row.Ns[j])})
		}
	}
	return matches, db.Translate(err)
}

// Hits reads those of some chunks that are still there to be found by a person.
func (s *Store) Hits(ctx context.Context, userID string, keys []Key) (hits map[Key]corpus.Hit, err error) {
	var entries, ns pq.Int64Array
	for _, key := range keys {
		entries, ns = append(entries, key.EntryID), append(ns, int64(key.N))
	}
	// OFFSET keeps the look-up of each chunk a look-up, whatever the tables' statistics say.
	rows, err := s.db.QueryContext(ctx, `
		SELECT found.* FROM unnest($2::bigint[], $3::int[]) AS k (entry_id, n), LATERAL (
			SELECT c.entry_id, c.n, b.id, d.id, d.name, c.section, c.from_byte, c.to_byte, c.page, c.heading, c.lead,
				(SELECT `+chunkText+` FROM knowledge_sections s WHERE s.document_id = d.id AND s.n = c.section),
				(SELECT s.format = 'converted' FROM knowledge_sections s WHERE s.document_id = d.id AND s.n = c.section)
			FROM knowledge_chunks c JOIN knowledge_entries e ON e.id = c.entry_id
			JOIN knowledge_documents d ON d.id = e.document_id JOIN knowledge_bases b ON b.id = d.base_id
			WHERE c.entry_id = k.entry_id AND c.n = k.n AND `+searched+` AND `+readable+` OFFSET 0
		) found`, userID, entries, ns)
	if err != nil {
		return nil, db.Translate(err)
	}
	defer func() { _ = rows.Close() }()
	hits = make(map[Key]corpus.Hit, len(keys))
	for rows.Next() {
		var key Key
		var h corpus.Hit
		if err := rows.Scan(&key.EntryID, &key.N, &h.BaseID, &h.DocumentID, &h.Document, &h.Section, &h.From, &h.To, &h.Page, &h.Heading, &h.Lead, &h.Text, &h.Converted); err != nil {
			return nil, err
		}
		hits[key] = h
	}
	return hits, db.Translate(rows.Err())
}
