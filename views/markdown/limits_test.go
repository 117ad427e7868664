package markdown

import (
	"strings"
	"testing"
)

// pathological returns sources of about size bytes that make parsers quadratic or their output huge.
func pathological(size int) map[string]string {
	fill := func(head, unit string) string {
		return head + strings.Repeat(unit, min((size-len(head))/len(unit), (maxLines-10)/max(1, strings.Count(unit, "\n"))))
	}
	line := func(head, unit string) string { return head + strings.Repeat(unit, (size-len(head))/len(unit)) }
	var ticks strings.Builder
	for i := 1; ticks.Len()+i < size; i++ {
		ticks.WriteString("e" + strings.Repeat("`", i))
	}
	return map[string]string{
		"quotes":             line("", ">"),
		"items":              line("", "- ") + "a",
		"deep lines":         fill("", "- > - > - > - > - > a\n\n"),
		"brackets":           line("", "["),
		"closed brackets":    line("", "[a]"),
		"open links":         line("", "[a](b"),
		"nested images":      line("", strings.Repeat("![", 300)+"a"+strings.Repeat("](https://a.b)", 100)),
		"asterisks":          line("a", "*"),
		"open emphasis":      line("", "*a **b "),
		"unmatched emphasis": line("", "*a_ b "),
		"nested emphasis":    line("", strings.Repeat("*a ", 350)+strings.Repeat("b* ", 350)),
		"backticks":          ticks.String(),
		"open tags":          line("", "a <!-- "),
		"addresses":          line("", "www.a.b "),
		"near addresses":     line("", "aaaaaa_"),
		"one word":           line("", "a"),
		"spaces":             line("a", " "),
		"blank lines":        fill("- a\n", "\n"),
		"definitions":        fill("", "[a]: b\n"),
		"spaced definitions": fill("", "[a]: b\n\n"),
		"one reference":      line("[a]: https://a.b/"+strings.Repeat("c", 2000)+"\n\n", "[a]   "),
		"fences":             fill("", "```\n"),
		"false fences":       fill("", "some words\n```a b c d e f`\n"),
		"underlines":         fill("", "a\nb\nc\n===\n"),
		"wide table":         fill(strings.Repeat("|a", 1000)+"\n"+strings.Repeat("|-", 1000)+"\n", "a\n"),
		"padded table":       fill(strings.Repeat("|a", maxColumns)+"\n"+strings.Repeat("|:-:", maxColumns)+"\n", "a\n"),
		"escaped pipes":      fill("a|b\n-|-\n", "`\\|\\|\\|`|b\n"),
		"dollars":            line("", "$"),
		"prices":             line("", "$5 "),
		"open formulas":      line("", `\(a \[b $c `),
		"open displays":      fill("", "\\[\n- a\n"),
		"chained displays":   fill("$$\n", "$$ a^2 $$\n"),
		"formulas":           line("", "$a$,     "),
		"endless formula":    line("$$", `\pi `),
		"bars in formulas":   fill("a|b\n-|-\n", "$|a|$|$\\|$|`$`\n"),
		"quoted tables":      fill("", "> a|b\n> -|-\n> c|d\n\n"),
		"delimiter rows":     fill("a\n", "-|-|-\n|\n"),
		"lazy lines":         fill(strings.Repeat("> ", maxDepth)+"a\n", "b *c\n"),
		"sawtooth lists":     fill("", "- a\n  - b\n    - c\n      - d\n"),
		"emphasised links":   line("", strings.Repeat("*[", 190)+"a"+strings.Repeat("](b)*", 190)+" "),
		"open titles":        line("", `[a](b "c `),
		"open definition":    fill("[a]: b \"\n", "c\n"),
		"parentheses":        line("https://a.b/", "()"),
		"entities":           line("", "&a&#1"),
		"braces":             line("", "$"+strings.Repeat("{", 1900)+"a"+strings.Repeat("}", 1900)+"$ "),
		"citations":          line("", "[1-9]"),
		"open citations":     line("", "【1, 2, "),
		"open comment":       fill("```c\n/*\n", "a\n"),
		"one row":            line("a|b\n-|-\n", "c|"),
	}
}

