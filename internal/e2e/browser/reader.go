package browser

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Reader is a virtual screen reader on one page. It ends when the tab loads another.
type Reader struct{ tab *Tab }

// moduleExports finds the reader's export statement, which a plain script can't hold.
var moduleExports = regexp.MustCompile(`export\{[^}]*?([\w$]+) as virtual\}`)

// StartReader starts the virtual screen reader on the page's body.
func (tab *Tab) StartReader() *Reader {
	tab.t.Helper()
	tab.Show()
	tab.inject("screenReader", func() string {
		module := tab.npmFile("@guidepup/virtual-screen-reader/lib/esm/index.browser.js")
		return `(() => {"use strict";` + moduleExports.ReplaceAllString(module, "window.screenReader = $1") + "\n})()"
	})
	Eval[any](tab, "screenReader.stop().then(() => screenReader.start({ container: document.body }))")
	return &Reader{tab}
}

// Spoken returns every phrase so far. A live region's start with "polite: " or "assertive: ".
func (r *Reader) Spoken() []string {
	r.tab.t.Helper()
	return Eval[[]string](r.tab, "screenReader.spokenPhraseLog()")
}

// Announced returns what live regions have said so far, without the politeness.
func (r *Reader) Announced() []string {
	r.tab.t.Helper()
	var announced []string
	for _, phrase := range r.Spoken() {
		if politeness, text, _ := strings.Cut(phrase, ": "); politeness == "polite" || politeness == "assertive" {
			announced = append(announced, text)
		}
	}
	return announced
}

// WaitSpoken waits for a phrase that contains text.
func (r *Reader) WaitSpoken(text string) {
	r.tab.t.Helper()
	r.tab.eventually(fmt.Sprintf("waiting to hear %q", text), func(ctx context.Context) error {
		spoken, err := evaluate[[]string](ctx, "screenReader.spokenPhraseLog()")
		if err == nil && !slices.ContainsFunc(spoken, func(phrase string) bool { return strings.Contains(phrase, text) }) {
			return fmt.Errorf("the reader has said %q", spoken)
		}
		return err
	})
}

// Headings walks the page by headings from the top, and returns what is said
// at each, such as "heading, Settings, level 1". It adds nothing to Spoken.
func (r *Reader) Headings() []string {
	r.tab.t.Helper()
	return Eval[[]string](r.tab, `(async () => {
		const walker = new screenReader.constructor();
		await walker.start({ container: document.body });
		const visited = new Set([walker.activeNode]), phrases = [];
		for (;;) {
			await walker.perform(walker.commands.moveToNextHeading);
			if (visited.has(walker.activeNode)) break;
			visited.add(walker.activeNode);
			phrases.push(await walker.lastSpokenPhrase());
		}
		await walker.stop();
		return phrases;
	})()`)
}

// ReadAll reads the page from top to bottom, and returns what is said. It adds nothing to Spoken.
func (r *Reader) ReadAll() []string {
	r.tab.t.Helper()
	// It is kept from watching for changes, which on a live page would send it back to the top.
	Eval[any](r.tab, `(async () => {
		await screenReader.stop();
		window.wholeReading = new screenReader.constructor();
		await wholeReading.start({ container: document.body, window: new Proxy(window, {
			get: (real, name) => name === "MutationObserver" ? undefined : real[name],
		}) });
	})()`)
	for !Eval[bool](r.tab, `(async () => {
		for (let i = 0; i < 100; i++) {
			await wholeReading.next();
			const spoken = await wholeReading.spokenPhraseLog();
			if (spoken.at(-1) === "end of document" || spoken.length > 5000) return true;
		}
		return false;
	})()`) {
	}
	return Eval[[]string](r.tab, "wholeReading.spokenPhraseLog().finally(() => wholeReading.stop())")
}
