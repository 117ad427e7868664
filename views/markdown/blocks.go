package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// newBlockParser returns a parser that finds blocks and leaves their text unparsed.
// It knows no HTML blocks, so those are paragraphs.
func newBlockParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(outsideMath{parser.NewSetextHeadingParser()}, 100),
			util.Prioritized(outsideMath{parser.NewThematicBreakParser()}, 200),
			util.Prioritized(limitedContainer{parser.NewListParser()}, 300),
			util.Prioritized(outsideMath{parser.NewListItemParser()}, 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(outsideMath{parser.NewATXHeadingParser()}, 600),
			util.Prioritized(rememberedFence{parser.NewFencedCodeBlockParser()}, 700),
			util.Prioritized(limitedContainer{parser.NewBlockquoteParser()}, 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithParagraphTransformers(
			util.Prioritized(limitedDefinitions{parser.LinkReferenceParagraphTransformer}, 100),
			util.Prioritized(limitedTable{extension.NewTableParagraphTransformer()}, 200),
		),
	)
}

// blockContext counts what one parse has made.
type blockContext struct {
	parser.Context
	containers, cells int
	math              paragraphMath
	barless           []byte // a copy of the source, once a table has needed one
}

func (r *Renderer) parseBlocks(source []byte) ast.Node {
	return r.blocks.Parse(text.NewReader(source), parser.WithContext(&blockContext{Context: parser.NewContext()}))
}

// limitedContainer opens no list or quote past maxDepth or maxContainers, or inside a formula.
type limitedContainer struct{ parser.BlockParser }

func (l limitedContainer) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth, counts := 0, pc.(*blockContext)
	for n := parent; n.Parent() != nil; n = n.Parent() {
		depth++
	}
	// A list's parser must see each of its items, which it uses to reset its state.
	if parent.Kind() != ast.KindList && (depth >= maxDepth || counts.containers >= maxContainers || continuesMath(parent, reader, counts)) {
		return nil, parser.NoChildren
	}
	block, state := l.BlockParser.Open(parent, reader, pc)
	if block != nil {
		counts.containers++
	}
	return block, state
}

// fenceAttribute holds a code block's opening fence with its indent, which goldmark keeps private.
const fenceAttribute = "fence"

type rememberedFence struct{ parser.BlockParser }

func (f rememberedFence) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	block, state := f.BlockParser.Open(parent, reader, pc)
	if block != nil {
		indent := pc.BlockOffset()
		block.SetAttributeString(fenceAttribute, string(line[:indent+runLength(line[indent:])]))
	}
	return block, state
}

// limitedDefinitions finds link definitions, except past maxDefinitionLines and in
// footnotes, which look like definitions and would vanish.
type limitedDefinitions struct{ parser.ParagraphTransformer }

func (l limitedDefinitions) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines := paragraph.Lines()
	if lines.Len() == 0 || lines.Len() > maxDefinitionLines {
		return
	}
	first := lines.At(0)
	start := util.TrimLeftSpace(first.Value(reader.Source()))
	if bytes.HasPrefix(start, []byte("[")) && !bytes.HasPrefix(start, []byte("[^")) {
		l.ParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

// limitedTable makes no table past maxColumns or maxCells. Short rows are padded, so a
// small source could otherwise make millions of cells.
type limitedTable struct{ parser.ParagraphTransformer }

func (l limitedTable) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines, counts, columns := paragraph.Lines(), pc.(*blockContext), 0
	for i := 1; i < lines.Len(); i++ {
		segment := lines.At(i)
		line := bytes.Trim(segment.Value(reader.Source()), "| \t\n\v\f")
		if len(bytes.TrimLeft(line, "|-: \t\v\f")) == 0 {
			columns = max(columns, bytes.Count(line, []byte("|"))+1)
		}
	}
	cells := counts.cells + columns*lines.Len()
	if columns > 0 && columns <= maxColumns && cells <= maxCells {
		counts.cells = cells
		l.ParagraphTransformer.Transform(paragraph, counts.withMathBarsHidden(reader, lines, columns), pc)
	}
}

// runLength counts the repeats of text's first byte.
func runLength(text []byte) int {
	n := 1
	for n < len(text) && text[n] == text[0] {
		n++
	}
	return n
}
