package markdown

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v2"
)

func fenced(language, code string) string { return "````" + language + "\n" + code + "\n````\n" }

// coloured reports, for each code block of source, whether it is highlighted.
func coloured(t *testing.T, r *Renderer, source string) (blocks []bool) {
	for _, pre := range newPage(t, r.Render(container, source)).all("pre") {
		blocks = append(blocks, pre.FirstChild.FirstChild.Data == "span")
	}
	return blocks
}

func TestEveryLanguageKeepsItsCode(t *testing.T) {
	const code = "\n$ if (a < 1 && \"b\") { return 'é' } # c\n\n+\t<x y=\"1\"> /* d */ // e\n[f]\nk: 2 % g  \n-- h \\i\n"
	r := newPatient()
	for name, language := range r.languages.byName {
		if name != language.name {
			continue
		}
		pre := newPage(t, r.Render(container, fenced(name, code))).all("pre")[0]
		if got := textOf(pre); got != code {
			t.Errorf("%s: the code reads %q", name, got)
		}
		if attribute(pre.Parent, "data-language") != name || pre.FirstChild.FirstChild == pre.FirstChild.LastChild {
			t.Errorf("%s is not named or not highlighted", name)
		}
	}
}

func TestCodePastALimitIsNotHighlighted(t *testing.T) {
	r := newPatient()
	small := fenced("go", "var a")
	comments := func(mark string) string {
		return fenced("go", strings.Repeat("//"+strings.Repeat(mark, 997)+"\n", maxHighlightBytes/1000*2/3))
	}
	source := fenced("go", "var "+strings.Repeat("a", maxCodeLineBytes)) + comments("a") + comments("b") + small
	if got, want := coloured(t, r, source), []bool{false, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("highlighted %v, want %v", got, want)
	}
	checkStream(t, r, source, every(100_000))
}

func TestHostileCodeRunsOutOfTimeOnce(t *testing.T) {
	r := New()
	r.languages.patience = highlightTime / 10
	// An unclosed string of backslashes takes exponential time, so no machine finishes it.
	source := fenced("go", `var a = "`+strings.Repeat(`\`, 200)) + fenced("go", "var b")
	if got := coloured(t, r, source); !slices.Equal(got, []bool{false, false}) {
		t.Errorf("highlighted %v", got)
	}

	r.languages.patience = newPatient().languages.patience
	if got := coloured(t, r, source); !slices.Equal(got, []bool{false, false}) {
		t.Errorf("a later render highlighted %v", got)
	}
	if got := coloured(t, r, fenced("go", "var b")); !got[0] {
		t.Error("another message lost its highlighting")
	}
}

func TestAFaultyLexerLeavesCodePlain(t *testing.T) {
	r := newPatient()
	for name, rule := range map[string]chroma.Rule{
		"panics":     {Pattern: `.`, Type: chroma.Keyword, Mutator: chroma.Push("missing")},
		"drops text": {Pattern: `(.)(.)(.)`, Type: chroma.ByGroups(chroma.Keyword, nil, chroma.Keyword)},
	} {
		lexer := chroma.MustNewLexer(nil, func() chroma.Rules { return chroma.Rules{"root": {rule}} })
		r.languages.byName["faulty"] = &language{"faulty", lexer}
		if got := brief(r.Render(container, fenced("faulty", "abc"))); got != codeBlock("faulty", "faulty", "abc") {
			t.Errorf("a lexer that %s made %s", name, got)
		}
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	var cache lexedCache
	block := lexed{spans: make([]span, maxCachedSpans/4)}
	for i := range byte(20) {
		key := codeKey{sum: [32]byte{i}}
		cache.put(key, block)
		if _, ok := cache.get(key); !ok || len(cache.blocks) > 3 {
			t.Fatalf("after block %d the cache holds %d, with it: %v", i, len(cache.blocks), ok)
		}
	}
}
