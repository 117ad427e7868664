package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/util"
)

const (
	// maxOpenBytes is how long a draft waits for markup to close.
	maxOpenBytes = 1 << 10
	// maxPendingBytes is how much settled HTML a tail gathers before it moves to the body.
	// Moving takes two patches, and staying makes each replacement of the tail larger.
	maxPendingBytes = 320
)

// draft is the provisional HTML of a leaf whose text is still arriving. Settled text is
// rendered once; only the rest is rendered again as the text grows.
type draft struct {
	settled int    // how much of the text has its HTML in the body or in pending
	pending []byte // settled HTML that is still in the tail
	tail    string // pending, and the HTML of the unsettled text
	lines   int    // how many line ends have joined the body
	opener  []byte // the line of code that opened a comment or string that is still open
}

// redraft brings n's tail up to date, and returns any HTML that must now join its body.
func (p *painter) redraft(n *node) (flushed []byte) {
	d := n.draft
	var unsettled []byte
	if n.kind == kindCode {
		unsettled = p.draftCode(d, n.language, n.text)
	} else {
		unsettled = p.draftProse(d, n.text)
	}
	if len(d.pending) > maxPendingBytes {
		flushed, d.pending = d.pending, nil
		d.lines += bytes.Count(flushed, []byte("\n"))
	}
	d.tail = string(d.pending) + string(unsettled)
	return flushed
}

// draftProse leaves reference links unresolved, so its output is in proportion to its input.
func (p *painter) draftProse(d *draft, text []byte) (unsettled []byte) {
	for {
		rest, limit := text[d.settled:], maxOpenBytes
		s := p.scan(rest[:min(len(rest), limit)])
		if s.inFormula && s.settled == 0 && len(rest) > limit {
			limit = maxPieceBytes // Part of a formula means nothing, so it is awaited for longer.
			s = p.scan(rest[:min(len(rest), limit)])
		}
		end := s.settled
		if end == 0 && len(rest) > limit {
			end = forcedCut(rest, limit)
		}
		if end > 0 {
			d.pending = appendGap(p.inline(d.pending, rest[:end], nil), rest[:end])
			d.settled += end
		}
		if len(rest) <= limit {
			return p.inline(nil, s.display(), nil)
		}
	}
}

// draftCode highlights whole lines, and leaves the last line plain.
func (p *painter) draftCode(d *draft, language *language, text []byte) (unsettled []byte) {
	rest := text[d.settled:]
	if end := bytes.LastIndexByte(rest, '\n'); end > 0 {
		d.pending, d.opener = p.lines(d.pending, language, d.opener, rest[:end])
		d.settled, rest = d.settled+end, rest[end:]
	}
	p.work += len(rest)
	if len(rest) > maxCodeLineBytes {
		d.pending = append(d.pending, util.EscapeHTML(rest)...)
		d.settled = len(text)
		return nil
	}
	return util.EscapeHTML(rest)
}
