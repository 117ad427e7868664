package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"time"

	"glassbox/internal/scripted"
)

const replyAbout = "one reply streaming into the chat page, in headless Chromium at 1280 by 800 with no GPU.\n" +
	"  A token is 4 bytes. The mixed reply has prose, lists, code and tables, and comes at 200 tokens a second.\n" +
	"  The replies that are compared by length all come at 1,000 a second; the short one's cost is the mean of three."

const (
	busyTarget    = 8  // per cent of the time that the reply takes
	tenfoldTarget = 12 // times the cost of the short reply
	// leastLayouts a second show that the page was drawing the reply as it came.
	leastLayouts = 15

	replyTokens  = 4000
	readingRate  = 200
	comparedRate = 1000
	shortRounds  = 3
)

// replyCost is what showing replies has taken.
type replyCost struct {
	// page holds Chromium's metrics by name. Its times are in seconds.
	page   map[string]float64
	server time.Duration
	bytes  int64
}

func (c *replyCost) add(before, after replyCost) {
	if c.page == nil {
		c.page = map[string]float64{}
	}
	for name, value := range after.page {
		c.page[name] += value - before.page[name]
	}
	c.server += after.server - before.server
	c.bytes += after.bytes - before.bytes
}

// replyRun is an instance, and a tab that watches its replies.
type replyRun struct {
	*instance
	tab *replyTab
	// cues hands the provider its reply, which it waits for.
	cues chan scripted.Reply
}

func replyScenario(ctx context.Context, opts options) (rows []row, err error) {
	err = withReplyRun(ctx, opts, func(run *replyRun) error {
		// The server compiles its lexer, and the browser fills its cache.
		if err := run.watch(ctx, mixedShape.text(replyTokens/4), comparedRate, &replyCost{}); err != nil {
			return err
		}
		if rows, err = run.busyRows(ctx, opts.profile != ""); err != nil {
			return err
		}
		for _, shape := range []replyShape{proseShape, codeShape} {
			compared, err := run.tenfoldRows(ctx, shape)
			if rows = append(rows, compared...); err != nil {
				return err
			}
		}
		return nil
	})
	return rows, err
}

func withReplyRun(ctx context.Context, opts options, use func(*replyRun) error) error {
	run := &replyRun{cues: make(chan scripted.Reply)}
	provider := httptest.NewServer(scripted.New(func(request scripted.Request) scripted.Reply {
		if request.IsTitle() || request.Last() != replyQuestion {
			return scripted.Say("Ready")
		}
		return <-run.cues
	}))
	defer provider.Close()
	defer close(run.cues)

	return withInstance(ctx, opts, provider.URL, func(g *instance) (err error) {
		run.instance = g
		if run.tab, err = openReplyTab(ctx, g); err != nil {
			return err
		}
		defer run.tab.close()
		return use(run)
	})
}

// busyRows plays the reply once more under a trace if it misses, or if a profile is wanted.
func (r *replyRun) busyRows(ctx context.Context, profile bool) ([]row, error) {
	const seconds = replyTokens / readingRate
	text := mixedShape.text(replyTokens)
	var cost replyCost
	if err := r.watch(ctx, text, readingRate, &cost); err != nil {
		return nil, err
	}
	share := func(name, metric string) row { return figure(name, 100*cost.page[metric]/seconds, "%") }
	rows := []row{
		share("Mixed: main thread busy, by its CPU time", "ThreadTime").atMost(busyTarget),
		share("  in tasks by the clock, waits for a core included", "TaskDuration"),
		figure("  layouts", cost.page["LayoutCount"]/seconds, "a second").atLeast(leastLayouts),
	}
	if !profile && !rows[0].missed {
		return rows, nil
	}
	traced, err := r.tab.trace(func() error { return r.watch(ctx, text, readingRate, &replyCost{}) })
	return append(rows, traced...), err
}

func (r *replyRun) tenfoldRows(ctx context.Context, shape replyShape) (rows []row, err error) {
	var short, long replyCost
	for round := range shortRounds {
		// A text that came before would find its highlighting in the server's cache.
		if err := r.watch(ctx, shape.text(replyTokens+round-shortRounds/2), comparedRate, &short); err != nil {
			return nil, err
		}
	}
	if err := r.watch(ctx, shape.text(10*replyTokens), comparedRate, &long); err != nil {
		return nil, err
	}
	compare := func(what, unit string, of func(replyCost) float64) {
		base := of(short) / shortRounds
		rows = append(rows, figure(fmt.Sprintf("%s, 4,000 tokens: %s", shape.name, what), base, unit),
			figure("  40,000 tokens: "+what, of(long)/base, "times").atMost(tenfoldTarget))
	}
	compare("main thread's CPU", "ms", func(c replyCost) float64 { return c.page["ThreadTime"] * 1e3 })
	compare("CPU of Glassbox and Postgres", "ms", func(c replyCost) float64 { return c.server.Seconds() * 1e3 })
	compare("sent to the browser", "KB", func(c replyCost) float64 { return float64(c.bytes) / 1e3 })
	return rows, nil
}

// watch sends a message from a fresh page, and adds to cost what the reply takes from its first token until it shows as complete.
func (r *replyRun) watch(ctx context.Context, text string, perSecond int, cost *replyCost) error {
	id, err := r.chat(ctx, "Are you there?", func(string) {})
	if err != nil {
		return err
	}
	if err := r.tab.ask(id); err != nil {
		return err
	}
	before, err := r.spent()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, replyPatience+time.Duration(len(text)/replyTokenBytes/perSecond)*time.Second)
	defer cancel()
	sent := make(chan struct{})
	select {
	case r.cues <- pacedReply(text, perSecond, func() { close(sent) }):
	case <-ctx.Done():
	}
	select {
	case <-sent:
	case <-ctx.Done():
		return fmt.Errorf("the provider did not get to the end of its reply: %w", ctx.Err())
	}
	if err := r.tab.awaitEnd(); err != nil {
		return err
	}
	after, err := r.spent()
	cost.add(before, after)
	return err
}

func (r *replyRun) spent() (replyCost, error) {
	page, pageErr := r.tab.metrics()
	own, postgres, serverErr := r.cpu()
	return replyCost{page, own + postgres, r.tab.received.Load()}, errors.Join(pageErr, serverErr)
}
