package chunk

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"glassbox/internal/document"
)

// span is a stretch of a section's text.
type span struct{ from, to int }

// block is text that is best kept whole: a heading, a paragraph, a list item, fenced code or a table's row.
// It ends in a character that is not white space.
type block struct {
	span
	// level is a heading's, from 1, and otherwise 0.
	level int
	// under has the headings above the block, and the block itself if it is one.
	under outline
	// header is the header row of the table that the block is a row of.
	header span
	// byLine says that its lines mean more than its sentences.
	byLine bool
}

func blocks(section document.Section) iter.Seq[block] {
	return func(yield func(block) bool) {
		s := scanner{text: section.Text}
		next := s.paragraph
		switch section.Format {
		case document.Markdown, document.Converted:
			next = s.markdown
		case document.CSV:
			s.header, next = findHeader(section.Text), s.record
		}
		for s.skipBlankLines() {
			b := next()
			b.to = b.from + len(strings.TrimRightFunc(s.text[b.from:b.to], unicode.IsSpace))
			b.under = s.under
			if !yield(b) {
				return
			}
		}
	}
}

// scanner goes through a text once, and builds no tree, which would take many times its size.
type scanner struct {
	text string
	// at is the start of the next line.
	at     int
	under  outline
	header span
}

func (s *scanner) done() bool { return s.at == len(s.text) }

// peek gives the next line with its line end.
func (s *scanner) peek() string { return firstLine(s.text[s.at:]) }

func (s *scanner) line() string {
	line := s.peek()
	s.at += len(line)
	return line
}

func firstLine(text string) string {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// skipBlankLines reports whether any text is left.
func (s *scanner) skipBlankLines() bool {
	for !s.done() && isBlank(s.peek()) {
		s.line()
	}
	return !s.done()
}

func (s *scanner) paragraph() block {
	from := s.at
	for !isBlank(s.peek()) {
		s.line()
	}
	return block{span: span{from, s.at}}
}

// record takes a row of CSV, whose quoted cells may hold line ends.
func (s *scanner) record() block {
	from := s.at
	for quotes := strings.Count(s.line(), `"`); quotes%2 == 1 && !s.done(); {
		quotes += strings.Count(s.line(), `"`)
	}
	return block{span: span{from, s.at}, header: s.header, byLine: true}
}

// findHeader passes over title rows: the header is the first row that is as wide as most.
func findHeader(text string) span {
	const sampled = 25
	var rows []span
	var widths []int
	for s := (scanner{text: text}); len(rows) < sampled && s.skipBlankLines(); {
		row := s.record().span
		row.to = row.from + len(strings.TrimRight(text[row.from:row.to], "\n"))
		rows, widths = append(rows, row), append(widths, width(text[row.from:row.to]))
	}
	if len(rows) == 0 {
		return span{}
	}
	usual := slices.Sorted(slices.Values(widths))[len(widths)/2]
	return rows[slices.IndexFunc(widths, func(w int) bool { return w >= usual })]
}

// width counts a row's cells. A lone value is one, however far to the right it stands.
func width(row string) int {
	values := strings.TrimLeft(row, ",")
	cells, quoted := 1, false
	for _, c := range values {
		if c == '"' {
			quoted = !quoted
		} else if c == ',' && !quoted {
			cells++
		}
	}
	if cells == 1 {
		return 1
	}
	return cells + len(row) - len(values)
}
