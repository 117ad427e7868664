package workbook

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"glassbox/internal/document"
	"glassbox/internal/problem"
	"glassbox/internal/transform/workbook/formula"
	"glassbox/internal/transform/workbook/xmltree"
)

var errTooMuch = errors.New("workbook: the cells take too much memory")

type xlsxReader struct {
	*parts
	book   *Workbook
	shared []string
	// room is the memory that is left for cells.
	room int
	// placeholders says that the file asks to be calculated when opened. Its writer may have saved 0 for every result.
	placeholders bool
	hiddenCells  bool
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return string(sum[:])
}

func readXLSX(ctx context.Context, name string, data []byte) (*Workbook, error) {
	archive, err := document.OpenWorkbook(ctx, name, data)
	if err != nil {
		return nil, err
	}
	r := &xlsxReader{parts: newParts(ctx, archive), book: &Workbook{digest: digest(data)}, room: maxBytes}
	if r.files["xl/vbaproject.bin"] != nil {
		return nil, invalid("%s has macros, which a run would not keep. Save a copy as XLSX.", name)
	}
	switch err := r.read(); {
	case errors.Is(err, errTooMuch):
		return nil, tooMuch(name)
	case errors.Is(err, xmltree.ErrTooLarge):
		return nil, problem.New(problem.TooLarge, "%s has too many styles, comments, links or shapes. Copy its cells to a new workbook.", name)
	case err != nil:
		return nil, &problem.Error{Code: problem.BadRequest, Message: name + " is damaged or incomplete. Download or save it again.", Cause: err}
	}
	r.layOut()
	return r.book, nil
}

func (r *xlsxReader) read() error {
	root, err := r.tree(workbookPart)
	if err != nil {
		return err
	}
	r.book.date1904, r.placeholders = root.Child("workbookPr").Is("date1904"), root.Child("calcPr").Is("fullCalcOnLoad")
	relations, err := r.relations(workbookPart)
	if err != nil {
		return err
	}
	byID := map[string]relation{}
	for _, related := range relations {
		byID[related.id] = related
		switch {
		case related.kind == "styles" && r.book.formats == nil:
			err = r.readFormats(related.target)
		case related.kind == "sharedStrings" && r.shared == nil && r.files[related.target] != nil:
			err = r.readShared(related.target)
		}
		if err != nil {
			return err
		}
	}
	for node := range root.Child("sheets").All("sheet") {
		related := byID[node.Attr("id")]
		if related.kind != "worksheet" {
			r.book.otherSheets = append(r.book.otherSheets, node.Attr("name"))
			continue
		}
		if r.trees[related.target] != nil {
			return fmt.Errorf("%s is used twice", related.target)
		}
		s := r.book.newSheet(node.Attr("name"))
		s.part, s.hidden = related.target, strings.HasSuffix(strings.ToLower(node.Attr("state")), "hidden")
		if err := r.readSheet(s); err != nil {
			return err
		}
	}
	if len(r.book.sheets) == 0 {
		return errors.New("it has no worksheet")
	}
	sites, err := r.sites(r.book.sheets)
	if err != nil {
		return err
	}
	r.book.adopt(sites)
	r.book.sharedStrings = len(r.shared)
	return nil
}

func (r *xlsxReader) readFormats(part string) error {
	root, err := r.tree(part)
	codes := map[string]string{}
	for node := range root.Child("numFmts").All("numFmt") {
		codes[node.Attr("numFmtId")] = node.Attr("formatCode")
	}
	known := map[string]format{}
	for node := range root.Child("cellXfs").All("xf") {
		id := node.Attr("numFmtId")
		if _, parsed := known[id]; !parsed {
			known[id] = parseFormat(number(id), clip(codes[id], 255))
		}
		r.book.formats = append(r.book.formats, known[id])
	}
	return err
}

