package workbook

import (
	"slices"
	"strings"

	"glassbox/internal/problem"
	"glassbox/internal/transform/workbook/formula"
)

// apply makes a move, and rewrites every formula and anchor to mean what it meant.
// It works out the whole result before it changes anything, so that a refusal leaves no trace.
func (m *move) apply() error {
	s, w := m.sheet, m.sheet.book
	anchors, err := m.moveAnchors()
	if err != nil {
		return err
	}
	targets := newResolver(w)
	rows, changed := make([][]row, len(w.sheets)), make([]bool, len(w.sheets))
	for i, sheet := range w.sheets {
		if rows[i], changed[i], err = m.moveRows(sheet, targets); err != nil {
			return err
		}
	}

	w.anchors = anchors
	if m.axis == formula.Columns {
		m.moveColumns()
	} else if s.footer > 0 {
		s.footer = m.nearest(s.footer)
	}
	s.moved, changed[s.index] = s.moved || m.displaces(), true
	for i, sheet := range w.sheets {
		if changed[i] {
			sheet.rows, sheet.changed = rows[i], true
			sheet.reindex()
		}
	}
	w.spread(changes{s: {}})
	return nil
}

func (m *move) moveColumns() {
	s := m.sheet
	for _, position := range slices.Backward(m.removed) {
		s.columns = slices.Delete(s.columns, position-1, position)
	}
	if m.pushes {
		s.inserted++
		s.columns = slices.Insert(s.columns, m.at-1, column{id: ColumnID(formula.MaxColumn + 2*s.inserted - 1)})
	}
}

// moveRows gives a sheet's rows as they are after the move, and whether any formula in them is different.
func (m *move) moveRows(s *Sheet, targets *resolver) (rows []row, changed bool, err error) {
	own := s == m.sheet
	if !own && s.tally.calculatedRows == 0 {
		return nil, false, nil
	}
	drops := own && m.axis == formula.Columns && len(m.removed) > 0
	rows = make([]row, 0, len(s.rows))
	var cells []cell
	for _, r := range s.rows {
		number, stays := r.number, true
		if own && m.axis == formula.Rows {
			number, stays = m.place(r.number)
		}
		if !stays && m.pushes && r.filled {
			return nil, false, problem.New(problem.TooLarge, "That would push row %d off the end of the sheet.", r.number)
		}
		if r.calculated || drops {
			cells = r.cells(cells)
			edited := false
			for i := range cells {
				if c := &cells[i]; c.formula != "" || c.array != "" {
					was := *c
					if err := m.moveFormula(c, spot{s, r.number, s.position[c.column]}, targets); err != nil {
						return nil, false, err
					}
					edited = edited || *c != was
				}
			}
			if drops {
				cells = m.dropCells(&r, cells)
			}
			if stays && (edited || drops) {
				r.pack(cells)
				changed = true
			}
		}
		if r.number = number; stays {
			rows = append(rows, r)
		}
	}
	return rows, changed, nil
}

// dropCells takes the dropped columns out of a row. A title or a totals row's label steps aside if there is room.
func (m *move) dropCells(r *row, cells []cell) []cell {
	s := m.sheet
	for _, position := range m.removed {
		i, found := find(cells, s.columns[position-1].id)
		if !found {
			continue
		}
		label := cells[i]
		cells = slices.Delete(cells, i, i+1)
		if r.number == s.header || s.isData(r) || !label.isText() || label.calculated() || position == len(s.columns) {
			continue
		}
		if next := cellIn(cells, s.columns[position].id); !next.filled() && !next.calculated() {
			label.column = next.column
			cells = with(cells, label)
		}
	}
	return cells
}

// spot is where a formula is.
type spot struct {
	sheet       *Sheet
	row, column int
}

