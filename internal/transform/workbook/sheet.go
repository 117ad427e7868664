package workbook

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"glassbox/internal/transform/workbook/formula"
)

// RowID and ColumnID identify a row and a column of one sheet in every version, wherever they move.
type (
	RowID    int
	ColumnID int
)

// Sheet is a header row and the data rows below it, perhaps with titles above and totals beneath.
type Sheet struct {
	book   *Workbook
	index  int
	name   string
	hidden bool
	// part is its place in the XLSX file, and rowsFrom and rowsTo that of its rows in the part.
	part             string
	rowsFrom, rowsTo int64
	// added says that no file had it, changed that its cells differ from the file's, and moved that some have moved.
	added, changed, moved bool
	// queried says that a query fills a table on it, and so decides that table's columns.
	queried bool

	// columns reaches to the last that has a cell. A column of the file has its number there for an id.
	columns []column
	// beyond is the id of the next column to the right. inserted counts those that got ids past the file's.
	beyond   ColumnID
	inserted int
	// rows leaves out those that have neither cells nor a style.
	rows    []row
	lastRow RowID
	// header is the header row's number, and footer that of the first totals row. Either may be 0.
	header, footer int

	// The rest follows from the above.

	// rowIndex has, for each id, 1 more than its row's index, or 0.
	rowIndex []int32
	position map[ColumnID]int
	tally    tally
	merges   []merge
}

type column struct {
	id ColumnID
	// style is for its new cells.
	style int
	// used says that it has had a header or data, and added that a tool made it.
	used, added bool
}

type tally struct{ dataRows, calculatedRows, stale, bytes int }

func (t *tally) add(other tally, sign int) {
	t.dataRows += sign * other.dataRows
	t.calculatedRows += sign * other.calculatedRows
	t.stale += sign * other.stale
	t.bytes += sign * other.bytes
}

func (s *Sheet) tallyOf(r *row) tally {
	const overhead = 64
	t := tally{stale: int(r.stale), bytes: overhead + len(r.packed) + len(r.attrs)}
	if s.isData(r) {
		t.dataRows = 1
	}
	if r.calculated {
		t.calculatedRows = 1
	}
	return t
}

func (w *Workbook) newSheet(name string) *Sheet {
	s := &Sheet{book: w, index: len(w.sheets), name: name, beyond: 1}
	s.reindex()
	w.sheets = append(w.sheets, s)
	return s
}

// reindex follows any change to the order of rows or columns, or to the header or footer.
func (s *Sheet) reindex() {
	slices.SortStableFunc(s.rows, func(a, b row) int { return cmp.Compare(a.number, b.number) })
	s.rowIndex, s.position, s.tally = make([]int32, s.lastRow+1), make(map[ColumnID]int, len(s.columns)), tally{}
	for i := range s.rows {
		s.rowIndex[s.rows[i].id] = int32(i + 1)
		s.tally.add(s.tallyOf(&s.rows[i]), 1)
	}
	for i, c := range s.columns {
		s.position[c.id] = i + 1
	}
	s.merges = s.findMerges()
}

func (s *Sheet) indexOf(id RowID) (index int, found bool) {
	if id < 0 || int(id) >= len(s.rowIndex) {
		return 0, false
	}
	return int(s.rowIndex[id]) - 1, s.rowIndex[id] > 0
}

func (s *Sheet) newRow(number int) row {
	s.lastRow++
	return row{id: s.lastRow, number: number}
}

// repack replaces the cells of one of the sheet's rows.
func (s *Sheet) repack(r *row, cells []cell) {
	s.tally.add(s.tallyOf(r), -1)
	r.pack(cells)
	s.tally.add(s.tallyOf(r), 1)
	s.changed = true
}

// columnAt gives the column at a position, even one past the last that has cells.
func (s *Sheet) columnAt(position int) column {
	if position <= len(s.columns) {
		return s.columns[position-1]
	}
	id := s.beyond + ColumnID(position-len(s.columns)-1)
	if id > formula.MaxColumn {
		// Dropping columns makes room for more than the file had. Even ids keep clear of inserted columns.
		id *= 2
	}
	return column{id: id}
}

func (s *Sheet) widen(width int) {
	for len(s.columns) < width {
		next := s.columnAt(len(s.columns) + 1)
		s.columns = append(s.columns, next)
		s.position[next.id] = len(s.columns)
		s.beyond++
	}
}

// search gives the index of the first row whose number is at least this.
func (s *Sheet) search(number int) (int, bool) {
	return slices.BinarySearchFunc(s.rows, number, func(r row, number int) int { return cmp.Compare(r.number, number) })
}

