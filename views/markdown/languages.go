package markdown

import (
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// highlighted names the languages that get colours, each with any names that chroma lacks
// for it. The list is closed because each lexer keeps its compiled rules for good, and
// because some of chroma's can loop for ever, or hand text to one that does.
const highlighted = `
	bash:shellscript bat c clojure cmake console cpp csharp css dart diff:patch dockerfile elixir erlang fish
	fsharp go graphql groovy haskell hcl html ini java javascript:mjs,cjs json:jsonc,json5,jsonl jsx julia
	kotlin latex lua makefile matlab nginx nix objective-c ocaml perl php powershell protobuf python r ruby
	rust scala scss solidity sql:mysql,postgres,postgresql,sqlite,tsql swift terraform toml typescript
	xml:svg yaml:yml zig`

type language struct {
	name  string
	lexer chroma.Lexer
}

// languages is the highlighting state that all messages share.
type languages struct {
	byName   map[string]*language
	patience time.Duration // highlightTime
	lexed    lexedCache
}

func newLanguages() *languages {
	l := &languages{byName: map[string]*language{}, patience: highlightTime}
	for entry := range strings.FieldsSeq(highlighted) {
		names := strings.FieldsFunc(entry, func(r rune) bool { return r == ':' || r == ',' })
		language := &language{name: names[0], lexer: lexers.Get(names[0])}
		for _, name := range append(names, language.lexer.Config().Aliases...) {
			l.byName[name] = language
		}
	}
	return l
}

// tokenClass returns chroma's class for the few kinds of token that the stylesheet colours.
func tokenClass(t chroma.TokenType) string {
	switch {
	case t == chroma.KeywordType, t == chroma.NameClass, t.InSubCategory(chroma.NameBuiltin):
		t = chroma.KeywordType
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t.InSubCategory(chroma.CommentPreproc):
		t = chroma.Keyword
	case t.InCategory(chroma.Comment), t == chroma.GenericPrompt, t == chroma.GenericSubheading:
		t = chroma.Comment
	case t.InSubCategory(chroma.LiteralString):
		t = chroma.LiteralString
	case t.InSubCategory(chroma.LiteralNumber), t == chroma.NameConstant, t == chroma.NameAttribute:
		t = chroma.LiteralNumber
	case t.InSubCategory(chroma.NameFunction), t == chroma.NameDecorator, t == chroma.NameTag:
		t = chroma.NameFunction
	case t != chroma.GenericInserted && t != chroma.GenericDeleted:
		return ""
	}
	return chroma.StandardTypes[t]
}
