package markdown

import (
	"html"
	"strings"
	"testing"
)

var formulaTags = strings.NewReplacer("<tex-math><code>", "‹", `<tex-math class="display"><code>`, "«", "</code></tex-math>", "›")

// briefMath is brief with ‹ before an inline formula, « before a display one, and › after either.
func briefMath(inner string) string { return html.UnescapeString(formulaTags.Replace(brief(inner))) }

func TestFormulasAreMarkedAndLeftAlone(t *testing.T) {
	r := newPatient()
	for _, marked := range []string{
		`‹\(a_1 * b_2 * c_3\)› and ‹$a_1 * b_2 * c_3$›`, `«\[ \{x\} \\[2pt] y \]› or «$$x$$›, «$$ ab + c $$›.`, `«\[x\]›`,
		`‹$2$›, ‹$2x - 3xy$›, ‹$-1$›, ‹$+$›, ‹$[0, 1)$›, ‹$AB, CD$›, ‹$O(n log n)$›, ‹$\int f dx dy dz$›`,
		`‹$a<b$› and ‹$c>d &amp;$›`, `the ‹$n$›th and (‹$k$›-th)`, `‹$ x^2 $› or ‹$ y $›`, `当‹$x$›为正`, `‹$\$5 \text{ for the lot}$›`,
		`It costs $5, so ‹$x = 5$› and $6.`, `«$$\text{if $x$ is odd}$$›`, "«$$\nArea of circle = x\n$$›",
		"«$$\na\n- b\n+ c\n=\n***\n> d\n# e\n1. f\n$$›", "«\\[ a^2\n* b \\]›", "So «$$\na =\n- b\n$$›",
	} {
		source := strings.NewReplacer("‹", "", "«", "", "›", "").Replace(marked)
		if got := briefMath(r.Render(container, source)); got != "<p>"+marked+"</p>" {
			t.Errorf("\n got %s\nwant %s", got, marked)
		}
		checkStream(t, r, source, every(1))
	}
}

func TestDollarsThatAreNoMathStayText(t *testing.T) {
	r := newPatient()
	for _, source := range []string{
		"$5 and $10", "US$5 or CA$7", "$5-$10", "$5–$10", "$5/$10", "costs $5, or $6", "$5,$6", "5$ and 10$", "$5 or 10$", "$ 5 or $ 6", "10 $ + 5 $ = 15 $",
		"$5 (in US$)", "$1.5M to $2M", "$ CAD / $ USD", "从$5涨到10$。", "**$5** or **$6**", "$5\nand 6$", "$$, $$$ or $$$$", "cheap ($$) or fair ($$)", "$$ to $$$", "$-$$",
		"$HOME and $PATH", "$HOME/$USER", "$PATH:$HOME/bin", "$A$B", "${HOME}/${USER}", "$(pwd)/$(date)", `"$1" "$@"`, "$ ls $ cd", "$a = $b;", `"$" or "$"`,
		`\$x\$`, `\$x$`, `$x\$`, `\\(x\\)`, `see \[1\], \[2, 3\] and \[citation needed\]`, `\( \)`, `\(x`, "$$x", "$$\nx\n\ny\n$$",
		"`$x$` and `\\(x\\)`", "$a `b$` c", "```\n$$\nx\n$$\n```", "    $x$", "https://example.com/$a$", "[$5](https://example.com/a$)",
		"$" + strings.Repeat("x", maxFormulaBytes) + "$",
	} {
		if got := r.Render(container, source); strings.Contains(got, "tex-math") {
			t.Errorf("%.80q became %.200s", source, briefMath(got))
		}
		if len(source) > maxOpenBytes {
			continue
		}
		s := r.Stream(container)
		for i := range len(source) {
			if s.Write(source[i : i+1]); strings.Contains(s.HTML(), "tex-math") {
				t.Errorf("%q showed as %s on the way", source, briefMath(s.HTML()))
			}
		}
	}
}

