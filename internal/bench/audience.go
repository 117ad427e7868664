package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"glassbox/db/dbseed"
)

const (
	audienceSize          = 1000
	audienceLatencyTarget = 100 // milliseconds at p99
	// renderedTarget leaves room for two plays of one reply to be cut into events differently.
	renderedTarget = 1.25

	audienceAbout = "one markdown reply of 600 tokens at 50 a second, followed by 1 and by 1,000 of its owner's tabs, sidebars included.\n" +
		"  Renders are the server's own count of the conversation's events that it made, shared or for one viewer.\n  " + pageTiming
)

func audienceScenario(ctx context.Context, opts options) (rows []row, err error) {
	provider := newStage()
	defer provider.Close()
	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		if err := g.seed(ctx, dbseed.History{People: 1, Conversations: historyEach, Turns: 2}, dbseed.Messages); err != nil {
			return err
		}
		cookies, err := g.sessions(ctx, 1)
		if err != nil {
			return err
		}
		conversations, err := g.seededTabs(ctx, cookies)
		if err != nil {
			return err
		}
		alone, err := g.playTo(ctx, provider, conversations[0], 1)
		if err != nil {
			return err
		}
		all, err := g.playTo(ctx, provider, conversations[1], audienceSize)
		if err != nil {
			return err
		}
		pages, err := g.pageRows(ctx, all.trial, all.tabs)
		rows = slices.Concat([]row{
			figure("1 viewer: renders", alone.renders, "events"),
			figure("1,000 viewers: renders", all.renders, "events"),
			figure("  beside 1 viewer's", all.renders/alone.renders, "times").atMost(renderedTarget),
			figure("Glassbox: with a token lost or doubled", float64(all.damaged()), "viewers").atMost(0),
		}, pages, []row{
			all.latency("Glassbox", 50), all.latency("Glassbox", 99).atMost(audienceLatencyTarget).profiled(),
			all.perToken("Glassbox: CPU a token and viewer", all.spent.own+all.spent.postgres),
			all.perToken("  of that in Postgres", all.spent.postgres),
		})
		return err
	})
	return rows, err
}

// showing is a trial whose replies are each one viewer's copy of the same.
type showing struct {
	*trial
	tabs    []*tab
	spent   cost
	renders float64
}

// playTo sends a message from a tab, with so many copies of the tab open.
func (g *instance) playTo(ctx context.Context, provider *stage, sender *tab, viewers int) (s showing, err error) {
	if err := sender.load(ctx, sender.path); err != nil {
		return s, err
	}
	l := markdownLoad()
	l.replies = 1
	played := provider.next(l)
	s.trial = &trial{load: l, start: played.start}
	for range viewers {
		s.tabs = append(s.tabs, new(*sender))
		s.replies = append(s.replies, &reply{tokens: played.replies[0].tokens, written: played.replies[0].written})
	}
	defer closeTabs(s.tabs)
	if err := openTabs(s.tabs, func(t *tab) error { return t.connect(ctx) }); err != nil {
		return s, err
	}
	before, beforeErr := g.metric(ctx, rendersMetric)
	s.spent, err = g.costOf(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		err := sender.send(ctx, "0")
		for _, t := range s.tabs {
			if err == nil {
				err = t.stream.await(ctx, t.stream.answered)
			}
		}
		return err
	})
	after, afterErr := g.metric(ctx, rendersMetric)
	s.renders = after - before
	return s, errors.Join(err, beforeErr, afterErr)
}
