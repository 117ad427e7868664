// Package jobsdb turns the attempted_at of River's running jobs into a lease.
package jobsdb

import (
	"context"
	"time"

	"glassbox/db"
)

// Renew says that an attempt at a job is still being worked on.
func Renew(ctx context.Context, database *db.DB, jobID int64, attempt int) error {
	_, err := database.ExecContext(ctx, `
		UPDATE river_job SET attempted_at = now() WHERE id = $1 AND attempt = $2 AND state = 'running'`, jobID, attempt)
	return db.Translate(err)
}

// Release frees the running jobs that nobody has renewed for lapse, and returns their kinds. The lost
// attempt counts, so that a job which kills its process is given up in the end.
func Release(ctx context.Context, database *db.DB, lapse time.Duration) (kinds []string, err error) {
	err = database.SelectContext(ctx, &kinds, `
		UPDATE river_job SET
			state = CASE WHEN metadata ? 'cancel_attempted_at' THEN 'cancelled'
				WHEN attempt >= max_attempts THEN 'discarded' ELSE 'available' END::river_job_state,
			finalized_at = CASE WHEN metadata ? 'cancel_attempted_at' OR attempt >= max_attempts THEN now() END,
			errors = array_append(errors, jsonb_build_object('at', now(), 'attempt', attempt, 'error', 'its process went away'))
		WHERE state = 'running' AND attempted_at < now() - make_interval(secs => $1)
		RETURNING kind`, lapse.Seconds())
	return kinds, db.Translate(err)
}
