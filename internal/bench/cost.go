package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"

	"glassbox/db"
)

const rendersMetric = "glassbox_renders_total"

// cost is what Glassbox and Postgres have used.
type cost struct {
	own, postgres time.Duration
	walBytes      int64
}

func (g *instance) costOf(ctx context.Context, work func() error) (spent cost, err error) {
	err = g.withDatabase(ctx, func(pool *db.DB) error {
		spent, err = g.costOn(ctx, pool, work)
		return err
	})
	return spent, err
}

func (g *instance) costOn(ctx context.Context, pool *db.DB, work func() error) (cost, error) {
	soFar := func() (c cost, err error) {
		walErr := pool.GetContext(ctx, &c.walBytes, `SELECT pg_current_wal_insert_lsn() - '0/0'`)
		c.own, c.postgres, err = g.cpu()
		return c, errors.Join(walErr, err)
	}
	before, beforeErr := soFar()
	workErr := work()
	after, afterErr := soFar()
	return cost{after.own - before.own, after.postgres - before.postgres, after.walBytes - before.walBytes}, errors.Join(beforeErr, workErr, afterErr)
}

func (g *instance) costRows(t *trial, spent cost) []row {
	return []row{
		figure("Glassbox: WAL a token", float64(spent.walBytes)/float64(len(t.replies)*t.tokens), "bytes"),
		t.perToken("Glassbox: CPU a token", spent.own+spent.postgres),
		t.perToken("  in Glassbox itself", spent.own),
		t.perToken("  in Postgres "+g.postgresVersion+", fsync on", spent.postgres),
	}
}

func (c cost) beside(proxy time.Duration) row {
	return figure("Glassbox: CPU beside the proxy's", float64(c.own+c.postgres)/float64(proxy), "times")
}

// resident is all of Glassbox's memory that is in RAM, the program's own pages included, in bytes.
func (g *instance) resident() (float64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", g.pid()))
	var size, pages int
	if err == nil {
		_, err = fmt.Sscan(string(text), &size, &pages)
	}
	return float64(pages * os.Getpagesize()), err
}

// metric reads one figure from /metrics.
func (g *instance) metric(ctx context.Context, name string) (float64, error) {
	response, err := fetch(ctx, http.DefaultClient, http.MethodGet, g.url+"/metrics", http.Header{"Authorization": {"Bearer " + g.metricsToken}}, "")
	if err != nil {
		return 0, err
	}
	text, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("/metrics has no %s", name)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
