package workbook

import (
	"cmp"
	"slices"
	"strings"

	"glassbox/internal/transform/workbook/formula"
)

// anchor is a reference that is outside the cells, and has to move with them.
type anchor struct {
	role role
	// sheet is the index of the sheet that it belongs to, or noSheet.
	sheet int
	// text is a formula, or areas with spaces between. It is "" once its cells are gone.
	text string
	// name is set for a defined name.
	name string
	// scope is the index of the anchor that has a rule's cells.
	scope int
}

const noSheet = -1

type role uint8

const (
	// roleFormula is a defined name, a chart's series or a link's target.
	roleFormula role = iota
	// roleRule is a formula of a conditional format, a validation or a table's column.
	roleRule
	// roleArea is where a rule applies. If it spans rows, it stays in place when they are sorted.
	roleArea
	roleFilter
	roleTable
	roleMerge
	// rolePin is a comment or a link, which goes where its cell goes.
	rolePin
	// rolePicture is pinned if it is in a data row. Elsewhere it floats.
	rolePicture
	// roleFloat is the corner of a chart or a shape.
	roleFloat
	// rolePivot is where a pivot table is, and roleSource what it sums up.
	rolePivot
	roleSource
)

// adopt takes over the anchors and tables of a file that was just read.
func (w *Workbook) adopt(sites []site) {
	for i, site := range sites {
		w.anchors = append(w.anchors, site.anchor)
		if site.role == roleTable {
			w.tables = append(w.tables, readTable(site, i))
			s := w.sheets[site.sheet]
			s.queried = s.queried || site.node.Attr("tableType") == "queryTable"
		}
	}
}

// moveAnchors gives the workbook's anchors as they are after the move.
func (m *move) moveAnchors() ([]anchor, error) {
	before := m.sheet.book.anchors
	after := slices.Clone(before)
	for i := range after {
		a := &after[i]
		switch {
		case a.text == "":
		case a.role == roleFormula:
			a.text = m.looseFormula(a)
		case a.role == roleRule:
			a.text = m.rule(a, before[a.scope].text, after[a.scope].text)
		case a.role == roleArea && m.sorted != nil && spansRows(a.text):
		case a.sheet == m.sheet.index:
			var kept []string
			for text := range strings.FieldsSeq(a.text) {
				if area, ok := formula.ParseArea(text); !ok {
					kept = append(kept, text)
				} else if moved, stays, err := m.area(a.role, area); err != nil {
					return nil, err
				} else if stays {
					kept = append(kept, moved.String())
				}
			}
			a.text = strings.Join(kept, " ")
		}
	}
	return after, nil
}

// area moves one of an anchor's areas, and reports whether anything is left of it.
func (m *move) area(role role, was formula.Area) (area formula.Area, stays bool, err error) {
	area = was
	span := area.Along(m.axis)
	if role == rolePicture && (m.axis == formula.Columns || !m.data.Has(span.From)) {
		role = roleFloat
	}
	if role == roleFloat {
		span.From = m.nearest(span.From)
		span.To = span.From
		return area, true, nil
	}
	grows := role == roleTable || role == roleFilter || role == roleSource
	if m.axis == formula.Columns {
		grows = grows && area.Rows.Has(m.sheet.header) && !m.sheet.queried
	} else {
		grows = (grows || role == roleArea) && span.From <= m.data.From
	}
	result := m.span(span, grows)
	if fault := m.areaFault(role, was, area, result); fault != "" && !m.trial {
		return was, false, invalid("%s on %s %s", was, quote(m.sheet.name), fault)
	}
	if role == roleMerge && result == resized && area.Rows.Len()*area.Columns.Len() == 1 {
		return area, false, nil
	}
	if result == gone && (role == rolePivot || role == roleSource) {
		return was, true, nil
	}
	return area, result != gone, nil
}