// moveFormula rewrites a formula, and marks its result stale if the move could change it.
func (m *move) moveFormula(c *cell, at spot, targets *resolver) error {
	refuse := func(fault string) error {
		return invalid("The formula in %s (=%s) %s", at.sheet.address(at.row, at.column), clip(c.formula, 80), fault)
	}
	own, moves := at.sheet == m.sheet, false
	if own {
		if fault := m.moveArray(c); fault != "" {
			return refuse(fault)
		}
		was := [...]int{at.row, at.column}[m.axis]
		now, stays := m.place(was)
		if !stays {
			return nil
		}
		moves = now != was
	}

	refs := formula.Scan(c.formula)
	for i := range refs {
		ref := &refs[i]
		if ref.Kind == formula.Self {
			c.stale = c.stale || moves && (ref.Name == "ROW") == (m.axis == formula.Rows)
		}
		for _, target := range targets.of(ref, at) {
			if target.sheet != m.sheet || !m.displaces() {
				continue
			}
			stale, fault := m.judge(target, ref.LastSheet != "")
			if span := target.area.Rows; ref.Beside != nil && m.axis == formula.Rows && !m.concerns(ref.Beside, at.sheet.index) && m.span(&span, false) != intact {
				fault = "pairs these rows with those of another sheet, so they must stay in step."
			}
			if fault != "" && !m.trial {
				return refuse(fault)
			}
			// A trial stands for the whole workbook, in which a lookup still finds what it found.
			c.stale = c.stale || (stale || fault != "") && (!m.trial || !target.use.Lookup)
		}
	}
	// A range within a data row's own formula grows only if it is fixed: SUM(C$2:C9) in row 9 is a running total.
	inData := own && m.data.Has(at.row)
	c.formula = formula.Rewrite(c.formula, refs, func(ref *formula.Ref) bool {
		grows := m.axis == formula.Rows && m.coversData(ref.Area) && (!inData || ref.Area.Rows.FixedTo)
		return !m.concerns(ref, at.sheet.index) || m.span(ref.Area.Along(m.axis), grows) != gone
	})
	c.stale = c.stale || m.trial && strings.Contains(c.formula, formula.Broken)
	return nil
}

// judge says whether the move could change a formula's result, and why it can't be made if it can't.
func (m *move) judge(t target, manySheets bool) (stale bool, fault string) {
	if t.use.Roams {
		return true, "picks its cells as it is calculated, so it cannot be made to follow them. Rows and columns of " + quote(m.sheet.name) + " must stay where they are."
	}
	was := *t.area.Along(m.axis)
	now := was
	result := m.span(&now, false)
	switch {
	case result == gone:
		return true, "uses cells that would be removed. Keep them, or remove that formula with them."
	case result == torn:
		return true, "uses some of the rows but not all, so sorting would change what it means."
	case manySheets && now != was:
		return true, "uses the same cells on several sheets, so they cannot move on one."
	case result == shuffled && t.use.Sorted:
		return true, "searches these rows as a sorted list, so they must keep their order."
	}
	if count := t.use.Counts[m.axis]; count > 0 {
		counted := formula.Span{From: was.From, To: min(was.To, was.From+count-1)}
		if m.span(&counted, false) != intact || m.sorted != nil && counted.From != was.From {
			return true, "counts its way to a " + [...]string{"row", "column"}[m.axis] + " of " + t.area.String() + ", and would then reach another. Change only what lies beyond it."
		}
	}
	return result == resized || result == shuffled && !t.use.AnyOrder || t.use.Place && now != was, ""
}

// moveArray moves the area that an array formula fills, which can only move whole.
func (m *move) moveArray(c *cell) (fault string) {
	area, ok := formula.ParseArea(c.array)
	if !ok || !m.displaces() {
		return ""
	}
	result := m.span(area.Along(m.axis), false)
	switch {
	case m.trial:
	case c.formula == "":
		return "is a what-if table, so the rows and columns of its sheet must stay where they are."
	case result != intact && result != gone:
		return "fills " + c.array + " as one array, which cannot be changed in part."
	}
	c.array = area.String()
	return ""
}
