package knowledge

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"glassbox/db/knowledgedb"
	"glassbox/internal/corpus"
	"glassbox/internal/search"
)

const (
	// matchBudget bounds the matches that are listed for one query. The rarest words are listed first.
	matchBudget = 8000
	// shortlist is how many chunks are read and scored for the listed words, and extras for those that were too common.
	shortlist, extras = 100, 40
	// These shape BM25. They are low, so that holding more of the words beats repeating one, or being short.
	saturation, lengthPenalty = 0.5, 0.3
	// otherForm is what another form of a word counts for, and together what two words gain by standing as they were typed.
	otherForm, together = 0.7, 0.3
)

// scored is a chunk's place in a ranking.
type scored struct {
	knowledgedb.Key
	score float64
}

// bestFirst is a total order, so that a search gives the same hits each time.
func bestFirst(a, b scored) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.EntryID, b.EntryID), cmp.Compare(a.N, b.N))
}

// byText ranks the chunks that hold any of a query's words, and gives the hits that it read to do so.
func (s *Service) byText(ctx context.Context, scope knowledgedb.Scope, query corpus.Query) ([]scored, map[knowledgedb.Key]corpus.Hit, error) {
	terms := termsOf(query.Text)
	if len(terms) == 0 {
		return nil, nil, nil
	}
	keys, err := s.candidates(ctx, scope, terms)
	if err != nil {
		return nil, nil, err
	}
	hits, err := s.store.Hits(ctx, query.UserID, keys)
	bytes := 0
	for _, hit := range hits {
		bytes += len(hit.Lead) + len(hit.Text)
	}
	var ranking []scored
	scorer := scorer{terms: terms, meanBytes: float64(bytes) / float64(len(hits)), known: map[string]int{}}
	for key, hit := range hits {
		ranking = append(ranking, scored{key, scorer.score(hit.Lead + hit.Text)})
	}
	slices.SortFunc(ranking, bestFirst)
	return ranking[:min(len(ranking), depth)], hits, err
}

// candidates are the chunks that are worth scoring, at a cost that does not grow with how common the words are.
// It also weighs the terms.
func (s *Service) candidates(ctx context.Context, scope knowledgedb.Scope, terms []term) ([]knowledgedb.Key, error) {
	words, rarest := make([]knowledgedb.Word, len(terms)), make([]int, len(terms))
	for i, t := range terms {
		words[i], rarest[i] = t.Word, i
	}
	counts, err := s.store.Estimate(ctx, scope, words)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(rarest, func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
	var lookups []knowledgedb.Lookup
	for room := matchBudget; len(lookups) < len(terms); {
		i := rarest[len(lookups)]
		if room -= counts[i]; room < 0 {
			break
		}
		lookups = append(lookups, knowledgedb.Lookup{Words: words[i : i+1], Most: 2 * matchBudget})
	}
	listed := len(lookups)
	if listed < len(terms) {
		// Words that are too common to list still find the chunks that hold them all, or else some with the rarest.
		lookups = append(lookups, knowledgedb.Lookup{Words: words[rarest[listed]:][:1], Most: extras})
		if len(terms) > 1 {
			lookups = append(lookups, knowledgedb.Lookup{Words: words, Most: extras})
		}
	}
	matches, err := s.store.Matches(ctx, scope, lookups)
	if err != nil {
		return nil, err
	}
	for place, keys := range matches[:listed] {
		counts[rarest[place]] = len(keys)
	}
	weigh(terms, counts, scope)

	sums := map[knowledgedb.Key]float64{}
	for place, keys := range matches[:listed] {
		for _, key := range keys {
			sums[key] += terms[rarest[place]].weight
		}
	}
	best := topOf{most: shortlist}
	for key, sum := range sums {
		best.offer(scored{key, sum})
	}
	chosen := map[knowledgedb.Key]bool{}
	for _, candidate := range best.ranking {
		chosen[candidate.Key] = true
	}
	for _, key := range slices.Concat(matches[listed:]...) {
		chosen[key] = true
	}
	return slices.Collect(maps.Keys(chosen)), nil
}

// weigh gives each term its inverse frequency, from the number of chunks that hold it.
func weigh(terms []term, counts []int, scope knowledgedb.Scope) {
	total := 0
	for _, holding := range scope.Holdings {
		if holding.Searched {
			total += holding.Chunks
		}
	}
	for i := range terms {
		holding := float64(min(counts[i], total))
		terms[i].weight = math.Log(1 + (float64(total)-holding+0.5)/(holding+0.5))
	}
}

// scorer gives texts their BM25 for some terms.
type scorer struct {
	terms     []term
	meanBytes float64
	// known holds the term that each word met so far is a form of, or -1.
	known map[string]int
}

func (s scorer) score(text string) (score float64) {
	counts, follows := make([]float64, len(s.terms)), make([]bool, len(s.terms))
	previous := -1
	for token := range search.Tokens(text) {
		i, known := s.known[token.Lexeme]
		if !known {
			stemmed := lexeme(token)
			i = slices.IndexFunc(s.terms, func(t term) bool { return t.matches(stemmed) })
			s.known[token.Lexeme] = i
		}
		if i >= 0 && token.Lexeme == s.terms[i].typed {
			counts[i]++
		} else if i >= 0 {
			counts[i] += otherForm
		}
		if i > 0 && previous == i-1 {
			follows[i] = true
		}
		previous = i
	}
	half := saturation * (1 - lengthPenalty + lengthPenalty*float64(len(text))/s.meanBytes)
	for i, t := range s.terms {
		if score += t.weight * counts[i] * (saturation + 1) / (counts[i] + half); follows[i] {
			score += together * min(t.weight, s.terms[i-1].weight)
		}
	}
	return score
}

// topOf keeps the best of what it is offered, in order.
type topOf struct {
	most    int
	ranking []scored
}

func (t *topOf) offer(candidate scored) {
	if len(t.ranking) == t.most {
		if bestFirst(candidate, t.ranking[t.most-1]) > 0 {
			return
		}
		t.ranking = t.ranking[:t.most-1]
	}
	at, _ := slices.BinarySearchFunc(t.ranking, candidate, bestFirst)
	t.ranking = slices.Insert(t.ranking, at, candidate)
}
