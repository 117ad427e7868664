package workbook

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Decimal is the mark before a number's decimals.
type Decimal string

// DateOrder is how a date like 01/02/2024 is meant.
type DateOrder string

// The conventions.
const (
	DecimalPoint Decimal   = "point"
	DecimalComma Decimal   = "comma"
	DayFirst     DateOrder = "day_first"
	MonthFirst   DateOrder = "month_first"
)

// Conventions says how to read text that could mean two things. Where one is "", the column must show it.
type Conventions struct {
	Decimal   Decimal   `json:"decimal"`
	DateOrder DateOrder `json:"date_order"`
}

func (c Conventions) check() error {
	if c.Decimal != "" && c.Decimal != DecimalPoint && c.Decimal != DecimalComma {
		return invalid(`decimal is "point" or "comma".`)
	}
	if c.DateOrder != "" && c.DateOrder != DayFirst && c.DateOrder != MonthFirst {
		return invalid(`date_order is "day_first" or "month_first".`)
	}
	return nil
}

// class is a kind of value, in the order in which they sort.
type class uint8

const (
	classNumber class = iota
	// classTime is a time of day, or a duration.
	classTime
	classDate
	classText
	classBlank
)

// key is a value in the form in which it compares.
type key struct {
	class  class
	number float64
	// text is a collation key, or the digits of a whole number that is too long for number to tell from its neighbours.
	text string
}

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.class, other.class), cmp.Compare(k.number, other.number), cmp.Compare(k.text, other.text))
}

// keyer makes the keys of one column.
type keyer struct {
	comma, dayFirst bool
	collator        *collate.Collator
	buffer          collate.Buffer
}

// values gives a column's cell in each data row. It refuses formulas whose results are unknown.
func (s *Sheet) values(c Column) ([]Value, error) {
	values := make([]Value, 0, s.tally.dataRows)
	for r := range s.dataRows() {
		found := s.seen(r, r.cell(c.ID))
		switch {
		case found.stale:
			return nil, invalid("The result of the formula in %s is unknown until a spreadsheet program calculates it, so %s cannot be read. Use the columns that it is made from.",
				s.address(r.number, c.Number()), quote(c.Label()))
		case found.kind == kindNumber:
			values = append(values, Value{kindNumber, found.value})
		default:
			values = append(values, Value{found.kind, found.text()})
		}
	}
	return values, nil
}

// CheckCalculated refuses a column that has a formula whose result is unknown.
func (s *Sheet) CheckCalculated(c Column) error {
	if s.tally.stale == 0 {
		return nil
	}
	_, err := s.values(c)
	return err
}

// newKeyer settles how a column's text is read, or says which value leaves that in doubt.
func (s *Sheet) newKeyer(c Column, values []Value, given Conventions) (*keyer, error) {
	var numbers, dates evidence
	for _, v := range values {
		if v.kind == kindText || v.kind == kindShared {
			numbers.weigh(v.text, readNumber)
			dates.weigh(v.text, readDate)
		}
	}
	k := &keyer{collator: collate.New(language.Und, collate.IgnoreCase)}
	var settled bool
	k.comma, settled = numbers.settles()
	if !settled && numbers.first == 0 {
		given.Decimal = cmp.Or(given.Decimal, s.book.decimal)
	}
	if given.Decimal != "" {
		k.comma = given.Decimal == DecimalComma
	} else if !settled && numbers.doubt != "" {
		return nil, invalid(`In %s, the mark in %s could set off decimals or thousands. Call again with decimal set to "point" or "comma", if the task or the data shows which.`, quote(c.Label()), quote(numbers.doubt))
	}
	if k.dayFirst, settled = dates.settles(); given.DateOrder != "" {
		k.dayFirst = given.DateOrder == DayFirst
	} else if !settled && dates.doubt != "" {
		return nil, invalid(`In %s, %s could have its day or its month first. Call again with date_order set to "day_first" or "month_first", if the task or the data shows which.`, quote(c.Label()), quote(dates.doubt))
	}
	return k, nil
}

func (k *keyer) key(v Value) key {
	text := strings.TrimSpace(v.text)
	if text == "" {
		return key{class: classBlank}
	}
	var n float64
	var isNumber bool
	if v.kind == kindNumber {
		var err error
		n, err = strconv.ParseFloat(text, 64)
		isNumber = err == nil
	} else {
		n, isNumber = reading(readNumber).either(text, k.comma)
	}
	if isNumber {
		if digits := strings.TrimLeft(text, "0"); len(digits) > exactDigits && allDigits(digits) {
			return key{classNumber, n, string(rune(len(digits))) + digits}
		}
		return key{class: classNumber, number: denoise(n)}
	}
	if seconds, ok := reading(readDate).either(text, k.dayFirst); ok && clockAtStart.MatchString(text) {
		return key{class: classTime, number: seconds}
	} else if ok {
		return key{class: classDate, number: seconds}
	}
	k.buffer.Reset()
	// Text that agrees this far is as good as equal, and a key is several times its text's size.
	return key{class: classText, text: string(k.collator.KeyFromString(&k.buffer, clip(text, 200)))}
}
