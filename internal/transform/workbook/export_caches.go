package workbook

import (
	"maps"
	"slices"
	"strings"
)

// Charts and pivot tables keep copies of their cells, which a spreadsheet program reads afresh. Any cell may be
// calculated from a changed one, so a copy stays only if it is the last: its cells are in another file, or were gone before.

// ownCells reports whether a reference leads into this file, which is number 0 among those that it links to.
func ownCells(reference string) bool {
	return reference != "" && !strings.Contains(reference, "#REF!") && !strings.Contains(strings.TrimPrefix(reference, "[0]"), "[")
}

func (p *patch) forgetChartValues(sites []site) {
	for _, at := range sites {
		if p.trees[at.part].Name != "chartSpace" || !ownCells(at.text) {
			continue
		}
		for values := range at.node.Parent.All("") {
			if strings.HasSuffix(values.Name, "Cache") || values.Name == "lvl" {
				values.Remove()
				p.rewritten[at.part] = true
			}
		}
	}
}

// forgetPivotRecords leaves each cache as Excel does when told not to save the source.
// The labels of a field that a table lists must stay, since the table refers to them by number.
func (p *patch) forgetPivotRecords() error {
	listed, err := p.listedPivotFields()
	known := newResolver(p.book)
	for part, cache := range p.trees {
		source := cache.Child("cacheSource").Child("worksheetSource")
		name := strings.ToLower(source.Attr("name"))
		own := known.sheets[strings.ToLower(source.Attr("sheet"))] != nil || known.tables[name] != nil || slices.ContainsFunc(known.names[name], ownCells)
		if !own || source.Attr("id") != "" {
			continue
		}
		cache.Set("saveData", "0", "missingItemsLimit", "0").Unset("id", "recordCount")
		p.rewritten[part] = true
		for i, field := range slices.Collect(cache.Child("cacheFields").All("cacheField")) {
			if labels := field.Child("sharedItems"); labels != nil && !listed[pivotField{part, i}] && field.Child("fieldGroup") == nil {
				labels.Attrs, labels.Children = nil, nil
			}
		}
	}
	return err
}

type pivotField struct {
	cache string
	index int
}

func (p *patch) listedPivotFields() (map[pivotField]bool, error) {
	listed := map[pivotField]bool{}
	for part, table := range maps.Clone(p.trees) {
		if table.Name != "pivotTableDefinition" {
			continue
		}
		caches, err := p.relations(part)
		if err != nil {
			return nil, err
		}
		for i, field := range slices.Collect(table.Child("pivotFields").All("pivotField")) {
			for _, cache := range caches {
				listed[pivotField{cache.target, i}] = listed[pivotField{cache.target, i}] || field.Child("items") != nil
			}
		}
	}
	return listed, nil
}
