package chunk

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// seam is how good a place between two characters is for ending a chunk.
type seam int

const (
	inLetter seam = iota // Before an accent or in a joined emoji.
	inWord
	afterWord
	afterClause
	afterLine
	afterSentence
	afterParagraph
)

// cut gives the length of a start of text that fits in room: up to the last of the best seams
// in the room's second half. It is 0 if no character fits.
func cut(text string, room int, byLine bool) int {
	if !byLine && len(text) < room*5/4 && room > 100 {
		room = room * 3 / 4 // What is left over should be more than a scrap.
	}
	end := fit(text, room)
	if end == len(text) {
		return end
	}
	at, best := end, inLetter
	for i := end; i > end/2; {
		if s := seamBetween(text[:i], text[i:], byLine); s > best {
			at, best = i, s
		}
		_, size := utf8.DecodeLastRuneInString(text[:i])
		i -= size
	}
	return at
}

func seamBetween(before, after string, byLine bool) seam {
	const joiner = '\u200d'
	last, size := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	spaced := unicode.IsSpace(next)
	if !spaced && last < utf8.RuneSelf && next < utf8.RuneSelf {
		return inWord
	}
	if strings.ContainsRune(closers, last) {
		last, _ = utf8.DecodeLastRuneInString(before[:len(before)-size])
	}
	// Chinese and Japanese put no space after their marks.
	ends := (spaced || last >= '\u3000' && !strings.ContainsRune(closers, next)) && unicode.Is(unicode.Terminal_Punctuation, last)
	// A small letter after a full stop tells of an abbreviation.
	following, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after, " "))
	sentence := ends && !byLine && unicode.Is(unicode.Sentence_Terminal, last) && !unicode.IsLower(following)
	switch {
	case next == '\n' && (sentence || strings.HasPrefix(after, "\n\n")):
		return afterParagraph
	case sentence:
		return afterSentence
	case next == '\n':
		return afterLine
	case ends:
		return afterClause
	case spaced:
		return afterWord
	case unicode.IsMark(next) || next == joiner || last == joiner:
		return inLetter
	default:
		return inWord
	}
}

// closers may stand between a sentence's mark and its end.
const closers = `"')]”’»」』）`
