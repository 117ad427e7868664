package markdown

import (
	"net/url"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const container = "m"

// These tests make much garbage and keep little, so collecting less often saves time.
func TestMain(m *testing.M) {
	debug.SetGCPercent(1000)
	m.Run()
}

// newPatient returns a Renderer whose highlighting no busy machine can time out.
func newPatient() *Renderer {
	r := New()
	r.languages.patience = time.Hour
	return r
}

// page is a parsed DOM that takes patches as a browser would.
type page struct {
	t    testing.TB
	root *html.Node
}

func newPage(t testing.TB, inner string) page {
	root := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div, Attr: []html.Attribute{{Key: "id", Val: container}}}
	for _, n := range parseIn(t, atom.Div, inner) {
		root.AppendChild(n)
	}
	return page{t, root}
}

func parseIn(t testing.TB, context atom.Atom, fragment string) []*html.Node {
	if strings.ContainsAny(fragment, "\r\x00") || !utf8.ValidString(fragment) {
		t.Fatalf("CR, NUL or invalid UTF-8 in %q", fragment)
	}
	nodes, err := html.ParseFragment(strings.NewReader(fragment), &html.Node{Type: html.ElementNode, Data: context.String(), DataAtom: context})
	if err != nil {
		t.Fatal(err)
	}
	return nodes
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func (p page) apply(patches []Patch) {
	for _, patch := range patches {
		target := p.byID(patch.Target)
		nodes := parseIn(p.t, atom.Template, patch.HTML)
		switch {
		case patch.Op == Append && len(nodes) > 0:
			for _, n := range nodes {
				target.AppendChild(n)
			}
		case patch.Op == Replace && len(nodes) == 1 && attribute(nodes[0], "id") == patch.Target:
			target.Parent.InsertBefore(nodes[0], target)
			target.Parent.RemoveChild(target)
		case patch.Op == Remove && len(nodes) == 0:
			target.Parent.RemoveChild(target)
		default:
			p.t.Fatalf("malformed patch %q", patch)
		}
	}
}

func (p page) byID(id string) *html.Node {
	if id == container {
		return p.root
	}
	for n := range p.root.Descendants() {
		if attribute(n, "id") == id {
			return n
		}
	}
	p.t.Fatalf("no element %q in %s", id, p)
	return nil
}

func (p page) all(tag string) (nodes []*html.Node) {
	for n := range p.root.Descendants() {
		if n.Type == html.ElementNode && n.Data == tag {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func textOf(root *html.Node) string {
	var text strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}

func (p page) String() string {
	var out strings.Builder
	if err := html.Render(&out, p.root); err != nil {
		p.t.Fatal(err)
	}
	return out.String()
}

// respelt writes HTML as html.Render does, which spares parsing most of it.
var respelt = strings.NewReplacer("<br>", "<br/>", "&quot;", "&#34;", "'", "&#39;")

func (p page) mustEqual(inner, what, source string) {
	got := p.String()
	if got == `<div id="`+container+`">`+respelt.Replace(inner)+"</div>" {
		return
	}
	if want := newPage(p.t, inner).String(); got != want {
		p.t.Fatalf("the DOM differs from %s %q\n got %s\nwant %s", what, source, got, want)
	}
}

var (
	allowedTag = regexp.MustCompile(`^(div|p|span|br|hr|h[3-6]|blockquote|ul|ol|li|pre|code|button|table|thead|tbody|tr|th|td|a|em|strong|del|tex-math)$`)

	allowedAttribute = regexp.MustCompile(`^(id=m-md(-\d+)*(-t|-g\d+)?|start=\d+|tabindex=0|scope=col|align=(left|right|center)|` +
		`class=(blocks|lines|cite-missing|code|code-header|code-language|code-copy|table-scroll|task|plain|display|k|kt|c|s|m|nf|gi|gd)|` +
		`data-language=[a-z-]+|data-copy=code|type=button|role=(img|group)|aria-label=(Table|Done|Not done))$`)
)

// mustBeSafe allows only the package's own tags and attributes, and links that leave the site.
func (p page) mustBeSafe() {
	ids := map[string]bool{"": false}
	for n := range p.root.Descendants() {
		if n.Type == html.TextNode {
			continue
		}
		id := attribute(n, "id")
		if n.Type != html.ElementNode || !allowedTag.MatchString(n.Data) || ids[id] {
			p.t.Fatalf("unexpected node %q with id %q in %s", n.Data, id, p)
		}
		ids[id] = id != ""
		if n.Data == "a" {
			p.mustBeSafeLink(n)
			continue
		}
		for _, a := range n.Attr {
			if !allowedAttribute.MatchString(a.Key + "=" + a.Val) {
				p.t.Fatalf("unexpected attribute %v in %s", a, p)
			}
		}
	}
}

func (p page) mustBeSafeLink(n *html.Node) {
	p.t.Helper()
	href := attribute(n, "href")
	if attribute(n, "class") == "cite" {
		p.mustBeCitation(n)
		return
	}
	u, err := url.Parse(href)
	if err != nil || strings.ContainsAny(href, "\\ \t\n") ||
		u.Scheme != "mailto" && (u.Host == "" || !slices.Contains([]string{"http", "https"}, u.Scheme)) ||
		len(n.Attr) != 3 || attribute(n, "rel") != "noopener noreferrer nofollow" || attribute(n, "target") != "_blank" {
		p.t.Fatalf("unsafe link %v", n.Attr)
	}
}

// checkStream writes source in pieces of the sizes that next gives. At every step the DOM must be
// safe and equal HTML, and at the end it must equal Render. It returns Finish's patches.
func checkStream(t testing.TB, r *Renderer, source string, next func() int) []Patch {
	t.Helper()
	_, last := checkCitingStream(t, r, source, nil, next)
	return last
}

// checkCitingStream is checkStream with sources. It also returns the HTML before Finish.
func checkCitingStream(t testing.TB, r *Renderer, source string, sources Sources, next func() int) (before string, last []Patch) {
	t.Helper()
	s, dom := r.Stream(container), newPage(t, "")
	s.Cite(sources)
	for done := 0; done < len(source); {
		end := min(len(source), done+next())
		patches := s.Write(source[done:end])
		done = end
		if now := s.HTML(); len(patches) > 0 || now != before {
			dom.apply(patches)
			dom.mustEqual(now, "HTML after", source[:done])
			dom.mustBeSafe()
			before = now
		}
	}
	last = s.Finish()
	dom.apply(last)
	want, _ := r.RenderCited(container, source, sources)
	dom.mustEqual(want, "Render of", source)
	dom.mustBeSafe()
	if got := s.HTML(); got != want {
		t.Fatalf("HTML after Finish of %q\n got %s\nwant %s", source, got, want)
	}
	return before, last
}

func every(size int) func() int { return func() int { return size } }

var (
	idAttribute    = regexp.MustCompile(` id="[^"]*"`)
	tailElement    = regexp.MustCompile(`<span id="[^"]*-t">((?:<span class="\w+">[^<]*</span>|[^<]|</?(?:em|strong|del|code|br|a|tex-math)\b[^>]*>)*)</span>`)
	linkAttributes = ` rel="noopener noreferrer nofollow" target="_blank"`
)

// brief strips HTML of the root, tails, ids and the attributes that every link has.
func brief(inner string) string {
	inner = idAttribute.ReplaceAllString(tailElement.ReplaceAllString(inner, "$1"), "")
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(inner, "<div>"), "</div>"), linkAttributes, "")
}
