package workbook

import (
	"errors"
	"maps"
	"path"
	"slices"

	"glassbox/internal/transform/workbook/xmltree"
)

// A person who drops a column of private data expects it to be gone from the file, and not only from view.

// forget takes what was removed out of the parts that hold a copy of it.
func (p *patch) forget(sites []site) error {
	if !slices.ContainsFunc(p.book.sheets, func(s *Sheet) bool { return s.changed && s.part != "" }) {
		return nil
	}
	p.forgetChartValues(sites)
	return errors.Join(p.forgetPivotRecords(), p.forgetAttached(), p.forgetStrings())
}

// forgetAttached drops the links' addresses, the images and the pivot records that their parts no longer name.
func (p *patch) forgetAttached() error {
	loose := map[string]bool{}
	for part := range maps.Clone(p.rewritten) {
		if p.trees[part] == nil {
			continue
		}
		relations, err := p.relations(part)
		if err != nil {
			return err
		}
		named, unlinked := attributeValues(p.trees[part]), map[string]bool{}
		for related := range p.trees[relationsPart(part)].All("Relationship") {
			id, kind := related.Attr("Id"), path.Base(related.Attr("Type"))
			if !named[id] && slices.Contains([]string{"hyperlink", "image", "hdphoto", "pivotCacheRecords"}, kind) {
				related.Remove()
				unlinked[id], p.rewritten[relationsPart(part)] = true, true
			}
		}
		for _, related := range relations {
			if unlinked[related.id] {
				loose[related.target] = true
			}
		}
	}
	return p.dropUnused(loose)
}

func attributeValues(tree *xmltree.Node) map[string]bool {
	values := map[string]bool{}
	tree.Walk(func(node *xmltree.Node) {
		for _, attr := range node.Attrs {
			values[attr.Value] = true
		}
	})
	return values
}

// dropUnused drops those of some parts to which no other leads. One image can be in several places.
func (p *patch) dropUnused(loose map[string]bool) error {
	if len(loose) == 0 {
		return nil
	}
	for part := range p.files {
		relations, err := p.relations(part)
		if err != nil {
			return err
		}
		for _, related := range relations {
			delete(loose, related.target)
		}
	}
	maps.Copy(p.dropped, loose)
	return nil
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
