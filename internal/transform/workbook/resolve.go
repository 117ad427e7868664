package workbook

import (
	"slices"
	"strings"

	"glassbox/internal/transform/workbook/formula"
)

// target is cells that a formula depends on.
type target struct {
	sheet *Sheet
	area  formula.Area
	use   formula.Use
}

// resolver follows references through sheets' names, defined names and tables. It is good until the workbook changes.
type resolver struct {
	book   *Workbook
	sheets map[string]*Sheet
	tables map[string]*table
	// names has every definition of a name, whatever sheet it is for. resolved has those that have been followed.
	names    map[string][]string
	resolved map[string][]target
}

func newResolver(w *Workbook) *resolver {
	r := &resolver{book: w, sheets: map[string]*Sheet{}, tables: map[string]*table{}, names: map[string][]string{}, resolved: map[string][]target{}}
	for _, s := range w.sheets {
		r.sheets[strings.ToLower(s.name)] = s
	}
	for i := range w.tables {
		r.tables[strings.ToLower(w.tables[i].name)] = &w.tables[i]
	}
	for _, a := range w.anchors {
		if name := strings.ToLower(a.name); name != "" {
			r.names[name] = append(r.names[name], a.text)
		}
	}
	return r
}

// of gives the cells that a reference stands for. at has no sheet if the formula is a name's.
func (r *resolver) of(ref *formula.Ref, at spot) (targets []target) {
	switch {
	case ref.External || ref.Kind == formula.Self:
	case ref.Kind == formula.Cells || ref.Kind == formula.Computed:
		for _, s := range r.sheetsOf(ref, at.sheet) {
			targets = append(targets, target{s, ref.Area, ref.Use})
		}
	case ref.Kind == formula.Structured || r.tables[strings.ToLower(ref.Name)] != nil:
		return r.inTable(ref, at)
	default:
		for _, t := range r.named(strings.ToLower(ref.Name)) {
			// A name that is only cells is used as the formula uses it.
			if t.use == (formula.Use{}) {
				t.use = ref.Use
			}
			targets = append(targets, t)
		}
	}
	return targets
}

func (r *resolver) sheetsOf(ref *formula.Ref, home *Sheet) []*Sheet {
	first, last := r.sheets[strings.ToLower(ref.Sheet)], r.sheets[strings.ToLower(ref.LastSheet)]
	if ref.Sheet == "" {
		first = home
	}
	switch {
	case ref.Use.Anywhere:
		return r.book.sheets
	case first == nil:
		return nil
	case ref.LastSheet == "" || last == nil:
		last = first
	}
	return r.book.sheets[min(first.index, last.index) : max(first.index, last.index)+1]
}

func (r *resolver) named(name string) []target {
	if targets, known := r.resolved[name]; known {
		return targets
	}
	// A name may be defined by way of itself.
	r.resolved[name] = nil
	var targets []target
	seen := map[target]bool{}
	for _, definition := range r.names[name] {
		for _, ref := range formula.Scan(definition) {
			for _, t := range r.of(&ref, spot{}) {
				if !seen[t] {
					seen[t], targets = true, append(targets, t)
				}
			}
		}
	}
	r.resolved[name] = targets
	return targets
}

func (r *resolver) inTable(ref *formula.Ref, at spot) (targets []target) {
	t := r.tables[strings.ToLower(ref.Name)]
	if ref.Name == "" && at.sheet != nil {
		tables := at.sheet.tables()
		if i := slices.IndexFunc(tables, func(t *table) bool {
			area := r.book.areaOf(*t)
			return area.Rows.Has(at.row) && area.Columns.Has(at.column)
		}); i >= 0 {
			t = tables[i]
		}
	}
	if t == nil {
		return nil
	}
	s, area := r.book.sheets[r.book.anchors[t.anchor].sheet], r.book.areaOf(*t)
	if ref.ThisRow && at.sheet != nil {
		area.Rows = formula.Span{From: at.row, To: at.row}
	} else if !ref.Edges && t.headed && area.Rows.Len() > 1+t.totals {
		area.Rows = formula.Span{From: area.Rows.From + 1, To: area.Rows.To - t.totals}
	}
	// The fields that it names must stay, and it depends on all that lie between them.
	var positions []int
	for _, field := range ref.Fields {
		if position := s.fieldPosition(t, field.Name); position > 0 {
			positions = append(positions, position)
			targets = append(targets, target{s, formula.Area{Rows: area.Rows, Columns: formula.Span{From: position, To: position}}, ref.Use})
		}
	}
	if len(positions) == 1 {
		return targets
	}
	if len(positions) > 1 {
		area.Columns = formula.Span{From: slices.Min(positions), To: slices.Max(positions)}
	}
	return append(targets, target{s, area, ref.Use})
}
