package transform

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"glassbox/db/chatdb"
	"glassbox/db/transformdb"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/jobs"
	"glassbox/internal/problem"
	"glassbox/internal/turn"
)

const (
	// maxAttempts counts crashes, so that a run which kills its process is given up on.
	maxAttempts = 6
	retryPause  = 5 * time.Second
	// A workbook up to this size never waits behind a large one.
	smallRows  = 1000
	smallBytes = 1 << 20
)

// errInterrupted says that a step was cut off through no fault of its own, and is to be taken up again.
var errInterrupted = errors.New("the step was interrupted")

// job works on a run until it is done, halts, or reaches a gate.
type job struct {
	RunID  string `json:"run_id" river:"unique"`
	Ticket int64  `json:"ticket" river:"unique"`
	Small  bool   `json:"small"`
}

func jobOf(held transformdb.Held) job {
	from := held.Result()
	return job{RunID: held.ID, Ticket: held.Ticket, Small: from.Rows <= smallRows && from.Size <= smallBytes}
}

func (job) Kind() string { return "run" }

// InsertOpts leaves River attempts to spare for recording that the run has failed.
func (j job) InsertOpts() river.InsertOpts {
	opts := river.InsertOpts{Queue: jobs.RunQueue, MaxAttempts: 2 * maxAttempts, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}}
	if j.Small {
		opts.Queue = jobs.SmallRunQueue
	}
	return opts
}

// tidy prunes drafts, stops the runs of disabled accounts, and gives a job to any other working run that has none.
// A frozen worker that wakes ends the job for whoever has taken it over, and nothing else would replace that one if it died.
func (s *Service) tidy(ctx context.Context) error {
	working, err := s.Store.Working(ctx)
	failures := []error{err, s.Store.PruneDrafts(ctx)}
	for _, held := range working {
		if held.OwnerDisabled {
			failures = append(failures, s.Stop(ctx, chat.Viewer{ID: held.OwnerID}, held.ID))
		} else {
			failures = append(failures, s.Queue.Ensure(ctx, jobOf(held)))
		}
	}
	return errors.Join(failures...)
}

type worker struct {
	river.WorkerDefaults[job]
	*Service
}

// Timeout is none: a lease frees the job of a process that has died.
func (*worker) Timeout(*river.Job[job]) time.Duration { return -1 }

// NextRetry comes soon, since someone may be watching.
func (*worker) NextRetry(*river.Job[job]) time.Time { return time.Now().Add(retryPause) }

// Work goes on from what the run has committed.
func (w *worker) Work(ctx context.Context, j *river.Job[job]) error {
	err := w.work(ctx, j.Args, j.Attempt)
	switch {
	case errors.Is(err, transformdb.ErrFenced), problem.Is(err, problem.NotFound):
		return nil
	case problem.Is(err, problem.RateLimited):
		return river.JobSnooze(max(problem.From(err).RetryAfter, retryPause))
	case w.passing(ctx, err):
		// A restart or an outage uses up no attempt.
		return river.JobSnooze(time.Second)
	}
	return err
}

// passing reports whether an error says nothing about the run itself.
func (s *Service) passing(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || s.Runner.Draining()) || errors.Is(err, errInterrupted) ||
		problem.Is(err, problem.Unavailable) || problem.Is(err, problem.RateLimited)
}

func (s *Service) work(ctx context.Context, j job, attempt int) error {
	held, err := s.takeUp(ctx, j)
	if err != nil {
		return err
	} else if attempt > maxAttempts {
		return s.fail(ctx, held, "The server went down several times while it worked on this run.")
	}
	for held.State == agent.Running {
		next, err := s.step(ctx, held)
		if s.passing(ctx, err) || errors.Is(err, transformdb.ErrFenced) {
			return err
		} else if err != nil {
			if problem.Is(err, problem.Internal) {
				s.Log.Error("a run failed", "run", held.ID, "error", err)
			}
			return s.fail(ctx, held, problem.From(err).Message)
		}
		held = next
	}
	return nil
}

// takeUp claims the run, and ends the turn that its last worker may have left open. That fences both.
func (s *Service) takeUp(ctx context.Context, j job) (transformdb.Held, error) {
	if s.Runner.Draining() {
		return transformdb.Held{}, errInterrupted
	}
	taken, err := s.Store.Peek(ctx, j.RunID)
	if err != nil {
		return taken, err
	}
	err = s.change(ctx, taken.Run, func(tx *chatdb.Tx, sql *sqlx.Tx, held transformdb.Held) (err error) {
		if held.Ticket != j.Ticket || !held.State.Working() {
			return transformdb.ErrFenced
		} else if err := transformdb.TakeUp(ctx, sql, held.ID); err != nil {
			return err
		} else if taken, err = transformdb.Lock(ctx, sql, held.ID); err != nil {
			return err
		}
		return turn.EndOrphan(ctx, tx)
	})
	return taken, err
}

// changeClaimed is change for the run's worker.
func (s *Service) changeClaimed(ctx context.Context, mine transformdb.Held, fn func(*chatdb.Tx, *sqlx.Tx) error) error {
	return s.change(ctx, mine.Run, func(tx *chatdb.Tx, sql *sqlx.Tx, held transformdb.Held) error {
		if held.Epoch != mine.Epoch || held.State != agent.Running {
			return transformdb.ErrFenced
		}
		return fn(tx, sql)
	})
}

func (s *Service) fail(ctx context.Context, held transformdb.Held, reason string) error {
	return s.changeClaimed(ctx, held, func(tx *chatdb.Tx, sql *sqlx.Tx) error {
		if err := turn.EndOrphan(ctx, tx); err != nil {
			return err
		}
		if tx.Conversation.ErrorCode == "" {
			tx.Write(chat.Update(chat.Change{ErrorCode: chat.To[chat.Optional]("run_failed")}))
		}
		return s.move(ctx, tx, sql, held, agent.Failed, held.Step, chat.Clean(reason))
	})
}
