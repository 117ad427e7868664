package chat

import (
	"cmp"
	"fmt"
	"slices"
)

// Source is a passage of a knowledge base that a model was given, under the number by which it is cited.
// On one branch a number always means the same passage.
type Source struct {
	Number int `json:"number"`
	Span
	// Document is the file's name. Page is zero where it has no pages.
	Document string `json:"document"`
	Page     int    `json:"page,omitempty"`
	Heading  string `json:"heading,omitempty"`
	// Earlier says that it was retrieved for an earlier reply on the branch, and not for this one.
	Earlier bool `json:"earlier,omitempty"`
}

// Span identifies a passage. From and To are byte offsets into the text of a document's section.
type Span struct {
	DocumentID string `json:"document_id"`
	Section    int    `json:"section"`
	From       int    `json:"from"`
	To         int    `json:"to"`
}

// Place names its document and page.
func (s Source) Place() string {
	// An imported reply's can be of any length, and every citation repeats it.
	place := fmt.Sprintf("%.255s", s.Document)
	if s.Page > 0 {
		place += fmt.Sprintf(", page %d", s.Page)
	}
	return place
}

// Excerpts are the passages that went into the context of a model that could not search for them.
type Excerpts struct {
	// Text is what stood ahead of the person's message.
	Text    string   `json:"text"`
	Sources []Source `json:"sources,omitempty"`
}

// Cites reports whether a number in brackets is a citation in this reply.
func (m *Message) Cites() bool { return m.Sent != nil && m.Sent.Cites }

// Excerpts are nil unless the reply's model was given some.
func (m *Message) Excerpts() *Excerpts {
	if m.Sent == nil {
		return nil
	}
	return m.Sent.Excerpts
}

// Sources are the passages that were retrieved for the reply, and the earlier ones that it names, by number.
func (m *Message) Sources() []Source { return m.SourcesBefore(len(m.Parts)) }

// SourcesBefore are those that its model had when it wrote the part at an index.
func (m *Message) SourcesBefore(index int) (sources []Source) {
	if excerpts := m.Excerpts(); excerpts != nil {
		sources = append(sources, excerpts.Sources...)
	}
	for _, part := range m.Parts[:index] {
		if part.Result != nil {
			sources = append(sources, part.Result.Sources...)
		}
	}
	return ByNumber(append(sources, m.Recalled...))
}

// ByNumber sorts sources in place, and keeps the first with each number.
func ByNumber(sources []Source) []Source {
	slices.SortStableFunc(sources, func(a, b Source) int { return cmp.Compare(a.Number, b.Number) })
	return slices.CompactFunc(sources, func(a, b Source) bool { return a.Number == b.Number })
}

// SourceNumbered finds one among sources that are in the order of their numbers.
func SourceNumbered(sources []Source, number int) (Source, bool) {
	if at, found := slices.BinarySearchFunc(sources, number, func(s Source, n int) int { return cmp.Compare(s.Number, n) }); found {
		return sources[at], true
	}
	return Source{}, false
}
