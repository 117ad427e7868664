package workbook

import (
	"slices"
	"strconv"
	"strings"

	"glassbox/internal/transform/workbook/formula"
	"glassbox/internal/transform/workbook/xmltree"
)

// site is where an anchor is in the file. Reading and writing find the same sites in the same order.
type site struct {
	anchor
	part string
	// node is what goes if the anchor loses its cells.
	node *xmltree.Node
	set  func(text string)
}

type siteFinder struct {
	*parts
	sites   []site
	visited map[string]bool
	// sheet and part are where the search is.
	sheet int
	part  string
}

// sites finds every reference outside the cells. The sheets' parts must have been parsed.
func (p *parts) sites(sheets []*Sheet) ([]site, error) {
	f := &siteFinder{parts: p, visited: map[string]bool{}}
	for _, s := range sheets {
		if s.part != "" {
			f.visited[s.part] = true
		}
	}
	for _, s := range sheets {
		if s.part == "" {
			continue
		}
		f.sheet, f.part = s.index, s.part
		p.trees[s.part].Walk(f.inSheet)
		if err := f.follow(s.part, sheets); err != nil {
			return nil, err
		}
	}
	f.sheet, f.part = noSheet, workbookPart
	for node := range p.trees[workbookPart].Child("definedNames").All("definedName") {
		f.text(roleFormula, node, node)
		f.sites[len(f.sites)-1].name = node.Attr("name")
	}
	err := f.follow(workbookPart, sheets)
	return f.sites, err
}

func (f *siteFinder) add(role role, text string, node *xmltree.Node, set func(string)) {
	f.sites = append(f.sites, site{anchor: anchor{role: role, sheet: f.sheet, text: text}, part: f.part, node: node, set: set})
}

func (f *siteFinder) attr(role role, node *xmltree.Node, name string) {
	if text := node.Attr(name); text != "" {
		f.add(role, text, node, func(text string) { node.Set(name, text) })
	}
}

func (f *siteFinder) text(role role, node, holder *xmltree.Node) {
	if holder != nil {
		f.add(role, holder.Text, node, func(text string) { holder.Text = text })
	}
}

// rules adds the formulas below a node, which are relative to the first cell of the anchor numbered scope.
func (f *siteFinder) rules(node *xmltree.Node, scope int, names ...string) {
	node.Walk(func(holder *xmltree.Node) {
		if slices.Contains(names, holder.Name) && holder.Child("") == nil {
			f.text(roleRule, holder, holder)
			f.sites[len(f.sites)-1].scope = scope
		}
	})
}

func (f *siteFinder) inSheet(node *xmltree.Node) {
	switch node.Name {
	case "mergeCell":
		f.attr(roleMerge, node, "ref")
	case "hyperlink":
		f.attr(rolePin, node, "ref")
		if node.Attr("id") == "" {
			f.attr(roleFormula, node, "location")
		}
	case "autoFilter":
		f.attr(roleFilter, node, "ref")
	case "ignoredError", "protectedRange":
		f.attr(roleArea, node, "sqref")
	case "sparkline":
		f.text(rolePin, node, node.Child("sqref"))
		f.text(roleFormula, node, node.Child("f"))
	case "conditionalFormatting", "dataValidation":
		scope := len(f.sites)
		f.attr(roleArea, node, "sqref")
		if f.text(roleArea, node, node.Child("sqref")); len(f.sites) > scope {
			f.rules(node, scope, "formula", "formula1", "formula2", "f")
		}
	}
}

