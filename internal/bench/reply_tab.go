package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"glassbox/internal/e2e/browser"
)

const (
	replyQuestion = "How do I add up the numbers in a file?"
	replyPatience = 2 * time.Minute
)

// replyTab is a signed-in tab of Chromium. It reaches Glassbox through a proxy that counts what it is sent.
type replyTab struct {
	ctx      context.Context
	chromium *browser.Chromium
	proxy    *httptest.Server
	received atomic.Int64
}

type countedBody struct {
	io.ReadCloser
	count *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.count.Add(int64(n))
	return n, err
}

func openReplyTab(ctx context.Context, g *instance) (_ *replyTab, err error) {
	target, err := url.Parse(g.url)
	if err != nil {
		return nil, err
	}
	t := &replyTab{chromium: browser.New()}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // Each page that is left cuts its stream.
	proxy.ModifyResponse = func(response *http.Response) error {
		response.Body = countedBody{response.Body, &t.received}
		return nil
	}
	t.proxy = httptest.NewServer(proxy)
	if err := t.signIn(ctx, g.password); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *replyTab) close() {
	t.chromium.Close()
	t.proxy.Close()
}

func (t *replyTab) signIn(ctx context.Context, password string) error {
	root, err := t.chromium.Context()
	if err != nil {
		return err
	}
	var cancel context.CancelFunc
	t.ctx, cancel = context.WithCancel(root)
	context.AfterFunc(ctx, cancel)
	if err := errors.Join(
		devtools(t, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: 1280, Height: 800, DeviceScaleFactor: 1}),
		devtools(t, page.BringToFront, cdp.Empty{}),
		// These would have the main thread report every event and every new element.
		devtools(t, network.Disable, cdp.Empty{}), devtools(t, css.Disable, cdp.Empty{}), devtools(t, dom.Disable, cdp.Empty{}),
		t.open("/login"),
	); err != nil {
		return err
	}
	return t.await("signing in", fmt.Sprintf(`{
		const form = document.querySelector("[name=password]")?.form;
		if (form && !form.password.value) {
			[form.email.value, form.password.value] = [%q, %q];
			form.requestSubmit();
		}
		Boolean(document.querySelector("#composer"));
	}`, email, password))
}

func devtools[P, R any](t *replyTab, command cdp.Command[P, R], params P) error {
	_, err := chromedp.Call(t.ctx, command, params)
	return err
}

func (t *replyTab) open(path string) error {
	if err := devtools(t, page.Navigate, page.NavigateParams{URL: t.proxy.URL + path}); err != nil {
		return err
	}
	return t.await("opening "+path, fmt.Sprintf(`location.pathname === %q && document.readyState === "complete"`, path))
}

// await runs a script until it gives true. It goes on after an error, as a page may be loading.
func (t *replyTab) await(what, script string) error {
	ctx, cancel := context.WithTimeout(t.ctx, replyPatience)
	defer cancel()
	for {
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool](script))
		if holds {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s: %w", what, errors.Join(ctx.Err(), err))
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// ask opens a conversation, sends the question, and waits for the page to show that a reply has begun.
func (t *replyTab) ask(conversation string) error {
	if err := t.open("/c/" + conversation); err != nil {
		return err
	}
	return errors.Join(
		devtools(t, performance.Enable, performance.EnableParams{}),
		t.await("sending", fmt.Sprintf(`document.querySelector("#message").value = %q; document.querySelector("#send").click(); true`, replyQuestion)),
		t.await("waiting for the reply to begin", `Boolean(document.querySelector("#stop"))`))
}

// awaitEnd also makes sure that the reply was on show, since a page that draws nothing costs little.
func (t *replyTab) awaitEnd() error {
	if err := t.await("waiting for the reply to end", `!document.querySelector("#stop")`); err != nil {
		return err
	}
	return t.await("waiting for the end of the complete reply to be in view", fmt.Sprintf(`{
		const reply = document.querySelector("#messages").lastElementChild;
		let last = reply.querySelector(".answer");
		while (last.lastElementChild) last = last.lastElementChild;
		!document.hidden && reply.lastElementChild.dataset.outcome === "complete" &&
			last.textContent === %q && last.getBoundingClientRect().bottom < innerHeight;
	}`, lastWords))
}

func (t *replyTab) metrics() (map[string]float64, error) {
	result, err := chromedp.Call(t.ctx, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	values := map[string]float64{}
	for _, metric := range result.Metrics {
		values[metric.Name] = metric.Value
	}
	if values["ThreadTime"] == 0 {
		return nil, errors.New("this Chromium does not report its main thread's CPU time")
	}
	return values, nil
}
