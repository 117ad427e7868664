package jobs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"glassbox/internal/logging"
	"glassbox/internal/problem"
)

// settled is how long after an outage queries that it caught may still be failing.
const settled = time.Second

// quiet passes on River's warnings and errors, except during an outage, when each of its polls reports one.
type quiet struct {
	slog.Handler
	contact Contact
}

func (q quiet) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && q.contact.Unbroken() > settled && q.Handler.Enabled(ctx, level)
}

func (q quiet) WithAttrs(attrs []slog.Attr) slog.Handler {
	return quiet{q.Handler.WithAttrs(attrs), q.contact}
}

func (q quiet) WithGroup(name string) slog.Handler {
	return quiet{q.Handler.WithGroup(name), q.contact}
}

// described keeps what an error quotes out of the job's row, which outlives what the job was about.
func described(ctx context.Context, _ *rivertype.JobRow, work func(context.Context) error) error {
	return logging.Described(work(ctx))
}

// failures logs each attempt at a job that fails, unless an outage or a restart is why.
type failures struct{ log *slog.Logger }

func (f failures) HandleError(_ context.Context, job *rivertype.JobRow, err error) *river.ErrorHandlerResult {
	passing := problem.Is(err, problem.Unavailable) || errors.Is(err, context.Canceled)
	switch {
	case passing && (job.Attempt < job.MaxAttempts || job.Kind == choreArgs{}.Kind()):
	case job.Attempt < job.MaxAttempts:
		f.log.Warn("a background job failed", "kind", job.Kind, "attempt", job.Attempt, "error", err)
	default:
		f.log.Error("gave up a background job", "kind", job.Kind, "attempts", job.Attempt, "error", err)
	}
	return nil
}

func (f failures) HandlePanic(_ context.Context, job *rivertype.JobRow, value any, trace string) *river.ErrorHandlerResult {
	f.log.Error("a background job panicked", "kind", job.Kind, "panic", value, "trace", trace)
	return nil
}
