// Package jobs runs background work on River, in whichever process is free.
//
// A job runs at least once. It runs again after an error, a crash or a long freeze of its process,
// so a worker must be safe to repeat. It gets a minute, unless its worker's Timeout says otherwise.
package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivertype"

	"glassbox/db"
)

// Jobs that take minutes have a queue for each kind of work, so that neither quick jobs nor another
// kind wait behind them. A kind of job chooses one in its InsertOpts.
const (
	// LongQueue is for imports.
	LongQueue = "long"
	// IndexQueue is for knowledge bases.
	IndexQueue = "index"
	// RunQueue is for agents' runs, and SmallRunQueue for those whose workbook is small.
	RunQueue      = "run"
	SmallRunQueue = "small_run"
)

const (
	quickWorkers = 10
	// longWorkers is for each of the other queues, and bounds the memory that their jobs take.
	longWorkers = 2
	// stopGrace is how long running jobs get at shutdown, before they are cancelled and put back.
	stopGrace = 2 * time.Second
	// stopLimit ends the wait for a database that is away. Leases then free the jobs.
	stopLimit = stopGrace + 2*time.Second
)

// Contact says how long the database has answered without a gap.
type Contact interface{ Unbroken() time.Duration }

// Runner inserts jobs and works them. Register every worker and periodic job before Run.
type Runner struct {
	client  *river.Client[*sql.Tx]
	workers *river.Workers
	leases  *leases
	chores  *chores
	log     *slog.Logger
	// longQueues holds only those in use, which spares the polling of the others.
	longQueues map[string]bool
}

// New makes a runner with no workers.
func New(database *db.DB, contact Contact, log *slog.Logger) (*Runner, error) {
	r := &Runner{workers: river.NewWorkers(), leases: &leases{db: database, contact: contact, log: log, beat: renewEvery}, log: log, longQueues: map[string]bool{}}
	var err error
	r.client, err = river.NewClient(riverdatabasesql.New(database.DB.DB), &river.Config{
		Workers:         r.workers,
		Queues:          map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: quickWorkers}},
		Middleware:      []rivertype.Middleware{river.WorkerMiddlewareFunc(r.leases.hold), river.WorkerMiddlewareFunc(described)},
		ErrorHandler:    failures{log},
		Logger:          slog.New(quiet{log.Handler(), contact}),
		SoftStopTimeout: stopGrace,
	})
	if err != nil {
		return nil, fmt.Errorf("set up background jobs: %w", err)
	}
	return r, nil
}

// Register gives a kind of job its worker. A kind whose queue depends on its arguments names the other queues.
func Register[Args river.JobArgs](r *Runner, worker river.Worker[Args], otherQueues ...string) {
	river.AddWorker(r.workers, worker)
	if args, ok := any(*new(Args)).(river.JobArgsWithInsertOpts); ok && args.InsertOpts().Queue != "" {
		r.longQueues[args.InsertOpts().Queue] = true
	}
	for _, queue := range otherQueues {
		r.longQueues[queue] = true
	}
}

// Every inserts a job at each interval, from one process only. It also does so whenever another process
// takes that duty on, or a server that is often restarted would never reach the interval.
func (r *Runner) Every(interval time.Duration, args river.JobArgs) {
	r.client.PeriodicJobs().Add(river.NewPeriodicJob(river.PeriodicInterval(interval),
		func() (river.JobArgs, *river.InsertOpts) { return args, nil }, &river.PeriodicJobOpts{RunOnStart: true}))
}

// Insert adds a job that exists only if tx commits. It then starts within about a second.
func (r *Runner) Insert(ctx context.Context, tx *sqlx.Tx, args river.JobArgs) error {
	_, err := r.client.InsertTx(ctx, tx.Tx, args, nil)
	return db.Translate(err)
}

// Ensure adds a job outside any transaction. It is for a kind whose InsertOpts make it unique.
func (r *Runner) Ensure(ctx context.Context, args river.JobArgs) error {
	_, err := r.client.Insert(ctx, args, nil)
	return db.Translate(err)
}

// Run works jobs until ctx ends.
func (r *Runner) Run(ctx context.Context) {
	if err := r.start(ctx); err != nil {
		if ctx.Err() == nil {
			r.log.Error("background jobs could not start", "error", err)
		}
		return
	}
	go r.leases.sweep(ctx)
	<-ctx.Done()
	select {
	case <-r.client.Stopped():
	case <-time.After(stopLimit):
		r.log.Warn("stopped without waiting for background jobs; they will run again")
	}
}

func (r *Runner) start(ctx context.Context) error {
	for queue := range r.longQueues {
		if err := r.client.Queues().Add(queue, river.QueueConfig{MaxWorkers: longWorkers}); err != nil {
			return err
		}
	}
	return db.Persist(ctx, func() error { return r.client.Start(ctx) })
}
