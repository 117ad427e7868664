package workbook

import (
	"cmp"
	"slices"

	"glassbox/internal/transform/workbook/formula"
)

// merge is a merged cell. A file has its value in the first cell alone, but people read it in every row that it spans.
type merge struct {
	anchor int
	area   formula.Area
}

func (m merge) compare(row, position int) int {
	return cmp.Or(cmp.Compare(m.area.Columns.From, position), cmp.Compare(m.area.Rows.From, row))
}

// findMerges lists the sheet's merged cells by their first column, and then by their first row.
func (s *Sheet) findMerges() (merges []merge) {
	for i := range s.book.anchors {
		if a := &s.book.anchors[i]; a.role == roleMerge && a.sheet == s.index {
			if area, ok := formula.ParseArea(a.text); ok {
				merges = append(merges, merge{i, area})
			}
		}
	}
	slices.SortFunc(merges, func(a, b merge) int { return a.compare(b.area.Rows.From, b.area.Columns.From) })
	return merges
}

// seen gives a row's cell as people read it: a blank one has the value that is merged into it from a data row above.
func (s *Sheet) seen(r *row, c cell) cell {
	if len(s.merges) == 0 || c.filled() {
		return c
	}
	position := s.position[c.column]
	i, _ := slices.BinarySearchFunc(s.merges, r.number, func(m merge, row int) int { return m.compare(row, position) })
	if i > 0 {
		if area := s.merges[i-1].area; area.Columns.From == position && area.Rows.Has(r.number) && area.Rows.From > s.header {
			return s.rowAt(area.Rows.From).cell(c.column)
		}
	}
	return c
}

// mergedColumns lists the columns in which seen can differ from a row's own cell.
func (s *Sheet) mergedColumns() (ids []ColumnID) {
	for _, m := range s.merges {
		if m.area.Rows.Len() > 1 {
			ids = append(ids, s.columnAt(m.area.Columns.From).id)
		}
	}
	return slices.Compact(ids)
}

// hiding lists the merged cells that would hide the value of one of the entries, which are in the order of their rows.
func (s *Sheet) hiding(entries []Entry) (merges []merge) {
	first := func(row int) int {
		i, _ := slices.BinarySearchFunc(entries, row, func(e Entry, row int) int { return cmp.Compare(e.Row, row) })
		return i
	}
	for _, m := range s.merges {
		if slices.ContainsFunc(entries[first(m.area.Rows.From):first(m.area.Rows.To+1)], func(e Entry) bool {
			return e.Value != (Value{}) && m.area.Columns.Has(e.Column) && m.compare(e.Row, e.Column) != 0
		}) {
			merges = append(merges, m)
		}
	}
	return merges
}

// copiesOf makes the entries by which the data rows of merged cells keep their values once those are split.
func (s *Sheet) copiesOf(merges []merge) (entries []Entry) {
	for _, m := range merges {
		position := m.area.Columns.From
		for i, _ := s.search(m.area.Rows.From + 1); i < len(s.rows) && s.rows[i].number <= m.area.Rows.To; i++ {
			r := &s.rows[i]
			own := r.cell(s.columnAt(position).id)
			if c := s.seen(r, own); s.isData(r) && c != own && !c.stale {
				entries = append(entries, Entry{r.number, position, c.constant()})
			}
		}
	}
	return entries
}

func (s *Sheet) split(merges []merge) {
	for _, m := range merges {
		s.book.anchors[m.anchor].text = ""
	}
	if len(merges) > 0 {
		s.merges = s.findMerges()
	}
}
