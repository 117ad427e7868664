package document

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"glassbox/internal/problem"
)

func TestPagesAreReadAsProse(t *testing.T) {
	for name, c := range map[string]struct{ page, text string }{
		"article": {`<!DOCTYPE html><title>Leave – Handbook</title><style>p{}</style><script>"<p>no"</script>
			<nav>Home <nav>Menu</nav> About</nav><h1>Leave<a href="#">¶</a></h1><svg><title>Icon</title></svg><!-- no -->
			<p>Six <b>we</b>eks,
			   paid&nbsp;&amp; <a href="/x">fle&shy;xible</a>.<br>Ask <img alt="the desk">.<p hidden>A folded answer<h3><span>Pay</span></h3>`,
			"# Leave\n\nSix weeks, paid & flexible.\nAsk the desk .\n\nA folded answer\n\n### Pay"},
		"title":   {`<title>Notes</title><script src="a"/>Bare text`, "# Notes\n\nBare text"},
		"meaning": {`10<sup>2</sup> on the 1<sup>st</sup>, <s>not $5</s> or <del>$6</del> but $7`, "10^2 on the 1st, ~~not $5~~ or ~~$6~~ but $7"},
		"formula": {`<math><semantics><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac><annotation>\frac</annotation></semantics></math> of it`, "(1)/(x^(2)) of it"},
		"lists": {`<ol start=3><li><p>Three<ul><li>Inner<li></ul><li>Four<li value=9>Nine</ol>After`,
			"3. Three\n  - Inner\n4. Four\n9. Nine\n\nAfter"},
		"code":       {"<pre>\n# a\n  <b>```</b> &lt;b\n</pre><p># no heading<br>---<br>```", "``````\n# a\n  ``` <b\n``````\n\n\\# no heading\n\\---\n\\```"},
		"code lines": {"<pre><div>one</div><div>two</div></pre>", "```\none\ntwo\n```"},
		"table": {`<table><caption>Rates</caption><tr><td colspan=3>All in euros<tr><th>Zone<th>Size<th>Price
			<tr><td rowspan=2>A|B<td><p>small<p>light<td>5<tr><td>large<td>9<tr><td><td><tr><td colspan=2>Any<td>1</table>`,
			"Rates\n\nAll in euros\n\n| Zone | Size | Price |\n|---|---|---|\n| A\\|B | small light | 5 |\n| | large | 9 |\n| Any | | 1 |"},
		"layout": {`<table><tr><td>Side<td><h2>News</h2>Text<table><tr><td>a<td>b</table>More</table>`,
			"Side\n\n## News\n\nText\n\n| a | b |\n|---|---|\n\nMore"},
		"interrupted": {`<table><tr><td>a<td>b<tr><td>c<td><table><tr><td>d</table><tr><td>e<td>f</table>`,
			"| a | b |\n|---|---|\n\nc\n\nd\n\n| a | b |\n|---|---|\n| e | f |"},
		"never closed": {strings.Repeat("<font><div><table><tr><td>", 1000) + "Deep", "Deep"},
	} {
		wantProse(t, name+".html", []byte(c.page), c.text, "")
	}
	wantProse(t, "open.html", []byte("Before<nav>After"), "Before", "A <nav> element is never closed, so nothing after it was read.")
	wantProse(t, "export.doc", []byte("<HTML><p>Saved"), "Saved", "Its name ends in .doc, but it holds text and was read as text.")
	wantProse(t, "readme.md", []byte("<html> starts a page"), "<html> starts a page", "")

	_, err := reader.ReadWith(t.Context(), "app.html", []byte(`<title>App</title><div id="root"></div><noscript>Turn it on</noscript>`), Options{Prose: true})
	wantProblem(t, err, "app.html", problem.BadRequest, "needs JavaScript")
}

func TestPagesAreReadInTheirEncoding(t *testing.T) {
	for name, c := range map[string]struct{ page, text string }{
		"declared":       {"<meta charset=shift_jis>\x93\xfa\x96\x7b", "日本"},
		"saved by Word":  {`<meta http-equiv=Content-Type content="text/html; charset=windows-1252">caf` + "\xe9", "café"},
		"saved as UTF-8": {"<meta charset=iso-8859-1>café", "café"},
		"undeclared":     {strings.Repeat("<p>", 1000) + "café", "café"},
	} {
		wantProse(t, name+".html", []byte(c.page), c.text, "")
	}
}

func TestAnyTagsLoseNoWords(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	tags := strings.Fields("p div h1 h2 pre ul ol li table tr td td td th caption br s sup b")
	attributes := []string{"", "", " colspan=3", " rowspan=2", " colspan=-1 start=x", " colspan=999999 rowspan=99999999999", "/"}
	for range 2000 {
		page, words := "word", 1
		for range random.IntN(40) {
			switch tag := tags[random.IntN(len(tags))]; random.IntN(4) {
			case 0:
				page, words = page+"word", words+1
			case 1:
				page += "</" + tag + ">"
			default:
				page += "<" + tag + attributes[random.IntN(len(attributes))] + ">"
			}
		}
		doc, err := reader.ReadWith(t.Context(), "a.html", []byte(page), Options{Prose: true})
		// A table's header can be repeated.
		if err != nil || strings.Count(doc.Text(), "word") < words || !utf8.ValidString(doc.Text()) {
			t.Fatalf("%s: read %q, %v", page, doc.Text(), err)
		}
	}
}
