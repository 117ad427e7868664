package workbook

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// sampleRows is how many rows tell what a sheet's rows are like.
	sampleRows = 200
	// maxTitleRows bounds the search for the header.
	maxTitleRows = 20
)

// shape is what tells a title from a header.
type shape struct {
	number int
	// count is its filled cells, and extent the position of the last.
	count, extent int
	// labels counts the cells that are neither numbers nor dates.
	labels int
	// caption says that it starts like "Printed:" or "# Export".
	caption bool
}

func (s shape) allLabels() bool { return s.labels == s.count }

func (s *Sheet) shapes() []shape {
	var shapes []shape
	var cells []cell
	for i := 0; i < len(s.rows) && len(shapes) < sampleRows; i++ {
		found := shape{number: s.rows[i].number}
		cells = s.rows[i].cells(cells)
		for _, c := range cells {
			if !c.filled() {
				continue
			}
			text := strings.TrimSpace(c.value)
			found.caption = found.caption || found.count == 0 && (strings.HasSuffix(text, ":") || strings.HasPrefix(text, "# "))
			found.count, found.extent = found.count+1, max(found.extent, s.position[c.column])
			if c.isText() && !isQuantity(text) {
				found.labels++
			}
		}
		if found.count > 0 {
			shapes = append(shapes, found)
		}
	}
	return shapes
}

// findHeader gives the number of the first row that is no title, or 0 if the sheet is empty.
func (s *Sheet) findHeader() int {
	shapes := s.shapes()
	if len(shapes) == 0 {
		return 0
	}
	var counts, extents []int
	for _, late := range shapes[len(shapes)/2:] {
		counts, extents = append(counts, late.count), append(extents, late.extent)
	}
	slices.Sort(counts)
	slices.Sort(extents)
	usual := shape{count: counts[len(counts)/2], extent: extents[len(extents)/2]}
	for i := range min(len(shapes), maxTitleRows+1) {
		if !isTitle(shapes[i], shapes[i+1:], usual) {
			return shapes[i].number
		}
	}
	return shapes[0].number
}

func isTitle(row shape, below []shape, usual shape) bool {
	// A header has blanks at times, but then no fuller row of labels follows it closely.
	fuller := slices.IndexFunc(below[:min(len(below), maxTitleRows)], func(next shape) bool { return next.count > row.count })
	if fuller < 0 {
		return false
	}
	next := below[fuller]
	overData := next.allLabels() && fuller+1 < len(below) && !below[fuller+1].allLabels()
	switch {
	case row.count == 1 && usual.count == 1:
		return fuller < 3 && next.allLabels()
	case row.count >= usual.count:
		return false
	case row.extent >= usual.extent:
		return overData
	}
	return row.count == 1 || 2*row.count < usual.count || row.caption || !row.allLabels() || overData
}

// layOut finds the header and the totals, unless the file has said where they are, and says what it found.
func (s *Sheet) layOut() (notes []string) {
	s.reindex()
	if !s.rowAt(s.header).filled {
		s.header = s.findHeader()
	}
	if s.footer <= s.header {
		s.findFooter()
	}
	s.reindex()
	s.surveyColumns()

	shapes := s.shapes()
	i := slices.IndexFunc(shapes, func(row shape) bool { return row.number == s.header })
	if i >= 0 && shapes[i].labels == 0 {
		notes = append(notes, fmt.Sprintf("Row %d has only numbers or dates, but was read as the header. If it is data, add a row of column names above it.", s.header))
	} else if s.header > 0 && i != 0 {
		notes = append(notes, fmt.Sprintf("Row %d was read as the header. The rows above it are kept as titles.", s.header))
	}
	if data := shapes[i+1:]; i >= 0 && len(data) > 3 && data[0].allLabels() && !slices.ContainsFunc(data[1:], shape.allLabels) {
		notes = append(notes, fmt.Sprintf("Row %d has no numbers or dates, unlike those below it, but was read as data. If it holds units or a second header, remove it.", data[0].number))
	}
	if s.footer > 0 {
		notes = append(notes, fmt.Sprintf("Row %d was read as totals or notes, so it stays below the data with any rows after it.", s.footer))
		if !s.rowAt(s.footer).calculated {
			notes[len(notes)-1] += " They are plain values, and do not follow changes to the data."
		}
	}
	columns := s.Columns()
	for i := 1; i < len(columns); i++ {
		if columns[i].Number() > columns[i-1].Number()+1 {
			notes = append(notes, fmt.Sprintf("Column %s stands apart, but its cells are sorted and removed with their rows. If it starts a table of its own, move that to another sheet.", columns[i].Letter))
			break
		}
	}
	var unclear []Column
	seen := map[string]bool{"": true}
	for _, c := range columns {
		name := fold(c.Name)
		if seen[name] {
			unclear = append(unclear, c)
		}
		seen[name] = true
	}
	if len(unclear) > 0 {
		notes = append(notes, "Columns whose header is blank or repeated go by their letters: "+listColumns(unclear)+".")
	}
	return notes
}

// surveyColumns marks the columns that are used, and gives each the commonest style of its first cells.
func (s *Sheet) surveyColumns() {
	type use struct{ position, style int }
	votes := map[use]int{}
	var cells []cell
	sampled := 0
	for i := range s.rows {
		r := &s.rows[i]
		if r.number != s.header && !s.isData(r) {
			continue
		}
		sampled++
		cells = r.cells(cells)
		for _, c := range cells {
			position := s.position[c.column]
			col := &s.columns[position-1]
			col.used = col.used || c.filled()
			if r.number != s.header && sampled <= sampleRows {
				if votes[use{position, c.style}]++; votes[use{position, c.style}] > votes[use{position, col.style}] {
					col.style = c.style
				}
			}
		}
	}
}
