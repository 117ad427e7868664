// Package chaos breaks a Glassbox of two processes and one Postgres while people use it, records what
// each of them saw, and checks that against the database.
//
// A seed fixes the faults, their order and their targets. Where each lands within a reply is up to the scheduler.
package chaos

import (
	"context"
	"testing"
	"time"

	"glassbox/internal/e2e/app"
)

// patience bounds every wait. It is generous because it costs time only on failure.
const patience = time.Minute

// Options say how to run.
type Options struct {
	Seed uint64
	// Faults is at least MinFaults.
	Faults int
	// Server holds further options for both processes.
	Server []app.Option
	// Progress, if set, hears how many faults have been dealt after each round.
	Progress func(faults int)
}

// Run deals the faults, lets everything settle and checks it. Only a harness that cannot go on fails the test:
// what is wrong with the product is in the report. Ending ctx fails the test, which stops Postgres.
func Run(ctx context.Context, t *testing.T, program *app.Program, options Options) Report {
	t.Helper()
	if options.Faults < MinFaults {
		t.Fatalf("it takes %d faults to deal one of each kind", MinFaults)
	}
	began := time.Now()
	provider := newProvider(options.Seed)
	cluster := startCluster(t, program, provider, options.Server)
	load := startLoad(t, options.Seed, cluster)
	storm := newStorm(ctx, t, options.Seed, cluster, provider, load)
	storm.rage(options.Faults, options.Progress)

	load.finish()
	record := settle(ctx, cluster, provider, load)
	if ctx.Err() != nil {
		t.Fatal(context.Cause(ctx))
	}
	return Report{
		Seed: options.Seed, Took: time.Since(began), Asked: options.Faults, Faults: storm.dealt,
		Work: tally(record), Violations: Check(record),
	}
}

// settle waits until nothing runs and every viewer is up to date. Whatever outlasts its patience is for Check to find.
func settle(ctx context.Context, cluster *cluster, provider *provider, load *load) (record Record) {
	resting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		var before activity
		await(resting, 500*time.Millisecond, func() bool {
			now := cluster.postgres.activity()
			still := now.Open == 0 && now == before
			before = now
			return still
		})
		// Requests are read first, since each one's row is written before it is sent.
		requests := provider.received()
		record = cluster.postgres.read()
		record.Requests = requests
		load.catchUp(ctx, record.Logs)
		if resting.Err() != nil || cluster.postgres.activity() == before {
			break
		}
	}
	load.close(&record)
	return record
}

// await polls a condition, and reports whether it held before ctx ended.
func await(ctx context.Context, every time.Duration, holds func() bool) bool {
	for !holds() {
		if !sleep(ctx, every) {
			return false
		}
	}
	return true
}

// sleep reports whether ctx outlasted d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
