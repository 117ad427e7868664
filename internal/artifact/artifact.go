// Package artifact derives documents from the messages of a branch. It is pure: nothing is stored apart from them.
package artifact

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"glassbox/internal/problem"
)

// ToolName is what the model calls the tool that writes artifacts.
const ToolName = "artifact"

// The limits of one version.
const (
	MaxContentBytes = 512 << 10
	maxTitleRunes   = 200
)

// Kind is what an artifact's content is written in.
type Kind string

// The kinds. A spreadsheet's content is CSV.
const (
	Markdown    Kind = "markdown"
	HTML        Kind = "html"
	SVG         Kind = "svg"
	Mermaid     Kind = "mermaid"
	Spreadsheet Kind = "spreadsheet"
)

var kinds = map[Kind]struct{ label, extension string }{
	Markdown: {"Markdown", "md"}, HTML: {"HTML", "html"}, SVG: {"SVG", "svg"}, Mermaid: {"Mermaid", "mmd"}, Spreadsheet: {"Spreadsheet", "csv"},
}

// Label is what a person calls the kind.
func (k Kind) Label() string { return kinds[k].label }

// Framed reports whether the kind can run scripts, and so is shown only in a sandbox.
func (k Kind) Framed() bool { return k == HTML || k == SVG || k == Mermaid }

// Document is an artifact's whole state. Its JSON is the tool's arguments.
type Document struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Kind    Kind   `json:"type"`
	Content string `json:"content"`
}

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// Parse reads a call's arguments. Its error says how to mend them.
func Parse(arguments string) (Document, error) {
	var d Document
	if json.Unmarshal([]byte(arguments), &d) != nil {
		return d, problem.New(problem.BadRequest, "The arguments must be one JSON object with the strings id, title, type and content.")
	}
	d.Title = strings.Join(strings.Fields(d.Title), " ")
	return d, d.Check()
}

// Check says what is wrong with a document, if anything.
func (d Document) Check() error {
	switch {
	case !validID.MatchString(d.ID):
		return problem.Invalid("id", "The id must be 1 to 64 ASCII letters, digits, dots, hyphens or underscores, and start with a letter or digit, like launch-plan.")
	case d.Title == "" || utf8.RuneCountInString(d.Title) > maxTitleRunes:
		return problem.Invalid("title", "The title must have 1 to %d characters.", maxTitleRunes)
	case d.Kind.Label() == "":
		return problem.Invalid("type", "The type must be markdown, html, svg, mermaid or spreadsheet.")
	case strings.TrimSpace(d.Content) == "":
		return problem.Invalid("content", "The content is empty. Give the whole text of the artifact.")
	case len(d.Content) > MaxContentBytes:
		return problem.Invalid("content", "The content is over the limit of 512 KB. Shorten it, or split it into several artifacts.")
	case d.Kind == Spreadsheet:
		_, err := ReadSheet(d.Content)
		return err
	}
	return nil
}

// Arguments are those of the call that would write the document.
func (d Document) Arguments() string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	// A model reads this, and markup is clearer to it unescaped.
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(d) // Strings always encode.
	return strings.TrimSuffix(out.String(), "\n")
}

// File is the document as a download. The format is empty for its kind's own, or xlsx for a spreadsheet.
// The name comes from the id, whose few characters are safe in any file system.
func (d Document) File(format string) (name string, data []byte, err error) {
	own := kinds[d.Kind].extension
	format = cmp.Or(format, own)
	if format != own && (d.Kind != Spreadsheet || format != "xlsx") {
		return "", nil, problem.Invalid("format", "This artifact cannot be downloaded as %.20q. Leave the format out.", format)
	}
	name = strings.ReplaceAll(strings.TrimSuffix(d.ID, "."+own), ".", "-") + "." + format
	if d.Kind != Spreadsheet {
		return name, []byte(d.Content), nil
	}
	sheet, err := ReadSheet(d.Content)
	if err != nil {
		return "", nil, err
	}
	write := sheet.CSV
	if format == "xlsx" {
		write = sheet.XLSX
	}
	data, err = write()
	return name, data, err
}
