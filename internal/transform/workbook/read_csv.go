package workbook

import (
	"fmt"
	"strings"

	"glassbox/internal/document"
	"glassbox/internal/problem"
	"glassbox/internal/transform/workbook/formula"
)

const (
	// idDigits is the length from which a whole number is taken for an id. Excel would show it as 1.23E+11.
	idDigits = 12
	// doubleDigits is the most that a program writes of a binary fraction, as in 0.30000000000000004.
	doubleDigits = 17
)

func readCSV(name string, data []byte) (*Workbook, error) {
	table, err := document.ReadTable(name, data)
	if err != nil {
		return nil, err
	}
	w := &Workbook{delimiter: string(table.Delimiter)}
	if table.Note != "" {
		w.notes = append(w.notes, table.Note)
	}
	s := w.newSheet("Sheet1")
	s.rows = make([]row, 0, len(table.Rows))
	var cells []cell
	for i, texts := range table.Rows {
		if len(texts) > formula.MaxColumn {
			return nil, problem.New(problem.TooLarge, "%s has more than 16,384 columns in row %d. Check that its rows end in line breaks.", name, i+1)
		}
		s.widen(len(texts))
		cells = cells[:0]
		for j, text := range texts {
			if text != "" {
				cells = append(cells, cell{column: ColumnID(j + 1), kind: kindText, value: text})
			}
		}
		r := s.newRow(i + 1)
		r.pack(cells)
		s.rows, table.Rows[i] = append(s.rows, r), nil
	}
	s.keepNotesApart(table.AfterGap)
	w.notes = append(w.notes, s.layOut()...)
	w.notes = append(w.notes, s.findNumbers(table.Delimiter)...)
	if s.tally.bytes > maxBytes {
		return nil, tooMuch(name)
	}
	return w, nil
}

// keepNotesApart keeps the one empty row that means something: that above the notes which end the file.
func (s *Sheet) keepNotesApart(afterGap []bool) {
	number := 0
	for i := range s.rows {
		if number++; afterGap[i] {
			number++
		}
		s.rows[i].number = number
	}
	notes := s.findNotes()
	for i := range s.rows {
		apart := notes > 0 && s.rows[i].number >= notes
		if s.rows[i].number = i + 1; apart {
			s.rows[i].number++
		}
	}
}

// typing is what a CSV file's column says about its numbers.
type typing struct {
	evidence
	// codes says that it has ids such as 007, so that its other digits are ids too.
	codes bool
	// comma is its convention, which is known only if settled is set.
	comma, settled bool
}

// findNumbers turns the text that is plainly numbers into numbers that remember how they were typed.
func (s *Sheet) findNumbers(delimiter rune) (notes []string) {
	columns := make([]typing, len(s.columns)+1)
	var cells []cell
	for r := range s.dataRows() {
		cells = r.cells(cells)
		for _, c := range cells {
			column := &columns[c.column]
			if digits := strings.TrimSpace(c.value); allDigits(digits) {
				column.codes = column.codes || isCode(digits)
			} else {
				column.weigh(c.value, readNumber)
			}
		}
	}
	s.book.chooseDecimal(columns, delimiter)

	headers := s.rowAt(s.header).cells(nil)
	for i := 1; i < len(columns); i++ {
		column := &columns[i]
		if column.comma, column.settled = column.settles(); column.settled || column.doubt == "" {
			continue
		}
		label := quote(s.describe(i, headers).Label())
		if column.first > 0 || s.book.decimal == "" {
			notes = append(notes, fmt.Sprintf("In %s, the mark in %s could set off decimals or thousands, so such values stay text. To sort or compare by them, say which in the step's prompt.", label, column.doubt))
			continue
		}
		column.comma, column.settled = s.book.decimal == DecimalComma, true
		if n, _ := readNumber(column.doubt, column.comma); delimiter == ';' || column.comma || strings.Contains(column.doubt, ",") {
			notes = append(notes, fmt.Sprintf("In %s, %s was read as %s, with a decimal %s. If that is wrong, save the file as XLSX.", label, column.doubt, storeNumber(n), s.book.decimal))
		}
	}

	for i := range s.rows {
		if r := &s.rows[i]; r.number > s.header {
			cells = r.cells(cells)
			for j := range cells {
				columns[cells[j].column].convert(&cells[j])
			}
			s.repack(r, cells)
		}
	}
	return notes
}

// chooseDecimal takes the file's convention from its columns, or else from its delimiter.
func (w *Workbook) chooseDecimal(columns []typing, delimiter rune) {
	points, commas := 0, 0
	for _, column := range columns {
		points, commas = points+column.first, commas+column.second
	}
	w.decimalCommas = commas > points || delimiter == ';' && points == 0
	switch {
	case commas > 0 && points == 0 && delimiter != ',':
		w.decimal = DecimalComma
	case !w.decimalCommas && (commas == 0 || delimiter == ','):
		w.decimal = DecimalPoint
	}
}

func isCode(digits string) bool {
	return len(digits) > 1 && digits[0] == '0' || len(digits) >= idDigits
}

func (t *typing) convert(c *cell) {
	number, isNumber := reading(readNumber).either(c.value, t.comma)
	if !isNumber || t.codes {
		return
	}
	f := cutFigure(c.value)
	n, ok := parseNumeral(f.digits, t.comma)
	if !t.settled {
		if other, otherOK := parseNumeral(f.digits, !t.comma); !ok {
			n, ok = other, otherOK
		} else if otherOK && other != n {
			return
		}
	}
	switch {
	case !ok, f.adorned, strings.HasPrefix(n.whole, "0") && len(n.whole) > 1:
		return
	case len(n.whole) > exactDigits, len(strings.Trim(n.whole+n.fraction, "0")) > doubleDigits:
		return
	case n.fraction == "" && (isCode(n.whole) || n.separator == " " || f.exponent != "" || f.accounting && n.separator == ""):
		// An id, a phone number like 123 456, a code like 12E-3, a footnote like (1).
		return
	}
	c.kind, c.shown, c.value, c.style = kindNumber, c.value, f.plain(n), typedStyle(n)
	if f.exponent != "" {
		c.value, c.style = storeNumber(number), 0
	}
	if c.shown == c.value {
		c.shown = ""
	}
}
