package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"glassbox/db/dbseed"
	"glassbox/handlers/stream"
)

const (
	renderTarget = 2   // times the render over a short history
	statusTarget = 250 // milliseconds at p99, beyond the dwell

	operatorEmail = "operator@example.com"
	dashboardRows = 50
	renderPause   = 20 * time.Millisecond
	// coldRenders come first, unmeasured, while statements settle on their plans.
	coldRenders = 30
	minRenders  = 50
)

var replyingCount = regexp.MustCompile(`(?s)id="count-replying".*?<strong>(\d+)</strong>`)

func dashboardScenario(ctx context.Context, opts options) (rows []row, err error) {
	provider := newStage()
	defer provider.Close()

	var short, long []time.Duration
	err = withHistory(ctx, opts, provider, 100, func(g *instance, operator *http.Client) (err error) {
		short, err = g.renderTimes(ctx, operator, provider.next(standardLoad()))
		return err
	})
	if err != nil {
		return nil, err
	}
	rows = renderRows("100 stored", short)
	err = withHistory(ctx, opts, provider, 100_000, func(g *instance, operator *http.Client) (err error) {
		if long, err = g.renderTimes(ctx, operator, provider.next(standardLoad())); err != nil {
			return err
		}
		rows = append(append(rows, renderRows("100,000 stored", long)...),
			figure("100,000 stored: beside 100, at p50", millisecondsAt(50, long)/millisecondsAt(50, short), "times").atMost(renderTarget))

		delays, unshown, err := g.statusDelays(ctx, operator, provider)
		if err != nil {
			return err
		}
		p99 := millisecondsAt(99, delays)
		rows = append(rows,
			figure("Status: timed", float64(len(delays)), "changes").atLeast(1000),
			figure("Status: never shown", float64(unshown), "changes").atMost(0),
			figure("Status: provider to HTML event, p50", millisecondsAt(50, delays), "ms"),
			figure("Status: provider to HTML event, p99", p99, "ms"),
			figure(fmt.Sprintf("  beyond the dwell of %s", stream.StatusDwell), p99-stream.StatusDwell.Seconds()*1e3, "ms").atMost(statusTarget))
		return nil
	})
	return rows, err
}

// withHistory runs use against an instance that holds so many conversations, with an operator signed in.
func withHistory(ctx context.Context, opts options, provider *stage, conversations int, use func(*instance, *http.Client) error) error {
	return withInstance(ctx, opts, provider.URL, func(g *instance) error {
		history := dbseed.History{People: max(conversations/100, 10), Conversations: conversations, Turns: 2}
		if err := errors.Join(g.seed(ctx, history, dbseed.Messages, dbseed.Ledger), g.addUser(operatorEmail, "operator")); err != nil {
			return err
		}
		operator, err := g.signIn(ctx, operatorEmail)
		if err != nil {
			return err
		}
		return use(g, operator)
	})
}

func renderRows(name string, times []time.Duration) []row {
	return []row{
		figure(name+": timed", float64(len(times)), "pages").atLeast(minRenders),
		figure(name+": GET /dashboard, p50", millisecondsAt(50, times), "ms"),
		figure(name+": GET /dashboard, p90", millisecondsAt(90, times), "ms"),
	}
}

// renderTimes loads the dashboard again and again while a trial plays. It keeps the times of the
// pages that themselves count all of the trial's replies as streaming.
func (g *instance) renderTimes(ctx context.Context, operator *http.Client, t *trial) (times []time.Duration, err error) {
	for range coldRenders {
		if _, err := download(ctx, operator, g.url+"/dashboard", "gzip"); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	played := make(chan error, 1)
	go func() {
		_, err := g.play(ctx, t)
		played <- err
	}()
	for {
		select {
		case err := <-played:
			return times, err
		case <-time.After(renderPause):
		}
		start := time.Now()
		page, err := download(ctx, operator, g.url+"/dashboard", "gzip")
		took := time.Since(start)
		if err != nil {
			return nil, err
		}
		count := replyingCount.FindStringSubmatch(page.text)
		if count == nil || len(rowStatus.FindAllString(page.text, -1)) != dashboardRows {
			return nil, errors.New("the dashboard lacks its counts or a full page of rows, so its time would mean nothing")
		}
		if count[1] == strconv.Itoa(len(t.replies)) {
			times = append(times, took)
		}
	}
}
