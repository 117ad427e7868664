package workbook

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"glassbox/internal/transform/workbook/formula"
	"glassbox/internal/transform/workbook/xmltree"
)

// maxFormula is well above the 8,192 characters that Excel allows.
const maxFormula = 64 << 10

// rowReader reads the rows of one sheet, as they stream past.
type rowReader struct {
	*xlsxReader
	sheet          *Sheet
	previous       int
	cells          []cell
	sharedFormulas map[string]sharedFormula
	// arrayEnds has, for a column, the last row that an array formula fills.
	arrayEnds map[int]int
}

// sharedFormula is written once, and stands for copies in other cells. Each gets its own, so that it can move alone.
type sharedFormula struct {
	text        string
	refs        []formula.Ref
	row, column int
}

func (r *rowReader) read(node *xmltree.Node) error {
	if node.Name != "row" {
		return nil
	}
	r.previous = cmp.Or(number(node.Attr("r")), r.previous+1)
	if r.previous > formula.MaxRow {
		return fmt.Errorf("row %d is past the last", r.previous)
	}
	r.cells = r.cells[:0]
	position := 0
	for child := range node.All("c") {
		if position++; child.Attr("r") != "" {
			position = formula.ColumnNumber(strings.TrimRight(child.Attr("r"), "0123456789"))
		}
		if position == 0 || position > formula.MaxColumn {
			return fmt.Errorf("row %d has a cell at %q", r.previous, child.Attr("r"))
		}
		c, err := r.cell(child, position)
		if err != nil {
			return err
		}
		// Shared strings and formulas can make even one row far larger than the file.
		if r.room -= 8 + len(c.value) + len(c.shown) + len(c.source) + len(c.formula) + len(c.attrs) + len(c.formulaAttrs); r.room < 0 {
			return errTooMuch
		}
		r.sheet.widen(position)
		r.cells = with(r.cells, c)
	}
	attrs := node.AttrMarkup("r", "spans")
	if len(r.cells) == 0 && attrs == "" {
		return nil
	}
	if r.room -= 64 + len(attrs); r.room < 0 {
		return errTooMuch
	}
	read := r.sheet.newRow(r.previous)
	read.attrs = attrs
	read.pack(r.cells)
	r.sheet.rows = append(r.sheet.rows, read)
	r.hiddenCells = r.hiddenCells || node.Is("hidden") && read.filled
	return nil
}

func (r *rowReader) cell(node *xmltree.Node, position int) (cell, error) {
	c := cell{column: ColumnID(position), style: number(node.Attr("s")), attrs: node.AttrMarkup("r", "s", "t")}
	saved, inline := node.Child("v"), node.Child("is")
	switch kind := node.Attr("t"); {
	case inline != nil:
		if c.kind, c.value = kindText, richText(inline); len(inline.Children) != 1 || inline.Child("t") == nil {
			c.source = inline.Markup()
		}
	case saved == nil:
	case kind == "str" || kind == "inlineStr":
		c.kind, c.value = kindText, unescapeText(saved.Text)
	case strings.TrimSpace(saved.Text) == "":
	case kind == "s":
		index, err := strconv.Atoi(strings.TrimSpace(saved.Text))
		if err != nil || index < 0 || index >= len(r.shared) {
			return c, fmt.Errorf("row %d has the unknown string %q", r.previous, saved.Text)
		}
		c.kind, c.value, c.source = kindShared, r.shared[index], strconv.Itoa(index)
	case kind == "b":
		c.kind, c.value = kindBoolean, strings.ToUpper(strconv.FormatBool(saved.Text == "1" || saved.Text == "true"))
	case kind == "e":
		c.kind, c.value = kindError, saved.Text
	case kind == "d":
		c.kind, c.value = kindISODate, saved.Text
		c.shown = strings.TrimSpace(strings.TrimSuffix(strings.Replace(strings.TrimSuffix(saved.Text, "Z"), "T", " ", 1), " 00:00:00"))
	default:
		c.value = strings.TrimSpace(saved.Text)
		r.book.show(&c)
	}

	c.member = r.arrayEnds[position] >= r.previous
	if f := node.Child("f"); f != nil {
		if err := r.formula(&c, f, position); err != nil {
			return c, err
		}
	}
	if c.calculated() && (c.kind == kindBlank || r.placeholders && c.value == "0") {
		c.stale = true
	}
	return c, nil
}

func (r *rowReader) formula(c *cell, f *xmltree.Node, position int) error {
	if len(f.Text) > maxFormula {
		return fmt.Errorf("row %d has a formula of %d bytes", r.previous, len(f.Text))
	}
	c.formula, c.formulaAttrs = f.Text, f.AttrMarkup("ref", "si")
	switch f.Attr("t") {
	case "shared":
		c.formulaAttrs = f.AttrMarkup("ref", "si", "t")
		first, known := r.sharedFormulas[f.Attr("si")]
		switch {
		case f.Text != "" && (!known || f.Attr("ref") != ""):
			r.sharedFormulas[f.Attr("si")] = sharedFormula{f.Text, formula.Scan(f.Text), r.previous, position}
		case f.Text == "" && known:
			c.formula = formula.Copy(first.text, first.refs, r.previous-first.row, position-first.column)
		case f.Text == "":
			return fmt.Errorf("row %d shares a formula that is missing", r.previous)
		}
	case "array", "dataTable":
		area, ok := formula.ParseArea(f.Attr("ref"))
		if !ok || area.Rows.From != r.previous || area.Columns.From != position {
			area = formula.Cell(r.previous, position)
		}
		c.array, c.member = area.String(), false
		for column := area.Columns.From; column <= area.Columns.To; column++ {
			r.arrayEnds[column] = area.Rows.To
		}
		r.room -= 16 * area.Columns.Len()
	}
	return nil
}

// richText gives a string's text, without its runs' fonts or the hints on how to pronounce it.
func richText(item *xmltree.Node) string {
	var text strings.Builder
	for child := range item.All("") {
		if child.Name == "r" {
			child = child.Child("t")
		}
		if child != nil && child.Name == "t" {
			text.WriteString(child.Text)
		}
	}
	return unescapeText(text.String())
}

// escapedRunes is how Office writes characters that XML can't hold. Some programs write an emoji so too, in two halves.
var escapedRunes = regexp.MustCompile(`(?:_x[0-9A-Fa-f]{4}_)+`)

func unescapeText(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedRunes.ReplaceAllStringFunc(text, func(escaped string) string {
		var units []uint16
		for ; escaped != ""; escaped = escaped[7:] {
			// Postgres holds no NUL, and a cell's text ends up in prompts and results.
			if code, _ := strconv.ParseUint(escaped[2:6], 16, 16); code != 0 {
				units = append(units, uint16(code))
			}
		}
		return string(utf16.Decode(units))
	})
}

func inXML(r rune) bool { return r >= ' ' && r != 0xFFFE && r != 0xFFFF || r == '\t' || r == '\n' }

func escapeText(text string) string {
	if !strings.Contains(text, "_x") && !strings.ContainsFunc(text, func(r rune) bool { return !inXML(r) }) {
		return text
	}
	var out strings.Builder
	for i, r := range text {
		if !inXML(r) || r == '_' && escapedRunes.MatchString(text[i:min(len(text), i+7)]) {
			fmt.Fprintf(&out, "_x%04X_", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
