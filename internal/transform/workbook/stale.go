package workbook

import "glassbox/internal/transform/workbook/formula"

// maxPasses bounds the search along chains of formulas that run up a sheet or back through the sheets.
const maxPasses = 8

// changes has the cells whose values have changed or may have, by sheet and by the column's position.
type changes map[*Sheet]map[int]*changedRows

type changedRows struct {
	rows        map[int]bool
	first, last int
}

func (c changes) add(s *Sheet, row, position int) {
	if c[s] == nil {
		c[s] = map[int]*changedRows{}
	}
	column := c[s][position]
	if column == nil {
		column = &changedRows{rows: map[int]bool{}, first: row, last: row}
		c[s][position] = column
	}
	column.rows[row], column.first, column.last = true, min(column.first, row), max(column.last, row)
}

// touch errs on the side of yes for a range that lies between two changed rows.
func (c changes) touch(t target) bool {
	columns, changed := c[t.sheet]
	if t.use.Roams || !changed {
		return changed
	}
	rows := t.area.Rows
	touches := func(column *changedRows) bool {
		return column != nil && rows.From <= column.last && rows.To >= column.first && (rows.Len() > 1 || column.rows[rows.From])
	}
	if t.area.Columns.Len() <= len(columns) {
		for position := t.area.Columns.From; position <= t.area.Columns.To; position++ {
			if touches(columns[position]) {
				return true
			}
		}
		return false
	}
	for position, column := range columns {
		if t.area.Columns.Has(position) && touches(column) {
			return true
		}
	}
	return false
}

// editFormulas visits each calculated cell in the order of the rows, and keeps the changes that edit reports.
func (s *Sheet) editFormulas(edit func(*row, *cell) bool) {
	if s.tally.calculatedRows == 0 {
		return
	}
	var cells []cell
	for i := range s.rows {
		r := &s.rows[i]
		if !r.calculated {
			continue
		}
		cells = r.cells(cells)
		edited := false
		for j := range cells {
			edited = cells[j].calculated() && edit(r, &cells[j]) || edited
		}
		if edited {
			s.repack(r, cells)
		}
	}
}

// spread marks as stale every formula that depends on a changed cell or on a stale formula.
func (w *Workbook) spread(changed changes) {
	if w.tally().calculatedRows == 0 {
		return
	}
	if changed == nil {
		changed = changes{}
	}
	targets := newResolver(w)
	for pass, found := 1, true; found; pass++ {
		found = false
		for _, s := range w.sheets {
			// arrayEnds has, for a column, the last row that a stale array formula fills.
			arrayEnds := map[int]int{}
			s.editFormulas(func(r *row, c *cell) bool {
				at, was := spot{s, r.number, s.position[c.column]}, c.stale
				if c.member {
					c.stale = was || arrayEnds[at.column] >= at.row
				} else {
					c.stale = was || pass > maxPasses || c.formula == "" || changed.reach(c.formula, at, targets)
				}
				if !c.stale {
					return false
				}
				if area, isArray := formula.ParseArea(c.array); isArray {
					for position := area.Columns.From; position <= area.Columns.To; position++ {
						arrayEnds[position] = area.Rows.To
					}
				}
				if !was || pass == 1 {
					changed.add(s, at.row, at.column)
					found = true
				}
				return !was
			})
		}
	}
}

func (c changes) reach(text string, at spot, targets *resolver) bool {
	refs := formula.Scan(text)
	for i := range refs {
		for _, t := range targets.of(&refs[i], at) {
			if c.touch(t) {
				return true
			}
		}
	}
	return false
}
