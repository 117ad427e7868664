package markdown

import "time"

// A message past any of these limits shows as plain text.
const (
	maxSourceBytes = 512 << 10
	maxLines       = 20_000
	maxHTMLBytes   = 4 << 20
	// elementBytes is what a block's tags and id count towards maxHTMLBytes.
	elementBytes = 64
)

// Markup past these limits stays text, and the rest of the message is unaffected.
const (
	maxDepth           = 16 // of quotes, lists and items, so eight nested lists
	maxContainers      = 30_000
	maxColumns         = 64
	maxCells           = 100_000
	maxDefinitionLines = 500 // of link definitions with no blank line between them
	maxURLBytes        = 2 << 10
	maxEmphasisDepth   = 8
	maxCitations       = 4000

	// Inline parsing is quadratic at worst, so long text is parsed in pieces, which no
	// emphasis, code span or link can span. A piece with too many marks stays text.
	maxPieceBytes = 4 << 10
	maxPieceMarks = 800
	// maxFormulaBytes lets a formula fit in one piece.
	maxFormulaBytes = 4000
)

// Code past these limits is not highlighted.
const (
	maxCodeLineBytes  = 1 << 10
	maxHighlightBytes = 256 << 10 // in one message

	// Chroma's patterns backtrack, some exponentially, and offer no count of their steps.
	// So a message may spend highlightTime on them, and highlightTimePerByte for each byte
	// that they get through: several times what real code needs.
	highlightTime        = time.Second
	highlightTimePerByte = 10 * time.Microsecond
)
