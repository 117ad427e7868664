package document

import (
	"regexp"
	"strings"
)

// passage is one block of a Word document or a web page.
type passage struct {
	text string
	// level is a heading's, from 1.
	level int
	// marker is a list item's bullet or number, and depth counts the lists around its own.
	marker string
	depth  int
	code   bool
}

// prose writes passages and tables as Markdown, as they come.
type prose struct {
	out strings.Builder
	// last is the kind of block that out ends in.
	last blockKind
	// tables holds the open tables. Only the innermost has a row that waits to be written.
	tables []*proseTable
}

type blockKind int

const (
	looseBlock blockKind = iota
	listItem
	tableRow
)

// maxListDepth bounds indentation, which a page could otherwise multiply its size with.
const maxListDepth = 8

func (p *prose) add(block passage) {
	if strings.TrimSpace(block.text) == "" {
		return
	}
	if table := p.table(); table != nil && table.inCell && !table.layout {
		p.addToCell(table, block)
		return
	}
	p.write(block)
}

func (p *prose) write(block passage) {
	switch {
	case block.level > 0:
		p.put(looseBlock, strings.Repeat("#", min(block.level, 6))+" "+oneLine(block.marker+" "+block.text))
	case block.code:
		fence := "```"
		for strings.Contains(block.text, fence) {
			fence += fence
		}
		p.put(looseBlock, fence+"\n"+strings.Trim(block.text, "\n")+"\n"+fence)
	case block.marker != "":
		indent := strings.Repeat("  ", min(block.depth, maxListDepth))
		p.put(listItem, indent+plainLines(block.marker+" "+strings.TrimSpace(block.text)))
	default:
		p.put(looseBlock, plainLines(block.text))
	}
}

func (p *prose) put(kind blockKind, text string) {
	switch {
	case p.out.Len() == 0:
	case kind == p.last && kind != looseBlock:
		p.out.WriteString("\n")
	default:
		p.out.WriteString("\n\n")
	}
	p.last = kind
	p.out.WriteString(text)
}

// finish closes what is open and gives the whole text.
func (p *prose) finish() string {
	for len(p.tables) > 0 {
		p.endTable()
	}
	return p.out.String()
}

func oneLine(text string) string {
	var line strings.Builder
	for word := range strings.FieldsSeq(text) {
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(word)
	}
	return line.String()
}

// looksLikeStructure finds the start of a heading or of fenced code, or a heading's underline.
var looksLikeStructure = regexp.MustCompile("^(#{1,6}(\\s|$)|```|~~~|=+$|--+$)")

// plainLines trims lines, and escapes those that would change what the text after them is taken for.
func plainLines(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		if lines.Len() > 0 {
			lines.WriteByte('\n')
		}
		if line = strings.TrimSpace(line); looksLikeStructure.MatchString(line) {
			lines.WriteByte('\\')
		}
		lines.WriteString(line)
	}
	return lines.String()
}

// phrase collects a passage's text, and marks the two kinds of styling that change its meaning.
type phrase struct {
	text   strings.Builder
	struck bool
	raised bool
}

func (p *phrase) write(text string, struck, raised bool) {
	if text == "" {
		return
	}
	if struck != p.struck {
		p.text.WriteString("~~")
	}
	// Ten squared must not read as 102.
	if raised && !p.raised && strings.IndexAny(text, "0123456789-−+") == 0 {
		p.text.WriteByte('^')
	}
	p.struck, p.raised = struck, raised
	p.text.WriteString(text)
}

// take gives the text and starts anew.
func (p *phrase) take() string {
	if p.struck {
		p.text.WriteString("~~")
	}
	text := printable(p.text.String())
	*p = phrase{}
	return text
}
