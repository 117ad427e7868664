package workbook

import (
	"slices"
	"strconv"
	"strings"

	"glassbox/internal/transform/workbook/formula"
	"glassbox/internal/transform/workbook/xmltree"
)

// The bounds of a new column's width, in characters.
const (
	leastWidth = 10
	mostWidth  = 50
)

// fillIn gives a worksheet element, from which the rows have been left out, this sheet's rows and columns.
func (s *Sheet) fillIn(root *xmltree.Node) {
	if dimension := root.Child("dimension"); dimension != nil {
		area := formula.Cell(1, 1)
		if len(s.rows) > 0 {
			area.Rows.To, area.Columns.To = s.rows[len(s.rows)-1].number, max(1, len(s.columns))
		}
		dimension.Set("ref", area.String())
	}
	if s.moved {
		root.Child("sortState").Remove()
	}
	s.fillInColumns(root)
	data := root.Child("sheetData")
	data.Stream = func(out xmltree.Writer) { s.writeRows(out, data.Tag("")) }
}

// fillInColumns moves each column's width and style with it, and fits new columns to their contents.
func (s *Sheet) fillInColumns(root *xmltree.Node) {
	original := columnNodes(root, formula.MaxColumn)
	for list := range root.All("cols") {
		list.Remove()
	}
	list, widths := root.New("cols"), s.widths()
	var previous *xmltree.Node
	for position := 1; position <= formula.MaxColumn; position++ {
		var node *xmltree.Node
		if c := s.columnAt(position); c.added || c.used && s.part == "" {
			node = root.New("col", "width", strconv.Itoa(min(max(widths[c.id]+2, leastWidth), mostWidth)), "customWidth", "1")
		} else if c.id <= formula.MaxColumn {
			node = original[c.id-1]
		}
		if node != nil && node != previous {
			list.Add("col").Attrs = slices.Clone(node.Attrs)
			list.Children[len(list.Children)-1].Set("min", strconv.Itoa(position))
		}
		if previous = node; node != nil {
			list.Children[len(list.Children)-1].Set("max", strconv.Itoa(position))
		}
	}
	if len(list.Children) > 0 {
		root.Children = slices.Insert(root.Children, slices.Index(root.Children, root.Child("sheetData")), list)
	}
}

// widths gives the length of the longest text among each column's first cells.
func (s *Sheet) widths() map[ColumnID]int {
	widths := map[ColumnID]int{}
	start, _ := s.search(s.header)
	for _, r := range s.rows[start:min(len(s.rows), start+sampleRows)] {
		for _, c := range r.cells(nil) {
			widths[c.column] = max(widths[c.column], length(c.text()))
		}
	}
	return widths
}

// writeRows starts each tag's name with ns, which is a prefix and a colon or is empty.
func (s *Sheet) writeRows(out xmltree.Writer, ns string) {
	letters := make(map[ColumnID]string, len(s.columns))
	for i, c := range s.columns {
		letters[c.id] = formula.Letter(i + 1)
	}
	var cells []cell
	for i := range s.rows {
		r := &s.rows[i]
		number := strconv.Itoa(r.number)
		out.Put("<", ns, `row r="`, number, `"`, r.attrs, ">")
		cells = s.inOrder(r.cells(cells))
		for j := range cells {
			out.Put("<", ns, `c r="`, letters[cells[j].column], number, `"`)
			cells[j].write(out, ns)
			out.Put("</", ns, "c>")
		}
		out.Put("</", ns, "row>")
	}
}

// write goes on from the cell's address. Only a formula that the file had is ever written as one.
func (c *cell) write(out xmltree.Writer, ns string) {
	if c.style != 0 {
		out.Put(` s="`, strconv.Itoa(c.style), `"`)
	}
	kind, value := c.stored()
	if kind != "" {
		out.Put(` t="`, kind, `"`)
	}
	out.Put(c.attrs, ">")
	if c.formula != "" || c.array != "" {
		out.Put("<", ns, "f", c.formulaAttrs)
		if c.array != "" {
			out.Put(` ref="`, c.array, `"`)
		}
		out.Put(">", xmltree.Escape(c.formula), "</", ns, "f>")
	}
	switch {
	case kind == "inlineStr" && c.source != "":
		out.Put(c.source)
	case kind == "inlineStr":
		out.Put("<", ns, "is><", ns, "t")
		if strings.TrimSpace(value) != value || strings.Contains(value, "\n") {
			out.Put(` xml:space="preserve"`)
		}
		out.Put(">", xmltree.Escape(value), "</", ns, "t></", ns, "is>")
	case kind != "" || value != "":
		out.Put("<", ns, "v>", xmltree.Escape(value), "</", ns, "v>")
	}
}

// stored gives the cell's type and value as a file has them. A stale result is left out.
func (c *cell) stored() (kind, value string) {
	switch {
	case c.stale:
		return "", ""
	case c.kind == kindShared:
		return "s", c.source
	case c.kind == kindText && c.calculated():
		return "str", escapeText(c.value)
	case c.kind == kindText:
		return "inlineStr", escapeText(c.value)
	case c.kind == kindBoolean && c.value == "TRUE":
		return "b", "1"
	case c.kind == kindBoolean:
		return "b", "0"
	case c.kind == kindError:
		return "e", c.value
	case c.kind == kindISODate:
		return "d", c.value
	}
	return "", c.value
}
