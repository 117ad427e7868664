package workbook

import (
	"cmp"
	"slices"

	"glassbox/internal/problem"
	"glassbox/internal/transform/workbook/formula"
)

// Edit is a value for a cell, wherever it has moved.
type Edit struct {
	Row    RowID
	Column ColumnID
	Value  Value
}

// Write makes all the edits or none. Each call goes over the workbook's formulas, so give it many edits at once.
func (s *Sheet) Write(edits []Edit) error {
	entries := make([]Entry, len(edits))
	for i, edit := range edits {
		entries[i] = Entry{s.RowNumber(edit.Row), s.position[edit.Column], edit.Value}
		if entries[i].Row == 0 || entries[i].Column == 0 {
			return invalid("A row or column that was to be written is no longer in %s.", quote(s.name))
		}
	}
	return s.Put(entries)
}

// Entry is a value for the cell at a row's and a column's number, each counted from 1.
type Entry struct {
	Row, Column int
	Value       Value
}

// Block makes the entries for rows of values, of which the first goes to the given row and column.
func Block(top, left int, rows [][]Value) (entries []Entry) {
	for i, values := range rows {
		for j, value := range values {
			entries = append(entries, Entry{top + i, left + j, value})
		}
	}
	return entries
}

// Append adds rows of values below the data, from its first column on, and gives the first one's number.
// Totals move down, and ranges over the data take the new rows in.
func (s *Sheet) Append(rows [][]Value) (first int, err error) {
	m := s.newMove(formula.Rows)
	m.at, m.added = m.data.To+1, len(rows)
	m.pushes = s.footer > 0
	left := 1 + max(0, slices.IndexFunc(s.columns, func(c column) bool { return c.used }))
	if len(rows) == 0 {
		return m.at, nil
	}
	return m.at, s.book.atomically(func() error {
		if err := m.apply(); err != nil {
			return err
		}
		return s.Put(Block(m.at, left, rows))
	})
}

// Put makes all the entries or none. Of two for one cell, the later counts. A cell keeps its style.
// A merged cell that would hide an entry is split.
func (s *Sheet) Put(entries []Entry) error {
	byRow := func(a, b Entry) int { return cmp.Compare(a.Row, b.Row) }
	entries = slices.SortedStableFunc(slices.Values(entries), byRow)
	hiding := s.hiding(entries)
	if copies := s.copiesOf(hiding); len(copies) > 0 {
		entries = append(copies, entries...)
		slices.SortStableFunc(entries, byRow)
	}
	var rows []row
	var written []Entry
	var cells []cell
	after := s.book.tally()
	for len(entries) > 0 {
		r := *s.rowAt(entries[0].Row)
		cells = r.cells(cells)
		before := len(written)
		for ; len(entries) > 0 && entries[0].Row == r.number; entries = entries[1:] {
			c, differs, err := s.enter(entries[0], cells)
			if err != nil {
				return err
			}
			if differs {
				cells, written = with(cells, c), append(written, entries[0])
			}
		}
		if len(written) > before {
			after.add(s.tallyOf(&r), -1)
			r.pack(cells)
			after.add(s.tallyOf(&r), 1)
			rows = append(rows, r)
		}
		if after.dataRows > MaxRows || after.bytes > maxBytes {
			return problem.New(problem.TooLarge, "A workbook holds at most 200,000 rows and 200 MB of values, and that would pass the limit.")
		}
	}
	if len(written) > 0 {
		s.split(hiding)
		s.commit(rows, written)
	}
	return nil
}

// enter gives the cell that an entry makes, and whether it differs from the one among cells.
func (s *Sheet) enter(entry Entry, cells []cell) (c cell, differs bool, err error) {
	if entry.Row < 1 || entry.Row > formula.MaxRow || entry.Column < 1 || entry.Column > formula.MaxColumn {
		return c, false, invalid("A sheet has rows 1 to 1,048,576 and columns A to XFD, and that is outside them.")
	}
	if err := entry.Value.check(); err != nil {
		return c, false, err
	}
	col := s.columnAt(entry.Column)
	old := cell{column: col.id}
	if i, found := find(cells, col.id); found {
		old = cells[i]
	} else if entry.Row > s.header {
		old.style = col.style
	}
	if area, isArray := formula.ParseArea(old.array); old.member || isArray && area.Rows.Len()*area.Columns.Len() > 1 {
		return c, false, invalid("%s is part of an array formula, which cannot be changed in part.", s.address(entry.Row, entry.Column))
	}
	c = s.book.cellOf(entry.Value, col.id, old.style)
	return c, !sameValue(&old, &c), nil
}

func (s *Sheet) commit(rows []row, written []Entry) {
	var fresh []row
	for _, r := range rows {
		if r.id == 0 {
			r.id = s.newRow(r.number).id
			fresh = append(fresh, r)
			continue
		}
		old := s.rowAt(r.number)
		s.tally.add(s.tallyOf(old), -1)
		s.tally.add(s.tallyOf(&r), 1)
		*old = r
	}
	s.changed = true
	changed, tracks := changes{}, s.book.tally().calculatedRows > 0
	for _, entry := range written {
		s.widen(entry.Column)
		if entry.Value != (Value{}) && entry.Row >= s.header {
			s.columns[entry.Column-1].used = true
		}
		if tracks {
			changed.add(s, entry.Row, entry.Column)
		}
	}
	if len(fresh) > 0 {
		s.rows = append(s.rows, fresh...)
		s.reindex()
	}
	// A sheet that is being built may get its title first, or its header last.
	if s.header == 0 || s.added && (written[0].Row < s.header || len(s.rows) <= maxTitleRows && len(fresh) > 0) {
		s.header = s.findHeader()
		s.reindex()
		s.surveyColumns()
	}
	s.syncTables()
	s.book.spread(changed)
}
