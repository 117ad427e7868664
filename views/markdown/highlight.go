package markdown

import (
	"bytes"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/yuin/goldmark/util"
)

// budget is what a message may still spend on highlighting.
type budget struct {
	bytes int
	time  time.Duration
}

// spend reports whether code is within the limits, and counts it if so.
func (b *budget) spend(code []byte) bool {
	if len(code) > b.bytes || b.time < 0 {
		return false
	}
	for line := range bytes.Lines(code) {
		if len(line) > maxCodeLineBytes {
			return false
		}
	}
	b.bytes -= len(code)
	return true
}

// code returns the HTML of a finished block.
func (p *painter) code(language *language, code []byte) []byte {
	p.work += len(code)
	if language == nil || !p.blockBudget.spend(code) {
		return appendSpans(nil, code, nil, 0)
	}
	cache, key := &p.renderer.languages.lexed, codeKey{language, sha256.Sum256(code)}
	block, ok := cache.get(key)
	if !ok {
		block.spans = p.blockBudget.lex(language, string(code)+"\n")
		block.slow = p.blockBudget.time < 0
		cache.put(key, block)
	}
	if block.slow {
		p.blockBudget.time = -1 // As it was when the block was first met.
	}
	return appendSpans(nil, code, block.spans, 0)
}

// lines appends the HTML of some lines of a draft. A lexer can't be resumed, so a comment or
// string that spans lines is carried by the line that opened it, which is read again before
// the next ones. A closer follows them, as many lexers know a comment only by its end.
func (p *painter) lines(out []byte, language *language, opener, lines []byte) (html, nextOpener []byte) {
	const closer = "\n*/\n"
	p.work += len(opener) + len(lines)
	if language == nil || !p.draftBudget.spend(lines) {
		return append(out, util.EscapeHTML(lines)...), nil
	}
	code := string(opener) + string(lines)
	spans := p.draftBudget.lex(language, code+closer)
	for _, s := range spans {
		if s.start < len(code) && s.end > len(code)+len("\n") && (s.class == "s" || s.class == "c") {
			nextOpener, _, _ = bytes.Cut([]byte(code[strings.LastIndexByte(code[:s.start+1], '\n')+1:]), []byte("\n"))
		}
	}
	return appendSpans(out, []byte(code), spans, len(opener)), nextOpener
}

// span is a stretch of code with one class.
type span struct {
	class      string
	start, end int
}

// lex returns the coloured stretches of code, or none if the lexer fails or runs out of time.
func (b *budget) lex(language *language, code string) (spans []span) {
	defer func() {
		if recover() != nil { // Chroma panics on a fault in a lexer's rules.
			spans = nil
		}
	}()
	next, err := language.lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code)
	if err != nil {
		return nil
	}
	offset, started := 0, time.Now()
	left := func() time.Duration { return b.time + time.Duration(offset)*highlightTimePerByte - time.Since(started) }
	defer func() {
		if b.time = left(); b.time < 0 {
			spans = nil
		}
	}()

	for token := next(); token != chroma.EOF; token = next() {
		if !strings.HasPrefix(code[offset:], token.Value) || left() < 0 {
			return nil
		}
		start, class := offset, tokenClass(token.Type)
		offset += len(token.Value)
		switch last := len(spans) - 1; {
		case class == "" || start == offset:
		case last >= 0 && spans[last].class == class && spans[last].end == start:
			spans[last].end = offset
		default:
			spans = append(spans, span{class, start, offset})
		}
	}
	return spans
}

// appendSpans appends the HTML of code from offset on. No element spans a line, so lines
// highlighted apart can equal the same lines highlighted together.
func appendSpans(out, code []byte, spans []span, offset int) []byte {
	w := buffer{bytes.NewBuffer(out)}
	for _, s := range spans {
		for start, end := max(s.start, offset), min(s.end, len(code)); start < end; {
			line, _, _ := bytes.Cut(code[start:end], []byte("\n"))
			if len(line) > 0 {
				w.escaped(code[offset:start])
				w.markup(`<span class="`, s.class, `">`)
				w.escaped(line)
				w.markup("</span>")
				offset = start + len(line)
			}
			start += len(line) + 1
		}
	}
	w.escaped(code[offset:])
	return w.Bytes()
}
