package workbook

import (
	"encoding/csv"
	"io"

	"glassbox/internal/csvcell"
	"glassbox/internal/problem"
)

const (
	// maxEmptyColumns is how many columns without a value a CSV file keeps. More are the gap before a stray cell.
	maxEmptyColumns = 256
	maxCSVCells     = 100_000_000
)

// WriteCSV writes the sheet's values, with semicolons if they came with them, and without its empty rows.
// An error that the sheet causes comes before anything is written.
func (s *Sheet) WriteCSV(out io.Writer) error {
	places, width := s.csvColumns()
	if width*s.tally.dataRows > maxCSVCells {
		return problem.New(problem.TooLarge, "The sheet %s is too wide and too sparse for CSV. Download it as XLSX.", quote(s.name))
	}
	// Without the mark, Excel does not read it as UTF-8.
	if _, err := io.WriteString(out, "\uFEFF"); err != nil {
		return err
	}
	lines := csv.NewWriter(out)
	if s.book.delimiter == ";" {
		lines.Comma = ';'
	}
	record := make([]string, width)
	var cells []cell
	for i := range s.rows {
		if !s.rows[i].filled {
			continue
		}
		clear(record)
		cells = s.rows[i].cells(cells)
		for j := range cells {
			if text := cells[j].text(); text != "" {
				record[places[cells[j].column]] = csvcell.Disarm(text, lines.Comma, isNumber)
			}
		}
		if err := lines.Write(record); err != nil {
			return err
		}
	}
	lines.Flush()
	return lines.Error()
}

// csvColumns gives each column's place in a line.
func (s *Sheet) csvColumns() (places map[ColumnID]int, width int) {
	hasText, last := map[ColumnID]bool{}, 0
	var cells []cell
	for i := range s.rows {
		cells = s.rows[i].cells(cells)
		for j := range cells {
			if id := cells[j].column; !hasText[id] && (cells[j].value != "" || cells[j].stale) {
				hasText[id], last = true, max(last, s.position[id])
			}
		}
	}
	places = map[ColumnID]int{}
	for _, c := range s.columns[:last] {
		if hasText[c.id] || last-len(hasText) <= maxEmptyColumns {
			places[c.id] = len(places)
		}
	}
	return places, len(places)
}
