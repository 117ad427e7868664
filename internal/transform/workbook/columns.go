package workbook

import (
	"slices"
	"strings"

	"glassbox/internal/problem"
	"glassbox/internal/transform/workbook/formula"
)

// maxHeaderLength is the longest name that Excel allows a table's column.
const maxHeaderLength = 255

// checkHeader refuses a name that a column other than except has.
func (s *Sheet) checkHeader(name string, except ColumnID) error {
	if name == "" || length(name) > maxHeaderLength {
		return invalid("A column's name has 1 to %d characters.", maxHeaderLength)
	}
	for _, c := range s.Columns() {
		if c.ID != except && sameName(c.Name, name) {
			return invalid("Column %s is already called %s. Use it, or pick another name.", c.Letter, quote(c.Name))
		}
	}
	return nil
}

// AddColumn adds a column before another, or after the last if before is "".
func (s *Sheet) AddColumn(name, before string) (Column, error) {
	name = strings.TrimSpace(name)
	if err := s.checkHeader(name, 0); err != nil {
		return Column{}, err
	}
	m := s.newMove(formula.Columns)
	m.at, m.added = s.freeColumn(), 1
	neighbour := max(1, m.at-1)
	if before != "" {
		next, err := s.Column(before)
		if err != nil {
			return Column{}, err
		}
		m.at, m.pushes, neighbour = next.Number(), true, next.Number()
	}
	if m.at > formula.MaxColumn || m.pushes && len(s.columns) == formula.MaxColumn {
		return Column{}, problem.New(problem.TooLarge, "The sheet %s has cells in its last column, XFD, so there is no room there for another.", quote(s.name))
	}
	style := s.rowAt(s.header).cell(s.columnAt(neighbour).id).style

	err := s.book.atomically(func() error {
		if err := m.apply(); err != nil {
			return err
		}
		s.widen(m.at)
		s.header = max(1, s.header)
		added := &s.columns[m.at-1]
		added.added, added.style = true, 0
		if header := s.rowAt(s.header); header.id != 0 {
			s.repack(header, with(header.cells(nil), cell{column: added.id, style: style}))
		}
		return s.Put([]Entry{{s.header, m.at, Text(name)}})
	})
	if err != nil {
		return Column{}, err
	}
	return s.describe(m.at, s.rowAt(s.header).cells(nil)), nil
}

// freeColumn is the first unused column after the last header. A stray cell far to the right is no part of the table.
func (s *Sheet) freeColumn() int {
	position := 1
	for _, c := range s.Columns() {
		if c.Name != "" {
			position = c.Number()
		}
	}
	for s.columnAt(position).used {
		position++
	}
	return position
}

// RenameColumn changes a column's header.
func (s *Sheet) RenameColumn(nameOrLetter, name string) (Column, error) {
	c, err := s.Column(nameOrLetter)
	if err != nil {
		return Column{}, err
	}
	c.Name = strings.TrimSpace(name)
	if err := s.checkHeader(c.Name, c.ID); err != nil {
		return Column{}, err
	}
	return c, s.Put([]Entry{{s.header, c.Number(), Text(c.Name)}})
}

// DropColumns removes columns together, so that a formula can go with the cells that it uses.
func (s *Sheet) DropColumns(namesOrLetters []string) error {
	columns, err := s.columnsNamed(namesOrLetters)
	switch {
	case err != nil:
		return err
	case len(columns) == 0:
		return invalid("Name at least one column to drop.")
	case len(columns) == len(s.Columns()):
		return invalid("A sheet must keep at least one column.")
	}
	m := s.newMove(formula.Columns)
	for _, c := range columns {
		m.removed = append(m.removed, c.Number())
	}
	slices.Sort(m.removed)
	if err := m.apply(); err != nil {
		return err
	}
	s.syncTables()
	return nil
}
