package markdown

import (
	"bytes"
	"iter"
	"regexp"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A formula is TeX between \( \), \[ \], $$ $$ or $ $. It is written out as its source, inside an
// element that the page's script typesets. Each search for a closer ends at the next opener of
// its kind, so unmatched openers cost no more than their text.

// The sizes of what is no formula, and of what only more text can decide.
const (
	noFormula      = 0
	unknownFormula = -1
)

// formulaSize measures the formula that starts at text[at], if any. more says whether text may go on.
func formulaSize(text []byte, at int, more bool) int {
	rest, before := text[at:], byte('\n')
	if at > 0 {
		before = text[at-1]
	}
	if len(rest) > maxFormulaBytes {
		rest, more = rest[:maxFormulaBytes], false
	}
	size := noFormula
	switch {
	case bytes.HasPrefix(rest, []byte(`\(`)):
		size = bracketFormula(rest, ')')
	case bytes.HasPrefix(rest, []byte(`\[`)):
		if size = bracketFormula(rest, ']'); size > 0 && escapedBrackets.Match(rest[:size]) {
			return noFormula
		}
	case rest[0] != '$' || before == '$':
	case bytes.HasPrefix(rest, []byte("$$")):
		size = doubleDollarFormula(rest, before, more)
	case !util.IsAlphaNumeric(before):
		size = dollarFormula(rest, more)
	}
	if size == unknownFormula && !more {
		return noFormula
	}
	return size
}

var (
	// escapedBrackets matches a citation or a remark, such as \[1\] or \[citation needed\].
	escapedBrackets = regexp.MustCompile(`^\\\[(?:\d[\d, ]*|\pL[\pL ]+)\\\]$`)
	// ending matches what may follow a closing dollar although it starts with a letter, as in $n$th.
	ending = regexp.MustCompile(`^(?:th|st|nd|rd|s)\b`)
)

// bodyEnd finds the first unescaped place after the opener where isEnd holds, or else the end
// of rest. It gives noFormula at a backtick, since code outranks math.
func bodyEnd(rest []byte, opener int, isEnd func(c, next byte) bool) int {
	for i := opener; i < len(rest); i++ {
		var next byte
		if i+1 < len(rest) {
			next = rest[i+1]
		}
		switch {
		case isEnd(rest[i], next):
			return i
		case rest[i] == '`':
			return noFormula
		case rest[i] == '\\':
			i++
		}
	}
	return len(rest)
}

func bracketFormula(rest []byte, closer byte) int {
	end := bodyEnd(rest, 2, func(c, next byte) bool { return c == '\\' && (next == closer || next == rest[1]) })
	switch {
	case end == len(rest):
		return unknownFormula
	case end == noFormula || rest[end+1] != closer || util.IsBlank(rest[2:end]):
		return noFormula
	}
	return end + 2
}

func doubleDollarFormula(rest []byte, before byte, more bool) int {
	end := bodyEnd(rest, 2, func(c, next byte) bool { return c == '$' && next == '$' })
	if end == noFormula || runLength(rest) > 2 {
		return noFormula
	}
	body := rest[2:end]
	// Elsewhere than on a line of their own, two dollars may be a price range or a shell's process id.
	alone := before == '\n' && bytes.HasPrefix(bytes.TrimLeft(body, " \t"), []byte("\n"))
	switch {
	case !alone && readsAsProse(util.TrimLeftSpace(body), end < len(rest)):
		return noFormula
	case end == len(rest), more && !alone && end+2 == len(rest):
		return unknownFormula
	case runLength(rest[end:]) > 2 || !bytes.ContainsFunc(body, isTerm):
		return noFormula
	}
	return end + 2
}

// dollarFormula tells math from prices and shell variables. The closer is the very next dollar on the line.
func dollarFormula(rest []byte, more bool) int {
	end := bodyEnd(rest, 1, func(c, _ byte) bool { return c == '$' || c == '\n' })
	if end == noFormula {
		return noFormula
	}
	body := rest[1:end]
	switch {
	case bytes.Contains(body, []byte(`"`)) || bytes.Contains(body, []byte("://")),
		readsAsProse(body, end < len(rest)), startsUnspacedProse(body):
		return noFormula
	case end == len(rest):
		return unknownFormula
	case rest[end] != '$' || !fitsBetweenDollars(body):
		return noFormula
	}
	switch after := rest[end+1:]; {
	case more && len(after) <= len("th") && !bytes.ContainsFunc(after, func(r rune) bool { return r < 'a' || r > 'z' }):
		return unknownFormula
	case len(after) == 0 || ending.Match(after[:min(len(after), len("th")+1)]):
	case util.IsAlphaNumeric(after[0]) || bytes.ContainsAny(after[:1], "${("): // It opens the next price or variable.
		return noFormula
	}
	return end + 1
}

// fitsBetweenDollars wants a space inside both dollars or neither, and no end as in $HOME/$*.
func fitsBetweenDollars(body []byte) bool {
	first, last := util.IsSpace(body[0]), util.IsSpace(body[len(body)-1])
	if first || last {
		return first && last && bytes.ContainsFunc(body, unicode.IsLetter)
	}
	return !bytes.ContainsAny(body[len(body)-1:], "/:(") && (len(body) == 1 || bytes.ContainsFunc(body, isTerm))
}

func isTerm(r rune) bool {
	return r == '\\' || unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxASCII && unicode.Is(unicode.Sm, r)
}

const operators = `^_=+-*/<>{`

// readsAsProse looks, ahead of any TeX command, for three words in a row, or for a word that
// follows an amount with no operator between. Unless body is whole, its last word may not be.
func readsAsProse(body []byte, whole bool) bool {
	body, _, command := bytes.Cut(body, []byte(`\`))
	if command || !whole {
		body = body[:bytes.LastIndexAny(body, " \t\n")+1]
	}
	amount, words := bytes.IndexFunc(body, unicode.IsLetter) != 0, 0
	for field := range bytes.FieldsSeq(body) {
		if !isWord(field) {
			amount, words = amount && !bytes.ContainsAny(field, operators), 0
		} else if words++; amount || words == 3 {
			return true
		}
	}
	return false
}

// isWord leaves out two capitals, which name a line segment more often than anything else.
func isWord(field []byte) bool {
	letters := bytes.Runes(bytes.Trim(field, "().,:;!?*'"))
	for _, r := range letters {
		if !unicode.IsLetter(r) {
			return false
		}
	}
	return len(letters) > 2 || len(letters) == 2 && unicode.IsLower(letters[1])
}

// startsUnspacedProse is readsAsProse for scripts that put no space between words.
func startsUnspacedProse(body []byte) bool {
	if i := bytes.IndexAny(body, operators+`\`); i >= 0 {
		body = body[:i]
	}
	return bytes.ContainsFunc(body, func(r rune) bool {
		return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	})
}

// formulas yields the start and end of each formula in a finished line.
func formulas(line []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := 0; i < len(line); {
			size := formulaSize(line, i, false)
			if size == noFormula {
				size = literalSize(line[i:])
			} else if !yield(i, i+size) {
				return
			}
			i += size
		}
	}
}

// literalSize measures the escape, code span or plain byte that starts rest.
func literalSize(rest []byte) int {
	switch rest[0] {
	case '\\':
		return min(2, len(rest))
	case '`':
		return max(runLength(rest), codeSpanSize(rest[:min(len(rest), maxPieceBytes)]))
	}
	return 1
}

var kindFormula = ast.NewNodeKind("Formula")

// formula is an inline node. Its source includes the delimiters.
type formula struct {
	ast.BaseInline
	source []byte
}

func (*formula) Kind() ast.NodeKind { return kindFormula }

func (f *formula) Dump(source []byte, level int) { ast.DumpHelper(f, source, level, nil, nil) }

type formulaParser struct{}

func (formulaParser) Trigger() []byte { return []byte(`$\`) }

func (formulaParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	_, line := block.PeekLine()
	start := line.Start
	end := start + formulaSize(block.Source(), start, false)
	if end == start {
		return nil
	}
	for line.Stop < end {
		block.AdvanceLine()
		var rest []byte
		if rest, line = block.PeekLine(); rest == nil {
			return nil
		}
	}
	block.Advance(end - line.Start)
	return &formula{source: block.Source()[start:end]}
}

func (b buffer) formula(source []byte) {
	if source[1] == '$' || source[0] == '\\' && source[1] == '[' {
		b.markup(`<tex-math class="display"><code>`)
	} else {
		b.markup("<tex-math><code>")
	}
	b.escaped(source)
	b.markup("</code></tex-math>")
}
