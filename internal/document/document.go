// Package document turns an uploaded file into what a model can take: an image, or text in sections.
// A file's content decides its format; its name only tells tables, Markdown and HTML from other text.
package document

import (
	"fmt"
	"strings"
)

// Kind says how a document reaches a model.
type Kind string

// The kinds of document.
const (
	Image Kind = "image"
	Text  Kind = "text"
)

// Document is what was read from one file.
type Document struct {
	Kind Kind
	// MediaType is that of the file as uploaded, and never one that a browser would run:
	// HTML and SVG are text/plain.
	MediaType string
	// Sections is empty for an image. Its text is valid UTF-8 with no NUL.
	Sections []Section
	// Note is what a person should know about the reading, in whole sentences.
	Note string
	// Width and Height are an image's, in pixels.
	Width, Height int
}

// Format says how a section's text carries its structure.
type Format string

// The formats of text.
const (
	// Plain has only lines and paragraphs, so a # in it starts no heading.
	Plain Format = ""
	// Markdown has headings, lists, fenced code and tables.
	Markdown Format = "markdown"
	// Converted is a Word document or a web page, with its structure in Markdown's marks. Its words are not escaped.
	Converted Format = "converted"
	// CSV has rows of cells that commas separate.
	CSV Format = "csv"
)

// Section is a page of a PDF or a part of one, a sheet of a workbook, or the body of any other file.
type Section struct {
	// Page counts from 1, and is 0 where the format has no pages.
	Page int
	// Heading is a sheet's name, or the path of the bookmarks that a PDF's text is under.
	Heading string
	Format  Format
	Text    string
}

// Text joins the sections, each under its page number or heading so that a model can refer to it.
func (d Document) Text() string {
	var b strings.Builder
	for i, s := range d.Sections {
		if i > 0 {
			b.WriteString("\n\n")
		}
		if s.Page > 0 {
			fmt.Fprintf(&b, "[Page %d]\n", s.Page)
		}
		if s.Heading != "" {
			fmt.Fprintf(&b, "[%s]\n", s.Heading)
		}
		b.WriteString(s.Text)
	}
	return b.String()
}
