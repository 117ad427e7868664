package knowledgeview

import (
	"regexp"
	"slices"
	"strings"

	"glassbox/internal/corpus"
)

// A Word document or a web page is stored with marks for its structure alone. A Markdown renderer
// would take the author's own *, _, $ and < for markup, and could not start in the middle of a table.

type blockKind int

const (
	paragraph blockKind = iota
	heading
	code
	table
	// These lines are only marks.
	tableRule
	fence
)

// block is consecutive lines of one kind, without their marks.
type block struct {
	kind  blockKind
	lines []string
	// headed says that a table's first line is its header.
	headed bool
}

func (b block) text() string { return strings.Join(b.lines, "\n") }

var (
	headingMark = regexp.MustCompile(`^#{1,6} `)
	fenceLine   = regexp.MustCompile("^```+$")
	ruleLine    = regexp.MustCompile(`^\|(---\|)+$`)
	bullet      = regexp.MustCompile(`^( *)- `)
	escapedMark = regexp.MustCompile("^\\\\(#|```|~~~|=|--)")
)

// blocksOf lays out a converted document's text before a passage, in it and after it.
func blocksOf(s corpus.Passage) (parts [3][]block) {
	lines := strings.Split(s.Before+s.Text+s.After, "\n")
	bounds := [...]int{0, len(s.Before), len(s.Before) + len(s.Text), len(s.Before) + len(s.Text) + len(s.After)}
	var joins [len(parts)]bool
	start := 0
	for i, kind := range kindsOf(lines) {
		line := lines[i]
		for part := range parts {
			from, to := max(bounds[part]-start, 0), min(bounds[part+1]-start, len(line))
			switch {
			case from > to, from == to && line != "":
			case line == "" && (kind != code || !joins[part]), kind == fence:
				joins[part] = false
			case kind == tableRule:
				if joins[part] {
					parts[part][len(parts[part])-1].headed = true
				}
			case kind == code || to-from == len(line):
				parts[part], joins[part] = withLine(parts[part], joins[part], kind, unmarked(kind, line[from:to])), true
			default:
				parts[part], joins[part] = withLine(parts[part], joins[part], paragraph, strings.TrimSpace(line[from:to])), true
			}
		}
		start += len(line) + 1
	}
	return parts
}

// withoutMarks gives a converted document's passage as running text. Struck words keep their marks, or they would read as current.
func withoutMarks(text string) string {
	var lines []string
	for _, b := range blocksOf(corpus.Passage{Text: text})[1] {
		for _, line := range b.lines {
			if b.kind == table {
				line = strings.Join(slices.DeleteFunc(cells(line), func(cell string) bool { return cell == "" }), ", ")
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " · ")
}

func withLine(blocks []block, joins bool, kind blockKind, line string) []block {
	if !joins || blocks[len(blocks)-1].kind != kind {
		blocks = append(blocks, block{kind: kind})
	}
	last := &blocks[len(blocks)-1]
	last.lines = append(last.lines, line)
	return blocks
}

func kindsOf(lines []string) []blockKind {
	blank := func(i int) bool { return i < 0 || i >= len(lines) || lines[i] == "" }
	// An opening fence follows a blank line and has code after it. If the first is not such, the text starts in code.
	var open string
	if first := slices.IndexFunc(lines, fenceLine.MatchString); first >= 0 && (!blank(first-1) || first+1 < len(lines) && blank(first+1)) {
		open = lines[first]
	}
	kinds := make([]blockKind, len(lines))
	for i, line := range lines {
		switch {
		case open != "" && line == open:
			kinds[i], open = fence, ""
		case open != "":
			kinds[i] = code
		case fenceLine.MatchString(line):
			kinds[i], open = fence, line
		case headingMark.MatchString(line) && blank(i-1) && blank(i+1):
			kinds[i] = heading
		case ruleLine.MatchString(line) && i > 0 && kinds[i-1] == table:
			kinds[i] = tableRule
		case strings.HasPrefix(line, "| ") && strings.HasSuffix(line, " |"):
			kinds[i] = table
		}
	}
	return kinds
}

func unmarked(kind blockKind, line string) string {
	switch kind {
	case heading:
		return headingMark.ReplaceAllString(line, "")
	case paragraph:
		return escapedMark.ReplaceAllString(bullet.ReplaceAllString(line, "$1• "), "$1")
	}
	return line
}

func cells(row string) []string {
	all := strings.Split(strings.TrimSuffix(row[1:], " |"), " |")
	for i, cell := range all {
		all[i] = strings.ReplaceAll(strings.TrimSpace(cell), `\|`, "|")
	}
	return all
}

// struck cuts a text so that every second piece is one that was struck out.
func struck(text string) []string {
	if pieces := strings.Split(text, "~~"); len(pieces)%2 == 1 && !strings.Contains(text, "~~~") {
		return pieces
	}
	return []string{text}
}
