package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/tracing"
	"github.com/chromedp/chromedp"
)

const profileRows = 14

// traceEvent is a stretch of work, timed in microseconds of its thread's CPU.
type traceEvent struct {
	Name     string
	Thread   int     `json:"tid"`
	Start    float64 `json:"tts"`
	Duration float64 `json:"tdur"`
}

// trace gives the profile of the page's main thread while play runs.
func (t *replyTab) trace(play func() error) ([]row, error) {
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	var events []traceEvent
	var malformed error
	complete := make(chan struct{})
	err := chromedp.Listen(ctx, func(message any) {
		switch message := message.(type) {
		case *tracing.EventDataCollected:
			for _, raw := range message.Value {
				var event traceEvent
				malformed = cmp.Or(malformed, json.Unmarshal(raw, &event))
				events = append(events, event)
			}
		case *tracing.EventTracingComplete:
			close(complete)
		}
	})
	if err != nil {
		return nil, err
	}
	config := &tracing.TraceConfig{IncludedCategories: []string{"devtools.timeline", "disabled-by-default-devtools.timeline"}, ExcludedCategories: []string{"*"}}
	if err := devtools(t, tracing.Start, tracing.StartParams{TraceConfig: config}); err != nil {
		return nil, err
	}
	if err := errors.Join(play(), devtools(t, tracing.End, cdp.Empty{})); err != nil {
		return nil, err
	}
	select {
	case <-complete:
		return mainThreadProfile(events), malformed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// mainThreadProfile ranks kinds of work by their own time, on the thread that did the last layout.
func mainThreadProfile(events []traceEvent) (rows []row) {
	var main int
	for _, event := range events {
		if event.Name == "Layout" {
			main = event.Thread
		}
	}
	events = slices.DeleteFunc(events, func(e traceEvent) bool { return e.Thread != main || e.Duration == 0 })
	slices.SortFunc(events, func(a, b traceEvent) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Duration, a.Duration))
	})
	own := map[string]float64{}
	var open []traceEvent
	for _, event := range events {
		open = slices.DeleteFunc(open, func(outer traceEvent) bool { return outer.Start+outer.Duration <= event.Start })
		if len(open) > 0 {
			own[open[len(open)-1].Name] -= event.Duration
		}
		own[event.Name] += event.Duration
		open = append(open, event)
	}
	names := slices.SortedFunc(maps.Keys(own), func(a, b string) int { return cmp.Compare(own[b], own[a]) })
	for _, name := range names[:min(len(names), profileRows)] {
		rows = append(rows, figure("  traced, with the page's load: "+name, own[name]/1e3, "ms"))
	}
	return rows
}
