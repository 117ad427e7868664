// Package artifactview renders artifacts: in the side panel, on a page of their own, and inside their sandbox.
package artifactview

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"glassbox/internal/artifact"
	"glassbox/internal/chat"
	"glassbox/internal/paths"
)

// A table shows this much of a spreadsheet. Its downloads hold all of it.
const shownRows, shownColumns = 500, 40

// Place is where artifacts are shown.
type Place struct {
	Paths paths.Paths
	// ConversationID is empty in a fragment that is swapped into the chat page, whose links are then relative to that.
	ConversationID string
	// Leaf and Around are the page's own parameters, which its links keep.
	Leaf, Around string
	// Alone is a page of the artifact's own, which only reads. Otherwise it is the owner's side panel.
	Alone bool
}

// URL opens an artifact there, by default at its latest version.
func (p Place) URL(id string, query ...string) string {
	query = append(query, "leaf", p.Leaf, "around", p.Around)
	if p.Alone {
		return p.Paths.To(p.route(id), query...)
	}
	query = append([]string{"artifact", id}, query...)
	if p.ConversationID == "" {
		return paths.Paths{}.To("", query...)
	}
	return p.Paths.To("/c/"+p.ConversationID, query...)
}

func (p Place) route(id string) string { return "/c/" + p.ConversationID + "/artifacts/" + id }

// Shown is one version of an artifact among those of its branch.
type Shown struct {
	Place
	// Version is zero, like Number and Count, where the branch has no artifact of the name asked for.
	artifact.Version
	Number, Count int
	// Notice says why this is not what was asked for.
	Notice string
	// Others are the latest versions of the branch's other artifacts.
	Others []artifact.Version
	// HTML is that of a Markdown artifact, and Sheet the cells of a spreadsheet.
	HTML  string
	Sheet artifact.Sheet
}

// Heading names what is shown.
func (s Shown) Heading() string { return cmp.Or(s.Title, "Artifacts") }

// ContentID is the id of the element that holds the content. It differs between versions, so that each gets a new frame.
func (s Shown) ContentID() string { return "artifact-" + s.Origin }

// pinned is the version parameter that shows a number. The latest needs none, and so follows later changes.
func (s Shown) pinned(number int) string {
	if number == s.Count {
		return ""
	}
	return strconv.Itoa(number)
}

// exact is the URL of a route that serves this very version, whichever branch is current by then.
func (s Shown) exact(route string, query ...string) string {
	return s.Paths.To(route, append(query, "leaf", s.MessageID, "version", strconv.Itoa(s.Number))...)
}

func (s Shown) editURL() string {
	return s.Paths.To(s.route(s.ID)+"/edit", "version", strconv.Itoa(s.Number), "leaf", s.Leaf)
}

func (s Shown) author() string {
	switch {
	case s.By == chat.Assistant:
		return "by the assistant"
	case s.By == chat.Operator:
		return "by an operator"
	case s.Alone:
		return "edited by the user"
	}
	return "edited by you"
}

// table is the part of the sheet that is shown, with rows of one length, and a note if that is not all.
func (s Shown) table() (headings []string, rows [][]string, note string) {
	width := min(s.Sheet.Width(), shownColumns)
	for _, row := range s.Sheet[:min(len(s.Sheet), shownRows+1)] {
		cells := make([]string, width)
		copy(cells, row)
		rows = append(rows, cells)
	}
	for i, heading := range rows[0] {
		headings = append(headings, cmp.Or(strings.TrimSpace(heading), fmt.Sprint("Column ", i+1)))
	}
	if len(rows) < len(s.Sheet) || width < s.Sheet.Width() {
		note = fmt.Sprintf("This shows %d of %d rows and %d of %d columns. The downloads hold them all.", len(rows)-1, len(s.Sheet)-1, width, s.Sheet.Width())
	}
	return headings, rows[1:], note
}

// numeric reports which columns hold only numbers, which are set to the right.
func numeric(width int, rows [][]string) []bool {
	columns := make([]bool, width)
	for i := range columns {
		columns[i] = len(rows) > 0
		for _, row := range rows {
			columns[i] = columns[i] && (row[i] == "" || artifact.IsNumber(row[i]))
		}
	}
	return columns
}

func icon(kind artifact.Kind) string {
	switch kind {
	case artifact.HTML:
		return "file-code"
	case artifact.SVG:
		return "image"
	case artifact.Mermaid:
		return "git-branch"
	case artifact.Spreadsheet:
		return "table"
	}
	return "file-text"
}
