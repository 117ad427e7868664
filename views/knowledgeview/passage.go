package knowledgeview

import (
	"strconv"

	"glassbox/internal/corpus"
	"glassbox/views/ui"
)

// SectionEnd stands for the offset at which a section ends, which a link from the next one does not know.
const SectionEnd = "end"

// passageURL opens a place, highlighted.
func passageURL(p ui.Page, place corpus.Place) string {
	return p.To(DocumentRoute(place.DocumentID), "section", strconv.Itoa(place.Section), "from", strconv.Itoa(place.From), "to", strconv.Itoa(place.To))
}

// earlierURL leads to the text that ends where the shown text starts. It is empty at the document's start.
func earlierURL(p ui.Page, s corpus.Passage) string {
	if start := s.From - len(s.Before); start > 0 {
		return readingURL(p, s, s.Section, "before", strconv.Itoa(start))
	} else if s.Section > 0 {
		return readingURL(p, s, s.Section-1, "before", SectionEnd)
	}
	return ""
}

// laterURL leads to the text that starts where the shown text ends. It is empty at the document's end.
func laterURL(p ui.Page, s corpus.Passage) string {
	if end := s.To + len(s.After); end < s.SectionBytes {
		return readingURL(p, s, s.Section, "after", strconv.Itoa(end))
	} else if s.Section+1 < s.Sections {
		return readingURL(p, s, s.Section+1, "after", "0")
	}
	return ""
}

func readingURL(p ui.Page, s corpus.Passage, section int, side, offset string) string {
	return p.To(DocumentRoute(s.DocumentID), "section", strconv.Itoa(section), side, offset)
}

func pageOf(s corpus.Passage) string {
	if s.Page == 0 {
		return ""
	}
	return strconv.Itoa(s.Page) + " of " + strconv.Itoa(s.Document.Pages)
}
