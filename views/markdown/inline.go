package markdown

import (
	"bytes"
	"net/url"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const lineBreak = "<br>"

// newInlineParser returns a parser that takes its whole source as one paragraph.
func newInlineParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 100)),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithInlineParsers(
			util.Prioritized(formulaParser{}, 150),
			util.Prioritized(extension.NewStrikethroughParser(), 500),
			util.Prioritized(extension.NewLinkifyParser(), 999),
		),
	)
}

// references holds link definitions by their normalised label.
type references map[string]parser.Reference

// inlineContext lets a parse see definitions from the rest of the message.
type inlineContext struct {
	parser.Context
	references references
	*citer
}

func (c inlineContext) Reference(label string) (parser.Reference, bool) {
	reference, ok := c.references[label]
	return reference, ok && !c.hides(label, reference.Destination())
}

// inline appends the HTML of one piece of text, without the space around it.
func (p *painter) inline(out, piece []byte, refs references) []byte {
	piece = util.TrimRightSpace(util.TrimLeftSpace(piece))
	w := inlineWriter{buffer: buffer{bytes.NewBuffer(out)}, source: piece, citer: &p.citer}
	marks := countMarks(piece) + p.wideMarks(piece)
	p.work += len(piece) + marks*markWork
	if marks == 0 || marks > maxPieceMarks {
		w.literal(piece)
		return w.Bytes()
	}
	context := inlineContext{parser.NewContext(), refs, &p.citer}
	w.children(p.renderer.inlines.Parse(text.NewReader(piece), parser.WithContext(context)))
	// The source has no CR, but a character reference can make one.
	for i, c := range w.Bytes()[len(out):] {
		if c == '\r' {
			w.Bytes()[len(out)+i] = ' '
		}
	}
	return w.Bytes()
}

// countMarks counts the places where inline markup may start. Most text has none, and
// needs no parser.
func countMarks(piece []byte) int {
	marks := bytes.Count(piece, []byte("://")) + bytes.Count(piece, []byte("www."))
	for _, c := range piece {
		switch c {
		case '\\', '`', '*', '_', '~', '[', '<', '&', '@', '$':
			marks++
		}
	}
	return marks
}

// appendGap appends the space that ends a piece of text.
func appendGap(out, piece []byte) []byte {
	gap := piece[len(util.TrimRightSpace(piece)):]
	if bytes.IndexByte(gap, '\n') >= 0 {
		return append(out, lineBreak...)
	}
	return append(out, gap...)
}

// buffer is a bytes.Buffer that goldmark can write to.
type buffer struct{ *bytes.Buffer }

func (buffer) Buffered() int { return 0 }
func (buffer) Flush() error  { return nil }

// markup writes HTML as it is. Writing to memory can't fail.
func (b buffer) markup(parts ...string) {
	for _, part := range parts {
		b.WriteString(part)
	}
}

// escaped writes text with no Markdown meaning.
func (b buffer) escaped(text []byte) { html.DefaultWriter.RawWrite(b, text) }

// literal is escaped with line breaks.
func (b buffer) literal(text []byte) {
	for {
		line, rest, more := bytes.Cut(text, []byte("\n"))
		if !more {
			b.escaped(line)
			return
		}
		b.escaped(util.TrimRightSpace(line))
		b.markup(lineBreak)
		text = rest
	}
}

// inlineWriter writes goldmark's inline nodes as HTML.
type inlineWriter struct {
	buffer
	*citer
	source []byte
	depth  int
	inLink bool
}

func (w *inlineWriter) children(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if run, isText := n.(*ast.Text); isText {
			n = w.text(run)
		} else {
			w.node(n)
		}
	}
}

func (w *inlineWriter) node(n ast.Node) {
	switch n := n.(type) {
	case *ast.RawHTML:
		w.literal(n.Segments.Value(w.source))
	case *ast.CodeSpan:
		w.markup("<code>")
		for part := n.FirstChild(); part != nil; part = part.NextSibling() {
			w.escaped(bytes.ReplaceAll(part.(*ast.Text).Value(w.source), []byte("\n"), []byte(" ")))
		}
		w.markup("</code>")
	case *formula:
		w.formula(n.source)
	case *ast.Emphasis:
		if n.Level == 2 {
			w.emphasis("strong", n)
		} else {
			w.emphasis("em", n)
		}
	case *east.Strikethrough:
		w.emphasis("del", n)
	case *ast.Link:
		w.link(n, n.Destination)
	case *ast.Image:
		w.link(n, n.Destination)
	case *ast.AutoLink:
		w.autoLink(n)
	default:
		w.children(n)
	}
}

func (w *inlineWriter) emphasis(tag string, n ast.Node) {
	if w.depth >= maxEmphasisDepth {
		w.children(n)
		return
	}
	w.depth++
	w.markup("<", tag, ">")
	w.children(n)
	w.markup("</", tag, ">")
	w.depth--
}

// link writes a link or an image as a link. An address that can't be linked follows its
// label as text.
func (w *inlineWriter) link(n ast.Node, destination []byte) {
	if w.inLink {
		w.children(n)
		return
	}
	linked := len(destination) <= maxURLBytes && w.openLink(util.URLEscape(destination, true))
	start := w.Len()
	if linked || !w.citeLabel(n) {
		w.children(n)
	}
	unlabelled := len(bytes.TrimSpace(w.Bytes()[start:])) == 0
	switch {
	case unlabelled:
		w.escaped(destination)
	case !linked && len(destination) > 0:
		w.markup(" (")
		w.escaped(destination)
		w.markup(")")
	}
	if linked {
		w.closeLink()
	}
}

func (w *inlineWriter) autoLink(n *ast.AutoLink) {
	address, label := n.URL(w.source), n.Label(w.source)
	if n.AutoLinkType == ast.AutoLinkEmail {
		address = append([]byte("mailto:"), address...)
	}
	switch {
	case !w.inLink && len(address) <= maxURLBytes && w.openLink(util.URLEscape(address, false)):
		w.escaped(label)
		w.closeLink()
	case w.source[n.Pos()] == '<':
		w.escaped(w.source[n.Pos() : n.Pos()+len(label)+len("<>")])
	default:
		w.escaped(label)
	}
}

// linkable reports whether an address leads to the web or to mail. A web address with no host would be resolved against our own.
func linkable(address []byte) bool {
	u, err := url.Parse(string(address))
	return err == nil && ((u.Scheme == "http" || u.Scheme == "https") && u.Host != "" || u.Scheme == "mailto")
}

// openLink starts a link if address is linkable.
func (w *inlineWriter) openLink(address []byte) bool {
	if !linkable(address) {
		return false
	}
	w.markup(`<a href="`)
	w.escaped(address)
	w.markup(`" rel="noopener noreferrer nofollow" target="_blank">`)
	w.inLink = true
	return true
}

func (w *inlineWriter) closeLink() {
	w.markup("</a>")
	w.inLink = false
}
