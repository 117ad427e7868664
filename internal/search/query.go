package search

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// MaxLexemes is how much of a query counts. The rest is ignored.
	MaxLexemes = 64
	// minPrefix is the fewest characters that stand for every word that starts with them.
	minPrefix = 3
)

// Query matches a text that holds all of its terms. With none it matches nothing.
type Query struct{ Terms []Term }

// Term is tokens that must follow one another: a quoted phrase, or what was typed between two spaces,
// like a path, an address or a run of Chinese.
type Term struct {
	Tokens []Token
	// Prefix says that the last lexeme need only start one of the text's.
	Prefix bool
}

var quotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "＂", `"`)

// Parse reads what a person typed. Anything is valid: an open quote runs to the end.
func Parse(typed string) Query {
	var query Query
	room, unfinished := MaxLexemes, false
	for i, stretch := range strings.Split(quotes.Replace(typed), `"`) {
		pieces, quoted := []string{stretch}, i%2 == 1
		if !quoted {
			pieces = strings.Fields(stretch)
		}
		for _, piece := range pieces {
			var term Term
			for token := range Tokens(piece) {
				if room == 0 {
					break
				}
				term.Tokens, room = append(term.Tokens, token), room-1
			}
			if len(term.Tokens) > 0 {
				// The text's run may go on, and then its token there is a pair.
				term.Prefix = term.last().Unspaced
				query.Terms, unfinished = append(query.Terms, term), !quoted
			}
		}
	}
	if unfinished {
		last := &query.Terms[len(query.Terms)-1]
		last.Prefix = last.Prefix || utf8.RuneCountInString(last.last().Lexeme) >= minPrefix
	}
	return query
}

// Empty reports whether the query holds nothing to look for.
func (q Query) Empty() bool { return len(q.Terms) == 0 }

// Matches reports whether the text holds every term.
func (q Query) Matches(text string) bool {
	words := Words(text)
	return !q.Empty() && !slices.ContainsFunc(q.Terms, func(term Term) bool { return !strings.Contains(words, term.Needle()) })
}

func (t Term) last() Token { return t.Tokens[len(t.Tokens)-1] }

// Needle is what the Words of a matching text hold.
func (t Term) Needle() string {
	var needle strings.Builder
	for _, token := range t.Tokens {
		needle.WriteString(" " + token.Lexeme)
	}
	if !t.Prefix {
		needle.WriteByte(' ')
	}
	return needle.String()
}

// Key is a lexeme to look up in an index.
type Key struct {
	Lexeme string
	Prefix bool
}

// Keys are what an index must hold for a text that matches. They say nothing of order.
func (t Term) Keys() []Key {
	var keys []Key
	for i, token := range t.Tokens {
		// The pair before it covers a run's last character, which as a prefix would be costly to look up.
		if i > 0 && t.Tokens[i-1].pair() && !token.pair() {
			continue
		}
		keys = append(keys, Key{token.Lexeme, t.Prefix && i == len(t.Tokens)-1})
	}
	return keys
}

func (t Token) pair() bool { return t.Unspaced && utf8.RuneCountInString(t.Lexeme) == 2 }
