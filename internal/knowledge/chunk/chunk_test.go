package chunk

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"glassbox/internal/document"
)

func docOf(format document.Format, text string) document.Document {
	return document.Document{Sections: []document.Section{{Format: format, Text: text}}}
}

// mostTokens is the count of the least thrifty tokenizers: one token a byte, after either composed
// normalisation or none, or one for each decomposed character; and a start, an end and a leading space.
func mostTokens(text string) int {
	// Package norm adds a joiner to long runs of accents, which Unicode's normal forms don't.
	in := func(form norm.Form) string { return strings.ReplaceAll(form.String(text), norm.GraphemeJoiner, "") }
	return 3 + max(len(text), len(in(norm.NFC)), len(in(norm.NFKC)), utf8.RuneCountInString(in(norm.NFKD)))
}

// split checks what holds for every document.
func split(t *testing.T, doc document.Document, maxTokens int) []Chunk {
	t.Helper()
	chunks := Split(doc, maxTokens)
	rest := chunks
	for i, section := range doc.Sections {
		at := 0
		for ; len(rest) > 0 && rest[0].Section == i; rest = rest[1:] {
			c := rest[0]
			switch input := c.Input(doc); {
			case c.From < at || !isBlank(section.Text[at:c.From]):
				t.Fatalf("%+v does not follow offset %d of %q", c, at, section.Text)
			case isBlank(c.Text(doc)) || !utf8.ValidString(c.Text(doc)) || !utf8.ValidString(c.Context+c.Heading) || c.Page != section.Page:
				t.Fatalf("%+v is %q", c, c.Text(doc))
			case maxTokens > 0 && mostTokens(input) > maxTokens && utf8.RuneCountInString(input) > 1:
				t.Fatalf("%q can be %d tokens, more than %d", input, mostTokens(input), maxTokens)
			}
			at = c.To
		}
		if !isBlank(section.Text[at:]) {
			t.Fatalf("no chunk has %q", section.Text[at:])
		}
	}
	if len(rest) > 0 {
		t.Fatalf("%+v is out of order", rest[0])
	}
	return chunks
}

