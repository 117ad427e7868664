package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Blocks are found before formulas are. This file keeps a formula's lines from being taken for
// items, quotes or underlines, and its bars from being taken for the edges of cells.

// displayMath follows a paragraph line by line, and knows whether a display formula is open.
type displayMath struct {
	closer string // empty while none is
	size   int
	alone  bool // the opener had its line to itself
	tex    bool // something since then looks like TeX
}

func (d *displayMath) open() bool { return d.closer != "" }

func (d *displayMath) read(line []byte) {
	line = bytes.TrimSpace(line)
	if !d.open() && !bytes.ContainsAny(line, `$\`) {
		return
	}
	for rest := line; len(rest) > 0; {
		size := literalSize(rest)
		if rest[0] == '$' {
			size = runLength(rest)
		}
		switch mark := rest[:size]; {
		case d.open() && (string(mark) == d.closer || mark[0] == '`' || d.size > maxFormulaBytes):
			*d = displayMath{}
		case d.open():
			d.size += size
			d.tex = d.tex || mark[0] == '\\' || mark[0] == '^' || mark[0] == '='
		case string(mark) == "$$":
			*d = displayMath{closer: "$$", alone: size == len(line)}
		case string(mark) == `\[`:
			*d = displayMath{closer: `\]`, alone: size == len(line)}
		}
		rest = rest[size:]
	}
}

// paragraphMath is the displayMath of the paragraph that a parse has open, after so many of its lines.
type paragraphMath struct {
	displayMath
	paragraph ast.Node
	lines     int
}

// outsideMath opens no block on a line that goes on with a display formula.
type outsideMath struct{ parser.BlockParser }

func (o outsideMath) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if continuesMath(parent, reader, pc.(*blockContext)) {
		return nil, parser.NoChildren
	}
	return o.BlockParser.Open(parent, reader, pc)
}

// continuesMath wants two signs out of three, since stray dollars must not swallow a list: the
// opener stood alone, TeX followed it, and this line is in the same quote or item.
func continuesMath(parent ast.Node, reader text.Reader, pc *blockContext) bool {
	paragraph, math := pc.LastOpenedBlock().Node, &pc.math
	if !ast.IsParagraph(paragraph) {
		return false
	}
	if math.paragraph != paragraph {
		*math = paragraphMath{paragraph: paragraph}
	}
	for lines := paragraph.Lines(); math.lines < lines.Len(); math.lines++ {
		line := lines.At(math.lines)
		math.read(line.Value(reader.Source()))
	}
	beside := paragraph.Parent() == parent
	return math.alone && math.tex || beside && (math.alone || math.tex)
}

// withMathBarsHidden returns a reader for the table parser, whose source lacks the bars in formulas
// such as $P(A|B)$. Only rows with too many cells are touched, so two prices never join their cells.
func (c *blockContext) withMathBarsHidden(reader text.Reader, lines *text.Segments, columns int) text.Reader {
	source := reader.Source()
	for i := range lines.Len() {
		segment := lines.At(i)
		row := source[segment.Start:segment.Stop]
		bars := bytes.Trim(util.TrimRightSpace(util.TrimLeftSpace(row)), "|")
		if bytes.Count(bars, []byte("|"))-bytes.Count(bars, []byte(`\|`)) < columns {
			continue
		}
		for start, end := range formulas(row) {
			if c.barless == nil {
				c.barless = bytes.Clone(source)
			}
			copy(c.barless[segment.Start+start:], bytes.ReplaceAll(row[start:end], []byte("|"), []byte(filler)))
		}
	}
	if c.barless == nil {
		return reader
	}
	return text.NewReader(c.barless)
}

// unescapeBars turns a cell's \| into |, except in formulas, where it is TeX for a double bar.
func unescapeBars(cell []byte) (out []byte) {
	escaped, bar, done := []byte(`\|`), []byte("|"), 0
	if !bytes.Contains(cell, escaped) {
		return cell
	}
	for start, end := range formulas(cell) {
		out = append(append(out, bytes.ReplaceAll(cell[done:start], escaped, bar)...), cell[start:end]...)
		done = end
	}
	return append(out, bytes.ReplaceAll(cell[done:], escaped, bar)...)
}
