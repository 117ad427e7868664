package markdown

import (
	"bytes"
	"html"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	doneBox    = `<span class="task" role="img" aria-label="Done">☑</span> `
	notDoneBox = `<span class="task" role="img" aria-label="Not done">☐</span> `
	copyButton = `<button type="button" class="code-copy" data-copy="code">Copy</button>`
	// A group, unlike a region, is no landmark, so many tables may share one name.
	tableScroller = ` class="table-scroll" role="group" aria-label="Table" tabindex="0"`

	maxLanguageLabel = 32
)

// outline has a bit for the source level of each heading that encloses a place.
type outline uint8

// enter notes a heading and returns its tag: one level below the heading that encloses
// it, starting from h3, beneath the message's own h2.
func (o *outline) enter(level int) string {
	*o = *o&(1<<level-1) | 1<<level
	return "h" + strconv.Itoa(min(2+bits.OnesCount8(uint8(*o)), 6))
}

// builder turns goldmark's blocks into unpainted nodes.
type builder struct {
	window
	outline    outline
	languages  *languages
	references references
}

// build parses a window. It adds the window's link definitions to the painter's.
func (p *painter) build(w window, o outline) *node {
	b := builder{window: w, outline: o, languages: p.renderer.languages, references: p.references}
	p.work += len(w.source) + markWork*bytes.Count(w.source, []byte("\n"))
	return b.fill(newRoot(), p.renderer.parseBlocks(w.source))
}

func (b *builder) fill(parent *node, block ast.Node) *node {
	for child := block.FirstChild(); child != nil; child = child.NextSibling() {
		before := b.outline
		if n := b.block(child); n != nil {
			n.outline = before
			parent.children = append(parent.children, n)
		}
	}
	return parent
}

// block returns nil for a block that shows nothing.
func (b *builder) block(block ast.Node) *node {
	at := place{start: block.Pos()}
	switch block := block.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		return b.paragraph(block)
	case *ast.Heading:
		return b.heading(block)
	case *ast.FencedCodeBlock:
		if at.start >= b.partial {
			return nil // The language's name may be incomplete.
		}
		fence, _ := block.AttributeString(fenceAttribute)
		return b.code(block, string(block.Language(b.source)), fence.(string)+"\n"+filler)
	case *ast.CodeBlock:
		return b.code(block, "", "    "+filler)
	case *east.Table:
		return b.table(block)
	case *ast.Blockquote:
		at.opener, at.indent = "> "+separator, "> "
		return b.fill(&node{shell: shell{tag: "blockquote"}, place: at}, block)
	case *ast.List:
		return b.fill(&node{shell: listShell(block), place: at}, block)
	case *ast.ListItem:
		at.opener, at.indent = itemMarker(block)+separator, strings.Repeat(" ", block.Offset)
		return b.fill(&node{shell: shell{tag: "li"}, place: at}, block)
	case *ast.ThematicBreak:
		if at.start >= b.start {
			return &node{kind: kindRule, shell: shell{tag: "hr"}, place: at}
		}
	case *ast.LinkReferenceDefinition:
		label := util.ToLinkReference(block.Label)
		if lastSegment(block).Start < b.partial && b.references[label] == nil {
			b.references[label] = parser.NewReference(nil, bytes.Clone(block.Destination), nil)
		}
	}
	return nil
}

func listShell(list *ast.List) shell {
	switch {
	case !list.IsOrdered():
		return shell{tag: "ul"}
	case list.Start == 1:
		return shell{tag: "ol"}
	}
	return shell{tag: "ol", attrs: ` start="` + strconv.Itoa(list.Start) + `"`}
}

func (b *builder) paragraph(block ast.Node) *node {
	lines := block.Lines().Sliced(0, block.Lines().Len())
	open := b.endsWindow(block)
	if open {
		lines = b.withoutPossibleTable(lines)
	}
	if len(lines) == 0 {
		return nil
	}
	n := b.leaf(kindProse, "p", lines, open)
	n.opener = filler
	// An item's first paragraph is a span in tight and loose lists alike, so that a
	// late blank line changes no earlier item.
	if block.Parent().Kind() == ast.KindListItem && block.PreviousSibling() == nil {
		n.tag = "span"
		n.takeTaskBox()
	}
	return n
}

// withoutPossibleTable holds back the last lines of an open paragraph where they may
// yet become a table's header and delimiter.
func (b *builder) withoutPossibleTable(lines []text.Segment) []text.Segment {
	for len(lines) > 0 {
		last := lines[len(lines)-1]
		if !bytes.HasPrefix(b.source[last.Start:], []byte("|")) {
			break
		}
		lines = lines[:len(lines)-1]
		if last.Start < b.partial {
			break
		}
	}
	return lines
}

