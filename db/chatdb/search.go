package chatdb

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/search"
)

// A common word fills a page from the newest few rows, where the index would fetch every match to sort
// them. A rare word is the other way about. A prepared plan cannot tell which it has, so a search scans
// this far first, and turns to the index only if that leaves its page short.
const (
	entriesScanned = 10_000
	pagesScanned   = 8
)

// Search finds titles and messages, of every branch, in the viewer's own conversations.
func (s *Store) Search(ctx context.Context, viewer chat.Viewer, query search.Query, cursor string, limit int) (chat.Hits, error) {
	before := place{"infinity", uuid.Nil.String()}
	if cursor != "" {
		micros, id, _ := strings.Cut(cursor, "_")
		at, timeErr := strconv.ParseInt(micros, 10, 58)
		parsed, idErr := uuid.Parse(id)
		if timeErr != nil || idErr != nil {
			return chat.Hits{}, errCursor
		}
		before = place{time.UnixMicro(at).UTC(), parsed.String()}
	}
	if query.Empty() {
		return chat.Hits{}, nil
	}
	hits, err := s.hits(ctx, viewer.ID, query, before, limit+1)
	if len(hits) <= limit {
		return chat.Hits{Hits: hits}, err
	}
	last := hits[limit-1]
	id := last.ConversationID
	if last.Message != nil {
		id = last.Message.ID
	}
	return chat.Hits{Hits: hits[:limit], NextCursor: fmt.Sprintf("%d_%s", last.At.UnixMicro(), id)}, nil
}

const newestFirst = ` ORDER BY e.at DESC, e.id DESC`

// place is a point in that order.
type place struct {
	at any
	id string
}

func (s *Store) hits(ctx context.Context, owner string, query search.Query, before place, size int) ([]chat.Hit, error) {
	scanned := []any{owner, before.at, before.id, entriesScanned}
	scan := conditions{args: scanned}
	newest := fmt.Sprintf("search_newest($1, $2, $3, $4, %s, %d) e", needles(&scan, query), size)
	hits, err := readHits(ctx, s.db, newest, scan, size)
	if err != nil || len(hits) == size {
		return hits, err
	}
	var more bool
	if err := s.db.GetContext(ctx, &more, `SELECT search_goes_on($1, $2, $3, $4)`, scanned...); err != nil || !more {
		return hits, db.Translate(err)
	}
	var where conditions
	where.add("e.owner_id = %s AND (e.at, e.id) < (%s, %s)", owner, before.at, before.id)
	matches := indexed(&where, query, owner)
	return readHits(ctx, s.db, matches+` e WHERE `+where.String(), where, size)
}

// readHits reads the newest of some entries, which are named e.
func readHits(ctx context.Context, q sqlx.QueryerContext, entries string, bound conditions, size int) ([]chat.Hit, error) {
	return selectJSON[chat.Hit](ctx, q, `
		SELECT jsonb_build_object('conversation_id', e.conversation_id, 'title', c.title, 'archived', c.archived, 'at', e.at, 'message', (
			SELECT (m.details - 'summary') || jsonb_build_object('id', m.id, 'role', m.role,
				'parts', jsonb_path_query_array(m.parts, '$[*] ? (@.type == "text")')) FROM messages m WHERE m.id = e.id))
		FROM (SELECT e.conversation_id, e.id, e.at FROM `+entries+newestFirst+` LIMIT `+strconv.Itoa(size)+`) e,
		LATERAL (SELECT title, archived FROM conversations WHERE id = e.conversation_id LIMIT 1) c`+newestFirst, bound.args...)
}

// indexed is the table of an owner's entries that match, or with no owner of everyone's.
func indexed(bound *conditions, query search.Query, owner string) string {
	var keys []string
	for _, term := range query.Terms {
		for _, key := range term.Keys() {
			quoted := "'" + key.Lexeme + "'"
			if key.Prefix {
				quoted += ":*"
			}
			keys = append(keys, quoted)
		}
	}
	candidates := "'*' | " + strings.Join(keys, " & ")
	if owner != "" {
		candidates = "'@" + owner + "' & (" + candidates + ")"
	}
	return "search_matches(" + bound.bind(candidates) + ", " + needles(bound, query) + ")"
}

// needles binds the longest needle, and the others as patterns. No lexeme holds a character that LIKE treats specially.
func needles(bound *conditions, query search.Query) string {
	all := make([]string, len(query.Terms))
	for i, term := range query.Terms {
		all[i] = term.Needle()
	}
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	patterns := pq.StringArray{}
	for _, needle := range all[1:] {
		patterns = append(patterns, "%"+needle+"%")
	}
	return bound.bind(all[0]) + ", " + bound.bind(patterns)
}
