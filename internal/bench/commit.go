package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbseed"
	"glassbox/internal/chat"
)

const (
	commitsEach  = 100
	largestBatch = 5000
	commitAbout  = "the frame writer's statement alone, 100 times back to back for each size, with one token for each conversation in a batch"
)

func commitScenario(ctx context.Context, opts options) (rows []row, err error) {
	provider := newStage()
	defer provider.Close()
	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		if err := g.seed(ctx, dbseed.History{People: 10, Conversations: largestBatch, Turns: 1}); err != nil {
			return err
		}
		return g.withDatabase(ctx, func(pool *db.DB) (err error) {
			rows, err = g.commitRows(ctx, pool)
			return err
		})
	})
	return rows, err
}

func (g *instance) commitRows(ctx context.Context, pool *db.DB) (rows []row, err error) {
	var leases []chat.Lease
	if err := pool.SelectContext(ctx, &leases, `SELECT id AS conversationid, epoch FROM logs`); err != nil {
		return nil, err
	}
	var entries []chatdb.Entry
	for _, lease := range leases {
		frame := chat.Frame{Type: chat.MessageUpdate, MessageID: chatdb.NewID(), TextDelta: " token", At: chat.Now()}
		entries = append(entries, chatdb.Entry{Lease: lease, Frames: []chat.Frame{frame}})
	}
	reserved, err := pool.Reserve(1)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, reserved.Close()) }()
	for _, size := range []int{1, 10, 200, 1000, largestBatch} {
		var times []time.Duration
		spent, err := g.costOn(ctx, pool, func() (err error) {
			times, err = commitTimes(ctx, chatdb.New(reserved), entries[:size])
			return err
		})
		if err != nil {
			return rows, err
		}
		frames := float64(size * commitsEach)
		rows = append(rows,
			figure(fmt.Sprintf("A batch of %d: commit, p50", size), millisecondsAt(50, times), "ms"),
			figure("  Postgres CPU a frame", spent.postgres.Seconds()*1e6/frames, "µs"),
			figure("  WAL a frame", float64(spent.walBytes)/frames, "bytes"))
	}
	return rows, nil
}

func commitTimes(ctx context.Context, store *chatdb.Store, entries []chatdb.Entry) (times []time.Duration, err error) {
	for range commitsEach {
		for i := range entries {
			entries[i].Ticket++
		}
		start := time.Now()
		verdicts, err := store.Append(ctx, entries)
		if err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
		if slices.ContainsFunc(verdicts, func(v chatdb.Verdict) bool { return v != chatdb.Committed }) {
			return nil, errors.New("an entry was not committed")
		}
	}
	return times, nil
}
