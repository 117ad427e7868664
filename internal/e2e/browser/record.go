package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// Request is one HTTP request that a tab made. Each hop of a redirect is a request.
type Request struct {
	Method, URL string
	// Kind is Chromium's resource type: Document, Script, Stylesheet, XHR, Fetch, EventSource and so on.
	Kind string
	// Status is 0 until a response arrives.
	Status int
	// Bytes is what a finished response took on the wire, compressed, headers included.
	Bytes int
	// Ended is false while the response is awaited or still streaming.
	Ended bool
}

// record is what a tab has requested and complained of.
type record struct {
	mu       sync.Mutex
	requests []*Request
	byID     map[network.RequestID]*Request
	errors   []string
	allowed  []string
}

func newRecord() *record { return &record{byID: map[network.RequestID]*Request{}} }

// Requests returns every request since the tab opened, oldest first.
func (tab *Tab) Requests() []Request {
	tab.record.mu.Lock()
	defer tab.record.mu.Unlock()
	requests := make([]Request, len(tab.record.requests))
	for i, request := range tab.record.requests {
		requests[i] = *request
	}
	return requests
}

// AllowErrors lets this tab's errors pass if they contain any of the fragments.
// A refused or broken request is no error in itself, since tests provoke those;
// a 500, and a missing script, stylesheet, image or font, are.
func (tab *Tab) AllowErrors(fragments ...string) {
	tab.record.mu.Lock()
	defer tab.record.mu.Unlock()
	tab.record.allowed = append(tab.record.allowed, fragments...)
}

func (tab *Tab) reportErrors() {
	// One round trip, so that the events that came before it have been seen.
	ctx, cancel := context.WithTimeout(tab.ctx, 5*time.Second)
	defer cancel()
	_, _ = evaluate[any](ctx, "0")

	tab.record.mu.Lock()
	defer tab.record.mu.Unlock()
	for _, message := range tab.record.errors {
		if !slices.ContainsFunc(tab.record.allowed, func(fragment string) bool { return strings.Contains(message, fragment) }) {
			tab.t.Errorf("in the browser: %s", message)
		}
	}
}

// observe runs on the goroutine that reads from Chromium, so it must not wait for a command.
func (tab *Tab) observe(event any) {
	if _, ok := event.(*page.EventJavascriptDialogOpening); ok {
		go func() {
			_, _ = chromedp.Call(tab.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}()
	}
	tab.record.mu.Lock()
	defer tab.record.mu.Unlock()
	tab.record.noteTraffic(event)
	if message := errorIn(event); message != "" {
		tab.record.errors = append(tab.record.errors, message)
	}
}

func (r *record) noteTraffic(event any) {
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if hop := e.RedirectResponse; hop != nil {
			previous := r.request(e.RequestID)
			previous.Status, previous.Bytes, previous.Ended = int(hop.Status), int(hop.EncodedDataLength), true
		}
		request := &Request{Method: e.Request.Method, URL: e.Request.URL, Kind: string(e.Type)}
		r.requests, r.byID[e.RequestID] = append(r.requests, request), request
	case *network.EventResponseReceived:
		r.request(e.RequestID).Status = int(e.Response.Status)
	case *network.EventLoadingFinished:
		request := r.request(e.RequestID)
		request.Bytes, request.Ended = int(e.EncodedDataLength), true
	case *network.EventLoadingFailed:
		r.request(e.RequestID).Ended = true
	}
}

// request finds a request by id. One that began before the tab was watched gets a throwaway.
func (r *record) request(id network.RequestID) *Request { return cmp.Or(r.byID[id], &Request{}) }

// errorIn describes the fault that an event reports, if it reports one.
func errorIn(event any) string {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		return (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error()
	case *runtime.EventConsoleAPICalled:
		if e.Type == runtime.ConsoleAPICalledTypeError || e.Type == runtime.ConsoleAPICalledTypeAssert {
			message := "console.error:"
			for _, arg := range e.Args {
				message += " " + cmp.Or(arg.Description, string(arg.Value))
			}
			return message
		}
	case *log.EventEntryAdded: // Content Security Policy violations come this way.
		if e.Entry.Level == log.EntryLevelError && e.Entry.Source != log.EntrySourceNetwork {
			return e.Entry.Text
		}
	case *network.EventResponseReceived:
		assets := []network.ResourceType{
			network.ResourceTypeScript, network.ResourceTypeStylesheet, network.ResourceTypeImage, network.ResourceTypeFont,
		}
		if status := e.Response.Status; status == http.StatusInternalServerError || status >= 400 && slices.Contains(assets, e.Type) {
			return fmt.Sprintf("status %d from %s", status, e.Response.URL)
		}
	case *page.EventJavascriptDialogOpening:
		if e.Type == page.DialogTypeAlert {
			return "alert: " + e.Message
		}
	case *inspector.EventTargetCrashed:
		return "the tab crashed"
	}
	return ""
}
