package markdown

import (
	"strings"
	"sync"
	"testing"
)

const (
	tableStart = `<div` + tableScroller + `><table><thead>`
	tableEnd   = `</tbody></table></div>`
)

func codeBlock(language, label, body string) string {
	return `<div class="code" data-language="` + language + `"><div class="code-header"><span class="code-language">` + label +
		`</span><button type="button" class="code-copy" data-copy="code">Copy</button></div><pre tabindex="0"><code>` + body + `</code></pre></div>`
}

func TestRender(t *testing.T) {
	r := newPatient()
	for _, c := range []struct{ name, source, want string }{
		{"nothing", " \n\n", ""},
		{"emphasis", "*a* **b** ~~c~~ `d`", "<p><em>a</em> <strong>b</strong> <del>c</del> <code>d</code></p>"},
		{"line breaks", "a\nb  \n*c*\\\nd\r\ne\rf", "<p>a<br>b<br><em>c</em><br>d<br>e<br>f</p>"},
		{"escapes", `\*a\* &copy; &#13;&#0; & "`, "<p>*a* ©  \uFFFD &amp; &quot;</p>"},
		{"bad bytes", "a\x00b\xff\xe2\x82", "<p>a\uFFFDb\uFFFD\uFFFD\uFFFD</p>"},
		{"headings skip no level", "### a\n###### b\n##### c\n# d\n## e\n### f\n#### g\n##### h\ni\n---\n#",
			"<h3>a</h3><h4>b</h4><h4>c</h4><h3>d</h3><h4>e</h4><h5>f</h5><h6>g</h6><h6>h</h6><h4>i</h4>"},
		{"quote and rule", "> a\n\n***", "<blockquote><p>a</p></blockquote><hr>"},
		{"lists", "3. a\n\n   b\n   - c", `<ol start="3"><li><span>a</span><p>b</p><ul><li><span>c</span></li></ul></li></ol>`},
		{"tasks", "- [x] a\n- [ ] b\n\n[x] c", "<ul><li><span>" + doneBox + "a</span></li><li><span>" + notDoneBox + "b</span></li></ul><p>[x] c</p>"},
		{"table", "| |b|c\n-|:-:|-:\n`x\\|y`|*z*", tableStart + `<tr><td></td><th scope="col" align="center">b</th><th scope="col" align="right">c</th></tr></thead>` +
			`<tbody><tr><td><code>x|y</code></td><td align="center"><em>z</em></td><td align="right"></td></tr>` + tableEnd},
		{"code", "```Golang\nvar a = \"<\" // b\n```", codeBlock("go", "Golang", `<span class="k">var</span> a = <span class="s">&quot;&lt;&quot;</span> <span class="c">// b</span>`)},
		{"indented code", "    a\n\n    b", codeBlock("text", "text", "a\n\nb")},
		{"unknown language", "```\"><b>\nx\n```", codeBlock("text", "&#34;&gt;&lt;b&gt;", "x")},

		{"link", `[a](https://example.com/?b=1&c="d" "title")`, `<p><a href="https://example.com/?b=1&amp;c=%22d%22">a</a></p>`},
		{"unlabelled link", "[](https://example.com)", `<p><a href="https://example.com">https://example.com</a></p>`},
		{"reference", "[a][B]\n\n[b]: https://example.com", `<p><a href="https://example.com">a</a></p>`},
		{"footnote", "a[^1]\n\n[^1]: Source", "<p>a[^1]</p><p>[^1]: Source</p>"},
		{"autolinks", "www.example.com, <https://example.com> admin@example.com", `<p><a href="http://www.example.com">www.example.com</a>, ` +
			`<a href="https://example.com">https://example.com</a> <a href="mailto:admin@example.com">admin@example.com</a></p>`},
		{"image", "![a](https://example.com/a.png)", `<p><a href="https://example.com/a.png">a</a></p>`},
		{"image in a link", "[![a](https://example.com/a.png)](https://example.com)", `<p><a href="https://example.com">a</a></p>`},
		{"refused link", "[a](/logout) <irc:b> ftp://example.com", "<p>a (/logout) &lt;irc:b&gt; ftp://example.com</p>"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := brief(r.Render(container, c.source)); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
			checkStream(t, r, c.source, every(1))
		})
	}
}

func TestRawHTMLShowsAsText(t *testing.T) {
	r := New()
	for _, source := range []string{
		`<script>alert(1)</script>`,
		`<img src=x onerror="alert(1)">`,
		`<div hx-get="/logout" hx-trigger="load" id="m-md-0" style="color:red">a</div>`,
		`a <!-- *b* --> <?c?> <![CDATA[d]]> <!DOCTYPE e>`,
		`</p></div></template><a href="https://example.com" title="*a*">b</a>`,
		`<svg><foreignObject><iframe srcdoc="&lt;b&gt;">`,
		`a {#id .class onclick=b}`,
	} {
		for _, prefix := range []string{"", "# ", "> - ", "a|\n-|\n", "```html\n"} {
			if text := textOf(newPage(t, r.Render(container, prefix+source)).root); !strings.HasSuffix(text, source) {
				t.Errorf("%q shows as %q", prefix+source, text)
			}
			checkStream(t, r, prefix+source, every(7))
		}
	}
}

func TestOnlyWebAndMailAddressesAreLinked(t *testing.T) {
	r := New()
	for _, address := range []string{
		"javascript:alert(1)", "JaVaScRiPt:alert(1)", "java&#9;script:alert(1)", "&#106;avascript:alert(1)", "javascript://example.com/%0Aalert(1)",
		"data:text/html,a", "data:image/png;base64,AA", "vbscript:a", "file:///a", "blob:https://example.com/a",
		"/logout", "logout", "../a", "?a=b", "#a", "//example.com", `\\example.com`, "https:logout", "http:/logout", "http:///logout", `https:\\a`,
		"https://example.com/" + strings.Repeat("a", maxURLBytes),
	} {
		source := strings.ReplaceAll("[a](@) ![b](@) <@> [c]\n\n[c]: @", "@", address)
		if links := newPage(t, r.Render(container, source)).all("a"); len(links) > 0 {
			t.Errorf("%q is linked as %v", address, links[0].Attr)
		}
	}
}

func TestTheIDIsEscaped(t *testing.T) {
	const id = `a"<b`
	s := New().Stream(id)
	dom := newPage(t, `<div id='`+id+`'></div>`)
	for _, piece := range []string{"a", " *b", " c", "\n\nd", strings.Repeat(" e", maxPendingBytes)} {
		dom.apply(s.Write(piece))
	}
	dom.mustEqual(`<div id='`+id+`'>`+s.HTML()+`</div>`, "HTML", "a")
}

func TestARendererServesManyGoroutines(t *testing.T) {
	want, r := newPatient().Render(container, mixedReply(1)), newPatient()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if s, _ := play(r, mixedReply(1), 16); s.HTML() != want || r.Render(container, mixedReply(1)) != want {
				t.Error("a concurrent render differs")
			}
		})
	}
	group.Wait()
}
