package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"time"
)

const (
	restingMemoryTarget = 60   // MB of a million bytes
	warmStartTarget     = 1000 // milliseconds
	warmStarts          = 5
	restLength          = 10 * time.Second

	startAbout = "five starts on existing data, each from running the program, with Postgres stopped, to a signed-in conversation's page.\n" +
		"  Memory is Glassbox's RSS, without Postgres, after 10 s of rest."
)

func startScenario(ctx context.Context, opts options) (rows []row, err error) {
	provider := newStage()
	defer provider.Close()
	l := load{replies: 1, tokens: 600, perSecond: 1000, markdown: true}
	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		page, browser, err := g.visit(ctx, provider.next(l))
		if err != nil {
			return err
		}
		var times []time.Duration
		for range warmStarts {
			took, err := g.restart(ctx, opts, browser, page)
			if err != nil {
				return err
			}
			times = append(times, took)
		}
		rows = []row{
			figure("Warm start, median", millisecondsAt(50, times), "ms"),
			figure("Warm start, slowest", millisecondsAt(100, times), "ms").atMost(warmStartTarget).profiled(),
		}
		rest := func(name string) error {
			pauseErr := pause(ctx, restLength)
			resident, err := g.resident()
			rows = append(rows, figure(name, resident/1e6, "MB").atMost(restingMemoryTarget))
			return errors.Join(pauseErr, err)
		}
		if err := rest("Memory after a start and one page"); err != nil {
			return err
		}
		if _, _, err := g.visit(ctx, provider.next(l)); err != nil {
			return err
		}
		return rest("  and after a sign-in, a reply and its page with all assets")
	})
	return rows, err
}

// visit signs in, has a conversation, and loads its page with a cold cache.
func (g *instance) visit(ctx context.Context, t *trial) (page string, browser *http.Client, err error) {
	if browser, err = g.signIn(ctx, email); err != nil {
		return "", nil, err
	}
	ids, err := g.play(ctx, t)
	if err != nil {
		return "", nil, err
	}
	_, err = weigh(ctx, browser, g.url+"/c/"+ids[0], "gzip, br")
	return "/c/" + ids[0], browser, err
}

// restart stops Glassbox and its Postgres, and times a new one up to a page.
func (g *instance) restart(ctx context.Context, opts options, browser *http.Client, path string) (time.Duration, error) {
	if err := g.inspect(ctx); err != nil {
		return 0, err
	}
	if err := g.stop(); err != nil {
		return 0, err
	}
	if syscall.Kill(g.postmaster, 0) == nil {
		return 0, errors.New("the private Postgres outlived its server, so a start would not include it")
	}
	start := time.Now()
	if err := g.serve(opts); err != nil {
		return 0, err
	}
	page, err := download(ctx, browser, g.url+path, "gzip")
	if err == nil && !strings.Contains(page.text, "<article") {
		err = fmt.Errorf("%s shows no messages", path)
	}
	return time.Since(start), err
}
