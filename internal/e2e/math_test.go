package e2e

import (
	"fmt"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

const mathAnswer = `It costs $5 or $6, and $x_1^2 < y'$ holds when \(a \ne 0\):
$$
x = \frac{-b \pm \sqrt{b^2
- 4ac}}{2a}
$$
Written out:

\[ a_1 + a_2 + a_3 + a_4 + a_5 + a_6 + a_7 + a_8 + a_9 + a_{10} + a_{11} + a_{12} = \sum_{i=1}^{12} a_i \]

| Event | Chance |
|---|---|
| Both | $P(A|B)$ |

- Odd ones: $\pmb{v} + \cancelto{0}{z} + \sideset{_a}{_b}\sum \eqref{e}$
- $$\begin{alignat}{1} f &= \begin{pmatrix} 1 & 0 \\ 0 & 1 \end{pmatrix} \label{message} \end{alignat}$$
- Refused: $\frac{1$, \(\href{https://example.com}{x}\), $\def\a#1{\a{#1#1}}\a x$

That is all.`

var typesetFormulas = browser.CSS("tex-math math")

func asksForTemml(tab *browser.Tab) (asked bool) {
	for _, request := range tab.Requests() {
		address := strings.ToLower(request.URL)
		asked = asked || strings.Contains(address, "temml") || strings.HasSuffix(address, "/math.js")
	}
	return asked
}

// A breach of the Content Security Policy is an error in the console, which fails any test.
func TestMathIsTypesetWhereverAReplyShows(t *testing.T) {
	t.Parallel()
	const formulas = 7
	cut := strings.Index(mathAnswer, "- 4ac")
	reply, release := held(mathAnswer[:cut], mathAnswer[cut:])
	server := program.Serve(t, inTurn(scripted.Say("Between $5 and $10."), reply, scripted.Say(`Just $\pi$.`), scripted.Say("Noted.")))
	email := server.AddUser("operator")
	tab := signIn(t, server, email)
	say(tab, "Is $x$ dear?")
	tab.WaitText("Between $5 and $10.")
	waitIdle(tab, 2)
	tab.WaitPath("/c/")
	tab.Reload()
	tab.WaitText("Is $x$ dear?")
	equal(t, "Temml asked for without math", asksForTemml(tab), false)

	reader := tab.StartReader()
	say(tab, "Solve it")
	tab.WaitCount(typesetFormulas, 2)
	equal(t, "Temml asked for with math", asksForTemml(tab), true)
	if shown := tab.Text(lastArticle); strings.Contains(shown, "frac") || strings.Contains(shown, "$$") {
		t.Errorf("half a formula shows: %s", shown)
	}
	release()
	waitIdle(tab, 4)
	tab.WaitCount(typesetFormulas, formulas)
	tab.WaitTextIn(lastArticle, `Refused: $\frac{1$, \(\href{https://example.com}{x}\), $\def\a#1{\a{#1#1}}\a x$`)
	equal(t, "ids and links in formulas", browser.Eval[int](tab, `document.querySelectorAll("tex-math :is([id], [href])").length`), 0)
	reader.WaitSpoken("It costs $5 or $6, and x sub 1 squared is less than y prime holds when a is not equal to 0: x equals " +
		"the fraction minus b plus or minus the square root of b squared minus 4 a c, end root, over 2 a, end fraction Written out:")
	equal(t, "times that the reply was heard", countContaining(reader.Announced(), "It costs"), 1)
	tab.CheckAccessibility("math")

	tab.Click(browser.Button("Copy").In(lastArticle))
	tab.WaitText("Copied")
	equal(t, "the copied reply", tab.Clipboard(), mathAnswer)
	paragraph := browser.CSS(".answer p").In(lastArticle).Nth(0)
	selected := browser.EvalOn[string](tab, paragraph, `(() => {
		getSelection().selectAllChildren(this);
		const clipboardData = new DataTransfer();
		this.dispatchEvent(new ClipboardEvent("copy", { clipboardData, bubbles: true }));
		return clipboardData.getData("text/plain");
	})()`)
	equal(t, "a copied selection", selected, mathAnswer[:strings.Index(mathAnswer, "\n\n")])

	// A morph keeps what is typeset, unless its source has changed.
	equal(t, "the formulas that a morph kept", browser.Eval[[]bool](tab, `(async () => {
		const paragraph = document.querySelector("tex-math").closest("p");
		const { morphing } = await import(new URL("patch.js", document.querySelector("script[type=module]").src));
		const before = [...paragraph.querySelectorAll("math")], fresh = paragraph.cloneNode(true);
		fresh.querySelectorAll(".formula").forEach((formula) => formula.remove());
		fresh.querySelector("code").textContent = "$q$";
		Idiomorph.morph(paragraph, fresh, morphing);
		await new Promise(requestAnimationFrame);
		return before.map((math) => math.isConnected);
	})()`), []bool{false, true, true})
	tab.WaitUntil(`document.querySelector("tex-math math").textContent == "q"`)

	tab.Click(browser.Button("Retry").In(lastArticle))
	tab.WaitTextIn(lastArticle, "2 of 2")
	tab.WaitCount(typesetFormulas, 1)
	waitIdle(tab, 4)
	tab.Click(browser.Button("Previous version"))
	tab.WaitCount(typesetFormulas, formulas)

	tab.Set(browser.Viewport(360, 720))
	tab.Reload()
	tab.WaitCount(typesetFormulas, formulas)
	tab.TabTo(browser.Role("group", "Formula"))
	tab.CheckAccessibility("narrow math")
	tab.Press("ArrowRight")
	tab.WaitUntil(`document.activeElement.scrollLeft > 0 && transcript.scrollWidth <= transcript.clientWidth`)

	conversation := tab.Path()
	plain := signIn(t, server, email, browser.WithoutJavaScript())
	plain.Open(conversation)
	plain.WaitText(`$x_1^2 < y'$ holds when \(a \ne 0\): $$ x = \frac{-b \pm \sqrt{b^2 - 4ac}}{2a} $$`)

	id := strings.TrimPrefix(conversation, "/c/")
	tab.Set(browser.Viewport(1280, 800))
	tab.Open("/dashboard?c=" + id)
	tab.WaitCount(typesetFormulas, formulas)

	api := server.API(email)
	for n := range 20 {
		api.Chat(app.Object{"session_id": id, "message": fmt.Sprint("Note ", n)})
	}
	tab.Open(conversation)
	tab.WaitCount(typesetFormulas, 0)
	tab.Click(browser.CSS("#earlier"))
	tab.WaitCount(typesetFormulas, formulas)
}
