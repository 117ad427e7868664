package transfer

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"

	"glassbox/db/transferdb"
	"glassbox/internal/jobs"
	"glassbox/internal/problem"
	"glassbox/internal/transfer/report"
)

const (
	// maxAttempts counts crashes too, so a file that kills its process is given up on.
	maxAttempts  = 6
	retryPause   = 5 * time.Second
	maxNameBytes = 200
)

// Job imports one uploaded file.
type Job struct {
	ImportID string `json:"import_id"`
}

// Kind names the job to River.
func (Job) Kind() string { return "import" }

// InsertOpts leaves River attempts to spare for recording that the import has failed.
func (Job) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: jobs.LongQueue, MaxAttempts: 2 * maxAttempts}
}

// Uploads takes files in, and is the worker that imports them, in whichever process is free.
type Uploads struct {
	river.WorkerDefaults[Job]

	Importer Importer
	Store    *transferdb.Store
	Queue    *jobs.Runner
}

// Receive stores a file and queues its import, whose id it returns.
func (u *Uploads) Receive(ctx context.Context, ownerID, name string, file io.Reader) (string, error) {
	name = strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
	return u.Store.Receive(ctx, ownerID, name, file, func(tx *sqlx.Tx, id string) error { return u.Queue.Insert(ctx, tx, Job{id}) })
}

// Timeout is none: a lease frees the job of a process that has died.
func (u *Uploads) Timeout(*river.Job[Job]) time.Duration { return -1 }

// NextRetry comes soon, since someone may be watching.
func (u *Uploads) NextRetry(*river.Job[Job]) time.Time { return time.Now().Add(retryPause) }

// Work goes on from where the import's last run committed.
func (u *Uploads) Work(ctx context.Context, job *river.Job[Job]) error {
	err := u.work(ctx, job)
	switch {
	case errors.Is(err, transferdb.ErrEnded):
		return nil
	case err != nil && ctx.Err() != nil, problem.Is(err, problem.Unavailable):
		// A restart or an outage uses up no attempt.
		return river.JobSnooze(time.Second)
	}
	return err
}

func (u *Uploads) work(ctx context.Context, job *river.Job[Job]) error {
	upload, err := u.Store.Start(ctx, job.Args.ImportID)
	if err != nil {
		return err
	} else if job.Attempt > maxAttempts {
		return u.Store.End(ctx, upload.ID, report.Failed, "The import failed several times on the server, whose log says why.")
	}
	_, err = u.Importer.Import(ctx, u.task(ctx, upload))
	if problem.Is(err, problem.TooLarge) || problem.Is(err, problem.BadRequest) {
		return u.Store.End(ctx, upload.ID, report.Failed, problem.From(err).Message)
	} else if err != nil {
		return err
	}
	return u.Store.End(ctx, upload.ID, report.Done, "")
}

func (u *Uploads) task(ctx context.Context, upload report.Import) Task {
	return Task{
		OwnerID: upload.OwnerID, File: u.Store.File(ctx, upload), Size: upload.Size, From: upload.Tally,
		Record: func(tx *sqlx.Tx, before, after report.Tally, entries []report.Entry) error {
			return transferdb.Advance(ctx, tx, upload.ID, before.Read, after, entries)
		},
	}
}
