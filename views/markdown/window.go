package markdown

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
)

// Goldmark can't resume a parse. So a stream parses the last lines of its source behind a
// preamble: a few made-up lines that open the same quotes, items and leaf block as the
// source had open there.
const (
	separator = "___" // the child of a reopened container, which no later line can join
	filler    = "x"   // the first line of a reopened leaf
)

// window is the text that one parse sees.
type window struct {
	source    []byte
	streaming bool // more text may follow
	start     int  // where the preamble ends
	lastLine  int  // where the last line starts
	partial   int  // where the last line starts if it has no newline yet, or else the end
}

func wholeWindow(source []byte) window {
	return window{source: source, partial: len(source) + 1}
}

// place says where a node lay in its window, and how a preamble reopens it.
type place struct {
	start   int
	outline outline // before the node
	// lastLine is where a leaf's last whole line starts, and lastLineOffset how much of
	// its text comes before that. Both are zero for its first line.
	lastLine, lastLineOffset int
	growing                  bool // its text ends with the partial line

	opener string // lines that reopen the node
	indent string // what continues it on a later line

	// A resumed node began before its window, which leaves out its first kept children,
	// or the first kept bytes of its text.
	resumed bool
	kept    int
}

// bookmark is a line of the source from which parsing can resume.
type bookmark struct {
	offset   int
	preamble string
	outline  outline
	// path has a step for the root and for each node beneath it that is open at offset.
	path []step
}

type step struct {
	kind kind
	kept int
}

// window returns the source from the bookmark on, behind its preamble.
func (m bookmark) window(source []byte) window {
	text := append([]byte(m.preamble), source[m.offset:]...)
	return window{
		source:    text,
		streaming: true,
		start:     len(m.preamble),
		lastLine:  lineStart(text, len(text)-1),
		partial:   lineStart(text, len(text)),
	}
}

// graft marks the nodes that the preamble reopened, and reports whether they are all there.
func (m bookmark) graft(root *node) bool {
	n := root
	for i, step := range m.path {
		if i > 0 {
			if len(n.children) == 0 || n.children[0].kind != step.kind {
				return false
			}
			n = n.children[0]
		}
		n.resumed, n.kept = true, step.kept
	}
	return true
}

// advance returns a bookmark at the last whole line of w that shows something. Earlier lines
// are settled; that one isn't, as the next may make it a heading or a table's header.
func (m bookmark) advance(w window, root *node) bookmark {
	nodes, path := []*node{root}, []step(nil)
	last := root
	for {
		i := len(last.children) - 1
		for i >= 0 && last.children[i].start >= w.partial {
			i--
		}
		if i < 0 {
			break
		}
		path = append(path, step{last.kind, last.kept + i})
		last = last.children[i]
		nodes = append(nodes, last)
	}
	path = append(path, step{last.kind, last.kept + last.lastLineOffset})

	line := lineStart(w.source, max(last.start, last.lastLine))
	if line <= w.start {
		return m
	}
	var preamble strings.Builder
	indent, depth := "", 0
	for ; depth < len(nodes) && nodes[depth].start < line; depth++ {
		for opener := range strings.Lines(nodes[depth].opener) {
			writeAll(&preamble, indent, strings.TrimSuffix(opener, "\n"), "\n")
		}
		indent += nodes[depth].indent
	}
	return bookmark{offset: m.offset + line - w.start, preamble: preamble.String(), outline: last.outline, path: path[:depth]}
}

func lineStart(text []byte, offset int) int {
	return bytes.LastIndexByte(text[:max(offset, 0)], '\n') + 1
}

// itemMarker returns a marker of item's list that indents its content as far as item does.
func itemMarker(item *ast.ListItem) string {
	list := item.Parent().(*ast.List)
	marker := string(list.Marker)
	if list.IsOrdered() {
		marker = "1" + marker
	}
	// Up to four spaces may follow a marker and three precede it; digits make up the rest.
	spare := max(item.Offset-len(marker), 1)
	after := min(spare, 4)
	before := min(spare-after, 3)
	return strings.Repeat(" ", before) + strings.Repeat("1", spare-after-before) + marker + strings.Repeat(" ", after)
}

func tableOpener(columns []east.Alignment) string {
	var delimiter strings.Builder
	for _, alignment := range columns {
		switch alignment {
		case east.AlignLeft:
			delimiter.WriteString("|:-")
		case east.AlignRight:
			delimiter.WriteString("|-:")
		case east.AlignCenter:
			delimiter.WriteString("|:-:")
		case east.AlignNone:
			delimiter.WriteString("|-")
		}
	}
	return strings.Repeat("|"+filler, len(columns)) + "\n" + delimiter.String()
}

// onlyMarkers matches the start of a line that could still open more than one kind of block.
var onlyMarkers = regexp.MustCompile("^(?:[ \t>]|[-+*][ \t]|\\d{1,9}[.)][ \t])*(?:\\d{1,9}[.)]?|[-+*_=#`~|: \t]*|\\[[ xX]?\\]?)$")

// maxMarkerBytes bounds how much of a line can be held back as undecided.
const maxMarkerBytes = 80

func undecided(partialLine []byte) bool {
	return len(partialLine) <= maxMarkerBytes && onlyMarkers.Match(partialLine)
}
