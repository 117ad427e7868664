// Package browser drives real Chromium the way a person would: by roles, labels, keys and clicks.
// Every method fails its test when it can't do its job, and says what the page showed.
// A console error, an uncaught exception or a Content Security Policy violation fails the test too.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

// Chromium is one browser process that many tests share. It starts on first use.
type Chromium struct {
	start func() (context.Context, error)
	stop  context.CancelFunc
}

// New returns a Chromium that has not started yet.
func New() *Chromium {
	c := &Chromium{stop: func() {}}
	c.start = sync.OnceValues(c.launch)
	return c
}

// Close ends the browser, if it started.
func (c *Chromium) Close() { c.stop() }

// Context starts the browser for a program that is no test, and returns chromedp's context for its first tab.
func (c *Chromium) Context() (context.Context, error) { return c.start() }

// NewPerson opens a blank tab that shares no cookies, storage or cache with any other person.
// Paths given to Open are relative to baseURL. The tab closes when the test ends.
func (c *Chromium) NewPerson(t testing.TB, baseURL string, options ...Option) *Tab {
	t.Helper()
	root, err := c.start()
	if err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	s := settings{width: 1280, height: 800, scheme: Light}
	for _, option := range options {
		option(&s)
	}
	return openTab(t, root, baseURL, s, chromedp.WithNewBrowserContext())
}

func (c *Chromium) launch() (context.Context, error) {
	program, err := findProgram()
	if err != nil {
		return nil, err
	}
	flags := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		// Each new window would start renderers for its address bar and a spare one, at a cost in CPU.
		chromedp.Flag("disable-features", "Translate,BlinkGenPropertyTrees,SpareRendererForSitePerProcess,"+
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI"),
		// Neither a page nor Chromium's own services can reach past this machine.
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	)
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), flags...)
	root, stopRoot := chromedp.NewContext(allocator)
	c.stop = func() {
		_ = chromedp.Cancel(root) // A graceful exit lets the profile be removed; stopRoot kills what is left.
		stopRoot()
		stopAllocator()
	}
	if err := chromedp.Do(root); err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	return root, nil
}

func findProgram() (string, error) {
	if program := os.Getenv("GLASSBOX_TEST_CHROMIUM"); program != "" {
		return exec.LookPath(program)
	}
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", errors.New("none is on PATH: run `make test-tools`, or set GLASSBOX_TEST_CHROMIUM to the program")
}