func TestPathologicalInputIsBoundedAndSafe(t *testing.T) {
	r := New()
	for name, source := range pathological(16 << 10) {
		t.Run(name, func(t *testing.T) {
			s, _ := play(r, source, 256)
			html, _ := r.RenderCited(container, source, threeSources)
			if s.HTML() != html {
				t.Error("the stream ended unlike Render")
			}
			if len(html) > maxHTMLBytes {
				t.Errorf("%d bytes became %d", len(source), len(html))
			}
			checkStream(t, r, source[:len(source)/6], every(1000))
		})
	}
}

func TestPathologicalInputCostsOnlyWhatItEarns(t *testing.T) {
	r := New()
	for name, source := range pathological(6 << 10) {
		s, dearest := r.Stream(container), 0
		s.Cite(threeSources)
		for i := 0; i < len(source); i += tokenBytes {
			before := s.painter.work
			s.Write(source[i:min(i+tokenBytes, len(source))])
			dearest = max(dearest, s.painter.work-before)
		}
		// The last write that had credit may overdraw.
		if s.painter.work > s.earned+dearest {
			t.Errorf("%s: spent %d, having earned %d", name, s.painter.work, s.earned)
		}
	}
}

func TestAMessagePastALimitIsPlainText(t *testing.T) {
	r := New()
	for name, source := range map[string]string{
		"bytes": strings.Repeat("**a** <b> and some more words.\n"+strings.Repeat("c", 993), 1024),
		"lines": strings.Repeat("*a*\n", maxLines+1),
		"HTML":  pathological(32 << 10)["one reference"] + "\n\nmore\n\nand more",
	} {
		t.Run(name, func(t *testing.T) {
			dom := newPage(t, r.Render(container, source))
			if paragraphs := dom.all("p"); len(paragraphs) != 1 || attribute(paragraphs[0], "class") != "plain" || textOf(dom.root) != source {
				t.Error("the message is not shown as it is")
			}
			for _, size := range []int{len(source), len(source)/3 + 1} {
				if patches := checkStream(t, r, source, every(size)); len(patches) > 0 {
					t.Errorf("Finish sent %d patches", len(patches))
				}
			}
		})
	}
}

func TestMarkupPastALimitStaysText(t *testing.T) {
	table := func(columns, rows int) string {
		return strings.Repeat("|a", columns) + "|\n" + strings.Repeat("|-", columns) + "|\n" + strings.Repeat("b\n", rows)
	}
	r := New()
	for _, c := range []struct {
		name, source, tag string
		want              int
	}{
		{"quotes", strings.Repeat(">", 100), "blockquote", maxDepth},
		{"lists", strings.Repeat("- ", 100) + "a\n" + strings.Repeat(" ", maxDepth-2) + "- b", "li", maxDepth/2 + 1},
		{"containers", strings.Repeat(">>>>\n\n", maxContainers/3), "blockquote", maxContainers},
		{"most columns", table(maxColumns, 1), "th", maxColumns},
		{"columns", table(maxColumns+1, 1), "th", 0},
		{"cells", table(50, maxCells/50), "th", 0},
		{"emphasis", strings.Repeat("*a ", 20) + strings.Repeat("b* ", 20), "em", maxEmphasisDepth},
		{"most marks", strings.Repeat("*a* ", maxPieceMarks/2), "em", maxPieceMarks / 2},
		{"marks", strings.Repeat("*a* ", maxPieceMarks/2+1), "em", 0},
		{"definitions", strings.Repeat("[a]: b\n", maxDefinitionLines+1), "p", 1},
		{"pieces keep emphasis whole", strings.Repeat("some **bold words here** ", 1000), "strong", 1000},
	} {
		if got := len(newPage(t, r.Render(container, c.source)).all(c.tag)); got != c.want {
			t.Errorf("%s: %d %s elements, want %d", c.name, got, c.tag, c.want)
		}
	}
}

func TestLongTextLosesNothing(t *testing.T) {
	r := New()
	for _, unit := range []string{"word ", "a", "é", "語", "🙂", "a [b "} {
		source := strings.Repeat(unit, 3*maxPieceBytes/len(unit)) + "."
		if got := textOf(newPage(t, r.Render(container, source)).root); got != source {
			t.Errorf("%q repeated shows %d bytes of %d", unit, len(got), len(source))
		}
		checkStream(t, r, source, every(701))
	}
}