func TestFormulasAmongBlocks(t *testing.T) {
	table := func(cells string) string {
		return tableStart + `<tr><th scope="col">a</th><th scope="col">b</th></tr></thead><tbody><tr>` + cells + "</tr>" + tableEnd
	}
	r := newPatient()
	for source, want := range map[string]string{
		"# $a$\n**$b$** _\\(c\\)_":                  "<h3>‹$a$›</h3><p><strong>‹$b$›</strong> <em>‹\\(c\\)›</em></p>",
		"1. a\n   $$\n   b\n   - c\n   $$\n   - d":  "<ol><li><span>a<br>«$$\nb\n- c\n$$›</span><ul><li><span>d</span></li></ul></li></ol>",
		"- a\n$$\nb^2\n- c\n$$\n- d\n\n1. e":        "<ul><li><span>a<br>«$$\nb^2\n- c\n$$›</span></li><li><span>d</span></li></ul><ol><li><span>e</span></li></ol>",
		"> \\[\n> a\n> > b\n> \\]":                  "<blockquote><p>«\\[\na\n> b\n\\]›</p></blockquote>",
		"Price: $$\n- a":                            "<p>Price: $$</p><ul><li><span>a</span></li></ul>",
		"Use `$$` = x\n- a":                         "<p>Use <code>$$</code> = x</p><ul><li><span>a</span></li></ul>",
		"- $$\n- $$":                                "<ul><li><span>$$</span></li><li><span>$$</span></li></ul>",
		"a|b\n-|-\n| $P(A|B)$ | \\(|x|\\) |":        table(`<td>‹$P(A|B)$›</td><td>‹\(|x|\)›</td>`),
		"a|b\n-|-\n| $\\|x\\|$ `\\|` | $a_1 b_2$ |": table(`<td>‹$\|x\|$› <code>|</code></td><td>‹$a_1 b_2$›</td>`),
		"a|b\n-|-\n|$a|b$|":                         table("<td>$a</td><td>b$</td>"),
	} {
		if got := briefMath(r.Render(container, source)); got != want {
			t.Errorf("%q\n got %s\nwant %s", source, got, want)
		}
		checkStream(t, r, source, every(1))
	}
}

func TestAFormulaShowsWholeOrNotAtAll(t *testing.T) {
	r := newPatient()
	long := "$$\n" + strings.Repeat("\\alpha^2 and some more words\n- 1 \\\\\n", 3*maxOpenBytes/40) + "$$"
	for _, formula := range []string{`$\frac{a}{b} * c_1$`, `$2x + 1$`, `\( a *b* \)`, `\[x^2\]`, "$$ e = mc^2 $$", "$$\na\n- b\n=\n|c|\n$$", long} {
		source := "So\n" + formula + " holds, as anyone can check."
		s, shown := r.Stream(container), ""
		for i := range len(source) {
			s.Write(source[i : i+1])
			shown = strings.NewReplacer("«", "‹", "<br>", "").Replace(briefMath(s.HTML()))
			if rest := strings.Replace(shown, "‹"+formula+"›", "", 1); !strings.HasPrefix("<p>So holds, as anyone can check.", strings.TrimSuffix(rest, "</p>")) {
				t.Fatalf("%.80q showed as %.200s", source[:i+1], shown)
			}
		}
		if !strings.Contains(shown, formula) {
			t.Errorf("%.80q never showed", formula)
		}
	}
}

func TestAPriceDoesNotHoldUpItsLine(t *testing.T) {
	for _, source := range []string{"It is $5 a month or", "Set $HOME to the folder that", "Rated $$ by most people who", "只要$5就可以"} {
		s := New().Stream(container)
		if s.Write(source); brief(s.HTML()) != "<p>"+source+"</p>" {
			t.Errorf("%q shows as %s", source, brief(s.HTML()))
		}
	}
}
