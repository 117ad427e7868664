package remote

import (
	"context"
	"errors"
	"net/url"

	"glassbox/internal/chat"
)

const (
	rowsPerRequest = 200
	// maxRows bounds the conversations read for one query, where they are not idle.
	maxRows = 10_000
)

// roster is the part of a backend's list that is held here: all that runs or needs a person,
// and the first chat.CountLimit of the idle. The routes give neither counts nor an order.
type roster struct {
	rows map[string]row
	// rest is the backend's cursor for the idle conversations beyond these, if there are any.
	rest string
	// front is the lowest rank.
	front int
}

type row struct {
	chat.Conversation
	// rank is its place in the backend's own order.
	rank int
}

func newRoster() *roster { return &roster{rows: map[string]row{}} }

// readRoster finds out the token's scope, and reads the roster within it.
func readRoster(ctx context.Context, client *client) (*roster, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, readTimeout, errSilent)
	defer cancel()
	r := newRoster()
	rest, err := r.read(ctx, client, scopeQuery(false))
	ownOnly := errors.Is(err, errPrivate)
	if ownOnly {
		r = newRoster()
		rest, err = r.read(ctx, client, scopeQuery(true))
	}
	if err != nil {
		return nil, err
	}
	client.ownOnly.Store(ownOnly)
	if r.rest = rest; rest == "" {
		return r, nil
	}
	// What runs or needs a person may lie anywhere in the rest.
	scope := scopeQuery(ownOnly)
	queries := []url.Values{with(scope, "status", string(chat.Thinking)), with(scope, "status", string(chat.Replying))}
	for _, need := range chat.Needs() {
		queries = append(queries, with(scope, "needs", string(need)))
	}
	for _, query := range queries {
		if _, err := r.read(ctx, client, query); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// read adds the pages of one query, and returns the cursor at which it stopped short.
func (r *roster) read(ctx context.Context, client *client, query url.Values) (cursor string, err error) {
	followed := map[string]bool{}
	for rows, idle := 0, 0; rows < maxRows && idle < chat.CountLimit; {
		if followed[cursor] || len(followed) >= maxRows {
			return "", errMalformed
		}
		followed[cursor] = true
		page, err := client.list(ctx, query, cursor, rowsPerRequest)
		if err != nil {
			return "", err
		}
		for _, c := range page.Conversations {
			r.append(c)
			if rows++; c.Urgency() == 0 {
				idle++
			}
		}
		if cursor = string(page.NextCursor); cursor == "" {
			break
		}
	}
	return cursor, nil
}

// append puts a conversation last, unless it has a place already.
func (r *roster) append(c chat.Conversation) {
	known, seen := r.rows[c.ID]
	if !seen {
		known.rank = len(r.rows)
	}
	r.rows[c.ID] = row{Conversation: c, rank: known.rank}
}

// update takes in a conversation's newer state, putting a new one first, and reports whether its row changed.
func (r *roster) update(c chat.Conversation) bool {
	known, seen := r.rows[c.ID]
	if !seen {
		if -r.front >= maxRows {
			return false
		}
		r.front--
		known.rank = r.front
	}
	if c.Spent == nil {
		c.Spent = known.Spent
	}
	r.rows[c.ID] = row{Conversation: c, rank: known.rank}
	return !sameRow(known.Conversation, c)
}

// sameRow overlooks what moves with every token, or with no event.
func sameRow(a, b chat.Conversation) bool {
	a.Seq, a.ForkSeq, a.Spent = b.Seq, b.ForkSeq, b.Spent
	return a == b
}

// differences lists the conversations whose rows are not the same in both rosters.
func (r *roster) differences(other *roster) (ids []string) {
	for id, row := range r.rows {
		if !sameRow(row.Conversation, other.rows[id].Conversation) {
			ids = append(ids, id)
		}
	}
	for id := range other.rows {
		if _, shared := r.rows[id]; !shared {
			ids = append(ids, id)
		}
	}
	return ids
}
