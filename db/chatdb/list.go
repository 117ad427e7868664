package chatdb

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// List reads a page of the viewer's conversations, the most recently active first.
func (s *Store) List(ctx context.Context, viewer chat.Viewer, filter chat.Filter) (chat.Listing, error) {
	var where conditions
	where.add("c.owner_id = %s", viewer.ID)
	if filter.Status != "" {
		where.add("c.status = %s", filter.Status)
	}
	if filter.Needs != "" {
		where.add("c.needs = %s", filter.Needs)
	}
	if filter.Query != "" {
		where.add("strpos(lower(c.title), lower(%s)) > 0", chat.Clean(filter.Query))
	}
	if filter.Cursor != "" {
		at, id, err := parseCursor(filter.Cursor)
		if err != nil {
			return chat.Listing{}, err
		}
		where.add("(c.active_at, c.id) < (%s, %s)", at, id)
	}
	limit := where.bind(filter.Limit + 1)
	found, err := selectJSON[chat.Conversation](ctx, s.db, `SELECT `+conversationJSON+` FROM `+conversationRows+`
		WHERE `+where.String()+` ORDER BY c.active_at DESC, c.id DESC LIMIT `+limit, where.args...)
	if len(found) <= filter.Limit {
		return chat.Listing{Conversations: found}, err
	}
	last := found[filter.Limit-1]
	cursor := fmt.Sprintf("%d_%s", last.ActiveAt.UnixMicro(), last.ID)
	return chat.Listing{Conversations: found[:filter.Limit], NextCursor: chat.Optional(cursor)}, nil
}

func parseCursor(cursor string) (time.Time, string, error) {
	micros, id, _ := strings.Cut(cursor, "_")
	at, err := strconv.ParseUint(micros, 10, 57)
	if err != nil || uuid.Validate(id) != nil {
		return time.Time{}, "", problem.Invalid("cursor", "That cursor is not one that Glassbox gave out. Start from the first page.")
	}
	return time.UnixMicro(int64(at)), id, nil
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
