package chatdb

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// spentJSON leaves out open requests, whose cost is not due yet, and those that no provider served.
const spentJSON = `jsonb_build_object('spent', (
	SELECT jsonb_build_object('cost', coalesce(sum(cost), 0)::text, 'unknown', count(*) - count(cost))
	FROM ledger WHERE conversation_id = c.id AND status <> 'open' AND NOT unserved))`

// List reads a page of conversations, with as much of each as the viewer may see.
func (s *Store) List(ctx context.Context, viewer chat.Viewer, filter chat.Filter) (chat.Listing, error) {
	where := matching(viewer, filter)
	columns, order := conversationJSON, "c.pinned DESC, c.active_at DESC, c.id DESC"
	if filter.Triage {
		columns, order = columns+" || "+spentJSON, "c.urgency DESC, c.active_at DESC, c.id DESC"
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
	// A generic plan takes a bound LIMIT for a tenth of the table, and scans it. So each part has a
	// literal one, rounded up to keep the statements few.
	var parts []string
	for _, part := range searchable(viewer, filter, &where) {
		parts = append(parts, fmt.Sprintf("(SELECT * FROM conversations c WHERE %s AND %s ORDER BY %s LIMIT %d)",
			where.String(), part, order, 1<<bits.Len(uint(filter.Limit))))
	}
	limit := where.bind(filter.Limit + 1)
	found, err := selectJSON[chat.Conversation](ctx, s.db, `SELECT `+columns+`
		FROM (SELECT * FROM (`+strings.Join(parts, " UNION ALL ")+`) c ORDER BY `+order+` LIMIT `+limit+`) c,
		LATERAL (SELECT seq FROM logs WHERE id = c.id LIMIT 1) l ORDER BY `+order, where.args...)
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
	if filter.Status == chat.Waiting {
		where.add("c.status = 'waiting'")
	} else if filter.Status != "" {
		where.add("c.urgency > 0 AND c.status = %s", filter.Status)
	}
	if filter.Needs != "" {
		// A literal, since how many conversations have each urgency decides the plan.
		where.add("c.urgency = " + strconv.Itoa(chat.Conversation{Needs: filter.Needs}.Urgency()))
	}
	if filter.Query != "" {
		where.add("(c.supervised OR c.owner_id = %s) AND strpos(lower(c.title), lower(%s)) > 0", viewer.ID, chat.Clean(filter.Query))
	}
	return where
}

// searchable splits a search of everyone's conversations into the two sets that the viewer may read.
// Each has an index, so others' private conversations are not even visited.
func searchable(viewer chat.Viewer, filter chat.Filter, where *conditions) []string {
	if filter.Query == "" || !filter.Everyone || !viewer.Operator {
		return []string{"true"}
	}
	id := where.bind(viewer.ID)
	return []string{"c.owner_id = " + id, "c.supervised AND c.owner_id <> " + id}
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
	return 0, at, "", problem.Invalid("cursor", "That cursor is not one that Glassbox gave out. Start from the first page.")
}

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
	c.clauses = append(c.clauses, fmt.Sprintf(clause, placeholders...))
}

func (c *conditions) bind(value any) string {
	c.args = append(c.args, value)
	return "$" + strconv.Itoa(len(c.args))
}

func (c *conditions) String() string { return strings.Join(c.clauses, " AND ") }
