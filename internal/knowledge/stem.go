package knowledge

import (
	"strings"
	"unicode/utf8"
)

// stem gives the forms of a folded word one spelling. No document says what language it is in, so it
// cuts only the endings that are common in English and its neighbours, and in Russian, Ukrainian and Greek.
// Stems are stored, so a change here needs every index to be made again.
func stem(word string) string {
	switch {
	case len(word) <= 3 || strings.ContainsAny(word, "0123456789"):
		return word
	case word[0] >= utf8.RuneSelf:
		return cutEnding(word, 3,
			"иями", "ями", "ами", "ого", "его", "ому", "ему", "ыми", "ими", "иях", "иям", "ов", "ев", "ів", "ах", "ях", "ам", "ям", "ом", "ем",
			"ои", "еи", "ии", "ыи", "ая", "яя", "ое", "ее", "ые", "ие", "ия", "ию", "ую", "ых", "их", "ым", "им", "ью", "ою",
			"а", "я", "о", "е", "ы", "и", "і", "у", "ю", "ь",
			"ουσ", "εισ", "οσ", "ου", "οι", "ων", "εσ", "ησ", "ασ", "α", "η", "ο", "ε", "ι")
	}
	word = cutEnding(uninflect(word), 4, "ly")
	word = cutEnding(word, 3, "ment")
	word = cutEnding(word, 5, "ation", "ate", "at", "ion")
	word = cutEnding(word, 4, "ern", "er", "en")
	for range 2 {
		word = cutEnding(word, 4, "a", "e", "i", "o", "y")
	}
	if last := len(word) - 1; last >= 3 && word[last] == word[last-1] && word[last] < utf8.RuneSelf {
		word = word[:last]
	}
	return word
}

// uninflect takes off a plural, -ed or -ing.
func uninflect(word string) string {
	switch {
	case len(word) > 4 && endsIn(word, "ies", "ied"):
		return word[:len(word)-3] + "y"
	case endsIn(word, "xes"):
		return word[:len(word)-2]
	case !endsIn(word, "ss", "us", "is"):
		word = strings.TrimSuffix(word, "s")
	}
	root := cutEnding(word, 2, "ing", "ed")
	switch {
	case root == word, !strings.ContainsAny(root, "aeiouy"), endsIn(word, "eed"):
		return word
	case len(root) <= 3 && isVowel(root[len(root)-2]) && !strings.Contains("aeiouwxy", root[len(root)-1:]):
		// "noted" is of "note", not of "not".
		return root + "e"
	}
	return root
}

// cutEnding takes off the first of some endings that leaves at least so many letters.
func cutEnding(word string, least int, endings ...string) string {
	for _, ending := range endings {
		if rest, ok := strings.CutSuffix(word, ending); ok && utf8.RuneCountInString(rest) >= least {
			return rest
		}
	}
	return word
}

func endsIn(word string, endings ...string) bool { return cutEnding(word, 0, endings...) != word }

func isVowel(letter byte) bool { return strings.IndexByte("aeiou", letter) >= 0 }
