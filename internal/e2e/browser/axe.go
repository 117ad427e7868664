package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// runAxe first ends colour transitions, since contrast measured in the middle of one is wrong.
const runAxe = `(async () => {
	for (const animation of document.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
	const { violations } = await axe.run(document, {
		runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"],
		resultTypes: ["violations"],
		preload: false,
	});
	return violations.flatMap((rule) => rule.nodes.map((node) =>
		({ rule: rule.id, html: node.html, advice: node.failureSummary })));
})()`

// Violation is one element that breaks one of axe's rules.
type Violation struct{ Rule, HTML, Advice string }

// Violations runs axe's WCAG 2.2 AA and best-practice rules on the page as it is now.
func (tab *Tab) Violations() []Violation {
	tab.t.Helper()
	tab.Show()
	tab.inject("axe", func() string { return tab.npmFile("axe-core/axe.min.js") })
	return Eval[[]Violation](tab, runAxe)
}

// CheckAccessibility fails the test unless axe finds nothing, in both colour schemes.
// state names the page's state, in messages and in a screenshot of each scheme.
func (tab *Tab) CheckAccessibility(state string) {
	tab.t.Helper()
	original := tab.settings.scheme
	for _, scheme := range []Scheme{Light, Dark} {
		tab.Set(Theme(scheme))
		var report strings.Builder
		for _, v := range tab.Violations() {
			fmt.Fprintf(&report, "\n%s: %s\n%s", v.Rule, v.HTML, v.Advice)
		}
		if report.Len() > 0 {
			tab.t.Errorf("axe found violations (%s, %s) at %s:%s", state, scheme, tab.URL(), &report)
		}
		tab.Screenshot(state + "-" + string(scheme))
	}
	tab.Set(Theme(original))
}

// inject runs a script that defines a global, once for each page. It goes in through
// DevTools, so the product needs no test route and its Content Security Policy stays in force.
func (tab *Tab) inject(global string, source func() string) {
	tab.t.Helper()
	if tab.settings.noJavaScript {
		tab.t.Fatalf("%s needs JavaScript, which is off in this tab", global)
	}
	tab.WaitUntil("document.body")
	if !Eval[bool](tab, fmt.Sprintf("%q in window", global)) {
		Eval[any](tab, source()+"\n;null")
	}
}

func (tab *Tab) npmFile(name string) string {
	tab.t.Helper()
	_, thisFile, _, _ := runtime.Caller(0)
	source, err := os.ReadFile(filepath.Join(filepath.Dir(thisFile), "..", "node_modules", name))
	if err != nil {
		tab.t.Fatalf("%v: run `make test-tools`", err)
	}
	return string(source)
}
