package corpus

// The limits of a search.
const (
	DefaultHits = 10
	MaxHits     = 50
)

// Query is a person's search of some bases.
type Query struct {
	UserID  string
	BaseIDs []string
	// Text is a question or some words. Only the start of a long one counts.
	Text string
	// Limit is the most hits to give: DefaultHits if 0, and never more than MaxHits.
	Limit int
	// These may be empty. They go on the ledger's row for the embedding of Text.
	TokenID, ConversationID, MessageID string
}

// Result is what a search found.
type Result struct {
	// Hits come best first.
	Hits []Hit
	// TextOnly says that no vectors took part.
	TextOnly bool
	// Note says, in whole sentences, what the search had to do without and why. It is empty if nothing.
	Note string
}

// Place identifies a passage by byte offsets into a section of its document, so it outlasts re-indexing.
type Place struct {
	DocumentID string `json:"document_id"`
	Section    int    `json:"section"`
	From       int    `json:"from"`
	To         int    `json:"to"`
}

// Hit is a passage that a search found.
type Hit struct {
	Place
	BaseID string `json:"base_id"`
	// Document is the file's name.
	Document string `json:"document"`
	// Page counts from 1, and is 0 where the format has no pages.
	Page    int    `json:"page"`
	Heading string `json:"heading"`
	// Lead is what the passage needs before it to be understood, such as its headings or its table's header row.
	Lead string `json:"lead"`
	Text string `json:"text"`
	// Converted is as in a Passage.
	Converted bool `json:"-"`
	// TextRank and VectorRank are its places in the two rankings that were fused, from 1, or 0 where it had none.
	TextRank   int `json:"text_rank"`
	VectorRank int `json:"vector_rank"`
}

// Passage is a stretch of a document with the text around it.
type Passage struct {
	Place
	Document Document
	BaseName string
	Page     int
	Heading  string
	// Converted says that the marks of structure in the text are not the author's, but stand for a file's layout.
	Converted bool
	// Before and After are of the same section, and stop at a few thousand bytes.
	Before, Text, After string
	// SectionBytes is the length of the section, so it goes on if To + len(After) is less. Sections counts the document's.
	SectionBytes, Sections int
}
