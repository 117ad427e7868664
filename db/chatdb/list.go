package chatdb

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/search"
)

// spentJSON leaves out open requests, whose cost is not due yet, and those that no provider served.
const spentJSON = `jsonb_build_object('spent', (
	SELECT jsonb_build_object('cost', coalesce(sum(cost), 0)::text, 'unknown', count(*) - count(cost))
	FROM ledger WHERE conversation_id = c.id AND status <> 'open' AND NOT unserved))`

// briefJSON costs a fraction of conversationJSON to make and to read. Sidebars are read several times in each turn.
const briefJSON = `json_build_object('id', c.id, 'owner_id', c.owner_id, 'title', c.title, 'status', c.status, 'needs', c.needs,
	'pinned', c.pinned, 'supervised', c.supervised, 'active_at', c.active_at)`

// List reads a page of conversations, with as much of each as the viewer may see.
func (s *Store) List(ctx context.Context, viewer chat.Viewer, filter chat.Filter) (chat.Listing, error) {
	where := matching(viewer, filter)
	columns, order := conversationJSON, "c.pinned DESC, c.active_at DESC, c.id DESC"
	if filter.Triage {
		columns, order = columns+" || "+spentJSON, "c.urgency DESC, c.active_at DESC, c.id DESC"
	} else if filter.Brief {
		columns = briefJSON
	}
	if filter.Cursor != "" {
		rank, at, id, err := parseCursor(filter.Cursor)
		switch {
		case err != nil:
			return chat.Listing{}, err
		case filter.Triage:
			where.add("(c.urgency, c.active_at, c.id) < (%s, %s, %s)", rank, at, id)
		default:
			where.add("(c.pinned, c.active_at, c.id) < (%s, %s, %s)", rank > 0, at, id)
		}
	}
	page := listPage{columns: columns, order: order, where: where, size: filter.Limit + 1}
	var found []chat.Conversation
	var err error
	if filter.Query == "" {
		found, err = page.read(ctx, s.db, page.first(page.room(), "true"))
	} else {
		found, err = page.search(ctx, s.db, viewer, filter)
	}
	for i := range found {
		found[i] = viewer.Sees(found[i])
	}
	if len(found) <= filter.Limit {
		return chat.Listing{Conversations: found}, err
	}
	last := found[filter.Limit-1]
	rank := 0
	if filter.Triage {
		rank = last.Urgency()
	} else if last.Pinned {
		rank = 1
	}
	cursor := fmt.Sprintf("%d_%d_%s", rank, last.ActiveAt.UnixMicro(), last.ID)
	return chat.Listing{Conversations: found[:filter.Limit], NextCursor: chat.Optional(cursor)}, nil
}

// listPage builds the statements that read one page of a list.
type listPage struct {
	columns, order string
	where          conditions
	size           int
}

// room is the size rounded up. A generic plan takes a bound LIMIT for a tenth of the table, and scans it.
// So limits are literal, and rounding keeps the statements few.
func (p listPage) room() int { return 1 << bits.Len(uint(p.size-1)) }

// first selects the list's first n conversations from sets that each have an index.
func (p listPage) first(n int, sets ...string) string {
	parts := make([]string, len(sets))
	for i, set := range sets {
		parts[i] = fmt.Sprintf("(SELECT * FROM conversations c WHERE %s AND %s ORDER BY %s LIMIT %d)", p.where.String(), set, p.order, n)
	}
	return fmt.Sprintf("SELECT * FROM (%s) c ORDER BY %s LIMIT %d", strings.Join(parts, " UNION ALL "), p.order, n)
}

// read takes the page from the conversations that a statement selects.
func (p listPage) read(ctx context.Context, q sqlx.QueryerContext, rows string) ([]chat.Conversation, error) {
	limit, head := p.where.bind(p.size), `, LATERAL (SELECT seq FROM logs WHERE id = c.id LIMIT 1) l`
	if p.columns == briefJSON {
		head = ""
	}
	return selectJSON[chat.Conversation](ctx, q, `SELECT `+p.columns+`
		FROM (SELECT * FROM (`+rows+`) c ORDER BY `+p.order+` LIMIT `+limit+`) c`+head+` ORDER BY `+p.order, p.where.args...)
}

