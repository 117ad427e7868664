package jobs

import (
	"bytes"
	"context"
	"database/sql/driver"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"

	"glassbox/db"
	"glassbox/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type quickJob struct{}

func (quickJob) Kind() string { return "quick" }

type longJob struct{}

func (longJob) Kind() string                 { return "long" }
func (longJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: LongQueue} }

// endless has no timeout, so River by itself would never free its jobs.
type endless struct {
	river.WorkerDefaults[longJob]
	started chan int
}

func (endless) Timeout(*river.Job[longJob]) time.Duration { return -1 }

func (w endless) Work(ctx context.Context, job *river.Job[longJob]) error {
	w.started <- job.Attempt
	<-ctx.Done()
	return ctx.Err()
}

type contact struct{ away atomic.Bool }

func (c *contact) Unbroken() time.Duration {
	if c.away.Load() {
		return 0
	}
	return time.Hour
}

type fixture struct {
	*Runner
	t       *testing.T
	db      *db.DB
	contact contact
	started chan int
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, db: dbtest.New(t), started: make(chan int, 10)}
	var err error
	if f.Runner, err = New(f.db, &f.contact, slog.New(slog.NewTextHandler(t.Output(), nil))); err != nil {
		t.Fatal(err)
	}
	f.leases.beat = 200 * time.Millisecond
	Register(f.Runner, endless{started: f.started})
	return f
}

func (f *fixture) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return stop
}

func (f *fixture) insert(args river.JobArgs) {
	f.t.Helper()
	if err := f.db.InTx(f.t.Context(), func(tx *sqlx.Tx) error { return f.Insert(f.t.Context(), tx, args) }); err != nil {
		f.t.Fatal(err)
	}
}

// waitRow waits until a query's one value reads as want.
func (f *fixture) waitRow(query, want string) {
	f.t.Helper()
	var got string
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if err := f.db.Get(&got, query); err != nil {
			f.t.Fatal(err)
		} else if got == want {
			return
		}
	}
	f.t.Fatalf("%s = %q, want %q", query, got, want)
}

const states = `SELECT coalesce(string_agg(concat_ws(' ', kind, state, attempt), ', ' ORDER BY id), '') FROM river_job`

func TestJobOfAKilledProcessIsTakenUpOnceContactHolds(t *testing.T) {
	f := newFixture(t)
	f.insert(longJob{})
	f.insert(longJob{})
	// As a killed process leaves them: one with attempts to spare, and one on its last.
	f.db.MustExec(`UPDATE river_job SET state = 'running', attempt = 1, attempted_at = now() - interval '1 minute', max_attempts = 3 - id`)
	f.contact.away.Store(true)
	f.run()
	f.waitRow(`SELECT (min(created_at) < now() - interval '1 second') IS TRUE FROM river_queue`, "true")
	f.waitRow(states, "long running 1, long running 1")

	f.contact.away.Store(false)
	f.waitRow(states, "long running 2, long discarded 1")
	if attempt := <-f.started; attempt != 2 {
		t.Errorf("the worker got attempt %d", attempt)
	}
}

func TestLongJobKeepsItsLeaseAndIsPutBackAtShutdown(t *testing.T) {
	f := newFixture(t)
	f.insert(longJob{})
	stop := f.run()
	<-f.started
	f.waitRow(`SELECT attempted_at > created_at + interval '3 seconds' FROM river_job`, "true")
	f.waitRow(states, "long running 1")
	stop()
	f.waitRow(states, "long available 0")
}

func TestAnOutageCostsAJobNoAttempt(t *testing.T) {
	f := newFixture(t)
	var runs atomic.Int32
	Register(f.Runner, river.WorkFunc(func(context.Context, *river.Job[quickJob]) error {
		// The first run meets an outage. The second fails in the same way with none.
		f.contact.away.Store(runs.Add(1) == 1)
		return driver.ErrBadConn
	}))
	f.insert(quickJob{})
	f.db.MustExec(`UPDATE river_job SET max_attempts = 1`)
	f.run()
	f.waitRow(states, "quick discarded 1")
	if got := runs.Load(); got != 2 {
		t.Errorf("the job ran %d times", got)
	}
}

func TestPeriodicJobRunsWhileTheLongQueueIsFull(t *testing.T) {
	f := newFixture(t)
	Register(f.Runner, river.WorkFunc(func(context.Context, *river.Job[quickJob]) error { return nil }))
	for range longWorkers + 1 {
		f.insert(longJob{})
	}
	f.Every(time.Hour, quickJob{})
	f.run()
	f.waitRow(states, "long running 1, long running 1, long available 0, quick completed 1")
}

func TestRiverIsQuietDuringAnOutage(t *testing.T) {
	var written bytes.Buffer
	var database contact
	log := slog.New(quiet{slog.NewTextHandler(&written, nil), &database}).With("from", "river")
	log.Info("routine")
	log.Error("worth knowing")
	database.away.Store(true)
	log.Error("connection refused")
	if got := written.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "worth knowing") {
		t.Errorf("the log holds %q", got)
	}
}
