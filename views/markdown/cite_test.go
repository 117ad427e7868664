package markdown

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func threeSources(number int) (Source, bool) {
	return Source{URL: fmt.Sprintf("/documents/d?from=%d&to=9", number), Name: `<b>"a".pdf`}, number <= 3
}

var (
	citeLink    = regexp.MustCompile(`<a class="cite"[^>]*>\[(\d+)\]</a>`)
	missingMark = regexp.MustCompile(`<span class="cite-missing">\[(\d+): not retrieved\]</span>`)
)

// marked writes a citation as {1}, and one that was not retrieved as {7?}.
func marked(inner string) string {
	return brief(missingMark.ReplaceAllString(citeLink.ReplaceAllString(inner, "{$1}"), "{$1?}"))
}

var citing = map[string]string{
	"Yes [1]. No[2][3].":                    "<p>Yes {1}. No{2}{3}.</p>",
	"a [1, 2] b [1;3] c [1-3] d [2, 7]":     "<p>a {1}{2} b {1}{3} c {1}{2}{3} d {2}{7?}</p>",
	"是【1】，【2, 3】和［１］、[1、2]【3†L1-L4】。":       "<p>是{1}，{2}{3}和{1}、{1}{2}{3}。</p>",
	`a [^1] [[2]] \[1, 3\] [Source 2] done`: "<p>a {1} {2} {1}{3} {2} done</p>",
	"a [cite: 1, 2] [doc3] b":               "<p>a {1}{2} {3} b</p>",
	"- **a [1]** _[2]_\n\n## b [3]":         "<ul><li><span><strong>a {1}</strong> <em>{2}</em></span></li></ul><h3>b {3}</h3>",
	"a [1](handbook.pdf) b":                 "<p>a {1} (handbook.pdf) b</p>",
	"a [1]\n\n[1]: handbook.pdf":            "<p>a {1}</p>",

	"a [0] [0, 1] [2019] [1-99] [1,000] [x] [1\n2] 【a】 [1": "<p>a [0] [0, 1] [2019] [1-99] [1,000] [x] [1<br>2] 【a】 [1</p>",
	"`a[1]` $x[1]$ b":       "<p><code>a[1]</code> <tex-math><code>$x[1]$</code></tex-math> b</p>",
	"```\na[1]\n```":        codeBlock("text", "text", "a[1]"),
	"[1](https://a.test) b": `<p><a href="https://a.test">1</a> b</p>`,
	"[see [1] 【2】](https://a.test) [[3]](https://b.test)": `<p><a href="https://a.test">see [1] 【2】</a> <a href="https://b.test">[3]</a></p>`,
	"[a][1]\n\n[1]: https://a.test":                       `<p><a href="https://a.test">a</a></p>`,
}

func TestCitations(t *testing.T) {
	r := newPatient()
	for source, want := range citing {
		if html, _ := r.RenderCited(container, source, threeSources); marked(html) != want {
			t.Errorf("%q\n got %s\nwant %s", source, marked(html), want)
		}
		if plain := r.Render(container, source); strings.Contains(plain, `class="cite`) {
			t.Errorf("without sources, %q gave %s", source, plain)
		}
	}
	html, cited := r.RenderCited(container, "[9] `[3]` [2]\n\n| [1] |\n|-|\n| [2] |", threeSources)
	link := `<a class="cite" href="/documents/d?from=2&amp;to=9" aria-label="Source 2: &lt;b&gt;&quot;a&quot;.pdf" title="&lt;b&gt;&quot;a&quot;.pdf">[2]</a>`
	if fmt.Sprint(cited) != "[1 2 9]" || !strings.Contains(html, link) {
		t.Errorf("it cites %v in %s", cited, html)
	}
}

// streamCiting returns what the page shows before Finish, having checked it at each step and at the end.
func streamCiting(t *testing.T, r *Renderer, source string, next func() int) (drafted string) {
	drafted, _ = checkCitingStream(t, r, source, threeSources, next)
	return drafted
}

// mustBeCitation allows only what threeSources gave for the number that the link shows.
func (p page) mustBeCitation(n *html.Node) {
	number, _ := strconv.Atoi(strings.Trim(textOf(n), "[]"))
	source, retrieved := threeSources(number)
	if !retrieved || number < 1 || len(n.Attr) != 4 || attribute(n, "href") != source.URL || attribute(n, "title") != source.Name {
		p.t.Fatalf("false citation %v in %s", n.Attr, p)
	}
}

func TestCitationsAreLinksWhileTheyStream(t *testing.T) {
	r, unsettled := newPatient(), regexp.MustCompile(`\]: |\]$|\[1$`)
	for source, want := range citing {
		drafted := marked(streamCiting(t, r, source, every(1)))
		// A draft holds back a last bracket, and resolves no definition.
		if !unsettled.MatchString(source) && drafted != want {
			t.Errorf("the draft of %q\n got %s\nwant %s", source, drafted, want)
		}
	}
	if drafted := marked(streamCiting(t, r, "是【1, ", every(1))); drafted != "<p>是</p>" {
		t.Errorf("half a citation shows as %s", drafted)
	}
	pieces := append([]string{"[1]", "[2, 7]", "【", "】", "【1】", "［", "1", ", ", "†", `\[3\]`, "[1]: a.pdf"}, scraps...)
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 4))
		var source strings.Builder
		for range 40 {
			source.WriteString(pieces[random.IntN([]int{11, len(pieces)}[random.IntN(2)])])
		}
		streamCiting(t, r, source.String(), randomSizes(random))
	}
}

func TestCitationsCostInProportion(t *testing.T) {
	r := newPatient()
	spend := func(source string) (sent int) {
		s := r.Stream(container)
		s.Cite(threeSources)
		for i := 0; i < len(source); i += tokenBytes {
			for _, patch := range s.Write(source[i:min(i+tokenBytes, len(source))]) {
				sent += len(patch.HTML)
			}
		}
		if drafted := strings.Count(s.HTML(), `class="cite"`); drafted != strings.Count(source, "Step")*3 {
			t.Errorf("a draft of %d bytes has %d links", len(source), drafted)
		}
		return s.painter.work + sent
	}
	reply := repeated("", "Step %d keeps the whole reply in order [1], so that all its readers see the same text 【2, 3】. ")
	if short, long := spend(reply(1)), spend(reply(10)); long > 12*short {
		t.Errorf("ten times the reply cost %d, against %d", long, short)
	}
	html, _ := r.RenderCited(container, strings.Repeat("[1-3] and ", 40_000), threeSources)
	if links := strings.Count(html, `class="cite"`); links == 0 || links > maxCitations {
		t.Errorf("a flood of citations made %d links", links)
	}
}
