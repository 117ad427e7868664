package workbook

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// The bounds of what is shown, in characters unless they count rows or columns.
const (
	previewColumns = 50
	previewCell    = 200
	outlineSize    = 6000
	outlineRows    = 3
	outlineSamples = 1200
	outlineCell    = 60
	excerptSize    = 12_000
	excerptCell    = 300
	// ExcerptRows is the most rows that Excerpt gives.
	ExcerptRows = 100
)

// Preview is the start of a sheet, cut to a size that a page can show.
type Preview struct {
	Sheet   string
	Columns []Column
	Rows    []PreviewRow
	// DataRows counts all the sheet's data rows. MoreColumns counts the columns that were left out.
	DataRows, MoreColumns int
}

// PreviewRow has a cell for each of its preview's columns.
type PreviewRow struct {
	Number int
	Cells  []string
}

// Preview gives the first data rows of each sheet.
func (w *Workbook) Preview(rows int) []Preview {
	var previews []Preview
	for _, s := range w.sheets {
		columns := s.Columns()
		shown := min(len(columns), previewColumns)
		p := Preview{Sheet: s.name, Columns: columns[:shown:shown], DataRows: s.tally.dataRows, MoreColumns: len(columns) - shown}
		for i := range p.Columns {
			p.Columns[i].Name = strings.Clone(clip(p.Columns[i].Name, previewCell))
		}
		for r := range s.dataRows() {
			if len(p.Rows) >= rows {
				break
			}
			cells, texts := r.cells(nil), make([]string, shown)
			for i, column := range p.Columns {
				c := s.seen(r, cellIn(cells, column.ID))
				// A copy, so that a preview doesn't keep a whole version in memory.
				texts[i] = strings.Clone(clip(c.text(), previewCell))
			}
			p.Rows = append(p.Rows, PreviewRow{r.number, texts})
		}
		previews = append(previews, p)
	}
	return previews
}

// Outline describes the workbook for a prompt, in a few thousand characters at most.
func (w *Workbook) Outline() string {
	var out strings.Builder
	for i, s := range w.sheets {
		if out.Len() > outlineSize {
			var names []string
			for _, rest := range w.sheets[i:] {
				names = append(names, quote(rest.name))
			}
			out.WriteString("More sheets: " + list(names) + ".\n")
			break
		}
		out.WriteString(s.Summary() + "\n")
		if s.header == 0 {
			continue
		}
		columns, samples, shown := s.Columns(), "", 0
		for r := range s.dataRows() {
			if shown++; shown > outlineRows || len(samples) > outlineSamples {
				break
			}
			samples += s.line(r, columns, outlineCell, outlineSamples)
		}
		out.WriteString("Columns: " + listColumns(columns) + "\n" + samples + "\n")
	}
	if n := w.Uncalculated(); n > 0 {
		fmt.Fprintf(&out, "Results are unknown for %s, shown like =B2*C2. They are calculated when the download is opened.", Count(n, "formula"))
	}
	return strings.TrimSpace(out.String())
}

// Summary says in one sentence where the sheet's header, data and totals are.
func (s *Sheet) Summary() string {
	text := "Sheet " + quote(s.name)
	if s.hidden {
		text += " (hidden)"
	}
	if s.header == 0 {
		return text + " is empty."
	}
	text += fmt.Sprintf(" has its header in row %d and %s", s.header, Count(s.tally.dataRows, "data row"))
	if data := s.dataSpan(); data.Len() > 0 {
		text += fmt.Sprintf(" (%d to %d)", data.From, data.To)
	}
	if s.footer > 0 {
		text += fmt.Sprintf(", with totals or notes from row %d", s.footer)
		if !s.rowAt(s.footer).calculated {
			text += " (plain values, which do not follow changes to the data)"
		}
	}
	return text + "."
}

// Excerpt shows a model the rows from one number to another, or as many as fit, in some columns or all.
// A from of 0 is the first data row, and a to of 0 takes twenty rows.
func (s *Sheet) Excerpt(from, to int, namesOrLetters []string) (string, error) {
	if from < 0 || to < 0 || to > 0 && to < from {
		return "", invalid("Rows count from 1, and the last may not come before the first.")
	}
	columns, err := s.columnsNamed(namesOrLetters)
	if err != nil {
		return "", err
	}
	if len(columns) == 0 {
		columns = s.Columns()
	}
	most, cellSize := ExcerptRows, excerptCell
	switch to {
	case 0:
		most = 20
	case from:
		cellSize = excerptSize
	}
	var out strings.Builder
	out.WriteString(s.Summary() + "\nColumns: " + cmp.Or(listColumns(columns), "none") + "\n")
	start, _ := s.search(cmp.Or(from, s.header+1))
	shown := 0
	for i := start; i < len(s.rows) && (to == 0 || s.rows[i].number <= to); i++ {
		r := &s.rows[i]
		if !r.filled {
			continue
		}
		if shown == most || out.Len() > excerptSize {
			fmt.Fprintf(&out, "More follows from row %d.", r.number)
			break
		}
		out.WriteString(s.line(r, columns, cellSize, excerptSize))
		shown++
	}
	if shown == 0 {
		out.WriteString("Those rows are empty.")
	}
	return strings.TrimSpace(out.String()), nil
}

// line shows a row with its text in quotes, so that a model can tell 7 from "7".
func (s *Sheet) line(r *row, columns []Column, cellSize, size int) string {
	cells := r.cells(nil)
	var out strings.Builder
	fmt.Fprintf(&out, "%d:", r.number)
	for _, column := range columns {
		c := s.seen(r, cellIn(cells, column.ID))
		if out.Len() > size {
			out.WriteString(" (cut before column " + column.Letter + ")")
			break
		}
		text := clip(c.text(), cellSize)
		if text == "" {
			continue
		}
		if c.isText() && !c.stale {
			text = strconv.Quote(text)
		}
		out.WriteString(" " + column.Letter + ": " + text + ";")
	}
	return strings.TrimSuffix(out.String(), ";") + "\n"
}
