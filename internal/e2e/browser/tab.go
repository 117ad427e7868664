package browser

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// stepLimit bounds every step. It is generous because it costs time only on failure.
const stepLimit = 30 * time.Second

// Tab is one browser tab. Use it from its test's goroutine only.
type Tab struct {
	// Patience is how long to wait for a text, an element or a condition.
	Patience time.Duration

	t        testing.TB
	ctx      context.Context
	baseURL  string
	settings settings
	record   *record
}

func openTab(t testing.TB, parent context.Context, baseURL string, s settings, where chromedp.ContextOption) *Tab {
	t.Helper()
	tab := &Tab{Patience: stepLimit, t: t, baseURL: baseURL, settings: s, record: newRecord()}
	ctx, closeTab := chromedp.NewContext(parent, where, chromedp.WithListener(tab.observe))
	tab.ctx = ctx
	t.Cleanup(closeTab)
	// The first call ties the tab's life to its context, so it can't have a deadline.
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("opening a tab: %v", err)
	}
	t.Cleanup(tab.reportErrors)
	tab.Set()
	return tab
}

// NewTab opens a blank tab for the same person, in front of this one, which becomes hidden.
func (tab *Tab) NewTab() *Tab {
	tab.t.Helper()
	return openTab(tab.t, tab.ctx, tab.baseURL, tab.settings, chromedp.WithNewWindow(false))
}

// Show brings the tab to the front, hiding the person's other tabs.
// Whatever uses a Locator or the keyboard does this first; WaitText, WaitUntil and Eval don't.
func (tab *Tab) Show() {
	tab.t.Helper()
	tab.run("bringing the tab to the front", command(page.BringToFront, cdp.Empty{}))
}

// Open loads a whole URL, or a path under the base URL, and returns the page's HTTP status.
func (tab *Tab) Open(address string) int {
	tab.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = tab.baseURL + address
	}
	return tab.navigate("opening "+address, chromedp.NavigateResponse(address))
}

// Reload loads the page again.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.run("reloading", chromedp.Reload())
}

// Back presses the browser's Back button. It doesn't wait, since the page may not load anew.
func (tab *Tab) Back() {
	tab.t.Helper()
	Eval[any](tab, "history.back()")
}

// URL returns the address bar's text.
func (tab *Tab) URL() string {
	tab.t.Helper()
	return Eval[string](tab, "location.href")
}

// Path returns the URL with the base URL taken off, such as "/c/1?leaf=2".
func (tab *Tab) Path() string {
	tab.t.Helper()
	return strings.TrimPrefix(tab.URL(), tab.baseURL)
}

// SignIn fills in and submits the sign-in page, and waits for the page that follows.
func (tab *Tab) SignIn(email, password string) {
	tab.t.Helper()
	tab.Open("/login")
	tab.Fill(Field("Email"), email)
	tab.Fill(Field("Password"), password)
	if status := tab.Follow(Button("Sign in")); strings.HasPrefix(tab.Path(), "/login") {
		tab.fatalf("signing in as %s: still on the sign-in page, with status %d", email, status)
	}
}

// ClearCookies forgets the person's cookies, as happens when they expire.
func (tab *Tab) ClearCookies() {
	tab.t.Helper()
	tab.run("clearing cookies", command(network.ClearBrowserCookies, cdp.Empty{}))
}

// Screenshot saves the viewport as TEST-NAME.png in the folder named by GLASSBOX_TEST_SCREENSHOTS, if that is set.
func (tab *Tab) Screenshot(name string) {
	tab.t.Helper()
	tab.do("taking a screenshot", func(ctx context.Context) error { return tab.screenshot(ctx, name) })
}

var unsafeInFileName = regexp.MustCompile(`[^\w.-]+`)

func (tab *Tab) screenshot(ctx context.Context, name string) error {
	folder := os.Getenv("GLASSBOX_TEST_SCREENSHOTS")
	if folder == "" {
		return nil
	}
	if _, err := chromedp.Call(ctx, page.BringToFront, cdp.Empty{}); err != nil {
		return err
	}
	png, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	file := unsafeInFileName.ReplaceAllString(tab.t.Name()+"-"+name, "_") + ".png"
	return os.WriteFile(filepath.Join(folder, file), png, 0o644)
}

func (tab *Tab) navigate(what string, action chromedp.Action[*network.Response]) (status int) {
	tab.t.Helper()
	tab.do(what, func(ctx context.Context) error {
		response, err := chromedp.Run(ctx, action)
		if response != nil {
			status = int(response.Status)
		}
		return err
	})
	return status
}

func (tab *Tab) run(what string, steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	tab.do(what, func(ctx context.Context) error { return chromedp.Do(ctx, steps...) })
}

// do makes one attempt at a step, and fails the test if it goes wrong.
func (tab *Tab) do(what string, step func(context.Context) error) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, stepLimit)
	defer cancel()
	if err := step(ctx); err != nil {
		tab.fatalf("%s: %v", what, err)
	}
}

// fatalf ends the test, adding what a person looking at the tab would see.
func (tab *Tab) fatalf(format string, args ...any) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, 5*time.Second)
	defer cancel()
	seen, err := evaluate[string](ctx,
		"`${location.href} (${document.visibilityState}, focus on ${document.activeElement?.cloneNode().outerHTML}) shows:\\n${document.body?.innerText.slice(0, 3000)}`")
	if err != nil {
		seen = "The page can't be read: " + err.Error()
	}
	if err := tab.screenshot(ctx, "failure"); err != nil {
		tab.t.Logf("no screenshot of the failure: %v", err)
	}
	tab.t.Fatalf(format+"\n%s", append(args, seen)...)
}

// command makes a step of a DevTools command whose result doesn't matter.
func command[P, R any](cmd cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, cmd, params)
		return err
	})
}
