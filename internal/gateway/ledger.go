package gateway

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"glassbox/db"
	"glassbox/internal/ledger"
)

// ledgerGrace is how long a cancelled call still tries to write its row. After that a sweep closes it.
const ledgerGrace = 3 * time.Second

// RenewLeases keeps this process's open ledger rows from being swept. Call it every 2 s.
func (g *Gateway) RenewLeases(ctx context.Context) error {
	g.mu.Lock()
	ids := slices.Collect(maps.Keys(g.leased))
	g.mu.Unlock()
	if len(ids) == 0 {
		return nil
	}
	return g.store.RenewLeases(ctx, ids)
}

// Sweep closes the ledger rows of any process whose leases have lapsed, as incomplete with unknown usage.
// A holder that was only out of touch writes the truth over that when its request ends.
func (g *Gateway) Sweep(ctx context.Context) error {
	return g.store.CloseLapsed(ctx)
}

// lease makes the id of a new row, and has it renewed until endLease.
func (g *Gateway) lease() string {
	id := uuid.Must(uuid.NewV7()).String()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leased[id] = struct{}{}
	return id
}

func (g *Gateway) endLease(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.leased, id)
}

func (c Call) request(id string, attempt int) ledger.Request {
	return ledger.Request{
		ID: id, UserID: c.UserID, TokenID: c.TokenID, ConversationID: c.ConversationID, MessageID: c.MessageID,
		Purpose: c.Purpose, Category: c.Category, Model: c.Route.Model.Ref, Attempt: attempt,
	}
}

// openRow returns a leased row for one request: the call's hold, if that covers it, and otherwise a new one.
func (g *Gateway) openRow(ctx context.Context, call Call, attempt int) (id string, granted grant, err error) {
	hold := call.Hold
	if hold != nil && hold.id != "" && hold.model == call.Route.Model.Ref {
		if call.inputBound() <= hold.grant.inputBound {
			id, hold.id = hold.id, ""
			return id, hold.grant, nil
		}
		g.Release(ctx, hold)
	}
	id = g.lease()
	if err = db.Persist(ctx, func() error { return g.store.OpenRequest(ctx, call.request(id, attempt), call.reserve(&granted)) }); err != nil {
		g.endLease(id)
		return "", granted, err
	}
	g.Release(ctx, hold)
	return id, granted, nil
}

// closeRow only logs a failure: the answer is still good, and a sweep will close the row.
func (g *Gateway) closeRow(ctx context.Context, id string, outcome ledger.Outcome) {
	if err := db.Persist(ctx, func() error { return g.store.CloseRequest(ctx, id, outcome) }); err != nil {
		g.log.Error("close a ledger row", "row", id, "error", err)
	}
}

// outlast returns a context that ends some time after its parent.
func outlast(parent context.Context, by time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(by, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
