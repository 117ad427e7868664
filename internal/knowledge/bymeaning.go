package knowledge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"glassbox/db/knowledgedb"
	"glassbox/internal/corpus"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
)

const queryPatience = 4 * time.Second

// meaning is what vectors gave a search.
type meaning struct {
	// rankings has one for each model, since their scores do not compare.
	rankings [][]scored
	// scanned holds how many of each entry's chunks took part.
	scanned map[int64]int
	// lacks says why the others did not.
	lacks []string
}

func (m *meaning) lack(reason string) {
	if !slices.Contains(m.lacks, reason) {
		m.lacks = append(m.lacks, reason)
	}
}

// byMeaning ranks chunks by how near their vectors are to the query's, from each index's own model.
func (s *Service) byMeaning(ctx context.Context, scope knowledgedb.Scope, query corpus.Query) (m meaning, err error) {
	target, err := s.embedder.target(ctx)
	if err != nil {
		return m, err
	} else if target.Model == "" {
		m.lack("No embedding model is set up.")
		return m, nil
	}
	m.scanned = map[int64]int{}
	var models []string
	shelves := map[string][]knowledgedb.Shelf{}
	for _, shelf := range scope.Shelves {
		holdings := searchedIn(scope, shelf)
		if slices.ContainsFunc(holdings, func(h knowledgedb.Holding) bool { return h.Embedded < h.Chunks || shelf.Index.Outdated }) {
			if shelf.Stopped {
				m.lack("The making of embeddings was stopped.")
			} else {
				m.lack("Embeddings are still to be made.")
			}
		}
		if model := shelf.Index.Model; !shelf.Index.Outdated && slices.ContainsFunc(holdings, func(h knowledgedb.Holding) bool { return h.Embedded > 0 }) {
			if shelves[model] = append(shelves[model], shelf); len(shelves[model]) == 1 {
				models = append(models, model)
			}
		}
	}
	for _, model := range models {
		vector, err := s.embedQuery(ctx, shelves[model], query)
		if failure, ok := errors.AsType[*llm.Error](err); ok {
			m.lack("The query could not be embedded. " + failure.Message)
			continue
		} else if err != nil {
			return m, err
		}
		if err := s.scan(ctx, scope, shelves[model], vector, &m); err != nil {
			return m, err
		}
	}
	return m, nil
}

func searchedIn(scope knowledgedb.Scope, shelf knowledgedb.Shelf) (holdings []knowledgedb.Holding) {
	for _, holding := range scope.Holdings {
		if holding.Searched && holding.IndexID == shelf.Index.ID {
			holdings = append(holdings, holding)
		}
	}
	return holdings
}

// embedQuery asks the model that some shelves share, for as much of the query as it takes.
func (s *Service) embedQuery(ctx context.Context, shelves []knowledgedb.Shelf, query corpus.Query) ([]float32, error) {
	index := shelves[0].Index
	plan, err := s.embedder.plan(ctx, query.UserID, index.Model)
	if err != nil {
		return nil, err
	}
	impatient, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	call := gateway.Call{UserID: query.UserID, TokenID: query.TokenID, ConversationID: query.ConversationID, MessageID: query.MessageID}
	for text := firstChunk(query.Text, index.MaxTokens); ; text = firstChunk(text, len(text)/2) {
		vectors, err := s.embedder.embed(impatient, plan, call, text)
		switch {
		case err == nil:
			return vectors[0], nil
		case impatient.Err() != nil && ctx.Err() == nil:
			return nil, &llm.Error{Code: llm.CodeTimeout, Message: fmt.Sprintf("%s did not answer within %s.", index.Model, s.patience)}
		case !refusal(err) || len(text) < 2*narrowestChunk:
			return nil, err
		}
	}
}

// scan adds the ranking of one model's shelves.
func (s *Service) scan(ctx context.Context, scope knowledgedb.Scope, shelves []knowledgedb.Shelf, vector []float32, m *meaning) error {
	var holdings []knowledgedb.Holding
	for _, shelf := range shelves {
		if shelf.Index.Dimensions == len(vector) {
			holdings = append(holdings, searchedIn(scope, shelf)...)
			continue
		}
		m.lack("The model " + shelf.Index.Model + " now gives vectors of another size, so the embeddings must be made again.")
		// With no size, its first vectors came after the shelf was read.
		if shelf.Index.Dimensions > 0 {
			if err := s.store.Outdate(ctx, shelf.BaseID, shelf.Index.ID); err != nil && !problem.Is(err, problem.NotFound) {
				return err
			}
		}
	}
	if len(holdings) == 0 {
		return nil
	}
	wanted, nearest := pack(vector), topOf{most: depth}
	err := s.vectors.scan(ctx, holdings, len(wanted), func(key knowledgedb.Key, packed []byte) {
		if similarity := cosine(wanted, packed); similarity > 0 {
			nearest.offer(scored{key, float64(similarity)})
		}
	})
	for _, holding := range holdings {
		m.scanned[holding.ID] = holding.Embedded
	}
	m.rankings = append(m.rankings, nearest.ranking)
	return err
}