func (m *move) areaFault(role role, was, now formula.Area, result outcome) string {
	_, keepsFirst := m.place(was.Along(m.axis).From)
	mixed := result == torn || result == shuffled
	switch {
	case role == roleMerge && mixed:
		return "is merged across rows, so they cannot be sorted. It must be unmerged in the file first."
	case role == roleMerge && m.axis == formula.Rows && result == resized && !keepsFirst:
		return "is merged across rows, and its value would be lost to those that stay. Keep or remove them together."
	case role == rolePivot && result != intact:
		return "is a pivot table, which cannot be changed in part."
	case role == roleSource && result == gone:
		return "is the source of a pivot table, and cannot be removed whole."
	case role != roleTable:
		return ""
	case m.axis == formula.Columns && result == resized && m.sheet.queried:
		return "is a table that a query fills, so its columns must stay. New ones can go after it."
	case m.axis == formula.Rows && m.besideTable(was):
		return "is a table with another beside it, which would lose rows too. Each needs a sheet of its own."
	case result == torn || result == shuffled && was.Rows.From > m.sheet.header:
		return "is a table of its own, which sorting the whole sheet would mix with other rows."
	case result == gone || m.axis == formula.Rows && result == resized && (!keepsFirst || now.Rows.Len() < m.sheet.book.leastRows(m.sheet, was)):
		return "is a table, and must keep its header, a column and a row of data."
	}
	return ""
}

// looseFormula rewrites a formula that no cell holds. Nothing is refused for its sake: it gets #REF!, as in Excel.
func (m *move) looseFormula(a *anchor) string {
	coversTable := a.name == "_xlnm._FilterDatabase" || a.name == "_xlnm.Print_Area"
	return formula.Rewrite(a.text, formula.Scan(a.text), func(ref *formula.Ref) bool {
		grows := m.axis == formula.Rows && m.coversData(ref.Area) || m.axis == formula.Columns && coversTable
		return !m.concerns(ref, a.sheet) || m.span(ref.Area.Along(m.axis), grows) != gone
	})
}

// rule rewrites a formula that is written for the first cell of an area, and stands for copies in the rest.
func (m *move) rule(a *anchor, scopeBefore, scopeAfter string) string {
	// first is where that cell was, kept where the first that survives was, and now where that is.
	first, kept, now := 0, 0, 0
	if a.sheet == m.sheet.index {
		first, now = firstOf(scopeBefore, m.axis), firstOf(scopeAfter, m.axis)
		for kept = first; m.axis == formula.Columns && slices.Contains(m.removed, kept); {
			kept++
		}
	}
	return formula.Rewrite(a.text, formula.Scan(a.text), func(ref *formula.Ref) (ok bool) {
		span := ref.Area.Along(m.axis)
		was := *span
		switch {
		case now == 0 && a.sheet == m.sheet.index:
			return true
		case m.axis == formula.Columns:
			if *span, ok = was.Shift(m.axis, kept-first); !ok {
				return false
			}
		case a.sheet == m.sheet.index && m.concerns(ref, a.sheet) && !was.Whole && (!was.FixedFrom || !was.FixedTo):
			// A rule on "this row" is still on this row. A fixed end beside it goes with the row that it names.
			if was.FixedFrom {
				span.From = m.nearest(was.From)
			}
			if was.FixedTo {
				span.To = m.nearest(was.To+1) - 1
			}
			*span, ok = span.Shift(m.axis, now-first)
			return ok
		}
		return !m.concerns(ref, a.sheet) || m.span(span, m.axis == formula.Rows && m.coversData(ref.Area)) != gone
	})
}

func spansRows(areas string) bool {
	return slices.ContainsFunc(strings.Fields(areas), func(text string) bool {
		area, _ := formula.ParseArea(text)
		return area.Rows.Len() > 1
	})
}

// firstOf gives the first row or column of some areas, or 0 if there are none.
func firstOf(areas string, axis formula.Axis) (first int) {
	for text := range strings.FieldsSeq(areas) {
		if area, ok := formula.ParseArea(text); ok {
			first = min(cmp.Or(first, axis.Max()), area.Along(axis).From)
		}
	}
	return first
}
