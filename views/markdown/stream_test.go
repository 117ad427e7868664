package markdown

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// blocks are well-formed, whatever stands around them.
var blocks = []string{
	"Plain words, then *emphasis*, **strong**, ~~struck~~ and `code`.",
	"Two lines\nwith [a link](https://example.com/a_(b)) and https://example.com/c.\nAnd a third &amp; é 日本語 🙂",
	"# One", "## Two ##", "#### Four", "Under\nlined\nthrice\n===", "---",
	"- a\n- b\n  - c\n  - d\n- e",
	"9. a\n\n10. b\n\n    more\n11. c",
	"*   [ ] open\n    still\n    going\n*   [x] done",
	"> quoted\n> twice\nlazily\n> > deeper",
	"```go\n/* a\n   for */\nfunc main() {\n\n\tprintln(\"<b>\")\n}\n```",
	" ~~~~python\n def f():\n     \"\"\"Doc\n     ~~~\n     \"\"\"\n ~~~~",
	"```\n\n\nbare\n\n```",
	"Indented:\n\n    one\n\n    two\n    three",
	"| a | b |\n|:--|--:|\n| 1 | `x\\|y` |\n| **2** |\n| 3 | 4 |",
	"Before\nthis\na | b\n--- | ---\n1 | 2\n3 | 4",
	"<div onclick=\"a()\">\n<b>raw</b>\n</div>",
	"Inline $a_1 * b_2$, \\(c_* < d\\) and $$e$$ cost $5 or $6.",
	"So:\n$$\na\n- b\n=\n> c \\\\\n|d|\n$$\nand\n- e",
	"\\[\n\\frac12\n+ x\n1. y\n\\]\n\\[ z^2\n* 3 \\]",
	"- Lazily:\n$$\nx^2\n- y\n$$\n- next",
	"| $|a|$ | b |\n|-|-|\n| $P(A|B)$ | $\\|c\\|$ |\n| $5 | 6$ |\n| $$ | $$ |",
	strings.Repeat("A long paragraph with **some** marks in `it`. ", 12),
}

// scraps make broken and ambiguous Markdown when joined at random.
var scraps = []string{
	"\n", "\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "    ", "\t", "word", "a b", "é", "語", "\x00", "\xff", "\xe2\x82",
	"*", "**", "_", "~~", "`", "```", "```go\n", "~~~", "- ", "* ", "1. ", "12) ", "> ", "# ", "---", "===", "___", "|", "|-|", "| a |\n", ":-",
	"[", "]", "(", ")", "![", "[ ] ", "[x]", "[r]", "[r]: https://example.com", "<", ">", "&", "&#13;", "\\", "https://example.com", "www.a.b", "\"", "/*",
	"$", "$", "$$", "\n$$\n", `\(`, `\)`, `\[`, `\]`, `\$`, `\|`, "$5", "$x$", "x^2", `\pi`, "th",
}

// wellFormed joins blocks, nesting some in quotes and items.
func wellFormed(random *rand.Rand, depth int) string {
	parts := make([]string, 1+random.IntN(3))
	for i := range parts {
		parts[i] = blocks[random.IntN(len(blocks))]
		if depth < 2 && random.IntN(3) == 0 {
			nest := [][2]string{{"> ", "> "}, {"+ ", "  "}, {"1) ", "   "}, {"  100.   ", "         "}}[random.IntN(4)]
			parts[i] = nest[0] + strings.ReplaceAll(wellFormed(random, depth+1), "\n", "\n"+nest[1])
		}
	}
	return strings.Join(parts, "\n\n")
}

func scrambled(random *rand.Rand) string {
	var source strings.Builder
	for range 1 + random.IntN(60) {
		if random.IntN(15) == 0 {
			source.WriteString(blocks[random.IntN(len(blocks))])
		}
		source.WriteString(scraps[random.IntN(len(scraps))])
	}
	return source.String()
}

func randomSizes(random *rand.Rand) func() int {
	limit := []int{3, 12, 40, 300}[random.IntN(4)]
	return func() int { return 1 + random.IntN(limit) }
}

func TestAnyChunkingEndsEqualToRender(t *testing.T) {
	r := newPatient()
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		checkStream(t, r, scrambled(random), randomSizes(random))
	}
}

// Finish would hide a stream's mistakes, so here it may have none to correct.
func TestFinishedBlocksAreRightBeforeFinish(t *testing.T) {
	r := newPatient()
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 2))
		source := wellFormed(random, 0) + "\n\n***\n"
		if patches := checkStream(t, r, source, randomSizes(random)); len(patches) > 0 {
			t.Fatalf("seed %d: Finish of %q sent %q", seed, source, patches)
		}
	}
}

func TestLongRunsAreGroupedAlikeWholeAndStreamed(t *testing.T) {
	r := newPatient()
	lines := strings.Repeat("a < b\n\n", lineGroups.size+5)
	blocks := strings.Repeat("a\n\n", 2*blockGroups.size)
	for i, c := range []struct {
		source string
		groups int
	}{
		{fenced("", lines), 2},
		{"- ```\n" + strings.Repeat("  "+strings.Repeat("a", 100)+"\n", 2*lineGroups.size), 1}, // Too long to be sent again at its end.
		{blocks, 1},
		{blocks + "b\n\nc", 2},
		{blocks + "[late]:\nhttps://example.com\n", 1}, // A group is opened, and then loses its only block.
		{strings.Repeat("- a\n", 2*blockGroups.size), 0},
	} {
		if got := strings.Count(r.Render(container, c.source), "-g"); got != c.groups {
			t.Errorf("source %d has %d groups, want %d", i, got, c.groups)
		}
		for _, size := range []int{2 + len(c.source)/100, len(c.source) / 3} {
			checkStream(t, r, c.source, every(size))
		}
	}
	if got := textOf(newPage(t, r.Render(container, fenced("", lines))).all("pre")[0]); got != lines {
		t.Errorf("the code reads %q", got)
	}
}

