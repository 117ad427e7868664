package dbseed

import (
	"math/rand/v2"
	"strings"
)

// The sizes of the vocabularies.
const (
	Words    = 200_000
	HanWords = 30_000
)

// Word is the nth commonest word of a made-up language, from 0. The commoner are the shorter.
func Word(n int) string {
	const consonants, vowels = "bdfghjklmnprstvwyz", "aeiou"
	var word []byte
	for n++; n > 0; n = (n - 1) / (len(consonants) * len(vowels)) {
		word = append(word, consonants[(n-1)%len(consonants)], vowels[(n-1)/len(consonants)%len(vowels)])
	}
	return string(word) + "n"
}

// HanWord is the nth commonest word of a made-up language that is written in 3,000 Chinese characters, without spaces.
func HanWord(n int) string {
	const first, characters = 0x4E00, 3000
	if n < 100 {
		return string(rune(first + n))
	}
	return string([]rune{rune(first + n%characters), rune(first + (n*7+n/characters*131)%characters)})
}

// language writes text whose words follow Zipf's law.
type language struct {
	words       []string
	ranks       *rand.Zipf
	space, stop string
}

func newLanguage(random *rand.Rand, size int, word func(int) string, space, stop string) language {
	words := make([]string, size)
	for n := range words {
		words[n] = word(n)
	}
	return language{words, rand.NewZipf(random, 1.1, 2, uint64(size-1)), space, stop}
}

func (l language) write(words int) string {
	var text strings.Builder
	for n := 1; n <= words; n++ {
		text.WriteString(l.words[l.ranks.Uint64()])
		if n%12 == 0 {
			text.WriteString(l.stop)
		}
		text.WriteString(l.space)
	}
	return text.String()
}
