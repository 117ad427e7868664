package tools

import (
	"context"
	"slices"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// SearchLabel is what a person calls the search of knowledge bases.
const SearchLabel = "Knowledge search"

// Library holds the knowledge bases.
type Library interface {
	// Bases lists those that a user may read.
	Bases(ctx context.Context, userID string) ([]Toolset, error)
	// Open gets the search of some of them ready for one turn.
	Open(ctx context.Context, userID string, ids []string) Open
}

// Passage is what a search found. The turn numbers it, if the model has room for it.
type Passage struct {
	chat.Source
	// Lead is what it needs before it to be understood, such as its table's header row.
	Lead, Text string
}

func (b *Box) bases(ctx context.Context, userID string) ([]Toolset, error) {
	if b.library == nil {
		return nil, nil
	}
	return b.library.Bases(ctx, userID)
}

// Knowledge is the kit of the knowledge bases with these ids, all of which the user must be able to read.
func (b *Box) Knowledge(ctx context.Context, userID string, ids []string) (chat.Kit, error) {
	if len(ids) == 0 {
		return "", nil
	}
	bases, err := b.bases(ctx, userID)
	if err != nil {
		return "", err
	}
	var keys []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		key := chat.BaseKey(id)
		if !slices.ContainsFunc(bases, func(base Toolset) bool { return base.Key == key }) {
			return "", problem.New(problem.NotFound, "knowledgebases holds %.100q, which does not exist or is not shared with you.", id)
		}
		keys = append(keys, key)
	}
	return chat.KitOf(keys...), nil
}