func TestWhatADraftShows(t *testing.T) {
	const header = tableStart + `<tr><th scope="col">a</th></tr></thead><tbody>`
	r := newPatient()
	for source, want := range map[string]string{
		"Hello!":                          "<p>Hello!</p>",
		"a\nb":                            "<p>a<br>b</p>",
		"a **b c":                         "<p>a <strong>b c</strong></p>",
		"a **b *c ":                       "<p>a <strong>b <em>c</em></strong></p>",
		"a **b*":                          "<p>a <strong>b</strong></p>",
		"a **b** c":                       "<p>a <strong>b</strong> c</p>",
		"a **":                            "<p>a </p>",
		"a ~~b `c *d":                     "<p>a <del>b <code>c *d</code></del></p>",
		"2*3 is ~6 in snake_case":         "<p>2*3 is ~6 in snake_case</p>",
		"a [b c](https://exa":             "<p>a </p>",
		"a **![b":                         "<p>a </p>",
		"a [b](https://example.com)":      `<p>a <a href="https://example.com">b</a></p>`,
		"a[0] b":                          "<p>a[0] b</p>",
		"a https://example.co":            "<p>a </p>",
		"a https://example.com b":         `<p>a <a href="https://example.com">https://example.com</a> b</p>`,
		"a\n-":                            "<p>a</p>",
		"## a b":                          "<h3>a b</h3>",
		"- [x] a":                         "<ul><li><span>" + doneBox + "a</span></li></ul>",
		"b\n| a |\n|-":                    "<p>b</p>",
		"| a |\n|-|\n| b":                 header + tableEnd,
		"| a |\n|-|\n| b |\n| c":          header + "<tr><td>b</td></tr>" + tableEnd,
		"```g":                            "",
		"```go\nvar a\nvar b":             codeBlock("go", "go", `<span class="k">var</span> a`+"\nvar b"),
		"```\na\n``":                      codeBlock("text", "text", "a"),
		"```go\n/* a\nif\nif */\nif a\nb": codeBlock("go", "go", "<span class=\"c\">/* a</span>\n<span class=\"c\">if</span>\n<span class=\"c\">if */</span>\n<span class=\"k\">if</span> a\nb"),
		"```py\n'''a\nif\n'''\nif a\nb":   codeBlock("python", "py", "<span class=\"s\">'''a</span>\n<span class=\"s\">if</span>\n<span class=\"s\">'''</span>\n<span class=\"k\">if</span> a\nb"),
	} {
		for _, size := range []int{1, 3, len(source)} {
			s := r.Stream(container)
			for i := 0; i < len(source); i += size {
				s.Write(source[i:min(i+size, len(source))])
			}
			if got := brief(s.HTML()); got != want {
				t.Errorf("%q in pieces of %d\n got %s\nwant %s", source, size, got, want)
			}
		}
	}
}

func TestFinishReplacesOnlyWhatDiffers(t *testing.T) {
	patches := checkStream(t, New(), "one\n\n- two\n- see [late]\n\nthree\n\n[late]: https://example.com\n", every(4))
	if len(patches) != 1 || patches[0].Op != Replace || brief(patches[0].HTML) != `<span>see <a href="https://example.com">late</a></span>` {
		t.Errorf("Finish sent %q", patches)
	}
}

func TestManyDifferencesAreOnePatch(t *testing.T) {
	source := strings.Repeat("[late]\n\n", 2*maxPatches) + "[late]: https://example.com\n"
	if patches := checkStream(t, New(), source, every(200)); len(patches) != 1 {
		t.Errorf("Finish sent %d patches", len(patches))
	}
}

func TestFinishedTextIsNotSentAgain(t *testing.T) {
	r := newPatient()
	for name, reply := range replies {
		source := strings.Replace(reply(3), "0", "FIRST", 1)
		s := r.Stream(container)
		s.Write(source[:2000])
		if !strings.Contains(s.HTML(), "FIRST") {
			t.Fatalf("%s doesn't show its start", name)
		}
		var patches []Patch
		for i := 2000; i < len(source); i += 8 {
			patches = append(patches, s.Write(source[i:min(i+8, len(source))])...)
		}
		for _, patch := range append(patches, s.Finish()...) {
			if strings.Contains(patch.HTML, "FIRST") {
				t.Errorf("%s: its start came again in %s %s", name, patch.Op, patch.Target)
			}
		}
	}
}

func TestAFinishedStreamIgnoresMore(t *testing.T) {
	s := New().Stream(container)
	s.Write("a")
	s.Finish()
	if s.Write("b") != nil || s.Finish() != nil || brief(s.HTML()) != "<p>a</p>" {
		t.Errorf("the stream changed to %s", s.HTML())
	}
}
