package browser

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// aim finds a point at which a click reaches the element or its label, scrolling only if it must.
const aim = `function () {
	if (this.disabled) throw new Error("it is disabled");
	const targets = [this, ...(this.labels ?? [])];
	let obstacle = null;
	for (const scroll of [false, true]) {
		if (scroll) this.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
		for (const box of targets.flatMap((target) => [...target.getClientRects()])) {
			const x = box.x + box.width / 2, y = box.y + box.height / 2;
			obstacle = document.elementFromPoint(x, y);
			if (targets.some((target) => target.contains(obstacle))) return { x, y };
		}
	}
	throw new Error(obstacle ? "it is covered by " + obstacle.cloneNode().outerHTML : "it is out of sight");
}`

type point struct{ X, Y float64 }

// Click waits for an element to be enabled and uncovered, and clicks it with the mouse.
func (tab *Tab) Click(target Locator) {
	tab.t.Helper()
	at := tab.pointAt(target)
	tab.run("clicking "+target.description, chromedp.MouseClickXY(at.X, at.Y))
}

// Hover moves the mouse onto an element.
func (tab *Tab) Hover(target Locator) {
	tab.t.Helper()
	tab.pointAt(target)
}

// DoubleClick clicks twice in one place, with no pause.
func (tab *Tab) DoubleClick(target Locator) {
	tab.t.Helper()
	at := tab.pointAt(target)
	tab.run("double-clicking "+target.description,
		chromedp.MouseClickXY(at.X, at.Y), chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(2)))
}

// Follow clicks a link or button that loads a whole new page, and returns that page's HTTP status.
func (tab *Tab) Follow(target Locator) int {
	tab.t.Helper()
	at := tab.pointAt(target)
	return tab.navigate("waiting for a new page after clicking "+target.description,
		func(ctx context.Context, _ *chromedp.Target) (*network.Response, error) {
			return chromedp.RunResponse(ctx, chromedp.MouseClickXY(at.X, at.Y))
		})
}

// Scroll turns the mouse wheel in the middle of the window, by pixels; a negative count goes up.
func (tab *Tab) Scroll(pixels float64) {
	tab.t.Helper()
	tab.Show()
	// The typed parameters leave out a delta of 0, which Chromium requires.
	wheel := cdp.Command[map[string]any, cdp.Empty]{Method: input.CommandDispatchMouseEvent}
	tab.run("scrolling", command(wheel, map[string]any{
		"type": "mouseWheel", "x": tab.settings.width / 2, "y": tab.settings.height / 2, "deltaX": 0, "deltaY": pixels,
	}))
}

// pointAt moves the mouse onto an element.
func (tab *Tab) pointAt(target Locator) (at point) {
	tab.t.Helper()
	tab.withElement("aiming at", target, func(ctx context.Context, e element) (err error) {
		if at, err = callOn[point](ctx, e, aim); err != nil {
			return err
		}
		return chromedp.Do(ctx, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at.X, at.Y))
	})
	return at
}
