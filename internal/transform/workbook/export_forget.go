package workbook

import (
	"errors"
	"path"
	"slices"

	"glassbox/internal/transform/workbook/xmltree"
)

// A person who drops a column of private data expects it to be gone from the file, and not only from view.

// forgetLinks drops the addresses of the links that went with their cells.
func (p *patch) forgetLinks(s *Sheet) {
	used := map[string]bool{}
	for link := range p.trees[s.part].Child("hyperlinks").All("hyperlink") {
		used[link.Attr("id")] = true
	}
	part := relationsPart(s.part)
	for related := range p.trees[part].All("Relationship") {
		if path.Base(related.Attr("Type")) == "hyperlink" && !used[related.Attr("Id")] {
			related.Remove()
			p.rewritten[part] = true
		}
	}
}

// usedStrings says of each shared string whether a cell has it.
func (w *Workbook) usedStrings() []bool {
	used := make([]bool, w.sharedStrings)
	var cells []cell
	for _, s := range w.sheets {
		for i := range s.rows {
			cells = s.rows[i].cells(cells)
			for j := range cells {
				if cells[j].kind == kindShared {
					used[number(cells[j].source)] = true
				}
			}
		}
	}
	return used
}

// forgetStrings empties the shared strings that no cell has any longer. The others keep their numbers.
func (p *patch) forgetStrings() error {
	used := p.book.usedStrings()
	relations, err := p.relations(workbookPart)
	i := slices.IndexFunc(relations, func(related relation) bool { return related.kind == "sharedStrings" && p.files[related.target] != nil })
	if err != nil || i < 0 || !slices.Contains(used, false) {
		return err
	}
	part := relations[i].target

	// The root is all that is needed yet, and the first string leads to it.
	var root *xmltree.Node
	found := errors.New("found")
	if _, err := p.parse(part, nil, "sst", func(item *xmltree.Node) error { root = item.Parent; return found }); !errors.Is(err, found) {
		return err
	}
	root.Stream = func(out xmltree.Writer) {
		next := 0
		_, p.err = p.parse(part, nil, "sst", func(item *xmltree.Node) error {
			if item.Name == "si" {
				if !used[next] {
					item.Children = []*xmltree.Node{item.New("t")}
				}
				next++
			}
			out.Node(item)
			return nil
		})
	}
	p.trees[part], p.rewritten[part] = root, true
	return nil
}
