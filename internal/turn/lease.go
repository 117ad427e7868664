package turn

import (
	"context"
	"slices"
	"time"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
)

// trustedFor is how long after its renewal a lease of 10 s is sure not to have lapsed.
const trustedFor = 8 * time.Second

// held is a turn whose lease this process holds.
type held struct {
	lease  chat.Lease
	cancel context.CancelCauseFunc
	// renewed is guarded by the runner's lock.
	renewed time.Time
}

// hold has a lease renewed until release. Under its context no provider is asked once the lease has ended.
func (r *Runner) hold(lease chat.Lease) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(r.working)
	turn := &held{lease: lease, cancel: cancel, renewed: time.Now()}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[lease.TurnID] = turn
	return gateway.Provided(ctx, func() error { return r.confirm(ctx, turn) }), cancel
}

func (r *Runner) release(lease chat.Lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.running, lease.TurnID)
}

func (r *Runner) heldTurns() []*held {
	r.mu.Lock()
	defer r.mu.Unlock()
	turns := make([]*held, 0, len(r.running))
	for _, turn := range r.running {
		turns = append(turns, turn)
	}
	return turns
}

// confirm asks the database about a lease only if this process has been frozen or cut off since renewing it.
func (r *Runner) confirm(ctx context.Context, turn *held) error {
	r.mu.Lock()
	trusted := time.Since(turn.renewed) < trustedFor
	r.mu.Unlock()
	if !trusted {
		if err := r.renew(ctx, r.store, []*held{turn}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// renew extends the turns' leases, and cancels those that have ended.
func (r *Runner) renew(ctx context.Context, store *chatdb.Store, turns []*held) error {
	if len(turns) == 0 {
		return nil
	}
	ids := make([]string, len(turns))
	for i, turn := range turns {
		ids[i] = turn.lease.TurnID
	}
	asked := time.Now()
	running, err := store.RenewLeases(ctx, ids)
	if err != nil {
		return err
	}
	slices.Sort(running)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, turn := range turns {
		if _, found := slices.BinarySearch(running, turn.lease.TurnID); found {
			turn.renewed = asked
		} else {
			turn.cancel(chatdb.ErrFenced)
		}
	}
	return nil
}
