package workbook

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"glassbox/internal/transform/workbook/formula"
	"glassbox/internal/transform/workbook/xmltree"
)

// moveSites writes each anchor that has changed to its place in the file.
func (p *patch) moveSites(sites []site) error {
	w := p.book
	if len(sites) != len(w.anchors) {
		return errors.New("its references are not those of this version")
	}
	for _, t := range w.tables {
		if at := sites[t.anchor]; w.sheets[at.sheet].changed {
			p.rewritten[at.part] = true
			w.sheets[at.sheet].patchTable(at, t)
		}
	}
	thinned := map[*xmltree.Node]bool{}
	for i, at := range sites {
		now := w.anchors[i].text
		if at.role == roleFilter && now != "" && w.sheets[at.sheet].moved {
			w.sheets[at.sheet].patchFilter(at, now)
		}
		switch now {
		case at.text:
			continue
		case "":
			at.node.Remove()
			thinned[at.node.Parent] = true
		default:
			at.set(now)
		}
		p.rewritten[at.part] = true
	}
	for list := range thinned {
		prune(list)
	}
	return nil
}

// prune mends the count of a list that has lost items, and removes one that Excel would refuse for being empty.
func prune(list *xmltree.Node) {
	count := len(slices.Collect(list.All("")))
	if list.Attr("count") != "" {
		list.Set("count", strconv.Itoa(count))
	}
	if count > 0 {
		return
	}
	switch list.Name {
	case "sparklines":
		list = list.Parent
		fallthrough
	case "mergeCells", "hyperlinks", "dataValidations", "conditionalFormattings", "ignoredErrors", "protectedRanges", "sparklineGroups", "ext", "extLst":
		list.Remove()
		prune(list.Parent)
	}
}

// patchFilter keeps each of a filter's conditions on its column.
func (s *Sheet) patchFilter(at site, text string) {
	was, _ := formula.ParseArea(at.text)
	now, _ := formula.ParseArea(text)
	at.node.Child("sortState").Remove()
	for condition := range at.node.All("filterColumn") {
		if position := s.position[ColumnID(was.Columns.From+number(condition.Attr("colId")))]; now.Columns.Has(position) {
			condition.Set("colId", strconv.Itoa(position-now.Columns.From))
		} else {
			condition.Remove()
		}
	}
}

// patchTable makes a table's list of columns that of its fields.
func (s *Sheet) patchTable(at site, t table) {
	if s.moved {
		at.node.Child("sortState").Remove()
	}
	list := at.node.Child("tableColumns")
	if list == nil {
		return
	}
	was, _ := formula.ParseArea(at.text)
	nodes, lastID := map[ColumnID]*xmltree.Node{}, 0
	for node := range list.All("tableColumn") {
		nodes[ColumnID(was.Columns.From+len(nodes))], lastID = node, max(lastID, number(node.Attr("id")))
	}
	list.Children = nil
	for _, f := range t.fields {
		node := nodes[f.column]
		if node == nil {
			lastID++
			node = list.New("tableColumn", "id", strconv.Itoa(lastID))
		}
		if unescapeText(node.Attr("name")) != f.name {
			node.Set("name", strings.ReplaceAll(escapeText(f.name), "\n", "_x000a_"))
		}
		list.Children = append(list.Children, node)
	}
	list.Set("count", strconv.Itoa(len(t.fields)))
}
