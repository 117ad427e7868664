package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// place is where a conversation stands in a list. It is also a page's cursor.
type place struct {
	urgency  int
	activeAt int64
	id       string
}

func placeOf(c chat.Conversation) place { return place{c.Urgency(), c.ActiveAt.UnixMicro(), c.ID} }

func (p place) String() string { return fmt.Sprintf("%d_%d_%s", p.urgency, p.activeAt, p.id) }

// compare puts the latest first, and with triage the most urgent before that.
func (p place) compare(other place, triage bool) int {
	if triage && p.urgency != other.urgency {
		return other.urgency - p.urgency
	}
	return cmp.Or(cmp.Compare(other.activeAt, p.activeAt), cmp.Compare(other.id, p.id))
}

func parsePlace(cursor string) (place, error) {
	if fields := strings.SplitN(cursor, "_", 3); len(fields) == 3 {
		urgency, urgencyErr := strconv.Atoi(fields[0])
		activeAt, timeErr := strconv.ParseInt(fields[1], 10, 64)
		if errors.Join(urgencyErr, timeErr) == nil {
			return place{urgency, activeAt, fields[2]}, nil
		}
	}
	return place{}, problem.Invalid("cursor", "That cursor is not one that Glassbox gave out. Start from the first page.")
}

// visible selects the viewer's own conversations, or with everyone all that they may know of.
func visible(viewer chat.Viewer, everyone bool, c chat.Conversation) bool {
	return viewer.Owns(c) || everyone && viewer.Lists(c)
}

// matches takes a conversation as its viewer sees it, so that no search finds a private title.
func matches(filter chat.Filter, seen chat.Conversation) bool {
	return (filter.Status == "" || filter.Status == seen.Status) && (filter.Needs == "" || filter.Needs == seen.Needs) &&
		strings.Contains(strings.ToLower(string(seen.Title)), strings.ToLower(filter.Query))
}

// List reads a page of conversations, with as much of each as the viewer may see.
func (s *Source) List(_ context.Context, viewer chat.Viewer, filter chat.Filter) (chat.Listing, error) {
	var from place
	if filter.Cursor != "" {
		var err error
		if from, err = parsePlace(filter.Cursor); err != nil {
			return chat.Listing{}, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	found := []chat.Conversation{}
	for _, l := range s.logs {
		c := viewer.Sees(l.state.Conversation)
		if !visible(viewer, filter.Everyone, c) || !matches(filter, c) || filter.Cursor != "" && placeOf(c).compare(from, filter.Triage) <= 0 {
			continue
		}
		if filter.Triage {
			c.Spent = spent(l.state.Messages)
		}
		found = append(found, c)
	}
	slices.SortFunc(found, func(a, b chat.Conversation) int { return placeOf(a).compare(placeOf(b), filter.Triage) })
	if filter.Limit <= 0 || len(found) <= filter.Limit {
		return chat.Listing{Conversations: found}, nil
	}
	return chat.Listing{Conversations: found[:filter.Limit], NextCursor: chat.Optional(placeOf(found[filter.Limit-1]).String())}, nil
}

// spent sums the finished replies, since a simulation has no ledger.
func spent(messages []*chat.Message) *chat.Spent {
	var total chat.Spent
	for _, message := range messages {
		switch {
		case message.Role != chat.Assistant || message.Open():
		case message.Cost == nil:
			total.Unknown++
		default:
			total.Cost = total.Cost.Add(*message.Cost)
		}
	}
	return &total
}

// Counts counts the viewer's own conversations, or with everyone all that they may know of.
func (s *Source) Counts(_ context.Context, viewer chat.Viewer, everyone bool) (chat.Counts, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var counts chat.Counts
	counts.Add(chat.Waiting, "", 0)
	for _, l := range s.logs {
		if c := l.state.Conversation; visible(viewer, everyone, c) {
			counts.Add(c.Status, c.Needs, 1)
		}
	}
	return counts, nil
}
