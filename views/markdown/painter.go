package markdown

import (
	"bytes"

	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"
)

// painter makes the HTML of one message's leaves, within that message's limits.
type painter struct {
	renderer   *Renderer
	references references
	citer
	// Finished blocks and the lines of drafts are the same code twice, so each has a budget.
	blockBudget, draftBudget budget

	room int // bytes of HTML that may still be made
	work int // bytes parsed, scanned and highlighted so far, and markWork for each mark or line
}

// markWork is roughly what a mark or a line costs a parser, in bytes of plain text.
const markWork = 48

func (r *Renderer) newPainter() *painter {
	full := budget{maxHighlightBytes, r.languages.patience}
	return &painter{renderer: r, references: references{}, blockBudget: full, draftBudget: full, room: maxHTMLBytes}
}

// document returns the painted tree of a whole, cleaned source.
func (p *painter) document(source []byte) *node {
	if tooLong(len(source), bytes.Count(source, []byte("\n"))) {
		return plainDocument(source)
	}
	root := p.build(wholeWindow(source), 0)
	if p.paint(root); p.room < 0 {
		return plainDocument(source)
	}
	return root
}

func tooLong(size, lines int) bool { return size > maxSourceBytes || lines > maxLines }

func plainDocument(source []byte) *node {
	root := newRoot()
	root.children = []*node{{
		kind: kindPlain, shell: shell{tag: "p", attrs: ` class="plain"`},
		body: bytes.Clone(util.EscapeHTML(source)), painted: true,
	}}
	return root
}

// paint gives n and its descendants their HTML. It stops early once room is negative.
func (p *painter) paint(n *node) {
	if n.painted || p.room < 0 {
		return
	}
	n.painted = true
	p.room -= elementBytes + len(n.attrs) + len(n.lead)
	switch {
	case n.draft != nil:
		n.body = append(n.body, p.redraft(n)...)
	case n.kind == kindContainer:
		for _, child := range n.children {
			p.paint(child)
		}
	case n.kind == kindProse:
		n.body = p.prose(nil, n.text)
	case n.kind == kindCode:
		n.body = p.code(n.language, n.text)
		p.room -= len(n.body)
	case n.kind == kindRow || n.kind == kindHeadRow:
		n.body = p.row(n)
	}
}

// prose appends the HTML of finished inline text.
func (p *painter) prose(out, text []byte) []byte {
	for len(text) > 0 && p.room >= 0 {
		end := len(text)
		if end > maxPieceBytes {
			if end = p.scan(text[:maxPieceBytes]).settled; end == 0 {
				end = forcedCut(text, maxPieceBytes)
			}
		}
		before := len(out)
		out = p.inline(out, text[:end], p.references)
		if end < len(text) {
			out = appendGap(out, text[:end])
		}
		p.room -= len(out) - before
		text = text[end:]
	}
	return out
}

func (p *painter) row(n *node) []byte {
	var out []byte
	cells := bytes.Split(n.text, []byte("\n"))
	for i, alignment := range n.columns {
		// An empty header cell would name its column with nothing.
		start, end := "<td", "</td>"
		if n.kind == kindHeadRow && len(cells[i]) > 0 {
			start, end = `<th scope="col"`, "</th>"
		}
		if alignment != east.AlignNone {
			start += ` align="` + alignment.String() + `"`
		}
		out = append(append(out, start...), '>')
		out = append(p.prose(out, unescapeBars(cells[i])), end...)
		p.room -= len(start) + 1 + len(end)
	}
	return out
}
