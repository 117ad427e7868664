package search

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These are in bytes, which gives scripts that say more with each character fewer of them.
const (
	snippetLength = 260
	snippetLead   = 60
	// cutSlack is how far a cut moves to fall between words.
	cutSlack = 24
	// markReach is how far past a snippet a match that starts in it may end.
	markReach = 16 << 10
)

// Piece is a stretch of an original text.
type Piece struct {
	Text   string
	Marked bool
}

// Snippet is the part of a text that shows the most terms, with their matches marked and … where it was cut.
func (q Query) Snippet(text string) []Piece {
	if len(text) <= snippetLength {
		return q.Mark(text)
	}
	anchor := q.anchor(text)
	from := max(anchor-snippetLead, 0)
	if from > 0 {
		from = cutNear(text, from)
	}
	to := len(text)
	if from+snippetLength+cutSlack < to {
		to = cutNear(text, from+snippetLength)
	}
	pieces := q.mark(text[from:min(to+markReach, len(text))], to-from)
	if from > 0 {
		pieces = slices.Insert(pieces, 0, Piece{Text: "…"})
	}
	if to < len(text) {
		pieces = append(pieces, Piece{Text: "…"})
	}
	return pieces
}

// Mark is the whole of a text, with its matches marked.
func (q Query) Mark(text string) []Piece { return q.mark(text, len(text)) }

// mark gives the text's first length bytes.
func (q Query) mark(text string, length int) []Piece {
	marked := make([]bool, length)
	for m := range q.matches(text) {
		// A mark must not part a letter from its vowel sign.
		end := len(text) - len(strings.TrimLeftFunc(text[m.end:], unicode.IsMark))
		for i := m.start; i < min(end, length); i++ {
			marked[i] = true
		}
	}
	var pieces []Piece
	for start, end := 0, 1; end <= length; end++ {
		if end == length || marked[end] != marked[start] {
			pieces, start = append(pieces, Piece{text[start:end], marked[start]}), end
		}
	}
	return pieces
}

// anchor is the start of the first stretch that fits a snippet and holds as many terms as any.
func (q Query) anchor(text string) (anchor int) {
	latest, most := slices.Repeat([]int{-snippetLength}, len(q.Terms)), 0
	for m := range q.matches(text) {
		latest[m.term] = m.start
		first, near := m.start, 0
		for _, start := range latest {
			if m.start-start < snippetLength-snippetLead-cutSlack {
				first, near = min(first, start), near+1
			}
		}
		if near > most {
			anchor, most = first, near
		}
		if most == len(q.Terms) {
			break
		}
	}
	return anchor
}

// cutNear finds a space just after an offset, or else the start of a character.
func cutNear(text string, at int) int {
	end := min(at+cutSlack, len(text))
	if space := strings.IndexAny(text[at:end], " \n"); space >= 0 {
		return at + space
	}
	for at < end && !utf8.RuneStart(text[at]) {
		at++
	}
	return at
}

type match struct{ term, start, end int }

// matches come in the order of their ends.
func (q Query) matches(text string) iter.Seq[match] {
	return func(yield func(match) bool) {
		var recent [MaxLexemes]Token
		seen := 0
		for token := range Tokens(text) {
			recent[seen%MaxLexemes] = token
			seen++
			for i, term := range q.Terms {
				first := seen - len(term.Tokens)
				if first >= 0 && term.startsAt(&recent, first) && !yield(match{i, recent[first%MaxLexemes].Start, token.End}) {
					return
				}
			}
		}
	}
}

func (t Term) startsAt(recent *[MaxLexemes]Token, first int) bool {
	for i, want := range t.Tokens {
		got := recent[(first+i)%MaxLexemes].Lexeme
		if got != want.Lexeme && (!t.Prefix || i < len(t.Tokens)-1 || !strings.HasPrefix(got, want.Lexeme)) {
			return false
		}
	}
	return true
}
