// Package search turns text and queries into lexemes, and shows where a query matches. It is pure, so
// the result is the same whatever locale or dictionaries the database has.
package search

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// ignored are accents, Hebrew and Arabic vowel points, and characters that only steer how others are drawn.
// The marks of Indic scripts, Thai and kana are not among them: they spell different words.
var ignored = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0300, Hi: 0x036F, Stride: 1}, {Lo: 0x0591, Hi: 0x05BD, Stride: 1}, {Lo: 0x05BF, Hi: 0x05BF, Stride: 1},
	{Lo: 0x05C1, Hi: 0x05C2, Stride: 1}, {Lo: 0x05C7, Hi: 0x05C7, Stride: 1}, {Lo: 0x0610, Hi: 0x061A, Stride: 1},
	{Lo: 0x0640, Hi: 0x0640, Stride: 1}, {Lo: 0x064B, Hi: 0x065F, Stride: 1}, {Lo: 0x0670, Hi: 0x0670, Stride: 1},
	{Lo: 0x1AB0, Hi: 0x1AFF, Stride: 1}, {Lo: 0x1DC0, Hi: 0x1DFF, Stride: 1}, {Lo: 0x20D0, Hi: 0x20FF, Stride: 1},
	{Lo: 0xFE00, Hi: 0xFE0F, Stride: 1}, {Lo: 0xFE20, Hi: 0xFE2F, Stride: 1},
}, R32: []unicode.Range32{{Lo: 0xE0100, Hi: 0xE01EF, Stride: 1}}}

// plain spells the Latin letters that Unicode does not decompose.
var plain = map[rune]string{'ß': "ss", 'æ': "ae", 'œ': "oe", 'þ': "th", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'ħ': "h", 'ŧ': "t"}

// foldNext appends the first character of text, with its marks, to folded, less its case, accents and
// width. It also says how many bytes of text that took.
func foldNext(folded []byte, text string) ([]byte, int) {
	size := norm.NFKC.NextBoundaryInString(text, true)
	first, firstSize := utf8.DecodeRuneInString(text)
	if size <= firstSize && norm.NFKD.PropertiesString(text).Decomposition() == nil {
		return foldRune(folded, first), firstSize
	}
	size = max(size, firstSize)
	var bare []byte
	for _, r := range norm.NFKD.String(text[:size]) {
		bare = foldRune(bare, r)
	}
	return append(folded, norm.NFC.Bytes(bare)...), size
}

func foldRune(folded []byte, r rune) []byte {
	if unicode.In(r, ignored, unicode.Cf) {
		return folded
	}
	// By way of upper case, final sigma and dotless i meet their other forms.
	r = unicode.ToLower(unicode.ToUpper(r))
	if spelled, ok := plain[r]; ok {
		return append(folded, spelled...)
	}
	return utf8.AppendRune(folded, r)
}
