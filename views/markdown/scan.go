package markdown

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// maxHeldLabel is how far past "[" a "]" is awaited before the bracket counts as text.
const maxHeldLabel = 120

// scanner looks at the beginning of some inline text for markup that is still open. It only
// decides where text is cut and how a draft looks; goldmark does the parsing.
type scanner struct {
	text []byte
	// settled is the start of the last word that no earlier markup reaches.
	settled int
	// shown is the start of what must be held back, such as half a link.
	shown int
	open  []opening
	// inFormula says that what is held back may be the start of a formula.
	inFormula bool
	citing    bool
}

// opening is a run of emphasis marks or backticks that awaits its closer.
type opening struct {
	mark       byte
	start, end int
}

func (p *painter) scan(text []byte) scanner {
	p.work += len(text) + markWork*bytes.Count(text, []byte("["))
	s := scanner{text: text, citing: p.sources != nil}
	for s.shown < len(text) {
		if len(s.open) == 0 && startsWord(text, s.shown) {
			s.settled = s.shown
		}
		size := s.next(text[s.shown:])
		if size == 0 {
			break
		}
		s.shown += size
	}
	return s
}

// startsWord also accepts the gap between two letters of scripts that use no spaces.
func startsWord(text []byte, i int) bool {
	if i == 0 {
		return false
	}
	return util.IsSpace(text[i-1]) && !util.IsSpace(text[i]) || text[i-1] >= utf8.RuneSelf && text[i] >= 0xE0
}

// next returns the size of what starts rest, or zero to hold rest back.
func (s *scanner) next(rest []byte) int {
	switch rest[0] {
	case '\\', '$':
		size := formulaSize(s.text, s.shown, true)
		if s.inFormula = size == unknownFormula; s.inFormula || len(rest) == 1 {
			return 0
		}
		return s.whole(rest, max(size, literalSize(rest)))
	case '`':
		return s.codeSpan(rest)
	case '*', '_', '~':
		return s.delimiter(rest)
	case '[':
		return s.whole(rest, linkSize(rest))
	case "【"[0], "［"[0]:
		return s.whole(rest, 1)
	case '!':
		if bytes.HasPrefix(rest, []byte("![")) && linkSize(rest[1:]) == 0 {
			return 0
		}
	case 'h', 'w', '<':
		return addressSize(rest)
	}
	return 1
}

// codeSpanSize measures the code span that starts rest. It is zero if the span doesn't close.
func codeSpanSize(rest []byte) int {
	ticks := runLength(rest)
	for i := ticks; i < len(rest); i++ {
		if rest[i] == '`' {
			run := runLength(rest[i:])
			if run == ticks {
				return i + run
			}
			i += run
		}
	}
	return 0
}

func (s *scanner) codeSpan(rest []byte) int {
	if size := codeSpanSize(rest); size > 0 {
		return size
	}
	ticks := runLength(rest)
	s.open = append(s.open, opening{'`', s.shown, s.shown + ticks})
	s.shown += max(ticks, len(bytes.TrimRight(rest, "`")))
	return 0
}

func (s *scanner) delimiter(rest []byte) int {
	mark, run := rest[0], runLength(rest)
	if run == len(rest) {
		return 0
	}
	before := ' '
	if s.shown > 0 {
		before, _ = utf8.DecodeLastRune(s.text[:s.shown])
	}
	d := parser.ScanDelimiter(rest, before, 1, anyDelimiter{})
	left := run
	for i := len(s.open) - 1; i >= 0 && left > 0 && d.CanClose; i-- {
		if o := &s.open[i]; o.mark == mark {
			used := min(left, o.end-o.start)
			left, o.end = left-used, o.end-used
			if s.open = s.open[:i+1]; o.end == o.start {
				s.open = s.open[:i]
			}
		}
	}
	// A lone mark in "2*3" or "~5" rarely finds a closer, so a draft doesn't presume one.
	lone := run == 1 && (mark == '~' || before < utf8.RuneSelf && util.IsAlphaNumeric(byte(before)))
	if left > 0 && d.CanOpen && !lone {
		s.open = append(s.open, opening{mark, s.shown + run - left, s.shown + run})
	}
	return run
}

// anyDelimiter lets goldmark judge a run of any mark.
type anyDelimiter struct{ parser.DelimiterProcessor }

func (anyDelimiter) IsDelimiter(byte) bool { return true }

// linkSize returns the size of the link that starts rest: one if there is none, zero if it is incomplete.
func linkSize(rest []byte) int {
	label := bracketed(rest[:min(len(rest), maxHeldLabel)], '[', ']')
	switch {
	case label == 0 && len(rest) < maxHeldLabel, label == len(rest):
		return 0
	case label <= 1 || rest[label] != '(':
		return 1
	}
	address := bracketed(rest[label:], '(', ')')
	if address <= 1 {
		return address
	}
	return label + address
}

// bracketed returns the size of the brackets that start text: one if the line ends inside
// them, zero if text does.
func bracketed(text []byte, opener, closer byte) int {
	depth := 0
	for i, c := range text {
		switch c {
		case '\n':
			return 1
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// addressSize is linkSize for a bare web address, which must not be a link until it is whole.
func addressSize(rest []byte) int {
	address := bytes.TrimPrefix(rest, []byte("<"))
	for _, prefix := range [...]string{"http://", "https://", "www."} {
		if !bytes.HasPrefix(address, []byte(prefix)) {
			continue
		}
		end := bytes.IndexFunc(rest, func(r rune) bool { return r <= ' ' || r >= utf8.RuneSelf })
		if end < 0 {
			return 0
		}
		return len(bytes.TrimRight(rest[:end], "*_~.,:!?)"))
	}
	return 1
}

// display returns the unsettled text that can be shown, with its open markup closed.
func (s scanner) display() []byte {
	text := util.TrimRightSpace(s.text[:s.shown])
	for len(s.open) > 0 && s.open[len(s.open)-1].end >= len(text) {
		text = util.TrimRightSpace(text[:s.open[len(s.open)-1].start]) // It encloses nothing yet.
		s.open = s.open[:len(s.open)-1]
	}
	text = slices.Clip(text[min(s.settled, len(text)):])
	for _, o := range slices.Backward(s.open) {
		text = append(text, s.text[o.start:o.end]...)
	}
	return text
}

// forcedCut returns where to cut text that is longer than limit and has no settled word.
func forcedCut(text []byte, limit int) int {
	for i := limit; i > limit/2; i-- {
		if startsWord(text, i) {
			return i
		}
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return limit
}
