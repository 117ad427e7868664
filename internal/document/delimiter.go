package document

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// fit is how well one delimiter explains the start of a file.
type fit struct {
	delimiter rune
	name      string
	// run is the longest stretch of rows that it splits. Commas in a title or in decimals
	// split rows too, but the header breaks their stretch.
	run int
	// even counts the rows of the commonest width.
	even int
}

// findDelimiter picks the delimiter that fits best, with a note if another fits as well.
func findDelimiter(text string) (delimiter rune, note string) {
	sample := text[:min(len(text), 256<<10)]
	// In order of preference: the rarer a character is in prose, the likelier it is the delimiter.
	fits := []fit{{delimiter: '\t', name: "tabs"}, {delimiter: ';', name: "semicolons"}, {delimiter: ',', name: "commas"}, {delimiter: '|', name: "bars"}}
	for i := range fits {
		fits[i].measure(sample)
	}
	better := func(a, b fit) int { return cmp.Or(cmp.Compare(b.run, a.run), cmp.Compare(b.even, a.even)) }
	slices.SortStableFunc(fits, better)

	best, second := fits[0], fits[1]
	switch {
	case best.run == 0:
		return ',', ""
	case better(best, second) == 0 && best.delimiter != '\t':
		note = fmt.Sprintf(`Either %s or %s could separate its columns; it was read with %[1]s. To use %[2]s, make "sep=%[3]c" its first line.`,
			best.name, second.name, second.delimiter)
	}
	return best.delimiter, note
}

func (f *fit) measure(sample string) {
	records := newRecords(sample, f.delimiter)
	widths := map[int]int{}
	rows, split, run := 0, 0, 0
	for rows < 500 {
		row, err := records.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && len(trimRow(row)) == 0 {
			continue
		}
		rows++
		if len(row) < 2 {
			run = 0
			continue
		}
		split++
		run++
		widths[len(row)]++
		f.run, f.even = max(f.run, run), max(f.even, widths[len(row)])
	}
	// A character that splits only the odd row is part of a single column's text.
	if 2*split <= rows && (f.run < 2 || 4*split < rows) {
		f.run, f.even = 0, 0
	}
}