func (n *node) takeTaskBox() {
	if len(n.text) < 4 || !util.IsSpace(n.text[3]) {
		return
	}
	switch string(n.text[:3]) {
	case "[ ]":
		n.lead = notDoneBox
	case "[x]", "[X]":
		n.lead = doneBox
	default:
		return
	}
	n.text = n.text[4:]
	n.lastLineOffset = max(0, n.lastLineOffset-4)
}

func (b *builder) heading(block *ast.Heading) *node {
	lines := block.Lines().Sliced(0, block.Lines().Len())
	if len(lines) == 0 {
		return nil
	}
	n := b.leaf(kindProse, b.outline.enter(block.Level), lines, lastSegment(block).Start >= b.partial)
	n.lastLine = 0 // A window can't start inside a heading.
	return n
}

func (b *builder) code(block ast.Node, label, opener string) *node {
	// Indented code goes on after blank lines, which are not among its own until it does.
	open := b.endsWindow(block) || b.streaming && block.Kind() == ast.KindCodeBlock && isLast(block)
	code := b.leaf(kindCode, "code", block.Lines().Sliced(0, block.Lines().Len()), open)
	code.start, code.opener, code.outline = block.Pos(), opener, b.outline
	code.language = b.languages.byName[strings.ToLower(label)]

	name := "text"
	if code.language != nil {
		name = code.language.name
	}
	if label == "" {
		label = name
	}
	label = strings.ToValidUTF8(label[:min(len(label), maxLanguageLabel)], "")
	return &node{
		shell: shell{
			tag:   "div",
			attrs: ` class="code" data-language="` + name + `"`,
			lead: `<div class="code-header"><span class="code-language">` + html.EscapeString(label) + `</span>` +
				copyButton + `</div><pre tabindex="0">`,
			trail: "</pre>",
		},
		children: []*node{code},
		place:    place{start: code.start},
	}
}

// leaf joins lines into a node's text, which has no final newline.
func (b *builder) leaf(kind kind, tag string, lines []text.Segment, open bool) *node {
	n := &node{kind: kind, shell: shell{tag: tag}}
	if open {
		n.draft = &draft{}
	}
	var display displayMath
	for i, line := range lines {
		switch {
		case i == 0:
			n.start = line.Start
		case line.Start < b.partial && !display.open(): // A window can't start inside a formula.
			n.lastLine, n.lastLineOffset = line.Start, len(n.text)
		}
		if line.Start < b.start {
			continue // filler
		}
		if kind == kindProse && b.streaming {
			display.read(line.Value(b.source))
		}
		if i > 0 {
			n.text = append(n.text, '\n')
		}
		if open && line.Start >= b.partial {
			line.Stop = len(b.source) // The spaces that goldmark trimmed may not be the last.
			n.growing = true
		}
		line.ForceNewline = false
		n.text = append(n.text, bytes.TrimSuffix(line.Value(b.source), []byte("\n"))...)
	}
	return n
}

func (b *builder) table(table *east.Table) *node {
	at := place{start: table.FirstChild().Pos(), outline: b.outline}
	head := &node{shell: shell{tag: "thead"}, place: at}
	body := &node{shell: shell{tag: "tbody"}, place: place{start: math.MaxInt}}
	head.children = []*node{b.row(kindHeadRow, table, table.FirstChild())}
	for row := table.FirstChild().NextSibling(); row != nil && row.Pos() < b.partial; row = row.NextSibling() {
		body.children = append(body.children, b.row(kindRow, table, row))
		body.start = min(body.start, row.Pos())
	}

	n := &node{shell: shell{"div", tableScroller, "<table>", "</table>"}, children: []*node{head, body}, place: at}
	n.opener = tableOpener(table.Alignments)
	if at.start < b.start {
		n.children = n.children[1:] // The header is filler.
	}
	return n
}

func (b *builder) row(kind kind, table *east.Table, row ast.Node) *node {
	n := &node{kind: kind, shell: shell{tag: "tr"}, columns: table.Alignments, place: place{start: row.Pos(), outline: b.outline}}
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		n.text = append(append(n.text, cell.Lines().Value(b.source)...), '\n')
	}
	return n
}

// endsWindow reports whether a leaf block takes in the last line of a stream's window.
func (b *builder) endsWindow(block ast.Node) bool {
	return b.streaming && lastSegment(block).Start >= b.lastLine
}

func lastSegment(block ast.Node) text.Segment {
	if lines := block.Lines(); lines.Len() > 0 {
		return lines.At(lines.Len() - 1)
	}
	return text.NewSegment(block.Pos(), block.Pos())
}

func isLast(block ast.Node) bool {
	for ; block != nil; block = block.Parent() {
		if block.NextSibling() != nil {
			return false
		}
	}
	return true
}
