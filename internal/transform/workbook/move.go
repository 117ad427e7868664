package workbook

import (
	"slices"
	"strings"

	"glassbox/internal/transform/workbook/formula"
)

// move is one change to where a sheet's rows or columns are: a removal, an addition or a sort.
type move struct {
	sheet *Sheet
	axis  formula.Axis
	// data is where the data rows are beforehand.
	data formula.Span
	// removed is in order.
	removed []int
	// added counts the new ones, the first of which is at. They push the others along only if pushes is set.
	at, added int
	pushes    bool
	// sorted has the new number of each row that moves, and among reaches from the first of those to the last.
	sorted map[int]int
	among  formula.Span
	// trial says that nothing may refuse it.
	trial bool
}

func (s *Sheet) newMove(axis formula.Axis) *move {
	return &move{sheet: s, axis: axis, data: s.dataSpan()}
}

// displaces is false of an addition at the end, which leaves every cell where it is.
func (m *move) displaces() bool { return m.added == 0 || m.pushes }

// place gives the new number of a row or column, and whether it is still there.
func (m *move) place(n int) (int, bool) {
	if to, moves := m.sorted[n]; moves {
		return to, true
	}
	if m.pushes && n >= m.at {
		return n + m.added, n+m.added <= m.axis.Max()
	}
	before, removed := slices.BinarySearch(m.removed, n)
	return n - before, !removed
}

// nearest gives the new number of a place on the sheet, which a sort doesn't move and a removal closes up.
func (m *move) nearest(n int) int {
	if m.sorted != nil {
		return n
	}
	to, _ := m.place(n)
	return min(to, m.axis.Max())
}

// outcome is what a move does to a run of rows or columns.
type outcome int

const (
	// intact is the same cells in the same order, though perhaps elsewhere.
	intact outcome = iota
	resized
	gone
	// shuffled is the same cells in another order. torn is a run that a sort would mix with other rows.
	shuffled
	torn
)

// span moves a span in place. If it grows, it takes in what is added right after it.
func (m *move) span(span *formula.Span, grows bool) outcome {
	was := *span
	if m.sorted != nil && was.Len() > 1 {
		switch {
		case was.To < m.among.From || was.From > m.among.To:
			return intact
		case was.Has(m.among.From) && was.Has(m.among.To):
			return shuffled
		}
		return torn
	}
	from, keepsFirst := m.place(was.From)
	to, keepsLast := m.place(was.To)
	switch {
	case m.pushes && !keepsFirst:
		return gone
	case !m.pushes && !keepsLast:
		to--
	case grows && m.added > 0 && was.To >= m.at-1:
		to = max(to, m.at+m.added-1)
	}
	if to < from {
		return gone
	}
	result := intact
	if to-from+1 != was.Len() {
		result = resized
	}
	if !was.Whole {
		span.From, span.To = from, min(to, m.axis.Max())
		if was.Len() > 1 && was.To == m.axis.Max() {
			span.To = was.To
		}
	}
	return result
}

// coversData reports whether an area is a range over the data rows, which rows added after them should join.
func (m *move) coversData(area formula.Area) bool {
	return area.Range && area.Rows.From <= m.data.From && area.Rows.To >= m.data.From
}

// concerns reports whether a reference in a formula on the sheet numbered home is to the moving sheet alone.
func (m *move) concerns(ref *formula.Ref, home int) bool {
	if ref.External || ref.LastSheet != "" {
		return false
	}
	return ref.Sheet == "" && home == m.sheet.index || ref.Sheet != "" && strings.EqualFold(ref.Sheet, m.sheet.name)
}
