package workbook

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// maxNumberSize is the longest text that is tried as a number.
const maxNumberSize = 100

// A reading takes text as a number or a date. Each has two conventions, and other picks the second:
// the decimal comma, or the day before the month.
type reading func(text string, other bool) (float64, bool)

// evidence is what a column's text says about its convention.
type evidence struct {
	// first and second count the values that only one convention can read.
	first, second int
	// doubt is a value that the two read differently.
	doubt string
}

func (e *evidence) weigh(text string, read reading) {
	a, first := read(text, false)
	b, second := read(text, true)
	switch {
	case first && !second:
		e.first++
	case second && !first:
		e.second++
	case first && a != b && e.doubt == "":
		e.doubt = text
	}
}

// settles gives the convention, if the values agree on one.
func (e evidence) settles() (other, settled bool) {
	return e.second > 0, (e.first > 0) != (e.second > 0)
}

// either reads text by one convention, or by the other if it must.
func (read reading) either(text string, other bool) (float64, bool) {
	if n, ok := read(text, other); ok {
		return n, true
	}
	return read(text, !other)
}

func isNumber(text string) bool {
	_, ok := reading(readNumber).either(text, false)
	return ok
}

func isQuantity(text string) bool {
	_, isDate := reading(readDate).either(text, false)
	return isDate || isNumber(text)
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

// numeral is a number's digits, without sign or separators.
type numeral struct {
	whole, fraction string
	// separator is what stood between groups of thousands, if anything did.
	separator string
}

func parseNumeral(text string, comma bool) (n numeral, ok bool) {
	mark, other := ".", ","
	if comma {
		mark, other = other, mark
	}
	var marked bool
	if n.whole, n.fraction, marked = strings.Cut(text, mark); marked && !allDigits(n.fraction) {
		return n, false
	}
	if allDigits(n.whole) || marked && n.whole == "" {
		return n, true
	}
	if n.whole == "" || n.whole[0] < '1' || n.whole[0] > '9' {
		return n, false
	}
	for _, separator := range []string{other, " ", "\u00a0", "\u202f", "'", "’"} {
		if !strings.Contains(n.whole, separator) {
			continue
		}
		groups := strings.Split(n.whole, separator)
		last := len(groups) - 1
		// 10.100.100.100 is an address.
		ok = len(groups[0]) <= 3 && len(groups[last]) == 3 && (separator != "." || last != 3 || marked)
		for _, group := range groups[1:last] {
			// India groups by two above the thousands.
			ok = ok && (len(group) == 3 || len(group) == 2 && separator == ",")
		}
		n.whole, n.separator = strings.Join(groups, ""), separator
		return n, ok && allDigits(n.whole)
	}
	return n, false
}

func (n numeral) String() string {
	if n.fraction == "" {
		return n.whole
	}
	if n.whole == "" {
		return "0." + n.fraction
	}
	return n.whole + "." + n.fraction
}

// figure is a number as it was typed, in pieces.
type figure struct {
	digits, exponent  string
	negative, percent bool
	// accounting says that it is negative by brackets, or by a dash after it.
	accounting bool
	// adorned says that it has a plus, percent or currency sign, which a plain number would lose.
	adorned bool
}

func cutFigure(text string) (f figure) {
	const signs = " \t\n\u00a0\u202f$€£¥₹"
	text = strings.TrimSpace(text)
	if !isASCII(text) {
		text = width.Fold.String(text)
	}
	f.adorned = strings.ContainsAny(text, "$€£¥₹%") || strings.HasPrefix(text, "+")
	text = strings.Trim(text, signs)
	for _, around := range [][2]string{{"(", ")"}, {"-", ""}, {"−", ""}, {"", "-"}} {
		if strings.HasPrefix(text, around[0]) && strings.HasSuffix(text, around[1]) {
			f.negative, f.accounting = true, around[1] != ""
			text = text[len(around[0]) : len(text)-len(around[1])]
			break
		}
	}
	text, f.percent = strings.CutSuffix(strings.TrimPrefix(text, "+"), "%")
	f.digits = strings.Trim(text, signs)
	// Without a sign or a fraction, 12E3 is more likely a code.
	if at := strings.IndexAny(f.digits, "eE"); at > 0 && strings.ContainsAny(f.digits, "+-.,") {
		f.digits, f.exponent = f.digits[:at], f.digits[at:]
	}
	return f
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// plain writes the figure, given its digits, as files store numbers.
func (f figure) plain(n numeral) string {
	if f.negative {
		return "-" + n.String() + f.exponent
	}
	return n.String() + f.exponent
}

// readNumber takes numbers as they are displayed too: -1,234.5, (12), 15%, $5, 5 €, 1E+3.
func readNumber(text string, comma bool) (float64, bool) {
	if len(text) > maxNumberSize || !strings.ContainsFunc(text, unicode.IsDigit) {
		return 0, false
	}
	f := cutFigure(text)
	digits, ok := parseNumeral(f.digits, comma)
	if !ok {
		return 0, false
	}
	n, err := strconv.ParseFloat(f.plain(digits), 64)
	if f.percent {
		n /= 100
	}
	return n, err == nil
}

var (
	clockAtStart = regexp.MustCompile(`^-?\d+:`)
	clockAtEnd   = regexp.MustCompile(`(?i)(?:^-?|T|,? +)(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?$`)
	dateLayouts  = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "02.01.06",
		"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "2-Jan-2006", "2-Jan-06", "Jan 2006", "January 2006",
		"Jan-06", "Jan-2006", "2 Jan 06", "January 2 2006", "Monday, January 2, 2006", "Monday, 2 January 2006", "Mon, 2 Jan 2006"}
	monthFirstLayouts = []string{"1/2/2006", "1-2-2006", "1/2/06"}
	dayFirstLayouts   = []string{"2/1/2006", "2-1-2006", "2/1/06"}
)

// readDate gives a date, a time or both as seconds from 1970.
func readDate(text string, dayFirst bool) (float64, bool) {
	// Newer programs put a narrow space before AM and PM.
	text = strings.TrimSpace(strings.ReplaceAll(text, "\u202f", " "))
	if len(text) < 4 || len(text) > 48 || !strings.ContainsAny(text, "0123456789") || !strings.ContainsAny(text, "-/.: ") {
		return 0, false
	}
	seconds := 0.0
	if strings.Contains(text, ":") {
		clock := clockAtEnd.FindStringSubmatch(text)
		if clock == nil {
			return 0, false
		}
		if text, seconds = text[:len(text)-len(clock[0])], clockSeconds(clock); clock[0][0] == '-' {
			return -seconds, true
		} else if text == "" {
			return seconds, true
		}
	}
	if len(text) < 6 || !allDigits(text[len(text)-1:]) {
		return 0, false
	}
	ordered := monthFirstLayouts
	if dayFirst {
		ordered = dayFirstLayouts
	}
	for _, layouts := range [][]string{dateLayouts, ordered} {
		for _, layout := range layouts {
			// Most text fails most layouts, and counting separators is far cheaper than parsing.
			separator := layout[strings.IndexAny(layout, "-/. "):][:1]
			if strings.Count(text, separator) != strings.Count(layout, separator) {
				continue
			}
			if day, err := time.Parse(layout, text); err == nil {
				return float64(day.Unix()) + seconds, true
			}
		}
	}
	return 0, false
}

func clockSeconds(clock []string) float64 {
	part := func(i int) float64 {
		n, _ := strconv.ParseFloat(clock[i], 64) // A part that is left out is zero.
		return n
	}
	hour, offset := part(1), part(6)*60
	if clock[4] != "" && hour == 12 {
		hour = 0
	}
	if strings.EqualFold(clock[4], "PM") {
		hour += 12
	}
	if strings.HasPrefix(clock[5], "-") {
		offset = -offset
	}
	return (hour-part(5))*3600 + part(2)*60 + part(3) - offset
}
