package markdown

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer/html"

	"glassbox/internal/citation"
)

// Source is where a citation leads. URL is trusted, and Name says which document and page.
type Source struct{ URL, Name string }

// Sources finds what a number cites, if it was retrieved. Where it is nil, brackets are only text.
type Sources func(number int) (Source, bool)

// citer writes the citations of one message.
type citer struct {
	sources Sources
	// cited holds each number that was written, as often as it was.
	cited []int
}

// RenderCited is Render with citations. It also gives the numbers that are cited, in order, retrieved or not.
func (r *Renderer) RenderCited(id, source string, sources Sources) (html string, cited []int) {
	p := r.newPainter()
	p.sources = sources
	root := p.document([]byte(clean(source)))
	if p.room >= 0 {
		cited = slices.Compact(slices.Sorted(slices.Values(p.cited)))
	}
	return root.rootHTML(id), cited
}

// Cite sets the sources for the text that follows. They must keep those that it has cited so far.
func (s *Stream) Cite(sources Sources) { s.painter.sources = sources }

// takes leaves out a year, as in a law report's [2019], and whatever follows too many citations.
func (c *citer) takes(numbers []int) bool {
	if c.sources == nil || len(numbers) == 0 || len(c.cited)+len(numbers) > maxCitations {
		return false
	}
	_, retrieved := c.sources(numbers[0])
	return retrieved || numbers[0] < 1800 || numbers[0] >= 2100
}

// hides reports whether a link definition is only an entry in a model's own list of sources, like "[1]: handbook.pdf".
func (c *citer) hides(label string, destination []byte) bool {
	if c.sources == nil {
		return false
	}
	_, size := citation.At([]byte("[" + label + "]"))
	return size > 0 && !linkable(destination)
}

// wideMarks counts the brackets that start a citation but no other markup.
func (c *citer) wideMarks(piece []byte) int {
	if c.sources == nil {
		return 0
	}
	return bytes.Count(piece, []byte("【")) + bytes.Count(piece, []byte("［"))
}

// text writes a run of text, which the parser cuts at each bracket that made no link, and returns its last node.
func (w *inlineWriter) text(first *ast.Text) (last *ast.Text) {
	for last = first; !last.SoftLineBreak() && !last.HardLineBreak(); {
		next, isText := last.NextSibling().(*ast.Text)
		if w.sources == nil || !isText || next.Segment.Start != last.Segment.Stop {
			break
		}
		last = next
	}
	run, written := w.source[first.Segment.Start:last.Segment.Stop], 0
	if w.sources != nil && !w.inLink {
		for found := range citation.In(run) {
			if w.takes(found.Numbers) {
				html.DefaultWriter.Write(w.buffer, run[written:found.Start])
				w.cite(found.Numbers)
				written = found.End
			}
		}
	}
	html.DefaultWriter.Write(w.buffer, run[written:])
	if last.SoftLineBreak() || last.HardLineBreak() {
		w.markup(lineBreak)
	}
	return last
}

// citeLabel writes the label of a link that leads nowhere, like [1](handbook.pdf), if that is a citation.
func (w *inlineWriter) citeLabel(link ast.Node) bool {
	if link.Pos() < 0 {
		return false
	}
	numbers, _ := citation.At(w.source[link.Pos():])
	taken := w.takes(numbers)
	if taken {
		w.cite(numbers)
	}
	return taken
}

func (w *inlineWriter) cite(numbers []int) {
	for _, number := range numbers {
		w.cited = append(w.cited, number)
		digits := strconv.Itoa(number)
		source, retrieved := w.sources(number)
		if !retrieved {
			w.markup(`<span class="cite-missing">[`, digits, `: not retrieved]</span>`)
			continue
		}
		w.markup(`<a class="cite" href="`)
		w.escaped([]byte(source.URL))
		w.markup(`" aria-label="Source `, digits, `: `)
		w.escaped([]byte(source.Name))
		w.markup(`" title="`)
		w.escaped([]byte(source.Name))
		w.markup(`">[`, digits, `]</a>`)
	}
}

// whole widens the size of what starts rest so that no citation is cut, and holds back half of one.
func (s *scanner) whole(rest []byte, size int) int {
	if !s.citing || size == 0 {
		return size
	}
	if _, cited := citation.At(rest); cited > 0 {
		return max(size, cited)
	} else if citation.Unclosed(rest) {
		return 0
	}
	return size
}
