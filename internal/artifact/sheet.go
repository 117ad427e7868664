package artifact

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"glassbox/internal/csvcell"
	"glassbox/internal/problem"
)

const (
	maxRows    = 20_000
	maxColumns = 256
	// exactDigits is how many digits a spreadsheet program keeps of a number.
	exactDigits   = 15
	byteOrderMark = "\uFEFF"
)

// Sheet is rows of cells, the first being the headings. Rows may differ in length.
type Sheet [][]string

// ReadSheet reads CSV.
func ReadSheet(content string) (Sheet, error) {
	reader := csv.NewReader(strings.NewReader(strings.TrimPrefix(content, byteOrderMark)))
	reader.FieldsPerRecord = -1
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, problem.Invalid("content", "The content is not valid CSV: %v. Put a cell that holds a comma, a quote or a line break in double quotes, and double each quote inside it.", err)
	}
	sheet := Sheet(rows)
	if len(sheet) == 0 || len(sheet) > maxRows || sheet.Width() > maxColumns {
		return nil, problem.Invalid("content", "A spreadsheet has 1 to %d rows and up to %d columns.", maxRows, maxColumns)
	}
	for i, row := range sheet {
		for _, cell := range row {
			if len(cell) > excelize.TotalCellChars && len(utf16.Encode([]rune(cell))) > excelize.TotalCellChars {
				return nil, problem.Invalid("content", "A cell in row %d is over the limit of %d characters. Shorten it.", i+1, excelize.TotalCellChars)
			}
		}
	}
	return sheet, nil
}

// Width is the length of the longest row.
func (s Sheet) Width() (width int) {
	for _, row := range s {
		width = max(width, len(row))
	}
	return width
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// IsNumber reports whether a cell is a number that a spreadsheet program would keep exactly.
// Leading zeros and long runs of digits are not: they are codes and ids.
func IsNumber(cell string) bool {
	return plainNumber.MatchString(cell) && len(cell)-strings.Count(cell, "-")-strings.Count(cell, ".") <= exactDigits
}

// CSV writes the sheet for a spreadsheet program. Text that one would run as a formula gets a leading apostrophe.
func (s Sheet) CSV() ([]byte, error) {
	// Without the mark, Excel does not read it as UTF-8.
	out := bytes.NewBufferString(byteOrderMark)
	rows := make([][]string, len(s))
	for i, row := range s {
		for _, cell := range row {
			rows[i] = append(rows[i], csvcell.Disarm(cell, ',', plainNumber.MatchString))
		}
	}
	err := csv.NewWriter(out).WriteAll(rows)
	return out.Bytes(), err
}

// XLSX writes the sheet as a workbook, in which a cell is a number or text and never a formula.
func (s Sheet) XLSX() ([]byte, error) {
	book := excelize.NewFile()
	defer func() { _ = book.Close() }() // It only removes temporary files.
	writer, err := book.NewStreamWriter(book.GetSheetName(0))
	if err != nil {
		return nil, err
	}
	for i, row := range s {
		cells := make([]any, len(row))
		for j, cell := range row {
			if number, err := strconv.ParseFloat(cell, 64); err == nil && IsNumber(cell) {
				cells[j] = number
			} else if cell != "" {
				cells[j] = cell
			}
		}
		if err := writer.SetRow("A"+strconv.Itoa(i+1), cells); err != nil {
			return nil, err
		}
	}
	if err := writer.Flush(); err != nil {
		return nil, err
	}
	out, err := book.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
