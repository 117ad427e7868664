package turn

import (
	"context"
	"errors"
	"time"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/internal/problem"
)

const (
	keeperTick   = time.Second
	renewEvery   = 2 * time.Second
	reclaimEvery = 5 * time.Second
	// After an outage every lease has lapsed. Holders get this long to renew before anyone sweeps.
	contactBeforeSweep = 10 * time.Second
)

// RenewLeases keeps this process's turns and ledger rows leased until ctx ends. The store should
// have a connection of its own.
func (r *Runner) RenewLeases(ctx context.Context, store *chatdb.Store) {
	every(ctx, renewEvery, func() { r.renewAll(ctx, store) })
}

func (r *Runner) renewAll(ctx context.Context, store *chatdb.Store) {
	r.report(ctx, "renew leases", errors.Join(r.renew(ctx, store, r.heldTurns()), r.gateway.RenewLeases(ctx)))
}

// Sweep ends the turns and ledger rows of processes that died, and makes up for lost notices, until ctx ends.
func (r *Runner) Sweep(ctx context.Context, contact *db.Contact) {
	var reclaimed time.Time
	every(ctx, keeperTick, func() {
		if contact.Away() {
			r.noteOutage()
			return
		}
		err := r.hub.Poll(ctx)
		if err == nil && time.Since(reclaimed) > reclaimEvery {
			reclaimed, err = time.Now(), r.reclaim(ctx)
		}
		r.report(ctx, "sweep", err)
		// The database, or this process, can stand still in the middle of any step.
		steady := func() bool { return r.maySweep(contact.Unbroken()) }
		interrupt := func(ctx context.Context) error { return r.interrupt(ctx, steady) }
		for _, step := range []func(context.Context) error{r.hushRelays, interrupt, r.gateway.Sweep} {
			if steady() {
				r.report(ctx, "sweep", step(ctx))
			}
		}
	})
}

// maySweep also waits out a database that answered but refused renewals, for want of disk or of connections.
func (r *Runner) maySweep(contact time.Duration) bool {
	return min(contact, time.Since(r.lastOutage())) >= contactBeforeSweep
}

func (r *Runner) noteOutage() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outageAt = time.Now()
}

func (r *Runner) lastOutage() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.outageAt
}

func (r *Runner) interrupt(ctx context.Context, steady func() bool) error {
	leases, err := r.store.LapsedLeases(ctx)
	failures := []error{err}
	for _, lease := range leases {
		err := r.publish(r.store.ChangeLeased(ctx, lease, func(tx *chatdb.Tx) error {
			lapsed, err := tx.LeaseLapsed(ctx)
			if lapsed && steady() {
				err = endLapsed(ctx, tx, lease)
			}
			return err
		}))
		if !errors.Is(err, chatdb.ErrFenced) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// report notes an outage instead of logging it, which would fill the log once a second.
func (r *Runner) report(ctx context.Context, task string, err error) {
	if problem.Is(err, problem.Unavailable) {
		r.noteOutage()
	} else if err != nil && ctx.Err() == nil {
		r.log.Error("upkeep failed", "task", task, "error", err)
	}
}

func every(ctx context.Context, period time.Duration, task func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for ctx.Err() == nil {
		task()
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
