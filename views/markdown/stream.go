package markdown

import (
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/util"
)

// Each Write earns credit, and spends it on its painter's work and on the bytes that it sends.
// A stream in debt shows nothing new until it has earned its way out, so no source costs more
// than its length allows. Ordinary replies never run into debt.
const (
	creditPerByte  = 32
	creditPerWrite = 1 << 10
)

// Stream renders one text as it arrives. It holds only memory, so it can be dropped
// unfinished. It is not safe for concurrent use.
type Stream struct {
	id      string
	painter *painter
	shown   *node

	source  []byte
	lines   int
	partial int    // where the last line of source starts
	split   string // the start of a character whose end is yet to come
	afterCR bool

	bookmark bookmark
	parsed   int // how much of source the shown tree stands for
	earned   int
	// growing is the leaf that takes the rest of the last line, if any.
	growing   *node
	growingID string

	plain, finished bool
}

// Stream starts a text in the empty container element whose DOM id is id.
func (r *Renderer) Stream(id string) *Stream {
	return &Stream{id: id, painter: r.newPainter(), shown: newRoot()}
}

// HTML returns the container's inner HTML as the patches so far leave it. Later patches apply to it.
func (s *Stream) HTML() string { return s.shown.rootHTML(s.id) }

// Write takes the next piece of the source, cut anywhere, and returns the patches that show
// it. Text whose meaning is still unclear, such as half a link or table row, is held back.
// After Finish it does nothing.
func (s *Stream) Write(text string) []Patch {
	if s.finished {
		return nil
	}
	if text = s.take(text); text == "" {
		return nil
	}
	s.earned += creditPerWrite + creditPerByte*len(text)
	if s.plain {
		return s.appendPlain(text)
	}

	p, wasEmpty := patcher{painter: s.painter}, len(s.shown.children) == 0
	if tooLong(len(s.source), s.lines) {
		s.plain = true
	} else if p.work <= s.earned {
		s.show(&p)
		s.plain = p.room < 0
	}
	if s.plain {
		return s.startPlain(wasEmpty)
	}
	for _, patch := range p.patches {
		p.work += len(patch.HTML)
	}
	return p.patches
}

// Finish ends the text. After its patches the DOM equals what Render makes of the whole source.
func (s *Stream) Finish() []Patch {
	if s.finished {
		return nil
	}
	s.finished = true
	p := patcher{painter: s.painter.renderer.newPainter()}
	p.sources = s.painter.sources
	p.document(s.id, s.shown, p.painter.document(append(s.source, clean(s.split)...)))
	p.work += s.painter.work
	s.painter, s.source, s.growing = p.painter, nil, nil
	return p.patches
}

// take adds text to the source as clean would treat it in one piece, and returns what it added.
func (s *Stream) take(text string) string {
	if text == "" {
		return ""
	}
	text, s.split = s.split+text, ""
	for i := max(0, len(text)-utf8.UTFMax+1); i < len(text); i++ {
		if !utf8.FullRuneInString(text[i:]) {
			text, s.split = text[:i], text[i:]
			break
		}
	}
	if s.afterCR {
		text = strings.TrimPrefix(text, "\n")
	}
	s.afterCR = s.split == "" && strings.HasSuffix(text, "\r")

	text = clean(text)
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		s.lines += strings.Count(text, "\n")
		s.partial = len(s.source) + i + 1
	}
	s.source = append(s.source, text...)
	return text
}

// show brings the shown tree up to date. Only the start of a line can change the blocks,
// so the rest of it goes straight to its leaf.
func (s *Stream) show(p *patcher) {
	if s.parsed > s.partial {
		if s.growing != nil {
			s.growing.text = append(s.growing.text, s.source[s.parsed:]...)
			s.parsed = len(s.source)
			p.tail(s.growingID, s.growing)
		}
		return
	}
	end := len(s.source)
	if undecided(s.source[s.partial:]) {
		end = s.partial
	}
	if end > s.parsed {
		s.parsed = end
		s.parseBlocks(p)
	}
}

func (s *Stream) parseBlocks(p *patcher) {
	w := s.bookmark.window(s.source[:s.parsed])
	fresh := p.build(w, s.bookmark.outline)
	if !s.bookmark.graft(fresh) {
		s.bookmark = bookmark{} // The preamble was misread, so start from the top.
		s.parseBlocks(p)
		return
	}
	s.bookmark = s.bookmark.advance(w, fresh)
	p.document(s.id, s.shown, fresh)

	last, id := s.shown, rootID(s.id)
	for len(last.children) > 0 {
		i := len(last.children) - 1
		last, id = last.children[i], childID(id, i)
	}
	s.growing, s.growingID = nil, id
	if last.growing && last.draft != nil {
		s.growing = last
	}
}

// startPlain shows the whole source as plain text.
func (s *Stream) startPlain(wasEmpty bool) []Patch {
	s.shown, s.growing = plainDocument(s.source), nil
	if wasEmpty {
		return []Patch{{Append, s.id, s.HTML()}}
	}
	return []Patch{{Replace, rootID(s.id), s.HTML()}}
}

func (s *Stream) appendPlain(text string) []Patch {
	leaf, escaped := s.shown.children[0], util.EscapeHTML([]byte(text))
	leaf.body = append(leaf.body, escaped...)
	return []Patch{{Append, childID(rootID(s.id), 0), string(escaped)}}
}
