package jobsdb

import (
	"context"

	"glassbox/db"
)

// Backlog is the jobs of one queue that are due and have no worker yet.
type Backlog struct {
	Queue         string
	Waiting       int
	OldestSeconds float64 `db:"oldest"`
}

// Backlogs has one entry for each queue that some process works.
func Backlogs(ctx context.Context, database *db.DB) (all []Backlog, err error) {
	err = database.SelectContext(ctx, &all, `
		SELECT q.name AS queue, count(j.id) AS waiting, coalesce(extract(epoch FROM now() - min(j.scheduled_at)), 0)::float8 AS oldest
		FROM river_queue q LEFT JOIN river_job j ON j.state = 'available' AND j.queue = q.name AND j.scheduled_at <= now()
		GROUP BY q.name`)
	return all, db.Translate(err)
}
