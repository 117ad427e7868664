package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
)

// Eval returns the value of a JavaScript expression in the page, awaiting it if it is a promise.
func Eval[T any](tab *Tab, expression string) (value T) {
	tab.t.Helper()
	tab.do("evaluating "+abridge(expression), func(ctx context.Context) (err error) {
		value, err = evaluate[T](ctx, expression)
		return err
	})
	return value
}

// WaitUntil waits for a JavaScript expression to be truthy.
func (tab *Tab) WaitUntil(expression string) {
	tab.t.Helper()
	tab.eventually("waiting until "+expression, func(ctx context.Context) error {
		holds, err := evaluate[bool](ctx, "Boolean("+expression+")")
		if err == nil && !holds {
			return errors.New("it is false")
		}
		return err
	})
}

// WaitText waits for the page to show text. Any run of white space matches any other.
func (tab *Tab) WaitText(text string) {
	tab.t.Helper()
	tab.eventually(fmt.Sprintf("waiting for the text %q", text), pageShows(text, true))
}

// WaitTextGone waits for the page not to show text.
func (tab *Tab) WaitTextGone(text string) {
	tab.t.Helper()
	tab.eventually(fmt.Sprintf("waiting for the text %q to go", text), pageShows(text, false))
}

// WaitTextIn waits for one element to show text.
func (tab *Tab) WaitTextIn(target Locator, text string) {
	tab.t.Helper()
	tab.withElement(fmt.Sprintf("waiting for the text %q in", text), target, func(ctx context.Context, e element) error {
		shown, err := callOn[string](ctx, e, "function () { return this.innerText }")
		if err == nil && !strings.Contains(squeeze(shown), squeeze(text)) {
			return fmt.Errorf("it shows %q", abridge(shown))
		}
		return err
	})
}

// WaitPath waits for Path to start with prefix.
func (tab *Tab) WaitPath(prefix string) {
	tab.t.Helper()
	tab.WaitUntil(fmt.Sprintf("location.href.startsWith(%q)", tab.baseURL+prefix))
}

// WaitFor waits for exactly one element to match.
func (tab *Tab) WaitFor(target Locator) {
	tab.t.Helper()
	tab.WaitCount(target, 1)
}

// WaitCount waits for exactly want elements to match; 0 waits for them to go.
func (tab *Tab) WaitCount(target Locator, want int) {
	tab.t.Helper()
	tab.Show()
	tab.eventually(fmt.Sprintf("waiting for %d of %s", want, target), func(ctx context.Context) error {
		found, err := target.all(ctx)
		if err == nil && len(found) != want {
			return fmt.Errorf("there are %d", len(found))
		}
		return err
	})
}

// WaitFocus waits for an element to have the keyboard's focus.
func (tab *Tab) WaitFocus(target Locator) {
	tab.t.Helper()
	tab.withElement("waiting for focus on", target, func(ctx context.Context, e element) error {
		has, err := callOn[bool](ctx, e, "function () { return this === document.activeElement }")
		if err != nil || has {
			return err
		}
		holder, err := focused(ctx)
		if err != nil {
			return err
		}
		return fmt.Errorf("focus is on %s", holder)
	})
}

func pageShows(text string, want bool) func(context.Context) error {
	return func(ctx context.Context) error {
		shown, err := evaluate[string](ctx, "document.body.innerText")
		if err == nil && strings.Contains(squeeze(shown), squeeze(text)) != want {
			return errors.New("it didn't happen")
		}
		return err
	}
}

// eventually repeats an attempt until it succeeds on a page that has finished loading.
// It polls from outside the page, so it outlasts navigations and works with JavaScript off.
func (tab *Tab) eventually(what string, attempt func(context.Context) error) {
	tab.t.Helper()
	for deadline := time.Now().Add(tab.Patience); ; time.Sleep(40 * time.Millisecond) {
		err := tab.attemptWhenLoaded(attempt)
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			tab.fatalf("%s: after %s, %v", what, tab.Patience, err)
		}
	}
}

func (tab *Tab) attemptWhenLoaded(attempt func(context.Context) error) error {
	// A query that a navigation overtakes may never be answered.
	ctx, cancel := context.WithTimeout(tab.ctx, stepLimit/3)
	defer cancel()
	before, err := loadedPage(ctx)
	if err != nil {
		return err
	}
	if err := attempt(ctx); err != nil {
		return err
	}
	after, err := loadedPage(ctx)
	if err == nil && after != before {
		return errors.New("the page keeps being replaced")
	}
	return err
}

// loadedPage identifies the current document, once its scripts have run.
func loadedPage(ctx context.Context) (float64, error) {
	origin, err := evaluate[float64](ctx, `document.readyState === "complete" ? performance.timeOrigin : 0`)
	if err == nil && origin == 0 {
		return 0, errors.New("the page is still loading")
	}
	return origin, err
}

func evaluate[T any](ctx context.Context, expression string) (T, error) {
	return chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func abridge(text string) string { return fmt.Sprintf("%.300s", text) }
