package chunk

import (
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// weight gives the size of the first character of text, and the most tokens that it can become.
//
// A model's tokenizer is not known here, and an average would fail on ids, numbers and rare scripts.
// But every token stands for at least one byte of the text as the tokenizer normalised it. So a character
// weighs its bytes or those of its decomposition, whichever is more. Hangul has none listed, which is
// right: the tokenizers that take a syllable apart give each of its three letters at most one token.
func weight(text string) (size, tokens int) {
	if text[0] < utf8.RuneSelf {
		return 1, 1
	}
	_, size = utf8.DecodeRuneInString(text)
	return size, max(size, len(norm.NFKD.PropertiesString(text).Decomposition()))
}

func weigh(text string) int {
	total := 0
	for text != "" {
		size, tokens := weight(text)
		text, total = text[size:], total+tokens
	}
	return total
}

// fit gives the length of the longest start of text that weighs no more than room.
func fit(text string, room int) int {
	end := 0
	for end < len(text) {
		size, tokens := weight(text[end:])
		if room -= tokens; room < 0 {
			break
		}
		end += size
	}
	return end
}

// shorten gives text within a weight, and marks where it was cut.
func shorten(text string, room int) string {
	const mark = "…"
	switch {
	case fit(text, room) == len(text):
		return text
	case room <= len(mark):
		return ""
	}
	return text[:fit(text, room-len(mark))] + mark
}
