package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLexemeBytes is where a word is cut, in texts and queries alike.
const maxLexemeBytes = 100

// Token is a lexeme and where it came from.
//
// A word is one lexeme, and so is an emoji. Scripts that put no spaces between words give one for each
// character: that character and the next, or at the end of a run the character alone.
type Token struct {
	// Lexeme holds no space, quote, backslash or other punctuation, but may be the + or # of C++ and C#.
	Lexeme string
	// Start and End are byte offsets in the original text. A pair of characters spans only its first.
	Start, End int
	// Unspaced says that the token is of such a script.
	Unspaced bool
}

// Tokens cuts a text into lexemes, ignoring case, accents and width.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		cut := cutter{yield: yield, signAt: -1}
		var folded []byte
		var size int
		for at := 0; at < len(text) && !cut.stopped; at += size {
			if b := text[at]; b < utf8.RuneSelf && (at+1 == len(text) || text[at+1] < utf8.RuneSelf) {
				size = 1
				cut.take(unicode.ToLower(rune(b)), at, at+1)
				continue
			}
			// A symbol that folds to letters, as ™ does, is no part of the word beside it.
			first, _ := utf8.DecodeRuneInString(text[at:])
			symbol := unicode.Is(unicode.So, first)
			if symbol {
				cut.flush()
			}
			if folded, size = foldNext(folded[:0], text[at:]); len(folded) == 0 && len(cut.lexeme) > 0 {
				cut.end = at + size
			}
			for _, r := range string(folded) {
				cut.take(r, at, at+size)
			}
			if symbol {
				cut.flush()
			}
		}
		cut.flush()
	}
}

// Words is a text's lexemes in order, each between spaces. A text matches a Term if this holds its Needle.
func Words(text string) string {
	var words strings.Builder
	words.Grow(len(text) + 2)
	for token := range Tokens(text) {
		words.WriteByte(' ')
		words.WriteString(token.Lexeme)
	}
	if words.Len() > 0 {
		words.WriteByte(' ')
	}
	return words.String()
}

// cutter gathers folded characters into tokens.
type cutter struct {
	yield   func(Token) bool
	stopped bool

	lexeme     []byte
	start, end int
	unspaced   bool
	// signAt is the offset at which a + or # would follow a word.
	signAt int
}

func (c *cutter) take(r rune, start, end int) {
	switch kindOf(r) {
	case letter:
		if c.unspaced {
			c.flush()
		}
		c.add(r, start, end)
		c.signAt = end
	case unspacedLetter:
		if c.unspaced {
			c.lexeme = utf8.AppendRune(c.lexeme, r)
		}
		c.flush()
		c.add(r, start, end)
		c.unspaced = true
	case sign:
		if c.flush(); start == c.signAt {
			c.add(r, start, end)
			c.flush()
			c.signAt = end
		}
	case picture:
		c.flush()
		c.add(r, start, end)
		c.flush()
	case separator:
		c.flush()
	}
}

func (c *cutter) add(r rune, start, end int) {
	if len(c.lexeme) == 0 {
		c.start = start
	}
	if c.end = end; len(c.lexeme) < maxLexemeBytes {
		c.lexeme = utf8.AppendRune(c.lexeme, r)
	}
}

func (c *cutter) flush() {
	if len(c.lexeme) > 0 && !c.stopped {
		c.stopped = !c.yield(Token{Lexeme: string(c.lexeme), Start: c.start, End: c.end, Unspaced: c.unspaced})
	}
	c.lexeme, c.unspaced = c.lexeme[:0], false
}

type kind int

const (
	separator kind = iota
	letter
	unspacedLetter
	sign
	picture
)

// Korean has spaces, but joins particles to its words.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func kindOf(r rune) kind {
	switch {
	case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
		return letter
	case r == '+', r == '#':
		return sign
	case r < utf8.RuneSelf, r == utf8.RuneError:
		return separator
	case unicode.IsLetter(r), unicode.IsNumber(r), unicode.IsMark(r):
		// Both kana share the long vowel mark, so it belongs to neither script.
		if r >= '\u0E00' && (r == 'ー' || unicode.In(r, unspacedScripts...)) {
			return unspacedLetter
		}
		return letter
	case unicode.Is(unicode.So, r):
		return picture
	}
	return separator
}