// rowAt gives the row of a number, which is empty and has no id if the sheet lacks it.
func (s *Sheet) rowAt(number int) *row {
	if i, found := s.search(number); found {
		return &s.rows[i]
	}
	return &row{number: number}
}

func (s *Sheet) isData(r *row) bool {
	return r.filled && r.number > s.header && (s.footer == 0 || r.number < s.footer)
}

func (s *Sheet) dataRows() iter.Seq[*row] {
	return func(yield func(*row) bool) {
		for i := range s.rows {
			if s.isData(&s.rows[i]) && !yield(&s.rows[i]) {
				return
			}
		}
	}
}

// dataSpan reaches from the first data row to the last. Without any, it is empty and just below the header.
func (s *Sheet) dataSpan() formula.Span {
	span := formula.Span{From: s.header + 1, To: s.header}
	for r := range s.dataRows() {
		if span.To == s.header {
			span.From = r.number
		}
		span.To = r.number
	}
	return span
}

func (s *Sheet) address(number, position int) string {
	return s.name + "!" + formula.Letter(position) + strconv.Itoa(number)
}

// Name is the name on the sheet's tab.
func (s *Sheet) Name() string { return s.name }

// DataRows counts the rows that Rows lists.
func (s *Sheet) DataRows() int { return s.tally.dataRows }

// Rows lists the data rows in order: no title, header, totals or empty row.
func (s *Sheet) Rows() []RowID {
	ids := make([]RowID, 0, s.tally.dataRows)
	for r := range s.dataRows() {
		ids = append(ids, r.id)
	}
	return ids
}

// RowNumber is the number that a spreadsheet program shows beside a row, or 0 if the row is gone.
func (s *Sheet) RowNumber(id RowID) int {
	if i, found := s.indexOf(id); found {
		return s.rows[i].number
	}
	return 0
}

// Text gives a cell as it is shown: a date as 2024-01-31, and a formula as its result or, if that is unknown, as =B2*C2.
func (s *Sheet) Text(id RowID, column ColumnID) string {
	i, found := s.indexOf(id)
	if !found {
		return ""
	}
	c := s.seen(&s.rows[i], s.rows[i].cell(column))
	return c.text()
}

// Column is a column as it is now. Name is its header, which may be blank or the same as another's.
type Column struct {
	ID           ColumnID
	Letter, Name string
}

// Label is the column's name, or "Column C" if it has none.
func (c Column) Label() string { return cmp.Or(c.Name, "Column "+c.Letter) }

// Number is the column's position, counted from 1.
func (c Column) Number() int { return formula.ColumnNumber(c.Letter) }

func (c Column) String() string { return c.Letter + " " + quote(c.Name) }

// Columns lists the columns that have a header or data.
func (s *Sheet) Columns() []Column {
	var columns []Column
	headers := s.rowAt(s.header).cells(nil)
	for i, c := range s.columns {
		if c.used {
			columns = append(columns, s.describe(i+1, headers))
		}
	}
	return columns
}

func (s *Sheet) describe(position int, headers []cell) Column {
	header := cellIn(headers, s.columnAt(position).id)
	return Column{ID: header.column, Letter: formula.Letter(position), Name: strings.TrimSpace(header.text())}
}

// Column finds a column by its header or, failing that, its letter.
func (s *Sheet) Column(nameOrLetter string) (Column, error) {
	if strings.TrimSpace(nameOrLetter) == "" {
		return Column{}, invalid("Name a column, by its header or its letter.")
	}
	columns := s.Columns()
	for _, matches := range []func(Column) bool{
		func(c Column) bool { return c.Name == nameOrLetter },
		func(c Column) bool { return sameName(c.Name, nameOrLetter) },
		func(c Column) bool { return sameName(c.Letter, nameOrLetter) || sameName(c.Label(), nameOrLetter) },
	} {
		switch found := slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return !matches(c) }); {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return Column{}, invalid("More than one column is called %s: %s. Use the letter of the one that you mean.", quote(nameOrLetter), listColumns(found))
		}
	}
	return Column{}, invalid("The sheet %s has no column %s. Its columns are: %s.", quote(s.name), quote(nameOrLetter), cmp.Or(listColumns(columns), "none yet"))
}

func (s *Sheet) columnsNamed(names []string) ([]Column, error) {
	var columns []Column
	for _, name := range names {
		c, err := s.Column(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
	}
	return columns, nil
}

func listColumns(columns []Column) string {
	var items []string
	for _, c := range columns {
		items = append(items, c.String())
	}
	return list(items)
}
