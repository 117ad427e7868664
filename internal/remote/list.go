package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// beyond starts a cursor that is the backend's own, for the pages past the roster.
const beyond = "beyond_"

var errCursor = problem.Invalid("cursor", "That cursor is not one that Glassbox gave out. Start from the first page.")

// Counts counts the roster, which stops at chat.CountLimit idle conversations as Counts does.
func (s *Source) Counts(ctx context.Context, viewer chat.Viewer, everyone bool) (counts chat.Counts, err error) {
	if !everyone || !viewer.Operator {
		return counts, nil
	}
	err = s.mirror.read(ctx, func(r *roster) {
		for _, row := range r.rows {
			counts.Add(row.Status, row.Needs, 1)
		}
		if r.rest != "" {
			counts.Add(chat.Waiting, "", max(0, chat.CountLimit-counts.Statuses[chat.Waiting]))
		}
	})
	return counts, err
}

// List reads a page of conversations. Only a search, or a page past the roster, makes a request of its own.
func (s *Source) List(ctx context.Context, viewer chat.Viewer, filter chat.Filter) (listing chat.Listing, err error) {
	if !filter.Everyone || !viewer.Operator {
		return listing, nil
	}
	if cursor, past := strings.CutPrefix(filter.Cursor, beyond); past {
		listing, err = s.listBeyond(ctx, filter, cursor)
	} else {
		listing, err = s.listRoster(ctx, filter)
	}
	if errors.Is(err, errPrivate) {
		err = errToken
	}
	for i, c := range listing.Conversations {
		listing.Conversations[i] = s.titled(c)
	}
	return listing, err
}

func (s *Source) listRoster(ctx context.Context, filter chat.Filter) (listing chat.Listing, err error) {
	var after place
	if filter.Cursor != "" {
		if _, err := fmt.Sscanf(filter.Cursor, placeFormat, &after[0], &after[1], &after[2]); err != nil {
			return listing, errCursor
		}
	}
	var rows []row
	var rest string
	pick := func(r *roster) {
		rows, rest = nil, r.rest
		for _, row := range r.rows {
			if matches(filter, row.Conversation) && (filter.Cursor == "" || row.place(filter).compare(after) > 0) {
				rows = append(rows, row)
			}
		}
	}
	if err := s.mirror.read(ctx, pick); err != nil {
		return listing, err
	}
	if filter.Query != "" {
		// What a search matches is the backend's to say.
		found := newRoster()
		if found.rest, err = found.read(ctx, s.client, with(scopeQuery(s.client.ownOnly.Load()), "q", filter.Query)); err != nil {
			return listing, err
		}
		pick(found)
	}
	slices.SortFunc(rows, func(a, b row) int { return a.place(filter).compare(b.place(filter)) })
	if len(rows) > filter.Limit {
		rows = rows[:filter.Limit]
		last := rows[len(rows)-1].place(filter)
		listing.NextCursor = chat.Optional(fmt.Sprintf(placeFormat, last[0], last[1], last[2]))
	} else if rest != "" && (filter.Query != "" || matches(filter, chat.Conversation{Status: chat.Waiting})) {
		listing.NextCursor = chat.Optional(beyond + rest)
	}
	for _, row := range rows {
		listing.Conversations = append(listing.Conversations, row.Conversation)
	}
	return listing, nil
}

// listBeyond pages through the backend's list in its own order, leaving out what the roster's pages hold.
func (s *Source) listBeyond(ctx context.Context, filter chat.Filter, cursor string) (chat.Listing, error) {
	// This settles the scope, and whether the backend is up.
	if err := s.mirror.read(ctx, func(*roster) {}); err != nil {
		return chat.Listing{}, err
	}
	listing, err := s.client.list(ctx, with(scopeQuery(s.client.ownOnly.Load()), "q", filter.Query), cursor, filter.Limit)
	if err != nil {
		return chat.Listing{}, err
	}
	if listing.NextCursor != "" {
		listing.NextCursor = beyond + listing.NextCursor
	}
	err = s.mirror.read(ctx, func(r *roster) {
		listing.Conversations = slices.DeleteFunc(listing.Conversations, func(c chat.Conversation) bool {
			_, held := r.rows[c.ID]
			return held && filter.Query == "" || !matches(filter, c)
		})
	})
	return listing, err
}

func matches(filter chat.Filter, c chat.Conversation) bool {
	return (filter.Status == "" || c.Status == filter.Status) && (filter.Needs == "" || c.Needs == filter.Needs)
}

// place orders a list: by urgency, then by the latest activity, then as the backend does.
type place [3]int64

const placeFormat = "%d.%d.%d"

func (r row) place(filter chat.Filter) place {
	p := place{0, -r.ActiveAt.UnixMicro(), int64(r.rank)}
	if filter.Triage {
		p[0] = -int64(r.Urgency())
	}
	return p
}

func (p place) compare(other place) int { return slices.Compare(p[:], other[:]) }
