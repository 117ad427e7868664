package document

import (
	"slices"
	"strings"
)

const (
	// maxRowPassages is the most that a row of data is taken to hold.
	maxRowPassages = 2000
	// maxColumns is how far cells are kept in their columns. Any after that follow one another.
	maxColumns    = 256
	maxTableDepth = 64
)

// proseTable is a table being written. Tables also lay out whole pages, so a row waits until it is
// known to be data: one that holds a table, code or a heading with text under it is written as passages.
type proseTable struct {
	// header is the table's first row and its rule, once they are written.
	header string
	// interrupted says that passages came after the last row, so the header is due again.
	interrupted bool

	cells    [][]passage
	passages int
	// starts counts the cells that began in this row, which leaves out those that only fill a span.
	starts int
	inCell bool
	layout bool
	// row counts rows, and coveredUntil has for each column the row at which a tall cell has ended.
	row          int
	coveredUntil []int
	// padding is the columns that the last cell spans beyond its first.
	padding int
	// unopened counts the tables inside this one that are past maxTableDepth.
	unopened int
}

func (p *prose) table() *proseTable {
	if len(p.tables) == 0 {
		return nil
	}
	return p.tables[len(p.tables)-1]
}

func (p *prose) startTable() {
	if outer := p.table(); outer != nil {
		p.asLayout(outer)
		if len(p.tables) == maxTableDepth {
			outer.unopened++
			return
		}
	}
	p.tables = append(p.tables, &proseTable{})
}

func (p *prose) endTable() {
	switch table := p.table(); {
	case table == nil:
	case table.unopened > 0:
		table.unopened--
	default:
		p.endRow()
		p.tables = p.tables[:len(p.tables)-1]
	}
}

// startCell begins a cell that spans so many columns and rows.
func (p *prose) startCell(columns, rows int) {
	t := p.table()
	if t == nil {
		return
	}
	covered := func(column int) bool { return column < len(t.coveredUntil) && t.coveredUntil[column] > t.row }
	for ; len(t.cells) < maxColumns && (t.padding > 0 || covered(len(t.cells))); t.padding-- {
		t.cells = append(t.cells, nil)
	}
	column := len(t.cells)
	columns = min(max(columns, 1), maxColumns)
	if rows > 1 && column < maxColumns {
		t.coveredUntil = append(t.coveredUntil, make([]int, max(column+columns-len(t.coveredUntil), 0))...)
		for i := range columns {
			t.coveredUntil[column+i] = t.row + min(rows, 1<<16)
		}
	}
	t.inCell, t.padding = true, columns-1
	t.starts++
	if t.cells = append(t.cells, nil); t.layout || len(t.cells) > maxRowPassages {
		p.asLayout(t)
	}
}

// widenCell says, after a cell has begun, how many columns it spans.
func (p *prose) widenCell(columns int) {
	if t := p.table(); t != nil {
		t.padding = min(max(columns, 1), maxColumns) - 1
	}
}

func (p *prose) addToCell(t *proseTable, block passage) {
	cell := &t.cells[len(t.cells)-1]
	underHeading := len(*cell) > 0 && (*cell)[len(*cell)-1].level > 0 && block.level == 0
	*cell = append(*cell, block)
	if t.passages++; underHeading || block.code && strings.Contains(strings.TrimSpace(block.text), "\n") || t.passages > maxRowPassages {
		p.asLayout(t)
	}
}

// asLayout writes the row's passages so far, and lets the rest of them follow.
func (p *prose) asLayout(t *proseTable) {
	for _, block := range slices.Concat(t.cells...) {
		p.write(block)
	}
	t.cells, t.layout, t.interrupted = nil, true, true
}

func (p *prose) endRow() {
	t := p.table()
	if t == nil || !t.inCell {
		return
	}
	switch {
	case t.layout || t.passages == 0:
	case t.starts == 1 && t.header == "":
		p.asLayout(t) // A title across the table, or a box around some text.
	default:
		p.writeRow(t)
	}
	t.cells, t.passages, t.starts, t.padding, t.inCell, t.layout = nil, 0, 0, 0, false, false
	t.row++
}

func (p *prose) writeRow(t *proseTable) {
	var row strings.Builder
	row.WriteString("|")
	for _, cell := range t.cells {
		for _, block := range cell {
			row.WriteString(" " + strings.ReplaceAll(oneLine(block.marker+" "+block.text), "|", `\|`))
		}
		row.WriteString(" |")
	}
	switch {
	case t.header == "":
		t.header = row.String() + strings.Repeat(" |", t.padding) + "\n|" + strings.Repeat("---|", len(t.cells)+t.padding)
		p.last = looseBlock
		p.put(tableRow, t.header)
	case t.interrupted:
		p.last = looseBlock
		p.put(tableRow, t.header+"\n"+row.String())
	default:
		p.put(tableRow, row.String())
	}
	t.interrupted = false
}
