package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"
)

const choreTimeout = 10 * time.Minute

type choreArgs struct {
	Name string `json:"name"`
}

func (choreArgs) Kind() string { return "chore" }

func (choreArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: 1} }

// chores are upkeep that needs no arguments. One that fails waits for its next turn.
type chores struct {
	river.WorkerDefaults[choreArgs]
	byName map[string]func(context.Context) error
}

func (c *chores) Timeout(*river.Job[choreArgs]) time.Duration { return choreTimeout }

func (c *chores) Work(ctx context.Context, job *river.Job[choreArgs]) error {
	// Another version of Glassbox may have other chores.
	if chore := c.byName[job.Args.Name]; chore != nil {
		return chore(ctx)
	}
	return nil
}

// Chore runs a function at each interval, in one process only.
func (r *Runner) Chore(name string, interval time.Duration, chore func(context.Context) error) {
	if r.chores == nil {
		r.chores = &chores{byName: map[string]func(context.Context) error{}}
		Register(r, r.chores)
	}
	r.chores.byName[name] = chore
	r.Every(interval, choreArgs{name})
}
