// Package markdown turns untrusted Markdown into safe HTML, whole or as it streams.
//
// Both ways build the same tree of elements, whose ids follow from their place in it.
// Render parses the whole source. A Stream parses only a window at the end of the source,
// grafts the result onto the tree that it has shown, and reports the difference as patches.
// Finish compares that tree with Render's, so whatever a window could not know, such as a
// late link definition, is put right.
//
// Every tag and attribute is written by this package; the source supplies only text and
// checked link addresses. Math stays text too, in an element that the browser typesets.
package markdown

import (
	"strings"

	"github.com/yuin/goldmark/parser"
)

// Renderer turns Markdown into HTML. It is safe for concurrent use.
type Renderer struct {
	blocks    parser.Parser
	inlines   parser.Parser
	languages *languages
}

// New returns a Renderer. A language's rules are compiled when it is first highlighted.
func New() *Renderer {
	return &Renderer{blocks: newBlockParser(), inlines: newInlineParser(), languages: newLanguages()}
}

// Render returns the inner HTML of the container element whose DOM id is id.
// Every id in it starts with id + "-md".
func (r *Renderer) Render(id, source string) string {
	html, _ := r.RenderCited(id, source, nil)
	return html
}

// clean ends every line with LF and replaces NUL and invalid UTF-8.
func clean(source string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '\r':
			return '\n'
		case 0:
			return '\uFFFD'
		}
		return r
	}, strings.ReplaceAll(source, "\r\n", "\n"))
}
