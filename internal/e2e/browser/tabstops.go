package browser

import (
	"fmt"
	"testing"
)

// For returns the same tab, failing a subtest in place of the test that opened it.
func (tab *Tab) For(t testing.TB) *Tab {
	shared := *tab
	shared.t = t
	return &shared
}

// startTabRound notes the controls that Tab has to reach. Its step judges whatever has the focus.
const startTabRound = `(() => {
	const scope = document.querySelector(":modal") ?? document;
	const controls = [...scope.querySelectorAll("a[href], button, input, select, textarea, summary, [tabindex]")].filter((e) =>
		e.tabIndex >= 0 && !e.matches(":disabled") && e.checkVisibility({ visibilityProperty: true }) && !e.closest("[inert]"));
	const describe = (e) => e.cloneNode().outerHTML.slice(0, 160) + " " + e.textContent.trim().slice(0, 40);
	const outlined = (e) => {
		const style = getComputedStyle(e);
		const drawn = style.outlineStyle === "auto" || style.outlineStyle !== "none" && parseFloat(style.outlineWidth) >= 2;
		return drawn && style.opacity !== "0" && style.outlineColor !== "rgba(0, 0, 0, 0)";
	};
	const inSight = (e) => [...e.getClientRects()].some((box) => {
		const left = Math.max(box.left, 0), right = Math.min(box.right, innerWidth);
		const top = Math.max(box.top, 0), bottom = Math.min(box.bottom, innerHeight);
		return right - left > 1 && bottom - top > 1 && [0.5, 0.1, 0.9].some((y) => [0.5, 0.1, 0.9].some((x) =>
			e.contains(document.elementFromPoint(left + x * (right - left), top + y * (bottom - top)))));
	});
	const reached = new Set(), faults = [];
	let last, stays = 0, leftPage = scope !== document;
	window.tabRound = {
		async step() {
			// A sandboxed frame is another process, which takes and hands back the focus a moment later.
			for (let i = 0; frames.length && i < 25 && [last, document.body].includes(document.activeElement); i++) {
				await new Promise((later) => setTimeout(later, 20));
			}
			const e = document.activeElement;
			if (e === document.body) return leftPage = true, false;
			// A date field and a frame have several stops inside.
			if (e === last && ++stays < 10) return false;
			if (reached.has(e)) return true;
			reached.add(last = e);
			stays = 0;
			// The ring of a frameless or hidden field is on what stands for it.
			const faces = [e, ...e.labels ?? [], e.closest("form, label, li")].filter(Boolean);
			const face = e.matches("iframe") ? e : faces.find(outlined);
			if (!face) faults.push("no focus ring on " + describe(e));
			else if (!inSight(getComputedStyle(e).opacity === "0" ? face : e)) faults.push("the focus is out of sight on " + describe(e));
			return false;
		},
		faults() {
			// Arrow keys move within a group of radio buttons.
			const inGroup = (e) => e.type === "radio" && [...reached].some((other) => other.name === e.name);
			const missed = controls.filter((e) => e.isConnected && !reached.has(e) && !inGroup(e));
			return [...faults, ...missed.map((e) => "Tab never reaches " + describe(e)), ...leftPage ? [] : ["Tab never leaves the page"]];
		},
	};
})()`

// TabFaults presses Tab once round the page, or its modal dialog. It reports a trap,
// each control that is missed, and each whose focus has no ring or is out of sight.
func (tab *Tab) TabFaults() []string {
	tab.t.Helper()
	const limit = 500
	tab.Show()
	Eval[any](tab, startTabRound)
	key, _ := parseChord("Tab")
	for range limit {
		if tab.strike(key, 0); Eval[bool](tab, "tabRound.step()") {
			return Eval[[]string](tab, "tabRound.faults()")
		}
	}
	return []string{fmt.Sprintf("%d presses of Tab do not go round the page", limit)}
}
