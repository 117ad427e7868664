package workbook

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Test is a way to compare a cell with a value.
type Test string

// The tests. Those on text overlook case and differences in white space.
const (
	Equals      Test = "equals"
	NotEquals   Test = "not_equals"
	Contains    Test = "contains"
	NotContains Test = "not_contains"
	StartsWith  Test = "starts_with"
	EndsWith    Test = "ends_with"
	Above       Test = "greater_than"
	AtLeast     Test = "at_least"
	Below       Test = "less_than"
	AtMost      Test = "at_most"
	IsEmpty     Test = "is_empty"
	NotEmpty    Test = "not_empty"
)

// Tests lists them all.
func Tests() []string {
	return []string{string(Equals), string(NotEquals), string(Contains), string(NotContains), string(StartsWith), string(EndsWith),
		string(Above), string(AtLeast), string(Below), string(AtMost), string(IsEmpty), string(NotEmpty)}
}

// Condition is a test of one column.
type Condition struct {
	Column string `json:"column"`
	Test   Test   `json:"test"`
	Value  Value  `json:"value"`
}

// Filter picks the rows that meet all its conditions, or any if Any is set. Those stay, unless Remove is set.
type Filter struct {
	Conditions  []Condition
	Any, Remove bool
	Conventions
}

// Filtered is what a filter did. Unlike counts the cells that failed a comparison by being another kind of value.
type Filtered struct{ Removed, Unlike int }

// Filter removes data rows.
func (s *Sheet) Filter(f Filter) (result Filtered, err error) {
	if len(f.Conditions) == 0 || len(f.Conditions) > maxKeys {
		return result, invalid("Give 1 to %d conditions.", maxKeys)
	}
	if err := f.check(); err != nil {
		return result, err
	}
	met := make([]int, s.tally.dataRows)
	for _, condition := range f.Conditions {
		meets, err := s.predicate(condition, f.Conventions, &result.Unlike)
		if err != nil {
			return Filtered{}, err
		}
		i := 0
		for r := range s.dataRows() {
			if meets(i, r) {
				met[i]++
			}
			i++
		}
	}
	marked := make([]bool, len(met))
	for i, count := range met {
		marked[i] = (count == len(f.Conditions) || f.Any && count > 0) == f.Remove
	}
	result.Removed, err = s.remove(marked)
	return result, err
}

// predicate tests the data row of an index.
type predicate func(i int, r *row) bool

func (s *Sheet) predicate(condition Condition, conventions Conventions, unlike *int) (predicate, error) {
	test, wanted := condition.Test, fold(condition.Value.text)
	c, err := s.Column(condition.Column)
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains(Tests(), string(test)):
		return nil, invalid("There is no test %s. The tests are %s.", quote(string(test)), list(Tests()))
	case wanted == "" && test != IsEmpty && test != NotEmpty:
		return nil, invalid("The test %s needs a value. For blank cells, use is_empty or not_empty.", test)
	}
	values, err := s.values(c)
	if err != nil {
		return nil, err
	}
	shown := func(r *row) string {
		found := s.seen(r, r.cell(c.ID))
		return fold(found.text())
	}
	switch test {
	case IsEmpty, NotEmpty:
		return func(_ int, r *row) bool { return (shown(r) == "") == (test == IsEmpty) }, nil
	case Contains, NotContains:
		return func(_ int, r *row) bool { return strings.Contains(shown(r), wanted) == (test == Contains) }, nil
	case StartsWith:
		return func(_ int, r *row) bool { return strings.HasPrefix(shown(r), wanted) }, nil
	case EndsWith:
		return func(_ int, r *row) bool { return strings.HasSuffix(shown(r), wanted) }, nil
	}

	equality := test == Equals || test == NotEquals
	if _, isDate := s.book.serial(condition.Value.text); equality && condition.Value.kind != kindNumber && !isDate {
		// Text matches text exactly, so "7" is not "007". It matches a number by its value too.
		n, isNumber := readNumber(wanted, s.book.decimalCommas)
		return func(i int, r *row) bool {
			held, err := strconv.ParseFloat(values[i].text, 64)
			same := isNumber && len(wanted) <= exactDigits && values[i].kind == kindNumber && err == nil && denoise(held) == denoise(n)
			return (same || shown(r) == wanted) == (test == Equals)
		}, nil
	}
	return s.comparison(c, values, condition, conventions, unlike)
}

// fold overlooks case, white space, and whether an accent is a character of its own.
func fold(text string) string { return norm.NFC.String(strings.ToLower(oneLine(text))) }

func (s *Sheet) comparison(c Column, values []Value, condition Condition, conventions Conventions, unlike *int) (predicate, error) {
	k, err := s.newKeyer(c, append(slices.Clip(values), condition.Value), conventions)
	if err != nil {
		return nil, err
	}
	test, wanted := condition.Test, k.key(condition.Value)
	keys := make([]key, len(values))
	alike, others := 0, 0
	for i, v := range values {
		if keys[i] = k.key(v); keys[i].class == wanted.class {
			alike++
		} else if keys[i].class != classBlank {
			others++
		}
	}
	if alike == 0 && others > 0 {
		return nil, invalid("%s is %s, and no cell of %s is. Give a number as a JSON number, and a date as 2024-01-31.",
			quote(condition.Value.text), [...]string{"a number", "a time", "a date", "text"}[wanted.class], quote(c.Label()))
	}
	*unlike += others
	// A day stands for all its hours: 31 January at noon is "at most 2024-01-31".
	wholeDay := wanted.class == classDate && !strings.Contains(condition.Value.text, ":")
	return func(i int, _ *row) bool {
		if keys[i].class != wanted.class {
			return test == NotEquals
		}
		order := keys[i].compare(wanted)
		if wholeDay && order > 0 && keys[i].number < wanted.number+secondsPerDay {
			order = 0
		}
		switch {
		case order < 0:
			return test == Below || test == AtMost || test == NotEquals
		case order > 0:
			return test == Above || test == AtLeast || test == NotEquals
		}
		return test == Equals || test == AtLeast || test == AtMost
	}, nil
}
