package workbook

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"glassbox/internal/transform/workbook/xmltree"
)

// patch is the original file with the changes that make it this version. Other parts are copied byte for byte.
type patch struct {
	*parts
	book *Workbook
	// rewritten and dropped are sets of parts. added lists those that the original lacks.
	rewritten, dropped map[string]bool
	added              []string
	// err is the first that came of a part that is read as it is written.
	err error
}

// WriteXLSX writes the workbook. original is the file that Read was given, or nil after Empty.
// An error that the workbook causes comes before anything is written.
func (w *Workbook) WriteXLSX(out io.Writer, original []byte) (err error) {
	switch {
	case w.digest == "":
		if err := w.checkLengths(); err != nil {
			return err
		}
		if original, err = blankFile(); err != nil {
			return err
		}
	case w.digest != digest(original):
		return errors.New("workbook: this version was read from another file")
	case !slices.ContainsFunc(w.sheets, func(s *Sheet) bool { return s.changed || s.added }):
		_, err := out.Write(original)
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(original), int64(len(original)))
	if err != nil {
		return err
	}
	p := &patch{parts: newParts(context.Background(), archive), book: w, rewritten: map[string]bool{}, dropped: map[string]bool{}}
	if err := p.prepare(); err != nil {
		return fmt.Errorf("workbook: patching the original: %w", err)
	}
	return p.write(out)
}

// checkLengths finds a cell of a CSV file that Excel would call damage.
func (w *Workbook) checkLengths() error {
	for _, s := range w.sheets {
		for i := range s.rows {
			if len(s.rows[i].packed) <= maxCellLength {
				continue
			}
			for _, c := range s.rows[i].cells(nil) {
				if length(c.value) > maxCellLength {
					return invalid("%s has more than the 32,767 characters that a cell of an XLSX file can hold. Download the sheet as CSV.", s.address(s.rows[i].number, s.position[c.column]))
				}
			}
		}
	}
	return nil
}

// edit gives a part's tree, to be written in its place.
func (p *patch) edit(name string) (*xmltree.Node, error) {
	tree, err := p.tree(name)
	if err == nil && tree == nil {
		err = fmt.Errorf("%s is missing", name)
	}
	p.rewritten[partKey(name)] = true
	return tree, err
}

func (p *patch) prepare() error {
	root, err := p.edit(workbookPart)
	if err != nil {
		return err
	}
	for _, s := range p.book.sheets {
		if s.part == "" {
			continue
		}
		withoutRows := func(part io.Reader) io.Reader {
			return io.MultiReader(io.LimitReader(part, s.rowsFrom), skipper{part, s.rowsTo - s.rowsFrom}, part)
		}
		if _, err := p.parse(s.part, withoutRows, "sheetData", func(*xmltree.Node) error { return nil }); err != nil {
			return err
		}
	}
	sites, err := p.sites(p.book.sheets)
	if err != nil {
		return err
	}
	if err := p.moveSites(sites); err != nil {
		return err
	}
	for _, s := range p.book.sheets {
		if s.part == "" {
			if err := p.addSheet(root, s); err != nil {
				return err
			}
		} else if s.changed || p.rewritten[s.part] {
			p.rewritten[s.part] = true
			s.fillIn(p.trees[s.part])
		}
	}
	if err := p.forget(sites); err != nil {
		return err
	}
	return p.recalculate(root)
}

// skipper passes over some bytes of a reader, and then ends.
type skipper struct {
	in    io.Reader
	bytes int64
}

func (s skipper) Read([]byte) (int, error) {
	if _, err := io.CopyN(io.Discard, s.in, s.bytes); err != nil {
		return 0, err
	}
	return 0, io.EOF
}

