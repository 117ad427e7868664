package document

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// maxCells bounds the memory that a table takes, which for short cells is many times the file's size.
const maxCells = 10_000_000

// Table is the content of a CSV or TSV file.
type Table struct {
	// Rows holds every row that has a value, title rows included, with cells as they were typed.
	// Empty cells at the end of a row are dropped, so rows differ in length.
	Rows [][]string
	// AfterGap says of each row whether an empty one stood above it.
	AfterGap  []bool
	Delimiter rune
	// Note is what a person should know about the reading, in whole sentences.
	Note string
}

// SpareRows is how many rows past MaxRows ReadTable and OpenWorkbook allow, for titles, headers and totals.
const SpareRows = 1000

// ReadTable reads text that commas, semicolons, tabs or bars separate. Its errors are those of Reader.Read.
func ReadTable(name string, data []byte) (Table, error) {
	text, note, err := decode(name, data)
	if err != nil {
		return Table{}, err
	}
	var rows [][]string
	table, err := parseTable(name, text, MaxRows+SpareRows, func(row []string) error {
		rows = append(rows, row)
		return nil
	})
	if quote, ok := errors.AsType[*csv.ParseError](err); ok {
		return Table{}, refuse(name, `has an unmatched quotation mark on line %d. Close it, or double it ("") inside a quoted cell.`, quote.StartLine)
	}
	if err != nil {
		return Table{}, err
	}
	table.Rows, table.Note = rows, strings.TrimSpace(note+" "+table.Note)
	return table, nil
}

// readDelimited gives a table as plain CSV, however it was saved.
func readDelimited(d *draft, name string, data []byte) (Document, error) {
	text, note, err := decode(name, data)
	if err != nil {
		return Document{}, err
	}
	d.note(note)
	var lines strings.Builder
	plain := csv.NewWriter(&lines)
	table, err := parseTable(name, text, d.maxRows(), plain.Write)
	if quote, ok := errors.AsType[*csv.ParseError](err); ok {
		// A model can still read the lines, and may be asked to mend them.
		d.note(fmt.Sprintf("Line %d has an unmatched quotation mark, so the file was read as plain text.", quote.StartLine))
		d.add(Section{Text: text})
		return d.document("text/plain"), nil
	}
	if err != nil {
		return Document{}, err
	}
	plain.Flush()
	d.note(table.Note)
	d.add(Section{Format: CSV, Text: lines.String()})
	if extension(name) == ".tsv" {
		return d.document("text/tab-separated-values"), nil
	}
	return d.document("text/csv"), nil
}

// sepLine is how Excel is told the delimiter. Saving the file again pads or quotes it.
var sepLine = regexp.MustCompile(`^(?i)"?sep=([^"\n\x{FFFD}])"?[,;\t ]*(?m:$)`)

// unfence drops the code fence around a table that was copied from a chat, and keeps its line numbers.
func unfence(text string) string {
	inner, closed := strings.CutSuffix(strings.TrimRight(text, "\n"), "\n```")
	if _, rows, ok := strings.Cut(inner, "\n"); ok && closed && strings.HasPrefix(text, "```") {
		return "\n" + rows
	}
	return text
}

// parseTable hands the rows to take, and gives the rest of the Table.
// It returns a *csv.ParseError where quotation marks leave the cells in doubt.
func parseTable(name, text string, maxRows int, take func(row []string) error) (Table, error) {
	var table Table
	text = unfence(text)
	if m := sepLine.FindStringSubmatch(text); m != nil {
		// The line end stays, so that line numbers are the file's.
		table.Delimiter, text = []rune(m[1])[0], text[len(m[0]):]
	} else {
		table.Delimiter, table.Note = findDelimiter(text)
	}
	if strings.Count(text, string(table.Delimiter)) > maxCells {
		return Table{}, tooLarge(name, "has more than 10 million cells. Split it, or keep only the columns that you need.")
	}

	records, rows := newRecords(text, table.Delimiter), 0
	for gap := false; ; {
		gap = gap || records.atEmptyLine()
		row, err := records.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Table{}, err
		}
		if row = trimRow(row); len(row) == 0 {
			gap = true
			continue
		}
		table.AfterGap, gap = append(table.AfterGap, gap), false
		if rows++; rows > maxRows {
			return Table{}, tooManyRows(name)
		}
		if err := take(row); err != nil {
			return Table{}, err
		}
	}
	if rows == 0 {
		return Table{}, noValues(name)
	}
	return table, nil
}

func noValues(name string) error {
	return refuse(name, "has no values in its cells. Check that it was saved, and choose it again.")
}

func trimRow(row []string) []string {
	for len(row) > 0 && strings.TrimSpace(row[len(row)-1]) == "" {
		row = row[:len(row)-1]
	}
	return row
}

// records reads rows. It allows a quotation mark within a bare cell (5" nail), but not a quoted
// cell that ends badly, which csv's LazyQuotes alone would let swallow the cells after it.
type records struct {
	text    string
	lazy    *csv.Reader
	recheck *bufio.Reader
}

func newRecords(text string, delimiter rune) *records {
	lazy := csv.NewReader(strings.NewReader(text))
	lazy.Comma, lazy.FieldsPerRecord, lazy.LazyQuotes = delimiter, -1, true
	// A space after most delimiters is the writer's habit, and no part of the cells.
	lazy.TrimLeadingSpace = delimiter != '\t' &&
		2*strings.Count(text, string(delimiter)+" ") > strings.Count(text, string(delimiter))
	return &records{text: text, lazy: lazy, recheck: bufio.NewReader(nil)}
}

// atEmptyLine reports whether next will pass over one.
func (r *records) atEmptyLine() bool { return strings.HasPrefix(r.text[r.lazy.InputOffset():], "\n") }

func (r *records) next() ([]string, error) {
	start := r.lazy.InputOffset()
	row, err := r.lazy.Read()
	if err != nil || !slices.ContainsFunc(row, func(cell string) bool { return strings.ContainsAny(cell, "\"\n") }) {
		return row, err
	}
	r.recheck.Reset(strings.NewReader(r.text[start:r.lazy.InputOffset()]))
	strict := csv.NewReader(r.recheck)
	strict.Comma, strict.TrimLeadingSpace = r.lazy.Comma, r.lazy.TrimLeadingSpace
	_, err = strict.Read()
	spansLines := slices.ContainsFunc(row, func(cell string) bool { return strings.Contains(cell, "\n") })
	if errors.Is(err, csv.ErrQuote) || err != nil && spansLines {
		line, _ := r.lazy.FieldPos(0)
		return nil, &csv.ParseError{StartLine: line, Line: line, Err: csv.ErrQuote}
	}
	return row, nil
}
