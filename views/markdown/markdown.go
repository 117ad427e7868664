// Package markdown turns untrusted Markdown into safe HTML, whole or as it streams.
package markdown

import (
	"html"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

// Op names what a Patch does.
type Op string

// The operations of a Patch.
const (
	Append  Op = "append"
	Replace Op = "replace"
	Remove  Op = "remove"
)

// Patch is one change to the DOM.
type Patch struct {
	Op     Op
	Target string
	HTML   string
}

// Renderer is safe for concurrent use.
type Renderer struct{ md goldmark.Markdown }

// New returns a Renderer.
func New() *Renderer { return &Renderer{goldmark.New(goldmark.WithExtensions(extension.GFM))} }

// Render returns the inner HTML of the container whose DOM id is id.
func (r *Renderer) Render(id, source string) string {
	if source == "" {
		return ""
	}
	var out strings.Builder
	_ = r.md.Convert([]byte(source), &out) // A Builder never fails.
	return `<div id="` + html.EscapeString(id) + `-md">` + out.String() + `</div>`
}

// Stream renders one text as it arrives.
type Stream struct {
	renderer   *Renderer
	id, source string
}

// Stream starts a stream into the empty container whose DOM id is id.
func (r *Renderer) Stream(id string) *Stream { return &Stream{renderer: r, id: id} }

// Write takes the next piece of source.
func (s *Stream) Write(text string) []Patch {
	if text == "" {
		return nil
	}
	first := s.source == ""
	s.source += text
	if first {
		return []Patch{{Append, s.id, s.HTML()}}
	}
	return []Patch{{Replace, s.id + "-md", s.HTML()}}
}

// Finish ends the stream.
func (s *Stream) Finish() []Patch { return nil }

// HTML is the container's inner HTML as the patches so far leave it.
func (s *Stream) HTML() string { return s.renderer.Render(s.id, s.source) }
