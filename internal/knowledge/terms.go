package knowledge

import (
	"slices"
	"strings"
	"unicode/utf8"

	"glassbox/db/knowledgedb"
	"glassbox/internal/search"
)

// fillers are the words that make an English question, and say nothing of its subject. In a large base
// their frequency would show that, as it does for other languages, but in a small one they can be rare.
const fillers = " a about an and any are as at be been by can could did do does for from had has have how i if in is it its many me much my of on or our " +
	"please s should so t tell than that the their them then there these they this those to us was we were what when where which who whom whose why will with would you your "

func lexeme(token search.Token) string {
	if token.Unspaced {
		return token.Lexeme
	}
	return stem(token.Lexeme)
}

// lexemes are what the full-text index holds of a text.
func lexemes(text string) []string {
	var all []string
	for token := range search.Tokens(text) {
		all = append(all, lexeme(token))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// term is a word of a query.
type term struct {
	knowledgedb.Word
	// typed is its form in the query.
	typed string
	// weight is higher the rarer it is.
	weight float64
}

func (t term) matches(lexeme string) bool {
	return lexeme == t.Lexeme || t.Prefix && strings.HasPrefix(lexeme, t.Lexeme)
}

// termsOf gives a query's distinct words in order, without its fillers unless it has nothing else.
func termsOf(query string) []term {
	var telling, all []term
	var previous search.Token
	for token := range search.Tokens(query) {
		single := token.Unspaced && utf8.RuneCountInString(token.Lexeme) == 1
		// The pair before it covers a run's last character.
		covered := single && previous.Unspaced && previous.End == token.Start
		t := term{Word: knowledgedb.Word{Lexeme: lexeme(token), Prefix: single}, typed: token.Lexeme}
		if previous = token; covered {
			continue
		}
		all = withTerm(all, t)
		// In capitals, "IT" and "US" are names.
		written := query[token.Start:token.End]
		if !strings.Contains(fillers, " "+token.Lexeme+" ") || len(written) > 1 && written == strings.ToUpper(written) {
			telling = withTerm(telling, t)
		}
	}
	if len(telling) == 0 {
		return all
	}
	return telling
}

func withTerm(terms []term, t term) []term {
	if len(terms) == search.MaxLexemes || slices.ContainsFunc(terms, func(other term) bool { return other.Word == t.Word }) {
		return terms
	}
	return append(terms, t)
}
