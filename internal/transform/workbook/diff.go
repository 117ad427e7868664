package workbook

import (
	"cmp"
	"slices"
	"strings"
)

// Diff is how one version differs from an earlier one.
type Diff struct {
	// Sheets has only those that differ.
	Sheets []SheetDiff
	// Changes is one page, out of Total.
	Changes []Change
	Total   int
}

// SheetDiff sums up one sheet's changes.
type SheetDiff struct {
	Name                                            string
	Added                                           bool
	CellsChanged, RowsAdded, RowsRemoved, RowsMoved int
	ColumnsAdded, ColumnsDropped                    []string
	ColumnsRenamed                                  []Rename
}

// Summary says it in words, such as "3 cells changed, 2 rows removed".
func (d SheetDiff) Summary() string {
	var parts []string
	if d.Added {
		parts = append(parts, "sheet added")
	}
	count := func(n int, noun, verb string) {
		if n > 0 {
			parts = append(parts, Count(n, noun)+" "+verb)
		}
	}
	count(d.CellsChanged, "cell", "changed")
	count(d.RowsAdded, "row", "added")
	count(d.RowsRemoved, "row", "removed")
	count(d.RowsMoved, "row", "reordered")
	count(len(d.ColumnsAdded), "column", "added")
	count(len(d.ColumnsDropped), "column", "dropped")
	count(len(d.ColumnsRenamed), "column", "renamed")
	return strings.Join(parts, ", ")
}

// Rename is a column's header before and after.
type Rename struct{ Before, After string }

// ChangeKind says what happened, in a word that a page can show.
type ChangeKind string

// The kinds of change.
const (
	Filled  ChangeKind = "Filled"
	Changed ChangeKind = "Changed"
	Cleared ChangeKind = "Cleared"
	Removed ChangeKind = "Removed"
)

// Change is a cell that differs, or a whole row that was Removed: then Column is zero and Before has the row's values.
type Change struct {
	Kind  ChangeKind
	Sheet string
	// Row is the row's number now or, if it was removed, before. Key is its first value, to know it by.
	Row           int
	Key           string
	Column        Column
	Before, After string
}

type differ struct {
	Diff
	offset, limit int
}

// Compare gives the sums, and up to limit changes from offset on. after must descend from before.
// A row or column that only moved has no changed cells, and nor has a formula that followed it.
func Compare(before, after *Workbook, offset, limit int) Diff {
	d := differ{offset: offset, limit: limit}
	for i, now := range after.sheets {
		was := &Sheet{}
		if i < len(before.sheets) {
			was = before.sheets[i]
		}
		sums := SheetDiff{Name: now.name, Added: i >= len(before.sheets)}
		sums.compareColumns(was, now)
		d.compareCells(was, now, &sums)
		d.compareRows(was, now, &sums)
		if sums.Summary() != "" {
			d.Sheets = append(d.Sheets, sums)
		}
	}
	return d.Diff
}

// add counts a change, and describes it only if it is on the page.
func (d *differ) add(describe func() Change) {
	if d.Total++; d.Total > d.offset && len(d.Changes) < d.limit {
		d.Changes = append(d.Changes, describe())
	}
}

func (d *SheetDiff) compareColumns(was, now *Sheet) {
	earlier := map[ColumnID]Column{}
	for _, c := range was.Columns() {
		earlier[c.ID] = c
		if now.position[c.ID] == 0 {
			d.ColumnsDropped = append(d.ColumnsDropped, c.Label())
		}
	}
	for _, c := range now.Columns() {
		if old, had := earlier[c.ID]; !had {
			d.ColumnsAdded = append(d.ColumnsAdded, c.Label())
		} else if old.Name != c.Name {
			d.ColumnsRenamed = append(d.ColumnsRenamed, Rename{old.Label(), c.Label()})
		}
	}
}

func (d *differ) compareCells(was, now *Sheet, sums *SheetDiff) {
	headers := now.rowAt(now.header).cells(nil)
	var before, after []cell
	var differing []ColumnID
	for i := range now.rows {
		r, old := &now.rows[i], &row{}
		if j, had := was.indexOf(r.id); had {
			old = &was.rows[j]
		}
		if r.packed == old.packed || r.number == now.header {
			continue
		}
		if now.isData(r) && !old.filled {
			sums.RowsAdded++
		}
		before, after, differing = old.cells(before), r.cells(after), differing[:0]
		// A written cell is never taken out of its row, so after has every one that can differ.
		for j := range after {
			if c := cellIn(before, after[j].column); !after[j].calculated() && !sameValue(&c, &after[j]) {
				differing = append(differing, c.column)
			}
		}
		slices.SortFunc(differing, func(a, b ColumnID) int { return now.position[a] - now.position[b] })
		for _, id := range differing {
			sums.CellsChanged++
			d.add(func() Change {
				change := describeChange(cellIn(before, id), cellIn(after, id))
				change.Sheet, change.Row, change.Key, change.Column = now.name, r.number, now.keyOf(after), now.describe(now.position[id], headers)
				return change
			})
		}
	}
}

func describeChange(before, after cell) Change {
	change := Change{Kind: Changed, Before: before.text(), After: after.text()}
	switch {
	case before.formula != "" && !before.stale:
		change.Before += " (=" + before.formula + ")"
	case change.Before == change.After:
		change.Before += " (" + before.kind.String() + ")"
		change.After += " (" + after.kind.String() + ")"
	}
	if change.Before == "" {
		change.Kind = Filled
	} else if change.After == "" {
		change.Kind = Cleared
	}
	return change
}

func (k kind) String() string {
	return [...]string{"empty", "text", "text", "number", "date", "date", "true or false", "error"}[k]
}

func (d *differ) compareRows(was, now *Sheet, sums *SheetDiff) {
	// places has the index that each surviving row has now, in their earlier order.
	var places []int
	for i := range was.rows {
		r := &was.rows[i]
		if place, stays := now.indexOf(r.id); stays && r.filled {
			places = append(places, place)
		} else if r.filled {
			sums.RowsRemoved++
			d.add(func() Change {
				cells := r.cells(nil)
				return Change{Kind: Removed, Sheet: now.name, Row: r.number, Key: was.keyOf(cells), Before: clip(strings.Join(was.texts(cells), " · "), 500)}
			})
		}
	}
	for i, place := range slices.Sorted(slices.Values(places)) {
		if places[i] != place {
			sums.RowsMoved++
		}
	}
}

// inOrder sorts a row's cells from left to right.
func (s *Sheet) inOrder(cells []cell) []cell {
	if s.inserted > 0 {
		slices.SortFunc(cells, func(a, b cell) int { return s.position[a.column] - s.position[b.column] })
	}
	return cells
}

func (s *Sheet) texts(cells []cell) (texts []string) {
	for _, c := range s.inOrder(slices.Clone(cells)) {
		if c.filled() {
			texts = append(texts, c.text())
		}
	}
	return texts
}

func (s *Sheet) keyOf(cells []cell) string { return clip(cmp.Or(s.texts(cells)...), 60) }
