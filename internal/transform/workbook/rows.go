package workbook

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"glassbox/internal/transform/workbook/formula"
)

// maxKeys bounds the columns of a sort and the conditions of a filter.
const maxKeys = 20

// SortKey is a column to sort by.
type SortKey struct {
	Column     string `json:"column"`
	Descending bool   `json:"descending"`
}

// Sort orders the data rows, and counts those that move. Rows that tie keep their order. Numbers come
// first, then times, dates and text, which is in alphabetical order whatever its case. Blanks are always last.
func (s *Sheet) Sort(by []SortKey, conventions Conventions) (moved int, err error) {
	if len(by) == 0 || len(by) > maxKeys {
		return 0, invalid("Name 1 to %d columns to sort by.", maxKeys)
	}
	if err := conventions.check(); err != nil {
		return 0, err
	}
	var numbers, order []int
	for r := range s.dataRows() {
		numbers, order = append(numbers, r.number), append(order, len(order))
	}
	// Sorting stably by each column from the last to the first holds only one column's keys at a time.
	for _, sortKey := range slices.Backward(by) {
		keys, err := s.keys(sortKey.Column, conventions)
		if err != nil {
			return 0, err
		}
		rank := make([]int, len(order))
		for place, i := range order {
			rank[i] = place
		}
		slices.SortFunc(order, func(a, b int) int {
			c := keys[a].compare(keys[b])
			switch {
			case c == 0:
				return rank[a] - rank[b]
			case sortKey.Descending && keys[a].class == keys[b].class:
				return -c
			}
			return c
		})
	}

	m := s.newMove(formula.Rows)
	m.sorted = map[int]int{}
	for place, i := range order {
		if place == i {
			continue
		}
		if m.among.To = numbers[place]; len(m.sorted) == 0 {
			m.among.From = numbers[place]
		}
		m.sorted[numbers[i]] = numbers[place]
	}
	if len(m.sorted) == 0 {
		return 0, nil
	}
	return len(m.sorted), m.apply()
}

func (s *Sheet) keys(nameOrLetter string, conventions Conventions) ([]key, error) {
	c, err := s.Column(nameOrLetter)
	if err != nil {
		return nil, err
	}
	values, err := s.values(c)
	if err != nil {
		return nil, err
	}
	k, err := s.newKeyer(c, values, conventions)
	if err != nil {
		return nil, err
	}
	keys := make([]key, len(values))
	for i, v := range values {
		keys[i] = k.key(v)
	}
	return keys, nil
}

// remove takes out the data rows that are marked, and counts them.
func (s *Sheet) remove(marked []bool) (int, error) {
	m, i := s.newMove(formula.Rows), 0
	for r := range s.dataRows() {
		if marked[i] {
			m.removed = append(m.removed, r.number)
		}
		i++
	}
	if len(m.removed) == 0 {
		return 0, nil
	}
	return len(m.removed), m.apply()
}

// Duplicates says which rows count as the same.
type Duplicates struct {
	// Columns is those to compare. If it is empty, all are.
	Columns []string `json:"columns"`
	// Loose overlooks case and differences in white space.
	Loose    bool `json:"ignore_case_and_spaces"`
	KeepLast bool `json:"keep_last"`
}

// RemoveDuplicates keeps one of each set of rows that are the same, and counts those that it removes.
// Rows that are blank in all the compared columns are not known to be the same, and stay.
func (s *Sheet) RemoveDuplicates(d Duplicates) (int, error) {
	columns, err := s.columnsNamed(d.Columns)
	if err != nil {
		return 0, err
	}
	compared := map[ColumnID]bool{}
	for _, c := range columns {
		if _, err := s.values(c); err != nil {
			return 0, err
		}
		compared[c.ID] = true
	}
	marked := make([]bool, 0, s.tally.dataRows)
	seen := map[[sha256.Size]byte]int{}
	var cells []cell
	var identity []byte
	merged := s.mergedColumns()
	for r := range s.dataRows() {
		cells, identity = r.cells(cells), identity[:0]
		for _, id := range merged {
			cells = with(cells, s.seen(r, cellIn(cells, id)))
		}
		for _, c := range cells {
			if (c.filled() || c.stale) && (len(columns) == 0 || compared[c.column]) {
				identity = append(append(strconv.AppendInt(identity, int64(c.column), 10), 0), d.form(&c, r.number)...)
				identity = append(identity, 0)
			}
		}
		sum := sha256.Sum256(identity)
		earlier, repeats := seen[sum]
		repeats = repeats && len(identity) > 0
		if repeats && d.KeepLast {
			marked[earlier] = true
		}
		seen[sum], marked = len(marked), append(marked, repeats && !d.KeepLast)
	}
	return s.remove(marked)
}

// form is a cell as it is compared. The numbers 1.5 and 1.50 are the same, and the texts 7 and 007 are not.
// Formulas whose results are unknown are the same if one is a copy of the other.
func (d Duplicates) form(c *cell, row int) string {
	switch {
	case c.stale && c.formula == "":
		return "=" + strconv.Itoa(row)
	case c.stale:
		return "=" + formula.Copy(c.formula, formula.Scan(c.formula), formula.MaxRow/2-row, 0)
	case c.kind == kindNumber:
		if n, err := strconv.ParseFloat(c.value, 64); err == nil && strings.ContainsAny(c.value, ".eE") {
			return storeNumber(n)
		}
		return c.value
	case d.Loose:
		return fold(c.text())
	}
	return c.text()
}

// Head makes a copy that has only the first n data rows of each sheet.
// A formula that loses its cells gets #REF!, and a table lower down keeps its header and one row.
func (w *Workbook) Head(n int) *Workbook {
	head := w.Clone()
	for _, s := range head.sheets {
		needed := map[int]bool{}
		for _, t := range s.tables() {
			rows := head.areaOf(*t).Rows
			needed[rows.From], needed[rows.From+1], needed[rows.To] = true, true, needed[rows.To] || t.totals > 0
		}
		m, kept := s.newMove(formula.Rows), 0
		for r := range s.dataRows() {
			if kept++; kept > n && !needed[r.number] {
				m.removed = append(m.removed, r.number)
			}
		}
		if m.trial = true; len(m.removed) > 0 {
			_ = m.apply() // Nothing refuses a trial.
		}
	}
	return head
}
