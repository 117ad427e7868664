package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"
)

// WaitFrameText waits for the page's sandboxed frame to show all of some texts. Chromium runs such a
// frame in another process, as a target of its own.
func (tab *Tab) WaitFrameText(texts ...string) {
	tab.t.Helper()
	var frame context.Context
	tab.eventually("finding the frame", func(ctx context.Context) error {
		address, err := evaluate[string](ctx, `document.querySelector("iframe").src`)
		if err != nil {
			return err
		}
		targets, err := chromedp.Targets(ctx)
		for _, target := range targets {
			if target.Type == "iframe" && target.URL == address {
				// Letting go of a frame closes its tab, so that waits for the test's end.
				var release context.CancelFunc
				frame, release = chromedp.NewContext(tab.ctx, chromedp.WithTargetID(target.TargetID))
				context.AfterFunc(tab.ctx, release)
				return chromedp.Do(frame)
			}
		}
		return errors.Join(err, errors.New("it has not loaded"))
	})
	tab.eventually(fmt.Sprintf("waiting for the frame to show %q", texts), func(context.Context) error {
		ctx, cancel := context.WithTimeout(frame, tab.Patience)
		defer cancel()
		shown, err := evaluate[string](ctx, "document.body.innerText")
		for _, text := range texts {
			if err == nil && !strings.Contains(squeeze(shown), squeeze(text)) {
				return fmt.Errorf("it shows %q", abridge(shown))
			}
		}
		return err
	})
}