func (r *xlsxReader) readShared(part string) error {
	r.shared = []string{}
	room := maxBytes
	_, err := r.parse(part, nil, "sst", func(item *xmltree.Node) error {
		if item.Name != "si" {
			return nil
		}
		text := richText(item)
		if room -= len(text) + 32; room < 0 {
			return errTooMuch
		}
		r.shared = append(r.shared, text)
		return nil
	})
	return err
}

func (r *xlsxReader) readSheet(s *Sheet) error {
	rows := &rowReader{xlsxReader: r, sheet: s, sharedFormulas: map[string]sharedFormula{}, arrayEnds: map[int]int{}}
	root, err := r.parse(s.part, nil, "sheetData", rows.read)
	if err != nil {
		return err
	}
	data := root.Child("sheetData")
	if data == nil {
		return fmt.Errorf("%s has no sheetData", s.part)
	}
	s.rowsFrom, s.rowsTo = data.From, data.To
	s.reindex()
	for i := 1; i < len(s.rows); i++ {
		if s.rows[i].number == s.rows[i-1].number {
			return fmt.Errorf("%s has row %d twice", s.part, s.rows[i].number)
		}
	}
	for i, node := range columnNodes(root, len(s.columns)) {
		r.hiddenCells = r.hiddenCells || node.Is("hidden")
		s.columns[i].style = number(node.Attr("style"))
	}
	if r.room -= 64 * len(s.columns); r.room < 0 {
		return errTooMuch
	}
	return nil
}

// columnNodes gives, for each of a sheet's first columns, the element that has its width and style, or nil.
func columnNodes(root *xmltree.Node, count int) []*xmltree.Node {
	var all []*xmltree.Node
	for list := range root.All("cols") {
		all = slices.AppendSeq(all, list.All("col"))
	}
	slices.SortStableFunc(all, func(a, b *xmltree.Node) int { return number(a.Attr("min")) - number(b.Attr("min")) })
	nodes, next := make([]*xmltree.Node, count), 1
	for _, node := range all {
		for next = max(next, number(node.Attr("min"))); next <= min(number(node.Attr("max")), count); next++ {
			nodes[next-1] = node
		}
	}
	return nodes
}

// number reads an attribute that counts something. One that is missing or malformed is 0.
func number(text string) int {
	n, _ := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	return int(n)
}

// layOut finds each sheet's header and totals, and writes the notes.
func (r *xlsxReader) layOut() {
	w := r.book
	// A table or a filter says where the header is. Of several, the highest counts.
	declare := func(sheet int, rows formula.Span, totals int) {
		if s := w.sheets[sheet]; s.header == 0 || rows.From < s.header {
			if s.header, s.footer = rows.From, 0; totals > 0 {
				s.footer = rows.To - totals + 1
			}
		}
	}
	for _, t := range w.tables {
		if t.headed {
			declare(w.anchors[t.anchor].sheet, w.areaOf(t).Rows, t.totals)
		}
	}
	for _, a := range w.anchors {
		if area, ok := formula.ParseArea(a.text); ok && a.role == roleFilter {
			declare(a.sheet, area.Rows, 0)
		}
	}

	var hidden, layouts []string
	for _, s := range w.sheets {
		for _, note := range s.layOut() {
			if len(w.sheets) > 1 {
				note = s.name + ": " + note
			}
			layouts = append(layouts, note)
		}
		if s.hidden {
			hidden = append(hidden, quote(s.name))
		}
	}
	if w.Uncalculated() > 0 {
		// Whatever a placeholder went into is no true result either.
		w.spread(nil)
		for _, s := range w.sheets {
			s.changed = false
		}
		w.notes = append(w.notes, "The file has "+Count(w.Uncalculated(), "formula")+" with no saved result, which a run cannot read, sort or filter by. To fill them, open the file in a spreadsheet program and save it.")
	}
	if len(hidden) > 0 {
		w.notes = append(w.notes, "Hidden sheets are included: "+list(hidden)+".")
	}
	if r.hiddenCells {
		w.notes = append(w.notes, "Hidden rows and columns are included.")
	}
	w.notes = slices.Concat(w.notes, layouts)
}