// wantChunks compares each chunk as "heading|context|text".
func wantChunks(t *testing.T, doc document.Document, maxTokens int, want ...string) {
	t.Helper()
	var got []string
	for _, c := range split(t, doc, maxTokens) {
		got = append(got, c.Heading+"|"+c.Context+"|"+c.Text(doc))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestHeadingsStartChunksAndGiveTheirPath(t *testing.T) {
	const front = "---\n# a comment\ntitle: Handbook\n---"
	const code = "Ask first.\n\n````sh\n# no heading\n```\n\n# nor this\n````\n#hashtag\n\n    # indented"
	text := front + "\n# Handbook\n\n## **Leave** {#leave}\n" + code + "\n### [Parents](/p) ###\nSix weeks.\n\nPay in C#\n---\n- Monthly\n---\n\nIndex\n=====\n"
	wantChunks(t, docOf(document.Markdown, text), 0,
		"||"+front,
		"Handbook › Leave||# Handbook\n\n## **Leave** {#leave}\n"+code,
		"Handbook › Leave › Parents|Handbook › Leave\n|### [Parents](/p) ###\nSix weeks.",
		"Handbook › Pay in C#|Handbook\n|Pay in C#\n---\n- Monthly\n---",
		"Index||Index\n=====")
	wantChunks(t, docOf(document.Plain, text), 0, "||"+strings.TrimSpace(text))
}

func TestBlocksThatFitStayWhole(t *testing.T) {
	const paragraph, item = "One two three. Four five six seven.", "- An item of a list\n  over two lines."
	const code = "```\nfirst()\n\nsecond()\n\nthird()\n```"
	wantChunks(t, docOf(document.Markdown, "# A\n"+paragraph+"\n\n"+code+"\n"+item+"\n"+item), 68,
		"A||# A\n"+paragraph, "A|A\n|"+code, "A|A\n|"+item, "A|A\n|"+item)
}

func TestLongBlocksAreCutAtTheBestSeam(t *testing.T) {
	for name, c := range map[string]struct {
		format     document.Format
		text, ends string
	}{
		"wrapped sentences": {document.Plain, strings.Repeat("Some words, e.g. these, are\nwrapped “like so.” ", 200), "so.”"},
		"Chinese":           {document.Plain, strings.Repeat("他说，今天天气很好。", 300), "。"},
		"words":             {document.Plain, strings.Repeat("several ", 900), "several"},
		"accents":           {document.Plain, strings.Repeat("e\u0301\u0323", 900), "\u0323"},
		"code":              {document.Markdown, "```\n" + strings.Repeat("say('Hi. There') // end\n", 300), "// end"},
	} {
		for _, maxTokens := range []int{256, 512, 8192} {
			doc := docOf(c.format, c.text)
			chunks := split(t, doc, maxTokens)
			for _, chunk := range chunks[:len(chunks)-1] {
				if text := chunk.Text(doc); !strings.HasSuffix(text, c.ends) || len(text) < min(maxTokens, targetWeight)/2 || len(text) > targetWeight {
					t.Fatalf("%s within %d: %q", name, maxTokens, text)
				}
			}
		}
	}
}

func TestRowsStayWholeUnderTheirHeader(t *testing.T) {
	sheet := document.Document{Sections: []document.Section{{Heading: "Stock", Format: document.CSV,
		Text: ",,,Report\nMade,today\nitem,count,note\n" + strings.Repeat("nail,5,\"a note, with\n\ntwo parts\"\n", 3)}}}
	const row = "nail,5,\"a note, with\n\ntwo parts\""
	wantChunks(t, sheet, 88,
		"Stock|Stock\n|,,,Report\nMade,today\nitem,count,note\n"+row,
		"Stock|Stock\nitem,count,note\n|"+row,
		"Stock|Stock\nitem,count,note\n|"+row)

	const line, after = "| a very long nail | 5 |", "Either this | or that, but it is in no table."
	wantChunks(t, docOf(document.Markdown, "# S\n| item | count |\n|---|--:|\n"+strings.Repeat(line+"\n", 3)+"\n"+after), 88,
		"S||# S\n| item | count |\n|---|--:|\n"+line+"\n"+line,
		"S|S\n| item | count |\n|"+line,
		"S|S\n|"+after)
}

func TestChunksKeepToTheirPage(t *testing.T) {
	doc := document.Document{Sections: []document.Section{{Page: 1, Text: "One"}, {Page: 2, Text: " \n"}, {Page: 4, Heading: "A › B", Text: "Four"}}}
	wantChunks(t, doc, 512, "||One", "A › B|A › B\n|Four")
}

func TestOddTextMakesNoFloodOfChunks(t *testing.T) {
	for _, piece := range []string{"x", "# a\nb\n", "#\n", "- a\n", "a|b\n-|-\n\n", "```\n", `"`} {
		text := strings.Repeat(piece, 300_000/len(piece))
		for _, format := range []document.Format{document.Markdown, document.CSV} {
			if chunks := split(t, docOf(format, text), 512); len(chunks) > freeChunks+len(text)/leastAverage+1 {
				t.Errorf("%q as %s: %d chunks", piece, format, len(chunks))
			}
		}
	}
}

func TestAnyTextIsCoveredWithinTheLimit(t *testing.T) {
	pieces := []string{
		"word ", "Stop. ", "x", "語", "。", "한", "é", "\u0323", "ǻ", "ﷺ", "㌀", "\u0958", "👩‍👩‍👧", " ", "\u3000", "\t", "\n", "\n\n", "\n",
		"\n# ", "\n### ", "\n```\n", "\n- ", "\n1. ", "\n---\n", "\n===\n", "|", "\n| a | b |\n|-|-|\n", ",", `"`, "**", "[a](b)",
	}
	formats := []document.Format{document.Plain, document.Markdown, document.Markdown, document.CSV}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 7))
		text := func(most int) string {
			var b strings.Builder
			for range random.IntN(most) {
				times := 1
				if random.IntN(15) == 0 {
					times = random.IntN(300)
				}
				b.WriteString(strings.Repeat(pieces[random.IntN(len(pieces))], times))
			}
			return b.String()
		}
		var doc document.Document
		for page := range 1 + random.IntN(3) {
			doc.Sections = append(doc.Sections, document.Section{Page: page, Heading: text(4), Format: formats[random.IntN(len(formats))], Text: text(80)})
		}
		maxTokens := []int{0, 1, 20, 48, 64, 128, 256, 512, 8192}[random.IntN(9)]
		t.Run(fmt.Sprint(seed), func(t *testing.T) { split(t, doc, maxTokens) })
	}
}
