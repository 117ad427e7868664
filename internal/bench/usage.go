package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"glassbox/db"
	"glassbox/db/dbseed"
	"glassbox/db/gatewaydb"
	"glassbox/internal/ledger"
)

const (
	usageAbout = "the usage page and a budget's standing, over a million ledger rows of 200 users, 10 models and a year"
	// usageRowsVariable sets another number of rows, for a quicker run.
	usageRowsVariable = "BENCH_LEDGER_ROWS"
	usageTarget       = 300 // milliseconds at p95
	usageTail         = 2000
	usageLoads        = 20
	standingReads     = 100
	spenderEmail      = "spender@example.com"
)

func usageScenario(ctx context.Context, opts options) (rows []row, err error) {
	spending := dbseed.Spending{People: 200, First: spenderEmail, Tail: usageTail}
	if spending.Rows, err = strconv.Atoi(cmp.Or(os.Getenv(usageRowsVariable), "1000000")); err != nil || spending.Rows <= usageTail {
		return nil, fmt.Errorf("%s must be a whole number above %d", usageRowsVariable, usageTail)
	}
	provider := newStage()
	defer provider.Close()
	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		if err := g.addUser(spenderEmail, "member"); err != nil {
			return err
		}
		err := g.withDatabase(ctx, func(pool *db.DB) error {
			start := time.Now()
			if err := spending.Fill(ctx, pool); err != nil {
				return err
			}
			rows = append(rows, figure("Ledger", float64(spending.Rows), "rows"), figure("  not yet summed", usageTail, "rows"), figure("Seeding", time.Since(start).Seconds(), "s"))
			standings, err := standingRows(ctx, gatewaydb.New(pool))
			rows = append(rows, standings...)
			return err
		})
		if err != nil {
			return err
		}
		year := "?from=" + time.Now().UTC().AddDate(0, 0, -364).Format(time.DateOnly)
		for _, viewer := range []struct{ name, email string }{{"Admin", email}, {"Busiest member", spenderEmail}} {
			browser, err := g.signIn(ctx, viewer.email)
			if err != nil {
				return err
			}
			for _, view := range []struct{ name, query string }{{"30 days", ""}, {"a year", year}, {"a year of the busiest model", year + "&model=seeded/model-0"}} {
				times, err := usageTimes(ctx, browser, g.url+"/usage"+view.query)
				if err != nil {
					return err
				}
				name := viewer.name + ", " + view.name
				rows = append(rows, figure(name+", p50", millisecondsAt(50, times), "ms"), figure(name+", p95", millisecondsAt(95, times), "ms").atMost(usageTarget))
			}
		}
		return nil
	})
	return rows, err
}

// standingRows times what each request reads, with no budget and then under more and more. It leaves them set.
func standingRows(ctx context.Context, store *gatewaydb.Store) (rows []row, err error) {
	for budgets, step := range []struct {
		name  string
		scope ledger.Scope
	}{{"no budget", ""}, {"the instance's monthly budget", ledger.Instance}, {"that and every member's", ledger.Members}} {
		if step.scope != "" {
			if err := store.SetBudget(ctx, ledger.Subject{Scope: step.scope}, ledger.Month, decimal.NewFromInt(10_000)); err != nil {
				return rows, err
			}
		}
		var times []time.Duration
		for range standingReads {
			start := time.Now()
			under, err := store.Standings(ctx, dbseed.PersonID(1), "")
			if times = append(times, time.Since(start)); err != nil {
				return rows, err
			} else if len(under) != budgets || budgets > 0 && under[0].Spent.IsZero() {
				return rows, errors.New("the standings are not those of the budgets, so their time would mean nothing")
			}
		}
		rows = append(rows, figure("Standing under "+step.name+", p50", millisecondsAt(50, times), "ms"))
	}
	return rows, nil
}

func usageTimes(ctx context.Context, browser *http.Client, address string) (times []time.Duration, err error) {
	for range usageLoads {
		start := time.Now()
		page, err := download(ctx, browser, address, "gzip")
		if times = append(times, time.Since(start)); err != nil {
			return nil, err
		} else if !strings.Contains(page.text, `data-series="main"`) {
			return nil, fmt.Errorf("%s has no chart, so its time would mean nothing", address)
		}
	}
	return times, nil
}
