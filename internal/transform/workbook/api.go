// Package workbook holds a spreadsheet while an agent changes it.
// A Workbook may be read by many goroutines at once, but not while one changes it.
// Every error that the file or the arguments cause is a problem.Error, and changes nothing.
package workbook

import (
	"context"
	"encoding/json"
	"errors"
	"io"
)

var errUnbuilt = errors.New("workbook: not built yet")

// Workbook is one version of a spreadsheet.
type Workbook struct{}

// Read reads a CSV, TSV or XLSX file.
func Read(ctx context.Context, name string, data []byte) (*Workbook, error) { return nil, errUnbuilt }

// Empty makes a workbook of one empty sheet.
func Empty() *Workbook { return &Workbook{} }

// Notes says what a person should know about how the file was read, in whole sentences.
func (w *Workbook) Notes() []string { return nil }

// Clone makes a copy, cheaply: the two share the rows that neither changes.
func (w *Workbook) Clone() *Workbook { return w }

// Head makes a copy that has only the first n data rows of each sheet.
func (w *Workbook) Head(n int) *Workbook { return w }

// Outline describes the workbook for a prompt, in a few thousand characters at most.
func (w *Workbook) Outline() string { return "" }

// DataRows counts the data rows of all sheets.
func (w *Workbook) DataRows() int { return 0 }

// Uncalculated counts the formulas whose results are unknown until a spreadsheet program opens the XLSX download.
func (w *Workbook) Uncalculated() int { return 0 }

// Preview is the start of a sheet, cut to a size that a page can show.
type Preview struct {
	Sheet   string
	Columns []Column
	Rows    []PreviewRow
	// DataRows counts all the sheet's data rows. MoreColumns counts the columns that were left out.
	DataRows, MoreColumns int
}

// PreviewRow has a cell for each of its preview's columns.
type PreviewRow struct {
	Number int
	Cells  []string
}

// Preview gives the first data rows of each sheet.
func (w *Workbook) Preview(rows int) []Preview { return nil }

// Encode gives the version as compact bytes. They don't hold the original file, which WriteXLSX needs.
func (w *Workbook) Encode() []byte { return nil }

// Decode reads what Encode gave.
func Decode(data []byte) (*Workbook, error) { return nil, errUnbuilt }

// WriteXLSX writes the workbook. original is the file that Read was given, or nil after Empty.
func (w *Workbook) WriteXLSX(out io.Writer, original []byte) error { return errUnbuilt }

// Sheets lists the sheets in order. There is always one.
func (w *Workbook) Sheets() []*Sheet { return nil }

// Sheet finds a sheet by name. With "" it gives the first visible one that has any values.
func (w *Workbook) Sheet(name string) (*Sheet, error) { return nil, errUnbuilt }

// Sheet is a header row and the data rows below it, perhaps with titles above and totals beneath.
type Sheet struct{}

// RowID and ColumnID identify a row and a column of one sheet in every version, wherever they move.
type (
	RowID    int
	ColumnID int
)

// Column is a column as it is now. Name is its header, which may be blank or the same as another's.
type Column struct {
	ID           ColumnID
	Letter, Name string
}

// Label is the column's name, or "Column C" if it has none.
func (c Column) Label() string { return c.Name }

// Name is the name on the sheet's tab.
func (s *Sheet) Name() string { return "" }

// Columns lists the columns that have a header or data.
func (s *Sheet) Columns() []Column { return nil }

// Column finds a column by its header or, failing that, its letter.
func (s *Sheet) Column(nameOrLetter string) (Column, error) { return Column{}, errUnbuilt }

// AddColumn adds a column before another, or after the last if before is "".
func (s *Sheet) AddColumn(name, before string) (Column, error) { return Column{}, errUnbuilt }

// Rows lists the data rows in order: no title, header, totals or empty row.
func (s *Sheet) Rows() []RowID { return nil }

// RowNumber is the number that a spreadsheet program shows beside a row, or 0 if the row is gone.
func (s *Sheet) RowNumber(row RowID) int { return 0 }

// Text gives a cell as it is shown: a date as 2024-01-31, and a formula as its result or, if that is unknown, as =B2*C2.
func (s *Sheet) Text(row RowID, column ColumnID) string { return "" }

// Value is what can be written to a cell, and is never a formula. The zero Value empties the cell.
type Value struct{}

// Text makes a value that stays text, whatever it looks like.
func Text(text string) Value { return Value{} }

// ParseValue reads a JSON string, number, boolean or null as a value of that type.
func ParseValue(data json.RawMessage) (Value, error) { return Value{}, errUnbuilt }

// Edit is a value for a cell.
type Edit struct {
	Row    RowID
	Column ColumnID
	Value  Value
}

// Write makes all the edits or none. Each call goes over the workbook's formulas, so give it many edits at once.
func (s *Sheet) Write(edits []Edit) error { return errUnbuilt }

// WriteCSV writes the sheet's values.
func (s *Sheet) WriteCSV(out io.Writer) error { return errUnbuilt }

// Diff is how one version differs from an earlier one.
type Diff struct {
	// Sheets has only those that differ.
	Sheets []SheetDiff
	// Changes is one page, out of Total.
	Changes []Change
	Total   int
}

// SheetDiff sums up one sheet's changes.
type SheetDiff struct {
	Name                                            string
	Added                                           bool
	CellsChanged, RowsAdded, RowsRemoved, RowsMoved int
	ColumnsAdded, ColumnsDropped                    []string
	ColumnsRenamed                                  []Rename
}

// Summary says it in words, such as "3 cells changed, 2 rows removed".
func (d SheetDiff) Summary() string { return "" }

// Rename is a column's header before and after.
type Rename struct{ Before, After string }

// ChangeKind says what happened, in a word that a page can show.
type ChangeKind string

// The kinds of change.
const (
	Filled  ChangeKind = "Filled"
	Changed ChangeKind = "Changed"
	Cleared ChangeKind = "Cleared"
	Removed ChangeKind = "Removed"
)

// Change is a cell that differs, or a whole row that was Removed: then Column is zero and Before has the row's values.
type Change struct {
	Kind  ChangeKind
	Sheet string
	// Row is the row's number now or, if it was removed, before. Key is its first value, to know it by.
	Row           int
	Key           string
	Column        Column
	Before, After string
}

// Compare gives the sums, and up to limit changes from offset on. after must descend from before.
func Compare(before, after *Workbook, offset, limit int) Diff { return Diff{} }
