package chatview

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"sync"

	"glassbox/internal/chat"
	"glassbox/internal/paths"
	"glassbox/views/markdown"
)

// Cites reports whether a reply's citations are shown as such. Another source's documents are not served here.
func (s Scope) Cites(reply *chat.Message) bool { return reply.Cites() && s.Source == "" }

// Sources are what the part of a reply at an index can cite.
func (s Scope) Sources(reply *chat.Message, index int) markdown.Sources {
	if !s.Cites(reply) {
		return nil
	}
	known := sync.OnceValue(func() []chat.Source { return reply.SourcesBefore(index) })
	return func(number int) (markdown.Source, bool) {
		source, retrieved := chat.SourceNumbered(known(), number)
		if !retrieved {
			return markdown.Source{}, false
		}
		return markdown.Source{URL: sourceURL(s.Paths, source), Name: source.Place()}, true
	}
}

// sourceURL opens a passage. An imported reply's ids can be any text.
func sourceURL(site paths.Paths, s chat.Source) string {
	return site.To("/documents/"+url.PathEscape(fmt.Sprintf("%.64s", s.DocumentID)),
		"section", strconv.Itoa(s.Section), "from", strconv.Itoa(s.From), "to", strconv.Itoa(s.To)) + "#passage"
}

// Cited is what the answer in a reply cites.
type Cited struct {
	Sources []chat.Source
	// Missing are the numbers that stand for nothing that had been retrieved.
	Missing []int
}

// CitedIn takes the numbers that each part of a reply cites.
func CitedIn(reply *chat.Message, numbers [][]int) (cited Cited) {
	for i, part := range reply.Parts {
		if part.Kind != chat.TextPart || len(numbers[i]) == 0 {
			continue
		}
		known := reply.SourcesBefore(i)
		for _, number := range numbers[i] {
			if source, retrieved := chat.SourceNumbered(known, number); retrieved {
				cited.Sources = append(cited.Sources, source)
			} else {
				cited.Missing = append(cited.Missing, number)
			}
		}
	}
	return Cited{chat.ByNumber(cited.Sources), slices.Compact(slices.Sorted(slices.Values(cited.Missing)))}
}

// excerpts are nil unless a model that was given some answered.
func (m Message) excerpts() *chat.Excerpts {
	if excerpts := m.Excerpts(); excerpts != nil && (m.Outcome != chat.Errored || len(m.Parts) > 0) {
		return excerpts
	}
	return nil
}
