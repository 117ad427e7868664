package knowledge

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"glassbox/db/knowledgedb"
	"glassbox/internal/corpus"
	"glassbox/internal/document"
	"glassbox/internal/jobs"
	"glassbox/internal/problem"
)

const (
	// maxAttempts counts crashes too, so a file that kills its process is given up on.
	maxAttempts = 6
	retryPause  = 5 * time.Second
	// turnLength is how long a job embeds before it goes to the back of the queue, so that a short document passes a long one.
	turnLength = 5 * time.Second
	// watchEvery is how soon a job notices, in the middle of a step, that it has been ended.
	watchEvery = time.Second
)

// indexJob brings one document into its base's indexes.
type indexJob struct{ knowledgedb.Job }

func (indexJob) Kind() string { return "index" }

// InsertOpts puts new documents ahead of re-indexing, and leaves River attempts to spare for recording a failure.
func (j indexJob) InsertOpts() river.InsertOpts {
	opts := river.InsertOpts{Queue: jobs.IndexQueue, Priority: 1, MaxAttempts: 2 * maxAttempts}
	if j.Again {
		opts.Priority = 2
	}
	return opts
}

// worker works in steps. Each starts from what Postgres says and ends in a commit, so any process can take the next.
type worker struct {
	river.WorkerDefaults[indexJob]

	store    *knowledgedb.Store
	reader   *document.Reader
	embedder embedder
	pace     *pace
}

// Timeout is none: a lease frees the job of a process that has died.
func (w *worker) Timeout(*river.Job[indexJob]) time.Duration { return -1 }

// NextRetry comes soon, since someone may be watching.
func (w *worker) NextRetry(*river.Job[indexJob]) time.Time { return time.Now().Add(retryPause) }

func (w *worker) Work(ctx context.Context, job *river.Job[indexJob]) error {
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go w.watch(working, job.Args.Job, stop)
	err := (&indexing{worker: w, batch: batchSize, began: time.Now()}).run(working, job)
	switch {
	case errors.Is(err, knowledgedb.ErrEnded), errors.Is(context.Cause(working), knowledgedb.ErrEnded):
		return nil
	case ctx.Err() != nil, problem.Is(err, problem.Unavailable), problem.Is(err, problem.NotFound):
		// A restart, an outage or something deleted under a step uses up no attempt.
		return river.JobSnooze(time.Second)
	}
	return err
}

// watch stops a job whose document was cancelled or deleted, from any process.
func (w *worker) watch(ctx context.Context, job knowledgedb.Job, stop context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchEvery):
		}
		if _, err := w.store.Task(ctx, job); errors.Is(err, knowledgedb.ErrEnded) {
			stop(err)
		}
	}
}

// indexing is one turn of a job.
type indexing struct {
	*worker
	began time.Time
	// text and pieces spare each step the reading and splitting of the last.
	text   *document.Document
	pieces pieces
	// batch is the most chunks at once that the model has not refused.
	batch int
}

// run takes steps until one gives an error, which at the end is knowledgedb.ErrEnded.
func (x *indexing) run(ctx context.Context, job *river.Job[indexJob]) error {
	for {
		task, err := x.store.Task(ctx, job.Args.Job)
		switch {
		case err != nil:
		case task.Done():
			err = x.store.Finish(ctx, task)
		case job.Attempt > maxAttempts:
			err = x.store.Fail(ctx, task, "Indexing "+task.Name+" failed several times on the server, whose log may say why.")
		case task.State == corpus.Queued, task.State == corpus.Reading:
			err = x.read(ctx, task)
		case !task.Serving.Split():
			err = x.split(ctx, task, task.Serving)
		case !task.Working.Split():
			err = x.split(ctx, task, task.Working)
		default:
			x.text, x.pieces = nil, pieces{}
			err = x.embed(ctx, task)
		}
		if err != nil {
			return err
		}
	}
}
