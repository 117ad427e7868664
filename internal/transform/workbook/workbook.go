// Package workbook holds a spreadsheet while an agent changes it. It keeps cells and references itself,
// and leaves all else in the original file, which the XLSX download patches.
//
// A Workbook may be read by many goroutines at once, but not while one changes it.
// Every error that the file or the arguments cause is a problem.Error, and changes nothing.
package workbook

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"glassbox/internal/document"
	"glassbox/internal/problem"
)

const (
	// MaxRows is the most data rows that all sheets together may have.
	MaxRows = document.MaxRows
	// maxBytes bounds the memory that the cells take.
	maxBytes = 200 << 20
	// maxSheets bounds the sheets that can be added. A file may come with more.
	maxSheets    = 100
	maxSheetName = 31
)

// Workbook is one version of a spreadsheet.
type Workbook struct {
	sheets []*Sheet
	notes  []string
	// digest identifies the XLSX file that it was read from, and is "" if there is none.
	digest string
	// otherSheets names the sheets that hold only a chart.
	otherSheets []string
	// sharedStrings counts the file's shared strings.
	sharedStrings int
	// formats has the number format of each style.
	formats  []format
	date1904 bool
	anchors  []anchor
	tables   []table
	// decimal settles numbers like 1,234 in a column that doesn't settle them itself.
	decimal Decimal
	// delimiter and decimalCommas are how the CSV file was written, and so how the download is.
	delimiter     string
	decimalCommas bool
}

// Empty makes a workbook of one empty sheet.
func Empty() *Workbook {
	w := &Workbook{}
	w.newSheet("Sheet1").added = true
	return w
}

// Notes says what a person should know about how the file was read, in whole sentences.
func (w *Workbook) Notes() []string { return slices.Clone(w.notes) }

// Delimiter is what stood between the values of a CSV file. Any other workbook has none.
func (w *Workbook) Delimiter() string { return w.delimiter }

// Clone makes a copy, cheaply: the two share the rows that neither changes.
func (w *Workbook) Clone() *Workbook {
	clone := *w
	clone.anchors, clone.tables, clone.sheets = slices.Clone(w.anchors), slices.Clone(w.tables), nil
	for _, s := range w.sheets {
		sheet := *s
		sheet.book, sheet.rows, sheet.columns = &clone, slices.Clone(s.rows), slices.Clone(s.columns)
		sheet.rowIndex, sheet.position = slices.Clone(s.rowIndex), maps.Clone(s.position)
		clone.sheets = append(clone.sheets, &sheet)
	}
	return &clone
}

// atomically undoes a change of several steps if a later one fails.
func (w *Workbook) atomically(change func() error) error {
	saved := w.Clone()
	err := change()
	if err != nil {
		for i, sheet := range saved.sheets {
			*w.sheets[i] = *sheet
			w.sheets[i].book = w
		}
		saved.sheets = w.sheets[:len(saved.sheets)]
		*w = *saved
	}
	return err
}

// Sheets lists the sheets in order. There is always one.
func (w *Workbook) Sheets() []*Sheet { return slices.Clone(w.sheets) }

// Sheet finds a sheet by name. With "" it gives the first visible one that has any values.
func (w *Workbook) Sheet(name string) (*Sheet, error) {
	if name == "" {
		return w.sheets[max(0, slices.IndexFunc(w.sheets, func(s *Sheet) bool { return !s.hidden && s.header > 0 }))], nil
	}
	for _, same := range []func(a, b string) bool{strings.EqualFold, sameName} {
		if i := slices.IndexFunc(w.sheets, func(s *Sheet) bool { return same(s.name, name) }); i >= 0 {
			return w.sheets[i], nil
		}
	}
	var names []string
	for _, sheet := range w.sheets {
		names = append(names, quote(sheet.name))
	}
	return nil, invalid("There is no sheet called %s. The sheets are %s.", quote(name), list(names))
}

// AddSheet adds a sheet after the last, and writes rows to it from A1.
func (w *Workbook) AddSheet(name string, rows [][]Value) (*Sheet, error) {
	name = strings.TrimSpace(name)
	_, missing := w.Sheet(name)
	switch {
	case name == "" || length(name) > maxSheetName || strings.ContainsAny(name, `:\/?*[]`) || strings.Trim(name, "'") != name ||
		strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || !inXML(r) }) || strings.EqualFold(name, "History"):
		return nil, invalid(`A sheet's name has 1 to 31 characters, none of : \ / ? * [ ], no apostrophe at either end, and is not "History".`)
	case missing == nil || slices.ContainsFunc(w.otherSheets, func(other string) bool { return sameName(other, name) }):
		return nil, invalid("There is already a sheet called %s.", quote(name))
	case len(w.sheets) >= maxSheets:
		return nil, problem.New(problem.TooLarge, "No sheet can be added to a workbook that has %d.", maxSheets)
	}
	sheet := w.newSheet(name)
	sheet.added = true
	if err := sheet.Put(Block(1, 1, rows)); err != nil {
		w.sheets = w.sheets[:sheet.index]
		return nil, err
	}
	return sheet, nil
}

// DataRows counts the data rows of all sheets.
func (w *Workbook) DataRows() int { return w.tally().dataRows }

// Uncalculated counts the formulas whose results are unknown until a spreadsheet program opens the XLSX download.
func (w *Workbook) Uncalculated() int { return w.tally().stale }

func (w *Workbook) tally() (sum tally) {
	for _, sheet := range w.sheets {
		sum.add(sheet.tally, 1)
	}
	return sum
}

func invalid(format string, args ...any) error {
	return problem.New(problem.BadRequest, format, args...)
}

// sameName overlooks case and white space, which people and models don't copy exactly.
func sameName(a, b string) bool { return strings.EqualFold(oneLine(a), oneLine(b)) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// length counts characters as spreadsheet programs do.
func length(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}