// search reads the page of conversations that the viewer may read and whose title, or one of whose
// messages, matches. Like Store.Search it goes down the list first, and then turns to the index.
func (p listPage) search(ctx context.Context, q sqlx.QueryerContext, viewer chat.Viewer, filter chat.Filter) ([]chat.Conversation, error) {
	query := search.Parse(filter.Query)
	if query.Empty() {
		return []chat.Conversation{}, nil
	}
	owner, sets := viewer.ID, []string{"true"}
	if filter.Everyone && viewer.Operator {
		id := p.where.bind(viewer.ID)
		owner, sets = "", []string{"c.owner_id = " + id, "c.supervised AND c.owner_id <> " + id}
	}
	if !filter.Triage && !filter.Archived {
		// The index in this order has the archive apart.
		for i, set := range sets {
			sets = append(sets, set+" AND c.archived")
			sets[i] += " AND NOT c.archived"
		}
	}
	depth := pagesScanned * max(p.room(), 64)
	top, scan := p.first(depth, sets...), p
	holds := "search_holds(words, " + needles(&scan.where, query) + ")"
	found, err := scan.read(ctx, q, fmt.Sprintf(`SELECT c.* FROM (%s) c,
		LATERAL (SELECT FROM search_entries WHERE conversation_id = c.id AND %s LIMIT 1) hit ORDER BY %s LIMIT %d`, top, holds, p.order, p.room()))
	if err != nil || len(found) == p.size {
		return found, err
	}
	var scanned int
	if err := sqlx.GetContext(ctx, q, &scanned, `SELECT count(*) FROM (`+top+`) c`, p.where.args...); err != nil || scanned < depth {
		return found, db.Translate(err)
	}
	matches := indexed(&p.where, query, owner)
	return p.read(ctx, q, `SELECT c.* FROM (SELECT DISTINCT conversation_id FROM `+matches+`) hit,
		LATERAL (SELECT * FROM conversations WHERE id = hit.conversation_id LIMIT 1) c
		WHERE `+p.where.String()+` AND (`+strings.Join(sets, " OR ")+`)`)
}

// visible selects the viewer's own conversations, or with everyone all that they may know of.
func visible(viewer chat.Viewer, everyone bool) conditions {
	var where conditions
	if everyone && viewer.Operator {
		where.add("true")
	} else {
		where.add("c.owner_id = %s", viewer.ID)
	}
	return where
}

// matching also names the urgency that a filter implies, which lets an index skip the idle conversations.
func matching(viewer chat.Viewer, filter chat.Filter) conditions {
	where := visible(viewer, filter.Everyone)
	if filter.Archived || !filter.Triage && filter.Query == "" {
		where.add("c.archived = " + strconv.FormatBool(filter.Archived))
	}
	if !filter.Triage && !filter.Everyone {
		// Other applications' conversations, and those of runs, would bury a person's own. The dashboard has them.
		where.add("c.application IS NULL AND c.run_id IS NULL")
	}
	if filter.ProjectID != "" {
		where.add("c.project_id = %s", filter.ProjectID)
	}
	if filter.Status == chat.Waiting {
		where.add("c.status = 'waiting'")
	} else if filter.Status != "" {
		where.add("c.urgency > 0 AND c.status = %s", filter.Status)
	}
	if filter.Needs != "" {
		// A literal, since how many conversations have each urgency decides the plan.
		where.add("c.urgency = " + strconv.Itoa(chat.Conversation{Needs: filter.Needs}.Urgency()))
	}
	return where
}

// Counts counts the viewer's own conversations, or with everyone all that they may know of.
func (s *Store) Counts(ctx context.Context, viewer chat.Viewer, everyone bool) (chat.Counts, error) {
	where := visible(viewer, everyone)
	var groups []struct {
		Status chat.Status
		Needs  chat.Need
		N      int
	}
	limit := where.bind(chat.CountLimit)
	err := s.db.SelectContext(ctx, &groups, `
		SELECT status, coalesce(needs, '') AS needs, count(*) AS n FROM conversations c
		WHERE `+where.String()+` AND urgency > 0 GROUP BY 1, 2
		UNION ALL
		SELECT 'waiting', '', count(*) FROM (
			SELECT FROM conversations c WHERE `+where.String()+` AND urgency = 0 ORDER BY active_at DESC LIMIT `+limit+`) idle`, where.args...)
	var counts chat.Counts
	for _, group := range groups {
		counts.Add(group.Status, group.Needs, group.N)
	}
	return counts, db.Translate(err)
}

func parseCursor(cursor string) (rank uint64, at time.Time, id string, err error) {
	if fields := strings.Split(cursor, "_"); len(fields) == 3 {
		rank, rankErr := strconv.ParseUint(fields[0], 10, 8)
		micros, timeErr := strconv.ParseUint(fields[1], 10, 57)
		if errors.Join(rankErr, timeErr, uuid.Validate(fields[2])) == nil {
			return rank, time.UnixMicro(int64(micros)), fields[2], nil
		}
	}
	return 0, at, "", errCursor
}

var errCursor = problem.Invalid("cursor", "That cursor is not one that Glassbox gave out. Start from the first page.")

// conditions builds a WHERE clause from only the filters in use, so that each mix gets its own plan.
type conditions struct {
	clauses []string
	args    []any
}

// add takes a clause with a %s for each value.
func (c *conditions) add(clause string, values ...any) {
	placeholders := make([]any, len(values))
	for i, value := range values {
		placeholders[i] = c.bind(value)
	}
	c.clauses = append(slices.Clip(c.clauses), fmt.Sprintf(clause, placeholders...))
}

// bind leaves copies of the conditions as they were, so that statements can share a start.
func (c *conditions) bind(value any) string {
	c.args = append(slices.Clip(c.args), value)
	return "$" + strconv.Itoa(len(c.args))
}

func (c *conditions) String() string { return strings.Join(c.clauses, " AND ") }
