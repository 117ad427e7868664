package agentview

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"glassbox/internal/agent"
	"glassbox/internal/paths"
	"glassbox/internal/transform/workbook"
	"glassbox/views/ui"
)

const (
	// RowsPerPage and ColumnsPerPage bound a page of a sheet. A page of changes has as many rows.
	RowsPerPage    = 50
	ColumnsPerPage = 30
	// previewedSheets is how many sheets show their first rows. The rest are links.
	previewedSheets = 5
	cellRunes       = 1000
)

// VersionRoute is the page of one of a run's versions.
func VersionRoute(runID string, number int) string {
	return RunRoute(runID) + "/versions/" + strconv.Itoa(number)
}

// Span is one page of some things, counting from 1.
type Span struct{ Page, Size, Total int }

// SpanOf is the page that was asked for, or the nearest that exists.
func SpanOf(page, size, total int) Span {
	span := Span{Size: size, Total: total}
	span.Page = min(max(page, 1), span.pages())
	return span
}

func (s Span) pages() int { return max(1, (s.Total+s.Size-1)/s.Size) }

// From is the index of the page's first thing.
func (s Span) From() int { return (s.Page - 1) * s.Size }

// To is the index after its last.
func (s Span) To() int { return min(s.Page*s.Size, s.Total) }

func (s Span) words(things string) string {
	return fmt.Sprintf("%s %s to %s of %s", things, figure(s.From()+1), figure(s.To()), figure(s.Total))
}

// Changes are one page of how a version differs from the one that its step started from.
type Changes struct {
	workbook.Diff
	Span Span
}

// place says where a change is, naming its sheet only where several have changed.
func (c Changes) place(change workbook.Change) string {
	place := "Row " + strconv.Itoa(change.Row)
	if change.Kind != workbook.Removed {
		place += ", " + shown(change.Column.Label())
	}
	if len(c.Sheets) > 1 {
		place += ", in " + change.Sheet
	}
	return place
}

// columnChanges names the columns that came, went or were renamed, which the table of cells does not show.
func columnChanges(diff workbook.SheetDiff) string {
	var renamed, sentences []string
	for _, rename := range diff.ColumnsRenamed {
		renamed = append(renamed, rename.Before+"” to “"+rename.After)
	}
	list := func(verb string, names []string) {
		if len(names) > 0 {
			sentences = append(sentences, shown(verb+": “"+strings.Join(names, "”, “")+"”."))
		}
	}
	list("Added", diff.ColumnsAdded)
	list("Dropped", diff.ColumnsDropped)
	list("Renamed", renamed)
	return strings.Join(sentences, " ")
}

// Window is one page of a sheet.
type Window struct {
	workbook.Preview
	RowSpan, ColumnSpan Span
	// Sheets names all of the workbook's.
	Sheets []string
}

// Version is the page of a version. It shows a Window or, without one, the Changes.
type Version struct {
	Run     agent.Run
	Version agent.Version
	Window  *Window
	Changes Changes
}

// Title names the version.
func (v Version) Title() string {
	if v.Version.Number == 0 {
		return "The input of " + Title(v.Run)
	}
	return fmt.Sprintf("Version %d of %s", v.Version.Number, Title(v.Run))
}

func (v Version) route() string { return VersionRoute(v.Run.ID, v.Version.Number) }

func (v Version) windowURL(site paths.Paths, page, columns int) string {
	return site.To(v.route(), "sheet", v.Window.Sheet, "page", strconv.Itoa(page), "columns", strconv.Itoa(columns)) + "#cells"
}

// Reading says how a file was read.
func Reading(book *workbook.Workbook) (sentences []string) {
	if mark := book.Delimiter(); mark != "" {
		name := map[string]string{",": "commas", ";": "semicolons", "\t": "tabs"}[mark]
		sentences = append(sentences, "Its values are separated by "+cmp.Or(name, "“"+mark+"”")+".")
	}
	for _, sheet := range book.Sheets() {
		sentences = append(sentences, sheet.Summary())
	}
	return append(sentences, book.Notes()...)
}

func versionFacts(version agent.Version) string {
	facts := count(version.Rows, "row")
	if version.Step > 0 && len(version.Warnings) > 0 {
		facts += ", " + ui.Count(len(version.Warnings), "warning")
	}
	switch version.Verdict {
	case "":
		return facts
	case agent.Pending:
		return facts + ", not reviewed yet"
	case agent.Redone:
		return facts + ", sent back to be redone"
	}
	return facts + ", " + string(version.Verdict)
}

func sheetNames(previews []workbook.Preview) (names []string) {
	for _, preview := range previews {
		names = append(names, preview.Sheet)
	}
	return names
}

func downloadURL(site paths.Paths, runID string, number int, format, sheet string) string {
	return site.To(VersionRoute(runID, number)+"/download", "format", format, "sheet", sheet)
}

// shown keeps one long cell from weighing down a page.
func shown(cell string) string {
	runes := 0
	for at := range cell {
		if runes++; runes > cellRunes {
			return cell[:at] + "… (the download has the rest)"
		}
	}
	return cell
}