func (p *patch) addSheet(root *xmltree.Node, s *Sheet) error {
	relations, err := p.edit(relationsPart(workbookPart))
	if err != nil {
		return err
	}
	types, err := p.edit(typesPart)
	if err != nil {
		return err
	}
	// Strict files have namespaces of their own.
	main, related := mainNamespace, relationsNamespace
	for _, attr := range root.Attrs {
		if strings.HasPrefix(attr.Value, "http://purl.oclc.org/ooxml/spreadsheetml/") {
			main, related = attr.Value, "http://purl.oclc.org/ooxml/officeDocument/relationships"
		}
	}
	sheets, id := root.Child("sheets"), 1
	for sheet := range sheets.All("sheet") {
		id = max(id, number(sheet.Attr("sheetId"))+1)
	}
	var name string
	for n := id; name == "" || p.files[name] != nil || p.trees[name] != nil; n++ {
		name = "xl/worksheets/sheet" + strconv.Itoa(n) + ".xml"
	}
	relation := "rIdSheet" + strconv.Itoa(id)
	for slices.ContainsFunc(relations.Children, func(other *xmltree.Node) bool { return other.Attr("Id") == relation }) {
		relation += "x"
	}
	sheets.Add("sheet", "xmlns:r", related, "name", s.name, "sheetId", strconv.Itoa(id), "r:id", relation)
	relations.Add("Relationship", "Id", relation, "Type", related+"/worksheet", "Target", strings.TrimPrefix(name, "xl/"))
	types.Add("Override", "PartName", "/"+name, "ContentType", typePrefix+"worksheet+xml")

	sheet := (&xmltree.Node{Name: "worksheet"}).Set("xmlns", main)
	sheet.Add("dimension")
	sheet.Add("sheetData")
	s.fillIn(sheet)
	p.trees[name], p.added = sheet, append(p.added, name)
	return nil
}

// recalculate has formulas and pivot tables worked out afresh on opening, and drops the list of where formulas were.
func (p *patch) recalculate(root *xmltree.Node) error {
	if root.Child("calcPr") == nil {
		at := 0
		for i, child := range root.Children {
			if slices.Contains([]string{"sheets", "functionGroups", "externalReferences", "definedNames"}, child.Name) {
				at = i + 1
			}
		}
		root.Children = slices.Insert(root.Children, at, root.New("calcPr"))
	}
	root.Child("calcPr").Set("fullCalcOnLoad", "1")

	types, err := p.edit(typesPart)
	if err != nil {
		return err
	}
	relations, err := p.relations(workbookPart)
	for _, related := range relations {
		switch cache := p.trees[related.target]; {
		case related.kind == "calcChain":
			related.node.Remove()
			p.dropped[related.target], p.rewritten[relationsPart(workbookPart)] = true, true
		case related.kind == "pivotCacheDefinition" && cache.Child("cacheSource").Attr("type") == "worksheet":
			cache.Set("refreshOnLoad", "1")
			p.rewritten[related.target] = true
		}
	}
	for node := range types.All("Override") {
		if p.dropped[strings.TrimPrefix(partKey(node.Attr("PartName")), "/")] {
			node.Remove()
		}
		// A template, or a file that was saved for macros and has none, would not open under the name .xlsx.
		if partKey(node.Attr("PartName")) == "/"+workbookPart {
			node.Set("ContentType", typePrefix+"sheet.main+xml")
		}
	}
	return err
}

// partHeader has a fixed date, so that a version always gives the same file.
func partHeader(name string) *zip.FileHeader {
	return &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (p *patch) write(out io.Writer) error {
	archive := zip.NewWriter(out)
	writeTree := func(name string) error {
		content, err := archive.CreateHeader(partHeader(name))
		if err != nil {
			return err
		}
		err = p.trees[partKey(name)].WriteDocument(content)
		return cmp.Or(err, p.err)
	}
	for _, file := range p.archive.File {
		var err error
		switch key := partKey(file.Name); {
		case p.dropped[key] || p.files[key] != file:
		case p.rewritten[key]:
			err = writeTree(file.Name)
		default:
			err = archive.Copy(file)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range p.added {
		if err := writeTree(name); err != nil {
			return err
		}
	}
	return archive.Close()
}
