package workbook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"glassbox/internal/transform/workbook/formula"
)

// table is an area that Excel has formatted as a table. Excel calls the file damaged
// unless the table's own list of names matches the cells of its header.
type table struct {
	name string
	// anchor is the index of the anchor that has its area.
	anchor int
	headed bool
	totals int
	fields []field
}

type field struct {
	column ColumnID
	name   string
}

func readTable(at site, index int) table {
	t := table{
		name: cmp.Or(at.node.Attr("displayName"), at.node.Attr("name")), anchor: index,
		headed: at.node.Attr("headerRowCount") != "0", totals: number(at.node.Attr("totalsRowCount")),
	}
	area, _ := formula.ParseArea(at.text)
	for node := range at.node.Child("tableColumns").All("tableColumn") {
		t.fields = append(t.fields, field{ColumnID(area.Columns.From + len(t.fields)), unescapeText(node.Attr("name"))})
	}
	return t
}

func (w *Workbook) areaOf(t table) formula.Area {
	area, _ := formula.ParseArea(w.anchors[t.anchor].text)
	return area
}

func (s *Sheet) tables() (tables []*table) {
	for i := range s.book.tables {
		if t := &s.book.tables[i]; s.book.anchors[t.anchor].sheet == s.index {
			tables = append(tables, t)
		}
	}
	return tables
}

// leastRows is how many rows the table in an area must keep.
func (w *Workbook) leastRows(s *Sheet, area formula.Area) int {
	for _, t := range s.tables() {
		if w.areaOf(*t) == area && t.headed {
			return 2 + t.totals
		}
	}
	return 1
}

// besideTable reports whether another table than the one in an area would lose some of its rows with it.
func (m *move) besideTable(area formula.Area) bool {
	return slices.ContainsFunc(m.sheet.tables(), func(t *table) bool {
		other := m.sheet.book.areaOf(*t)
		i, _ := slices.BinarySearch(m.removed, max(area.Rows.From, other.Rows.From))
		return other != area && i < len(m.removed) && m.removed[i] <= min(area.Rows.To, other.Rows.To)
	})
}

// syncTables makes each table's fields those of its header, and that header unique text, as Excel does.
func (s *Sheet) syncTables() {
	for _, t := range s.tables() {
		area := s.book.areaOf(*t)
		s.widen(area.Columns.To)
		was := map[ColumnID]string{}
		for _, f := range t.fields {
			was[f.column] = f.name
		}
		header := s.rowAt(area.Rows.From)
		cells := header.cells(nil)
		taken, renamed := map[string]bool{}, map[string]string{}
		var fields []field
		for position := area.Columns.From; position <= area.Columns.To; position++ {
			c := cellIn(cells, s.columns[position-1].id)
			base := was[c.column]
			if t.headed && header.id != 0 {
				base = c.text()
			}
			base = cmp.Or(base, fmt.Sprintf("Column%d", len(fields)+1))
			name := base
			for n := 2; taken[strings.ToLower(name)]; n++ {
				name = fmt.Sprint(base, n)
			}
			taken[strings.ToLower(name)] = true
			fields = append(fields, field{c.column, name})
			if old, had := was[c.column]; had && old != name {
				renamed[strings.ToLower(escapeText(old))] = escapeText(name)
			}
			if t.headed && header.id != 0 && name != was[c.column] && (!c.isText() || c.value != name) {
				cells = with(cells, cell{column: c.column, style: c.style, kind: kindText, value: name})
				s.repack(header, cells)
			}
		}
		if t.fields = fields; len(renamed) > 0 {
			s.renameFields(t.name, renamed)
		}
	}
}

// renameFields rewrites references like Sales[Price] throughout the workbook.
func (s *Sheet) renameFields(tableName string, renamed map[string]string) {
	rewrite := func(text string, home int) string {
		if !strings.Contains(text, "[") {
			return text
		}
		return formula.RenameFields(text, func(table, field string) string {
			if strings.EqualFold(table, tableName) || table == "" && home == s.index {
				return cmp.Or(renamed[strings.ToLower(field)], field)
			}
			return field
		})
	}
	for i := range s.book.anchors {
		a := &s.book.anchors[i]
		a.text = rewrite(a.text, a.sheet)
	}
	for _, sheet := range s.book.sheets {
		sheet.editFormulas(func(_ *row, c *cell) bool {
			was := c.formula
			c.formula = rewrite(was, sheet.index)
			return c.formula != was
		})
	}
}

// fieldPosition gives the position of a table's column, or 0.
func (s *Sheet) fieldPosition(t *table, name string) int {
	i := slices.IndexFunc(t.fields, func(f field) bool { return strings.EqualFold(f.name, name) })
	if i < 0 {
		return 0
	}
	return s.position[t.fields[i].column]
}
