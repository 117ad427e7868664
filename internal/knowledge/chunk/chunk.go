// Package chunk splits a document into passages to search and to embed. It is pure: the same
// sections (with their Page, Heading and Format) and limit always give the same chunks.
package chunk

import (
	"strings"
	"unicode/utf8"

	"glassbox/internal/document"
)

// Chunk is one passage. Chunks come in order, don't overlap, and cover all text but white space.
type Chunk struct {
	// Section indexes the document's sections, and From and To are byte offsets into its text.
	Section, From, To int
	// Page counts from 1, and is 0 where the format has no pages.
	Page int
	// Heading is the sheet's name or the path of headings, as in "Leave › Parents".
	Heading string
	// Context is what the passage needs from before it: its headings and its table's header row,
	// shortened to fit. It is empty or ends a line.
	Context string
}

// Text is the passage as it stands in the document.
func (c Chunk) Text(doc document.Document) string { return doc.Sections[c.Section].Text[c.From:c.To] }

// Input is the text to embed and to index for search: Context, then Text.
func (c Chunk) Input(doc document.Document) string { return c.Context + c.Text(doc) }

// Split gives the chunks of a document. No chunk's Input is more than maxTokens tokens for any
// tokenizer. Zero means that there is no limit, as with no embedding model.
func Split(doc document.Document, maxTokens int) []Chunk {
	size := 1600
	if maxTokens > 0 {
		size = max(min(size, maxTokens-8), utf8.UTFMax)
	}
	var chunks []Chunk
	for i, s := range doc.Sections {
		for from, to := 0, 0; from < len(s.Text); from = to {
			for to = min(from+size, len(s.Text)); to < len(s.Text) && !utf8.RuneStart(s.Text[to]); {
				to--
			}
			if strings.TrimSpace(s.Text[from:to]) != "" {
				chunks = append(chunks, Chunk{Section: i, From: from, To: to, Page: s.Page, Heading: s.Heading})
			}
		}
	}
	return chunks
}
