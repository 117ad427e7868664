package knowledge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"glassbox/db/knowledgedb"
	"glassbox/internal/corpus"
	"glassbox/internal/document"
	"glassbox/internal/knowledge/chunk"
	"glassbox/internal/problem"
)

const (
	maxQueryBytes = 4000
	// depth is how much of each ranking is fused.
	depth = corpus.MaxHits
	// fusionOffset is the usual constant of reciprocal rank fusion.
	fusionOffset = 60
	// A text match that scores under this share of the best one only fills up the list. Otherwise a passage
	// with one common word, in both rankings, would beat the only one that holds a rare word.
	faintMatch = 0.3
	// maxRounds bounds how often a search starts again because its bases changed under it.
	maxRounds = 3
)

// Search finds the best passages of some bases. It is not_found if the person may not read one of them.
func (s *Service) Search(ctx context.Context, query corpus.Query) (result corpus.Result, err error) {
	query.Text = strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(query.Text, " "), "\x00", " "))
	query.Text = query.Text[:runeStart(query.Text, maxQueryBytes)]
	query.Limit = min(cmp.Or(max(query.Limit, 0), corpus.DefaultHits), corpus.MaxHits)
	baseIDs := slices.Compact(slices.Sorted(slices.Values(query.BaseIDs)))
	shelves, err := s.store.Shelves(ctx, query.UserID, baseIDs)
	if err != nil || len(shelves) == 0 {
		return result, err
	} else if query.Text == "" {
		return result, problem.Invalid("q", "Give a question, or some words to search for.")
	}
	for range maxRounds {
		if result, err = s.search(ctx, shelves, query); err != nil {
			return corpus.Result{}, err
		}
		before := shelves
		if shelves, err = s.store.Shelves(ctx, query.UserID, baseIDs); err != nil {
			return corpus.Result{}, err
		}
		if slices.EqualFunc(before, shelves, func(a, b knowledgedb.Shelf) bool { return a.Revision == b.Revision }) {
			break
		}
	}
	return result, nil
}

func (s *Service) search(ctx context.Context, shelves []knowledgedb.Shelf, query corpus.Query) (result corpus.Result, err error) {
	scope, err := s.store.Scope(ctx, shelves)
	if err != nil {
		return result, err
	}
	var (
		both       sync.WaitGroup
		near       meaning
		meaningErr error
	)
	both.Go(func() { near, meaningErr = s.byMeaning(ctx, scope, query) })
	worded, read, err := s.byText(ctx, scope, query)
	if both.Wait(); err != nil || meaningErr != nil {
		return result, cmp.Or(err, meaningErr)
	}

	ranking := fuse(worded, near)
	// The rest are spares for passages that are doubled or have just been deleted.
	ranking = ranking[:min(len(ranking), 2*query.Limit)]
	var unread []knowledgedb.Key
	for _, place := range ranking {
		if _, ok := read[place.Key]; !ok {
			unread = append(unread, place.Key)
		}
	}
	hits, err := s.store.Hits(ctx, query.UserID, unread)
	if err != nil {
		return result, err
	}
	maps.Copy(hits, read)
	result = corpus.Result{TextOnly: len(near.rankings) == 0 && len(near.lacks) > 0, Note: note(shelves, near)}
	for _, place := range ranking {
		hit, there := hits[place.Key]
		// Two bases may hold the same file.
		doubled := slices.ContainsFunc(result.Hits, func(other corpus.Hit) bool {
			return other.BaseID != hit.BaseID && other.Document == hit.Document && other.Text == hit.Text
		})
		if there && !doubled && len(result.Hits) < query.Limit {
			hit.TextRank, hit.VectorRank = place.textRank, place.vectorRank
			result.Hits = append(result.Hits, hit)
		}
	}
	return result, nil
}

// fused is a chunk's place in the final ranking, and in the two that made it.
type fused struct {
	scored
	textRank, vectorRank int
}

// fuse merges rankings by reciprocal rank. Of two that tie, the better by text comes first.
func fuse(worded []scored, near meaning) []fused {
	var all []fused
	for i, match := range worded {
		place := fused{scored: scored{Key: match.Key}, textRank: i + 1}
		if match.score >= faintMatch*worded[0].score {
			place.score = 1.0 / float64(fusionOffset+place.textRank)
		}
		// A chunk with no vector could not be in the other ranking, and must not lose by that.
		if match.N >= near.scanned[match.EntryID] {
			place.score *= 2
		}
		all = append(all, place)
	}
	for _, ranking := range near.rankings {
		for i, match := range ranking {
			at := slices.IndexFunc(all, func(place fused) bool { return place.Key == match.Key })
			if at < 0 {
				at, all = len(all), append(all, fused{scored: scored{Key: match.Key}})
			}
			all[at].vectorRank = i + 1
			all[at].score += 1.0 / float64(fusionOffset+i+1)
		}
	}
	slices.SortStableFunc(all, func(a, b fused) int { return cmp.Compare(b.score, a.score) })
	return all
}

// note says what a search had to do without.
func note(shelves []knowledgedb.Shelf, near meaning) string {
	var sentences []string
	if len(near.lacks) > 0 && len(near.rankings) == 0 {
		sentences = append(sentences, "Searched by text only.")
	} else if len(near.lacks) > 0 {
		sentences = append(sentences, "Some passages were searched by text only.")
	}
	sentences = append(sentences, near.lacks...)
	unread := 0
	for _, shelf := range shelves {
		unread += shelf.Unread
	}
	if unread == 1 {
		sentences = append(sentences, "1 document is still being read, and was not searched.")
	} else if unread > 1 {
		sentences = append(sentences, fmt.Sprintf("%d documents are still being read, and were not searched.", unread))
	}
	return strings.Join(sentences, " ")
}

// firstChunk is as much of the start of a text, which is not blank, as a model takes.
func firstChunk(text string, maxTokens int) string {
	line := document.Document{Sections: []document.Section{{Text: strings.Join(strings.Fields(text), " ")}}}
	return chunk.Split(line, maxTokens)[0].Text(line)
}
