package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"time"

	"glassbox/db"
	"glassbox/db/dbseed"
)

const (
	idleViewers = 10_000
	idlePeople  = 1000
	fewViewers  = 10
	// idleMemoryTarget is in KB of 1,000 bytes.
	idleMemoryTarget = 40
	// extraStatementsTarget leaves room for periodic work to fall into one window and not the other.
	extraStatementsTarget = 0.005
	idleLead              = 7 * time.Second
	idleWindow            = 5 * time.Second

	idleAbout = "10 and then 10,000 open streams of the chat page, for 1,000 people, each on a conversation of its own with four messages.\n" +
		"  Memory is the growth of Glassbox's RSS, at its highest from 7 to 12 s after the last has opened; the kernel's sockets are not in it.\n" +
		"  Statements are all that Postgres logs in 5 s."
)

var loggedStatement = regexp.MustCompile(`LOG:  (statement:|execute) `)

func idleScenario(ctx context.Context, opts options) (rows []row, err error) {
	provider := newStage()
	defer provider.Close()
	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		if err := g.seed(ctx, dbseed.History{People: idlePeople, Conversations: idleViewers, Turns: 2}, dbseed.Messages); err != nil {
			return err
		}
		cookies, err := g.sessions(ctx, idlePeople)
		if err != nil {
			return err
		}
		tabs, err := g.seededTabs(ctx, cookies)
		if err != nil {
			return err
		}
		defer closeTabs(tabs)
		return g.withDatabase(ctx, func(pool *db.DB) (err error) {
			rows, err = idleRun{g, pool, tabs}.rows(ctx, provider)
			return err
		})
	})
	return rows, err
}

type idleRun struct {
	*instance
	pool *db.DB
	tabs []*tab
}

// window is what happened during idleWindow.
type window struct {
	cost
	statements, resident float64
}

func (r idleRun) rows(ctx context.Context, provider *stage) ([]row, error) {
	// A stream is not idle until it has had its sidebar, which waits its turn.
	connect := func(t *tab) error {
		err := t.connect(ctx)
		for err == nil && t.stream.lists.Load() == 0 {
			err = pause(ctx, 10*time.Millisecond)
		}
		return err
	}
	if err := openTabs(r.tabs[:fewViewers], connect); err != nil {
		return nil, err
	}
	few, err := r.rest(ctx)
	if err != nil {
		return nil, err
	}
	opening, err := r.costOn(ctx, r.pool, func() error { return openTabs(r.tabs[fewViewers:], connect) })
	if err != nil {
		return nil, err
	}
	many, err := r.rest(ctx)
	peak, peakErr := peakMegabytes(r.pid())
	if err := errors.Join(err, peakErr); err != nil {
		return nil, err
	}
	const added = idleViewers - fewViewers
	rows := []row{
		figure("CPU to open each stream", (opening.own+opening.postgres).Seconds()*1e3/added, "ms"),
		figure("10 viewers: memory", few.resident/1e6, "MB"),
		figure("10,000 viewers: memory", many.resident/1e6, "MB"),
		figure("  for each viewer more", (many.resident-few.resident)/added/1e3, "KB").atMost(idleMemoryTarget),
		figure("  at the peak, while they opened", (peak*1e6-few.resident)/added/1e3, "KB"),
		figure("10 viewers: idle", few.statements, "statements"),
		figure("10,000 viewers: idle", many.statements, "statements"),
		figure("  for each 1,000 viewers more", 1000*(many.statements-few.statements)/added, "statements").atMost(1000 * extraStatementsTarget),
		figure("10,000 viewers: idle CPU in Glassbox", 100*many.own.Seconds()/idleWindow.Seconds(), "% of a core"),
		figure("  in Postgres", 100*many.postgres.Seconds()/idleWindow.Seconds(), "% of a core"),
	}
	disturbed, err := r.disturbedRows(ctx, provider)
	open := 0
	for _, t := range r.tabs {
		select {
		case <-t.stream.closed:
		default:
			open++
		}
	}
	return append(append(rows, disturbed...), figure("Still open at the end", float64(open), "streams").atLeast(idleViewers)), err
}

// disturbedRows say what one person's turn costs, and what the loss of the connection for notices does.
func (r idleRun) disturbedRows(ctx context.Context, provider *stage) ([]row, error) {
	sender := new(*r.tabs[0])
	if err := sender.load(ctx, sender.path); err != nil {
		return nil, err
	}
	theirs := slices.DeleteFunc(slices.Clone(r.tabs), func(t *tab) bool { return t.cookie != sender.cookie })
	provider.next(load{replies: 1, tokens: 50, perSecond: 50})
	turn, err := r.watch(ctx, func() error {
		return errors.Join(sender.send(ctx, "0"), sender.stream.await(ctx, sender.stream.answered))
	})
	if err != nil {
		return nil, err
	}
	var loads []time.Duration
	lost, err := r.watch(ctx, func() error {
		var cut int
		err := r.pool.GetContext(ctx, &cut, `SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE query = 'LISTEN "`+db.Channel+`"'`)
		if err != nil || cut == 0 {
			return errors.Join(err, errors.New("found no listening connection to cut"))
		}
		for end := time.Now().Add(idleWindow); time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
			start := time.Now()
			response, err := sender.request(ctx, http.MethodGet, sender.path, http.Header{}, "")
			if err != nil {
				return err
			}
			loads = append(loads, time.Since(start))
			_ = response.Body.Close()
		}
		return nil
	})
	return []row{
		figure(fmt.Sprintf("A turn by a person with %d tabs", len(theirs)), turn.statements, "statements"),
		figure("After the connection for notices is cut", lost.statements, "statements"),
		figure("  the slowest page meanwhile", millisecondsAt(100, loads), "ms"),
	}, err
}

func (r idleRun) rest(ctx context.Context) (window, error) {
	if err := pause(ctx, idleLead); err != nil {
		return window{}, err
	}
	return r.watch(ctx, func() error { return nil })
}

// watch lets a window pass, at whose start it runs work.
func (r idleRun) watch(ctx context.Context, work func() error) (w window, err error) {
	log := fmt.Sprintf("/proc/%d/fd/2", r.postmaster)
	before, err := os.Stat(log)
	if err = errors.Join(err, r.logStatements(ctx, "all")); err != nil {
		return w, err
	}
	w.cost, err = r.costOn(ctx, r.pool, func() (err error) {
		end := time.Now().Add(idleWindow)
		for err = work(); err == nil && time.Now().Before(end); err = errors.Join(err, pause(ctx, 100*time.Millisecond)) {
			var now float64
			now, err = r.resident()
			w.resident = max(w.resident, now)
		}
		return err
	})
	if err = errors.Join(err, r.logStatements(ctx, "none")); err != nil {
		return w, err
	}
	text, err := os.ReadFile(log)
	if err != nil {
		return w, err
	}
	if w.statements = float64(len(loggedStatement.FindAllIndex(text[before.Size():], -1))); w.statements == 0 {
		return w, errors.New("no statement was logged, not even the benchmark's own")
	}
	return w, nil
}

func (r idleRun) logStatements(ctx context.Context, which string) error {
	for _, statement := range []string{"ALTER SYSTEM SET log_parameter_max_length = 0", "ALTER SYSTEM SET log_statement = '" + which + "'", "SELECT pg_reload_conf()"} {
		if _, err := r.pool.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
