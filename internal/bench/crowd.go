package main

import (
	"context"
	"slices"
	"time"

	"glassbox/db/dbseed"
)

const (
	crowdLatencyTarget = 250 // milliseconds at p99
	crowdPeople        = 10

	crowdAbout = "1,000 replies at once, of 600 tokens at 50 a second, for 10 people through /v1/chat and through a bare proxy.\n" +
		"  CPU runs from the sends to the stored titles."
)

func crowdScenario(ctx context.Context, opts options) ([]row, error) {
	provider, l := newStage(), standardLoad()
	defer provider.Close()
	l.replies = 1000
	rows, bareCPU, err := proxyRows(ctx, provider, l)
	if err != nil {
		return nil, err
	}
	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		if err := g.seed(ctx, dbseed.History{People: crowdPeople, Conversations: crowdPeople, Turns: 1}); err != nil {
			return err
		}
		tokens := make([]string, crowdPeople)
		for n := range tokens {
			if tokens[n], err = g.run("", "token", "create", dbseed.PersonEmail(n)); err != nil {
				return err
			}
		}
		t, spent, delivery, err := g.measure(ctx, provider, l, tokens)
		if err != nil {
			return err
		}
		rows = slices.Concat(rows, delivery,
			[]row{t.pace("Glassbox"), t.latency("Glassbox", 50), t.latency("Glassbox", 99).atMost(crowdLatencyTarget).profiled()},
			g.costRows(t, spent), []row{spent.beside(bareCPU)})
		return nil
	})
	return rows, err
}

// pace is the rate at which the provider really wrote. It shows whether the machine kept up the load that was asked for.
func (t *trial) pace(side string) row {
	var writing time.Duration
	for _, r := range t.replies {
		writing += time.Duration(r.written[t.tokens-1].Load() - r.written[0].Load())
	}
	return figure(side+": each reply was written at", float64(len(t.replies)*(t.tokens-1))/writing.Seconds(), "tokens a second")
}
