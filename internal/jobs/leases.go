package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"glassbox/db"
	"glassbox/db/jobsdb"
	"glassbox/internal/problem"
)

const (
	renewEvery = 5 * time.Second
	// These are counted in renewals.
	lapseAfter = 6
	sweepEvery = 2
)

// leases frees the jobs of a process that died. River alone cannot tell such a job from a slow one:
// it waits out the job's whole timeout, and never frees a job that has none.
type leases struct {
	db      *db.DB
	contact Contact
	log     *slog.Logger
	beat    time.Duration
}

// hold renews a job's lease for as long as its worker runs, and sees its result through an outage.
func (l *leases) hold(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	// A worker that was cancelled still holds its job until it returns.
	holding, release := context.WithCancel(context.WithoutCancel(ctx))
	defer release()
	renew := func() error { return jobsdb.Renew(holding, l.db, job.ID, job.Attempt) }
	go l.repeat(holding, l.beat, renew)
	began := time.Now()
	err := work(ctx)
	// River soon gives up on storing a result, and the job would then wait for its lease to lapse.
	_ = db.Persist(holding, renew)
	if problem.Is(db.Translate(err), problem.Unavailable) && ctx.Err() == nil && l.contact.Unbroken() < time.Since(began) {
		// The outage is not the job's failure, so it uses up no attempt.
		return river.JobSnooze(0)
	}
	return err
}

func (l *leases) sweep(ctx context.Context) {
	l.repeat(ctx, sweepEvery*l.beat, func() error {
		// After an outage every lease looks lapsed, until its holder has had time to renew it.
		if l.contact.Unbroken() < sweepEvery*l.beat {
			return nil
		}
		kinds, err := jobsdb.Release(ctx, l.db, lapseAfter*l.beat)
		if len(kinds) > 0 {
			l.log.Warn("freed background jobs whose process went away", "kinds", kinds)
		}
		return err
	})
}

func (l *leases) repeat(ctx context.Context, pause time.Duration, step func() error) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if err := step(); err != nil && ctx.Err() == nil && !problem.Is(err, problem.Unavailable) {
			l.log.Error("could not keep the leases of background jobs", "error", err)
		}
	}
}
