// Package chunk splits a document into passages to search and to embed. It is pure: the same
// sections (with their Page, Heading and Format) and limit always give the same chunks.
package chunk

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/document"
)

const (
	// targetWeight is about 350 tokens of English, or 500 Chinese characters.
	targetWeight = 1500
	// specialTokens is room for what a model puts around its input, such as [CLS] and [SEP].
	specialTokens = 8
	// Past freeChunks, a heading starts a chunk only while chunks average leastAverage bytes,
	// so that a file of nothing but headings can't make millions.
	freeChunks, leastAverage = 1000, 100
)

// Chunk is one passage. Chunks come in order, don't overlap, and cover all text but white space.
type Chunk struct {
	// Section indexes the document's sections, and From and To are byte offsets into its text.
	Section, From, To int
	// Page counts from 1, and is 0 where the format has no pages.
	Page int
	// Heading is the sheet's name or the path of headings, as in "Leave › Parents".
	Heading string
	// Context is what the passage needs from before it: its headings and its table's header row,
	// shortened to fit. It is empty or ends a line.
	Context string
}

// Text is the passage as it stands in the document.
func (c Chunk) Text(doc document.Document) string { return doc.Sections[c.Section].Text[c.From:c.To] }

// Input is the text to embed and to index for search: Context, then Text.
func (c Chunk) Input(doc document.Document) string { return c.Context + c.Text(doc) }

// Split gives the chunks of a document. No chunk's Input is more than maxTokens tokens (see weight),
// unless it is one character that alone is more. Zero means no limit, as with no embedding model.
func Split(doc document.Document, maxTokens int) []Chunk {
	p := packer{size: targetWeight}
	if maxTokens > 0 {
		p.size = min(p.size, maxTokens-specialTokens)
	}
	for i, section := range doc.Sections {
		p.index, p.section = i, section
		for b := range blocks(section) {
			p.add(b)
		}
		p.close()
		p.passed += len(section.Text)
	}
	return p.chunks
}

// packer fills chunks with whole blocks, and cuts only a block that no chunk could hold.
type packer struct {
	// size is the most that a chunk's Input may weigh.
	size    int
	index   int
	section document.Section
	// passed is the length of the sections before this one.
	passed int
	chunks []Chunk

	// open is the chunk being filled, and room is the weight that it can still take.
	open Chunk
	room int
	// under is the headings that the open chunk is listed under.
	under outline
	// bare is the level of the last heading while the open chunk has only headings, and otherwise 0.
	bare int
}

func (p *packer) add(b block) {
	opensTopic := b.level > 0 && (p.bare == 0 || b.level <= p.bare)
	if opensTopic && len(p.chunks) < freeChunks+(p.passed+b.from)/leastAverage {
		p.close()
	}
	if !p.empty() {
		if p.take(b) {
			return
		}
		// A heading, or a short line before a long block, stays with the start of what it introduces.
		introduces := p.bare > 0 || p.room > p.size*2/3 && b.to-b.from > p.size
		if !introduces || b.level > 0 || p.room < p.size/3 {
			p.close()
		}
	}
	for from := b.from; from < b.to; from = p.fill(b, from) {
		if p.empty() {
			p.begin(b, from)
		}
		if p.take(b) {
			return
		}
	}
}

// fill closes the open chunk with a part of b, and gives the offset of the rest.
func (p *packer) fill(b block, from int) int {
	text := p.section.Text
	end := p.open.To + cut(text[p.open.To:b.to], p.room, b.byLine)
	if end == from && p.empty() {
		// The character must go somewhere, and has the best chance alone.
		_, size := utf8.DecodeRuneInString(text[from:])
		end, p.open.Context = from+size, ""
	}
	end = max(end, from)
	if part := strings.TrimRightFunc(text[from:end], unicode.IsSpace); part != "" {
		p.extend(b, from+len(part))
	}
	p.close()
	return b.to - len(strings.TrimLeftFunc(text[end:b.to], unicode.IsSpace))
}

// begin opens a chunk at an offset in b.
func (p *packer) begin(b block, from int) {
	above, header := b.under, p.section.Text[b.header.from:b.header.to]
	if b.level > 0 {
		above[b.level-1] = ""
	}
	if from <= b.header.from {
		header = ""
	}
	context := contextOf(above.path(p.section.Heading), header, p.size)
	p.open = Chunk{Section: p.index, From: from, To: from, Page: p.section.Page, Context: context}
	p.room = p.size - weigh(context)
}

// take extends the open chunk to the end of b, if there is room.
func (p *packer) take(b block) bool {
	more := p.section.Text[p.open.To:b.to]
	if len(more) > p.room {
		return false
	}
	weight := weigh(more)
	if weight > p.room {
		return false
	}
	p.room -= weight
	p.extend(b, b.to)
	return true
}

// extend moves the open chunk's end into b. Its first text, and not a heading before that, says where it is listed.
func (p *packer) extend(b block, to int) {
	if p.empty() || p.bare > 0 {
		p.under, p.bare = b.under, b.level
	}
	p.open.To = to
}

func (p *packer) empty() bool { return p.open.To == p.open.From }

func (p *packer) close() {
	if !p.empty() {
		p.open.Heading = lastOf(p.under.path(p.section.Heading), maxHeading)
		p.chunks = append(p.chunks, p.open)
	}
	p.open, p.bare = Chunk{}, 0
}
