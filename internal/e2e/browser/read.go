package browser

import (
	"context"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// Text returns the text that an element shows.
func (tab *Tab) Text(target Locator) string {
	tab.t.Helper()
	return EvalOn[string](tab, target, "this.innerText")
}

// Value returns what a form control holds.
func (tab *Tab) Value(target Locator) string {
	tab.t.Helper()
	return EvalOn[string](tab, target, "this.value")
}

// EvalOn returns the value of a JavaScript expression in which this is the element.
func EvalOn[T any](tab *Tab, target Locator, expression string) (value T) {
	tab.t.Helper()
	tab.withElement("evaluating "+expression+" on", target, func(ctx context.Context, e element) (err error) {
		value, err = callOn[T](ctx, e, "function () { return ("+expression+") }")
		return err
	})
	return value
}

// Focused describes what has the keyboard's focus, such as `textbox "Message"`, or "nothing".
func (tab *Tab) Focused() (description string) {
	tab.t.Helper()
	tab.Show()
	tab.eventually("finding the focus", func(ctx context.Context) (err error) {
		description, err = focused(ctx)
		return err
	})
	return description
}

// Clipboard returns the clipboard's text. All tabs of all people share one clipboard.
func (tab *Tab) Clipboard() string {
	tab.t.Helper()
	tab.Show()
	tab.do("allowing the clipboard to be read", func(ctx context.Context) error {
		_, err := chromedp.CallBrowser(ctx, browser.SetPermission, browser.SetPermissionParams{
			Permission:       &browser.PermissionDescriptor{Name: "clipboard-read"},
			Setting:          browser.PermissionSettingGranted,
			BrowserContextID: chromedp.FromContext(ctx).BrowserContextID,
		})
		return err
	})
	return Eval[string](tab, "navigator.clipboard.readText()")
}
