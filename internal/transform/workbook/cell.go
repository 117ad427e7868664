package workbook

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

type kind uint8

const (
	kindBlank kind = iota
	kindText
	// kindShared is text from the file's shared strings, which may be rich.
	kindShared
	kindNumber
	// kindDate is a number that its style shows as a date or a time.
	kindDate
	// kindISODate is a date that the file spells out, as strict files do.
	kindISODate
	kindBoolean
	kindError
)

type cell struct {
	column ColumnID
	kind   kind
	style  int
	// stale says that value may no longer be the formula's result.
	stale bool
	// member says that an array formula in another cell fills it.
	member bool
	// value is as a file stores it. shown is set where people see something else.
	value, shown string
	// source is the number of a shared string, or the markup of rich inline text.
	source string
	// array is the area that an array formula fills.
	formula, array string
	// attrs and formulaAttrs are markup that is only handed back.
	attrs, formulaAttrs string
}

func (c *cell) strings() [7]*string {
	return [...]*string{&c.value, &c.shown, &c.source, &c.formula, &c.array, &c.attrs, &c.formulaAttrs}
}

func (c *cell) calculated() bool { return c.formula != "" || c.array != "" || c.member }

func (c *cell) isText() bool { return c.kind == kindText || c.kind == kindShared }

// filled is false of a formula that gave empty text, as those in a template's unused rows do.
func (c *cell) filled() bool {
	return strings.TrimSpace(c.value) != "" || c.stale && c.kind == kindBlank
}

// text is what people and models are shown.
func (c *cell) text() string {
	if c.stale {
		return "=" + cmp.Or(c.formula, "…")
	}
	return cmp.Or(c.shown, c.value)
}

// row holds its cells packed in one string, in the order of their columns' ids. That takes a fraction
// of the memory of structs, versions share it, and an untouched row is known by one comparison.
type row struct {
	id     RowID
	number int
	attrs  string
	packed string
	// stale counts the formulas whose results are unknown.
	stale              int32
	filled, calculated bool
}

const (
	staleBit  = 1 << 4
	memberBit = 1 << 5
)

// pack replaces the row's cells.
func (r *row) pack(cells []cell) {
	var space [512]byte
	out := space[:0]
	for i := range cells {
		c := &cells[i]
		flags, present := byte(c.kind), byte(0)
		if c.stale {
			flags |= staleBit
		}
		if c.member {
			flags |= memberBit
		}
		texts := c.strings()
		for bit, text := range texts {
			if *text != "" {
				present |= 1 << bit
			}
		}
		out = binary.AppendUvarint(binary.AppendUvarint(append(out, flags, present), uint64(c.column)), uint64(c.style))
		for _, text := range texts {
			if *text != "" {
				out = append(binary.AppendUvarint(out, uint64(len(*text))), *text...)
			}
		}
	}
	r.packed = string(out)
	r.sumUp(cells)
}

func (r *row) sumUp(cells []cell) {
	r.filled, r.calculated, r.stale = false, false, 0
	for i := range cells {
		r.filled, r.calculated = r.filled || cells[i].filled(), r.calculated || cells[i].calculated()
		if cells[i].stale {
			r.stale++
		}
	}
}

// cells unpacks the row into space, which a loop passes again to save allocations.
func (r *row) cells(space []cell) []cell {
	space = space[:0]
	for rest := r.packed; rest != ""; {
		space = append(space, cell{})
		rest = space[len(space)-1].unpack(rest)
	}
	return space
}

// cell gives the row's cell in a column, which is blank if it has none.
func (r *row) cell(column ColumnID) cell {
	for rest := r.packed; rest != ""; {
		var c cell
		if rest = c.unpack(rest); c.column == column {
			return c
		}
	}
	return cell{column: column}
}

func (c *cell) unpack(packed string) (rest string) {
	flags, present := packed[0], packed[1]
	c.kind, c.stale, c.member = kind(flags&15), flags&staleBit != 0, flags&memberBit != 0
	column, rest := uvarint(packed[2:])
	c.column = ColumnID(column)
	c.style, rest = uvarint(rest)
	for texts := c.strings(); present != 0; present &= present - 1 {
		var size int
		size, rest = uvarint(rest)
		*texts[bits.TrailingZeros8(present)], rest = rest[:size], rest[size:]
	}
	return rest
}

func uvarint(packed string) (n int, rest string) {
	value, size := binary.Uvarint([]byte(packed[:min(len(packed), binary.MaxVarintLen64)]))
	return int(value), packed[size:]
}

// find gives the place of a column's cell among a row's, or where it belongs.
func find(cells []cell, column ColumnID) (int, bool) {
	return slices.BinarySearchFunc(cells, column, func(c cell, column ColumnID) int { return cmp.Compare(c.column, column) })
}

// cellIn gives a column's cell among a row's, which is blank if there is none.
func cellIn(cells []cell, column ColumnID) cell {
	if i, found := find(cells, column); found {
		return cells[i]
	}
	return cell{column: column}
}

// with puts a cell among a row's, in place of any in its column.
func with(cells []cell, c cell) []cell {
	i, found := find(cells, c.column)
	if found {
		cells[i] = c
		return cells
	}
	return slices.Insert(cells, i, c)
}
