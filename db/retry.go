package db

import (
	"context"
	"time"

	"glassbox/internal/problem"
)

const retryPause = 250 * time.Millisecond

// Persist repeats fn for as long as the database is unavailable and ctx lasts. A commit can succeed
// and still be reported as failed, so fn must be safe to run twice.
func Persist(ctx context.Context, fn func() error) error {
	for {
		err := Translate(fn())
		if !problem.Is(err, problem.Unavailable) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryPause):
		}
	}
}
