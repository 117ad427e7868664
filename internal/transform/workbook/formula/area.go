// Package formula finds and rewrites the references in spreadsheet formulas. It calculates nothing.
package formula

import (
	"strconv"
	"strings"
)

// The size of a sheet.
const (
	MaxRow    = 1 << 20
	MaxColumn = 1 << 14
)

// Broken stands where a reference has lost its cells.
const Broken = "#REF!"

// Axis is one of a sheet's two directions.
type Axis int

// The axes.
const (
	Rows Axis = iota
	Columns
)

// Max is the number of the last row or column.
func (a Axis) Max() int { return [...]int{MaxRow, MaxColumn}[a] }

// Span is a run of rows or columns, counted from 1. An end is fixed if it has a dollar sign.
type Span struct {
	From, To           int
	FixedFrom, FixedTo bool
	// Whole says that it was left out, as the rows are in A:A.
	Whole bool
}

// Has reports whether n is in the span.
func (s Span) Has(n int) bool { return s.From <= n && n <= s.To }

// Len counts its rows or columns.
func (s Span) Len() int { return s.To - s.From + 1 }

// Area is a rectangle of cells. Range says that it has two corners, even if they are the same.
type Area struct {
	Rows, Columns Span
	Range         bool
}

// Cell is the area of one cell.
func Cell(row, column int) Area {
	return Area{Rows: Span{From: row, To: row}, Columns: Span{From: column, To: column}}
}

// Along gives the area's span on one axis.
func (a *Area) Along(axis Axis) *Span {
	if axis == Rows {
		return &a.Rows
	}
	return &a.Columns
}

// Letter names a column: 1 is A and 27 is AA.
func Letter(column int) string {
	if column <= 26 {
		return string(rune('A' + column - 1))
	}
	return Letter((column-1)/26) + Letter((column-1)%26+1)
}

// ColumnNumber is the reverse of Letter, in either case. It gives 0 for anything else.
func ColumnNumber(letters string) int {
	n := 0
	for _, letter := range []byte(letters) {
		if n = n*26 + int(letter|0x20-'a') + 1; !isLetter(letter) || n > MaxColumn {
			return 0
		}
	}
	return n
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// corner has 0 for a part that is left out.
type corner struct {
	row, column           int
	fixedRow, fixedColumn bool
}

func parseCorner(text string) (c corner, ok bool) {
	rest, fixed := strings.CutPrefix(text, "$")
	letters := 0
	for letters < len(rest) && isLetter(rest[letters]) {
		letters++
	}
	if letters > 0 {
		if c.column, c.fixedColumn = ColumnNumber(rest[:letters]), fixed; c.column == 0 || letters == len(rest) {
			return c, c.column > 0
		}
		rest, fixed = strings.CutPrefix(rest[letters:], "$")
	}
	if rest == "" || !isDigit(rest[0]) {
		return c, false
	}
	row, err := strconv.Atoi(rest)
	c.row, c.fixedRow = row, fixed
	return c, err == nil && row >= 1 && row <= MaxRow
}

// ParseArea reads B2, $B$2:C9, B:C or 2:9.
func ParseArea(text string) (Area, bool) {
	first, second, isRange := strings.Cut(text, ":")
	from, ok := parseCorner(first)
	to := from
	if ok && isRange {
		to, ok = parseCorner(second)
	}
	if !ok || (from.row == 0) != (to.row == 0) || (from.column == 0) != (to.column == 0) || !isRange && from.row*from.column == 0 {
		return Area{}, false
	}
	return Area{
		Rows:    Span{From: from.row, To: to.row, FixedFrom: from.fixedRow, FixedTo: to.fixedRow}.ordered(Rows),
		Columns: Span{From: from.column, To: to.column, FixedFrom: from.fixedColumn, FixedTo: to.fixedColumn}.ordered(Columns),
		Range:   isRange,
	}, true
}

func (s Span) ordered(axis Axis) Span {
	switch {
	case s.From == 0:
		return Span{From: 1, To: axis.Max(), Whole: true}
	case s.From > s.To:
		return Span{From: s.To, To: s.From, FixedFrom: s.FixedTo, FixedTo: s.FixedFrom}
	}
	return s
}

func (a Area) String() string {
	corner := func(row, column int, fixedRow, fixedColumn bool) (text string) {
		if !a.Columns.Whole {
			text = dollar(fixedColumn) + Letter(column)
		}
		if !a.Rows.Whole {
			text += dollar(fixedRow) + strconv.Itoa(row)
		}
		return text
	}
	text := corner(a.Rows.From, a.Columns.From, a.Rows.FixedFrom, a.Columns.FixedFrom)
	if a.Range || a.Rows.Len() > 1 || a.Columns.Len() > 1 {
		text += ":" + corner(a.Rows.To, a.Columns.To, a.Rows.FixedTo, a.Columns.FixedTo)
	}
	return text
}

func dollar(fixed bool) string {
	if fixed {
		return "$"
	}
	return ""
}

// Shift moves the ends that are not fixed, as copying a formula does. It fails if one leaves the sheet.
func (s Span) Shift(axis Axis, by int) (Span, bool) {
	if s.Whole {
		return s, true
	}
	if !s.FixedFrom {
		s.From += by
	}
	if !s.FixedTo {
		s.To += by
	}
	if min(s.From, s.To) < 1 || max(s.From, s.To) > axis.Max() {
		return s, false
	}
	return s.ordered(axis), true
}

// Rewrite gives the formula with each reference's area as change leaves it, or broken if change returns false.
// refs is what Scan gave for the formula.
func Rewrite(formula string, refs []Ref, change func(*Ref) bool) string {
	var out strings.Builder
	done := 0
	for _, ref := range refs {
		if ref.Kind != Cells {
			continue
		}
		was, text := ref.Area, Broken
		if change(&ref) {
			if ref.Area == was {
				continue
			}
			text = ref.Area.String()
		}
		out.WriteString(formula[done:ref.start] + text)
		done = ref.end
	}
	return out.String() + formula[done:]
}

// Copy gives the formula as it would be if it were copied some rows down and some columns to the right.
func Copy(formula string, refs []Ref, down, right int) string {
	return Rewrite(formula, refs, func(ref *Ref) bool {
		rows, rowsFit := ref.Area.Rows.Shift(Rows, down)
		columns, columnsFit := ref.Area.Columns.Shift(Columns, right)
		ref.Area.Rows, ref.Area.Columns = rows, columns
		return rowsFit && columnsFit
	})
}
