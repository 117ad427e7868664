package workbook

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"glassbox/internal/transform/workbook/formula"
)

// maxFooterRows bounds the search from the end of a sheet.
const maxFooterRows = 20

// findFooter sets the footer to the first row of the totals or the notes that are below the data, if there are any.
func (s *Sheet) findFooter() {
	s.footer = 0
	s.footer = cmp.Or(s.belowTable(), s.findNotes())
	s.footer = cmp.Or(s.findTotals(), s.footer)
}

// lastRows lists the last data rows, from the bottom up.
func (s *Sheet) lastRows() (last []*row) {
	for i := len(s.rows) - 1; i >= 0 && len(last) <= maxFooterRows; i-- {
		if s.isData(&s.rows[i]) {
			last = append(last, &s.rows[i])
		}
	}
	return last
}

// belowTable gives the number of the first row that an empty one parts from the table that has the header, or 0.
func (s *Sheet) belowTable() int {
	end := 0
	for _, t := range s.tables() {
		if rows := s.book.areaOf(*t).Rows; rows.From == s.header {
			end = max(end, rows.To)
		}
	}
	if end == 0 || s.rowAt(end+1).filled {
		return 0
	}
	for r := range s.dataRows() {
		if r.number > end {
			return r.number
		}
	}
	return 0
}

// findNotes gives the number of the first of some lines like "Source: our survey" that end a sheet, or 0.
// Each is a phrase alone in its row, and an empty row parts them from data that has none.
func (s *Sheet) findNotes() int {
	last := s.lastRows()
	notes := slices.IndexFunc(last, func(r *row) bool {
		texts := s.texts(r.cells(nil))
		return len(texts) > 1 || !strings.Contains(strings.TrimSpace(texts[0]), " ") || isQuantity(texts[0])
	})
	if notes < 1 || last[notes-1].number == last[notes].number+1 {
		return 0
	}
	// The row right above the notes may be totals, which can be sparse and stand apart.
	for i := notes + 1; i < len(last); i++ {
		if len(s.texts(last[i].cells(nil))) < 2 || i+1 < len(last) && last[i].number > last[i+1].number+1 {
			return 0
		}
	}
	return last[notes-1].number
}

// findTotals gives the number of the row that totals the data, or 0.
func (s *Sheet) findTotals() int {
	first, last := s.dataSpan().From, s.lastRows()
	var totals []int
	// group is where more data starts that a later row sums. A sum above that is only a subtotal.
	group := 0
	for i := 0; i+1 < len(last) && last[i].number >= group; i++ {
		ranges := s.rangesAbove(last[i], last[i+1].number)
		if slices.ContainsFunc(ranges, func(rows formula.Span) bool { return rows.From <= first }) {
			totals = append(totals, last[i].number)
		}
		for _, rows := range ranges {
			if rows.Len() > 1 && s.alike(s.rowAt(rows.From), s.rowAt(first)) {
				group = max(group, rows.From)
			}
		}
	}
	switch {
	// Where every row sums those above it, they are running totals.
	case len(totals) == 1:
		return totals[0]
	case len(last) > 2 && s.isTypedTotal(last[0]):
		return last[0].number
	}
	return 0
}

// alike reports whether two rows could be records of one list, as a line of a summary and a record are not.
func (s *Sheet) alike(a, b *row) bool {
	return a.calculated == b.calculated && len(s.texts(a.cells(nil))) >= len(s.texts(b.cells(nil)))-1
}

// rangesAbove lists the runs of rows that a row's formulas cover, if they reach down to previous but not to the row itself.
func (s *Sheet) rangesAbove(r *row, previous int) (ranges []formula.Span) {
	for _, c := range r.cells(nil) {
		for _, ref := range formula.Scan(c.formula) {
			rows := ref.Area.Rows
			if ref.Kind == formula.Cells && ref.Area.Range && !ref.External && (ref.Sheet == "" || strings.EqualFold(ref.Sheet, s.name)) &&
				rows.To >= previous && rows.To < r.number {
				ranges = append(ranges, rows)
			}
		}
	}
	return ranges
}

var totalLabel = regexp.MustCompile(`(?i)^\s*(grand total|totals?|totale|totaal|sum|summe|summa|suma|somme|gesamt|gesamtsumme)\s*:?\s*$`)

// isTypedTotal reports whether the row says that it is a total, and a number in it is the sum of those above.
func (s *Sheet) isTypedTotal(total *row) bool {
	cells := total.cells(nil)
	if !slices.ContainsFunc(cells, func(c cell) bool { return totalLabel.MatchString(c.value) }) {
		return false
	}
	for _, comma := range []bool{false, true} {
		sums := map[ColumnID]float64{}
		var space []cell
		for r := range s.dataRows() {
			space = r.cells(space)
			for _, c := range space {
				if n, ok := readNumber(c.value, comma && c.isText()); ok {
					sums[c.column] += n
				}
			}
		}
		for _, c := range cells {
			if n, ok := readNumber(c.value, comma && c.isText()); ok && n != 0 && math.Abs(sums[c.column]-2*n) < 0.011 {
				return true
			}
		}
	}
	return false
}
