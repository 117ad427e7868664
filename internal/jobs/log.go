package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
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

// failures logs a job that panics or is given up. Errors before that are only kept on its row.
type failures struct{ log *slog.Logger }

func (f failures) HandleError(_ context.Context, job *rivertype.JobRow, err error) *river.ErrorHandlerResult {
	if job.Attempt >= job.MaxAttempts {
		f.log.Error("gave up a background job", "kind", job.Kind, "attempts", job.Attempt, "error", err)
	}
	return nil
}

func (f failures) HandlePanic(_ context.Context, job *rivertype.JobRow, value any, trace string) *river.ErrorHandlerResult {
	f.log.Error("a background job panicked", "kind", job.Kind, "panic", value, "trace", trace)
	return nil
}
