// Package citation recognises how models write the numbers of the passages that they cite. It is pure.
package citation

import (
	"bytes"
	"iter"
	"regexp"
	"strconv"
	"strings"
)

const (
	// MaxBytes is the longest citation, so that no bracket is looked at for longer.
	MaxBytes = 96
	// maxRange is the most numbers that one like [2-5] stands for.
	maxRange = 10
)

// brackets come longest first.
var brackets = [...]struct{ open, close []byte }{
	{[]byte("[["), []byte("]]")}, {[]byte(`\[`), []byte(`\]`)}, {[]byte("["), []byte("]")},
	{[]byte("【"), []byte("】")}, {[]byte("［"), []byte("］")},
}

// item is a number or a range, perhaps after a word, as in [^1], [Source 1], [cite: 1] and [doc1].
var item = regexp.MustCompile(`^ *(?i:\^|(?:sources?|passages?|cite|citation|doc|ref)[: ]*)?([1-9]\d{0,4})(?: ?[-–] ?([1-9]\d{0,4}))? *$`)

// locator is a page or a section after a number, which the passage's link gives more truly. A list of
// pages must end its part of the citation, or [1, pp. 3-4, 2, p. 5] would lose a source.
var locator = regexp.MustCompile(`(?i)(\d)(?:[,:] *| +)(?:(?:pp|pages)\.? ?\d[-–\d, ]*(;|$)|(?:pp?|pg|pages?|s\.|section|§)\.? ?\d+(?:\.\d+)*(?: ?[-–] ?\d+)?)`)

// At reads the citation that starts text, such as [1], [1, 2], [1, p. 3], [1-3] or 【1†source】. Its size is zero if none does.
func At(text []byte) (numbers []int, size int) {
	text = text[:min(len(text), MaxBytes)]
	for _, pair := range brackets {
		rest, opened := bytes.CutPrefix(text, pair.open)
		if !opened {
			continue
		}
		if body, _, closed := bytes.Cut(rest, pair.close); closed {
			if numbers = read(string(body)); numbers != nil {
				return numbers, len(pair.open) + len(body) + len(pair.close)
			}
		}
	}
	return nil, 0
}

// Unclosed reports whether text starts with a bracket that more text could still make a citation.
func Unclosed(text []byte) bool {
	for _, pair := range brackets {
		if bytes.HasPrefix(text, pair.open) {
			return len(text) < MaxBytes && !bytes.Contains(text, pair.close) && !bytes.Contains(text, []byte("\n"))
		}
	}
	return false
}

// Found is a citation, and where it lies in its text.
type Found struct {
	Numbers    []int
	Start, End int
}

// In yields the citations in a text. It knows nothing of Markdown.
func In(text []byte) iter.Seq[Found] {
	return func(yield func(Found) bool) {
		for i := 0; i < len(text); i++ {
			if numbers, size := At(text[i:]); size > 0 {
				if !yield(Found{numbers, i, i + size}) {
					return
				}
				i += size - 1
			}
		}
	}
}

func read(body string) (numbers []int) {
	body, aside, _ := strings.Cut(body, "†")
	if strings.ContainsAny(aside, "\n[【［") {
		return nil
	}
	body = locator.ReplaceAllString(strings.Map(plain, body), "$1$2")
	for text := range strings.SplitSeq(strings.ReplaceAll(body, ";", ","), ",") {
		match := item.FindStringSubmatch(text)
		if match == nil {
			return nil
		}
		first, _ := strconv.Atoi(match[1]) // The pattern lets only digits through.
		last := first
		if match[2] != "" {
			last, _ = strconv.Atoi(match[2])
		}
		if last < first || last-first >= maxRange {
			return nil
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// plain gives full-width digits and separators, and unbreakable spaces, their usual form.
func plain(r rune) rune {
	switch {
	case '０' <= r && r <= '９':
		return r - '０' + '0'
	case r == '，', r == '、':
		return ','
	case r == '；':
		return ';'
	case r == '\u00a0', r == '\u202f':
		return ' '
	}
	return r
}