// follow searches the parts that a part leads to.
func (f *siteFinder) follow(from string, sheets []*Sheet) error {
	relations, err := f.relations(from)
	if err != nil {
		return err
	}
	sheet := f.sheet
	for _, related := range relations {
		visit := f.visitor(related.kind, sheets)
		if visit == nil || f.visited[related.target] {
			continue
		}
		f.visited[related.target] = true
		root, err := f.tree(related.target)
		// The old format of comments' boxes is not always XML. Left as it is, it costs only their sizes.
		if err != nil && related.kind != "vmlDrawing" {
			return err
		}
		if root == nil {
			continue
		}
		f.sheet, f.part = sheet, related.target
		root.Walk(visit)
		if related.kind == "drawing" || related.kind == "chartsheet" {
			if err := f.follow(related.target, sheets); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *siteFinder) visitor(kind string, sheets []*Sheet) func(*xmltree.Node) {
	only := func(name string, visit func(*xmltree.Node)) func(*xmltree.Node) {
		return func(node *xmltree.Node) {
			if node.Name == name {
				visit(node)
			}
		}
	}
	switch kind {
	case "table":
		return only("table", f.inTable)
	case "comments":
		return only("comment", func(node *xmltree.Node) { f.attr(rolePin, node, "ref") })
	case "threadedComment":
		return only("threadedComment", func(node *xmltree.Node) { f.attr(rolePin, node, "ref") })
	case "vmlDrawing":
		return only("ClientData", f.inCommentBox)
	case "drawing", "chartsheet":
		return only("from", f.inDrawing)
	case "chart", "chartEx":
		return only("f", func(node *xmltree.Node) { f.text(roleFormula, node, node) })
	case "pivotTable":
		return only("location", func(node *xmltree.Node) { f.attr(rolePivot, node, "ref") })
	case "pivotCacheDefinition":
		return only("worksheetSource", func(node *xmltree.Node) {
			f.sheet = slices.IndexFunc(sheets, func(s *Sheet) bool { return s.part != "" && strings.EqualFold(s.name, node.Attr("sheet")) })
			if f.sheet != noSheet && node.Attr("id") == "" {
				f.attr(roleSource, node, "ref")
			}
		})
	}
	return nil
}

func (f *siteFinder) inTable(node *xmltree.Node) {
	if _, ok := formula.ParseArea(node.Attr("ref")); !ok || f.sheet == noSheet {
		return
	}
	scope := len(f.sites)
	f.attr(roleTable, node, "ref")
	f.attr(roleFilter, node.Child("autoFilter"), "ref")
	f.rules(node, scope, "calculatedColumnFormula", "totalsRowFormula")
}

// shift adds to the number that an element holds. The element may be nil.
func shift(node *xmltree.Node, by int) {
	if node != nil {
		node.Text = strconv.Itoa(max(0, number(node.Text)+by))
	}
}

// corner adds an anchor for a cell that two elements give, counting from 0. moved is told how far it went.
func (f *siteFinder) corner(role role, node, row, column *xmltree.Node, moved func(down, right int)) {
	if row == nil || column == nil || number(row.Text) >= formula.MaxRow || number(column.Text) >= formula.MaxColumn {
		return
	}
	was := formula.Cell(number(row.Text)+1, number(column.Text)+1)
	f.add(role, was.String(), node, func(text string) {
		now, _ := formula.ParseArea(text)
		down, right := now.Rows.From-was.Rows.From, now.Columns.From-was.Columns.From
		shift(row, down)
		shift(column, right)
		moved(down, right)
	})
}

func (f *siteFinder) inCommentBox(node *xmltree.Node) {
	if node.Attr("ObjectType") != "Note" {
		return
	}
	f.corner(rolePin, node.Parent, node.Child("Row"), node.Child("Column"), func(down, right int) {
		box := node.Child("Anchor")
		if box == nil {
			return
		}
		// Each corner is a column, an offset, a row and an offset.
		numbers := strings.Split(box.Text, ",")
		for i := range numbers {
			numbers[i] = strconv.Itoa(max(0, number(numbers[i])+[...]int{right, 0, down, 0}[i%4]))
		}
		box.Text = strings.Join(numbers, ", ")
	})
}

// inDrawing takes a picture that sits in one row as part of that row.
func (f *siteFinder) inDrawing(from *xmltree.Node) {
	if from.Parent.Children[0] != from {
		return
	}
	shape, to, role := from.Parent, from.Parent.Child("to"), roleFloat
	top, bottom := from.Child("row"), to.Child("row")
	if shape.Child("pic") != nil && top != nil && (bottom == nil || number(bottom.Text) <= number(top.Text)+1) {
		role = rolePicture
	}
	f.corner(role, shape, top, from.Child("col"), func(down, right int) {
		shift(bottom, down)
		shift(to.Child("col"), right)
	})
}
