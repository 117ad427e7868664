package gateway

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"glassbox/db"
	"glassbox/db/gatewaydb"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
)

// ledgerGrace is how long a cancelled call still tries to write its row. After that a sweep closes it.
const ledgerGrace = 3 * time.Second

// RenewOn has leases renewed through a store whose connections requests cannot take. Call it before any renewal.
func (g *Gateway) RenewOn(reserved *gatewaydb.Store) { g.renewer = reserved }

// RenewLeases keeps this process's open ledger rows from being swept. Call it every 2 s.
func (g *Gateway) RenewLeases(ctx context.Context) error {
	g.mu.Lock()
	ids := slices.Collect(maps.Keys(g.leased))
	g.mu.Unlock()
	if len(ids) == 0 {
		return nil
	}
	return g.renewer.RenewLeases(ctx, ids)
}

// Sweep closes the ledger rows of any process whose leases have lapsed, as incomplete with unknown usage.
// That fences their holder, should it come back.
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

type provisoKey struct{}

// Provided returns a context under which each request first has to pass a check. An outage repeats the check.
func Provided(ctx context.Context, check func() error) context.Context {
	return context.WithValue(ctx, provisoKey{}, check)
}

func checkProviso(ctx context.Context) error {
	if check, ok := ctx.Value(provisoKey{}).(func() error); ok {
		return check()
	}
	return nil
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
			if err := db.Persist(ctx, func() error { return checkProviso(ctx) }); err != nil {
				return "", granted, err
			}
			id, hold.id = hold.id, ""
			return id, hold.grant, nil
		}
		g.Release(ctx, hold)
	}
	id = g.lease()
	err = db.Persist(ctx, func() error {
		if err := checkProviso(ctx); err != nil {
			return err
		}
		return g.store.OpenRequest(ctx, call.request(id, attempt), call.reserve(&granted))
	})
	if err != nil {
		g.endLease(id)
		return "", granted, err
	}
	g.Release(ctx, hold)
	return id, granted, nil
}

// closeRow reports whether a sweep came first. It only logs a failure: the answer is still good, and a sweep will close the row.
func (g *Gateway) closeRow(ctx context.Context, id string, outcome ledger.Outcome) (abandoned bool) {
	err := db.Persist(ctx, func() error { return g.store.CloseRequest(ctx, id, outcome) })
	if abandoned = problem.Is(err, problem.NotFound); err != nil && !abandoned {
		g.log.Error("close a ledger row", "row", id, "error", err)
	}
	return abandoned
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
