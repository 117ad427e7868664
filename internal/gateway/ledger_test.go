package gateway

import (
	"context"
	"sync"
	"testing"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/scripted"
)

// chatting starts a call, and returns a function that waits for its error.
func (f *fixture) chatting(ctx context.Context) func() error {
	call, ended := f.call("Hi"), make(chan error, 1)
	go func() {
		_, err := f.gateway.Chat(ctx, call, Observer{})
		ended <- err
	}()
	return func() error { return <-ended }
}

// breakWrites has Postgres drop the connection of each of the next writes of a kind to the ledger.
func (f *fixture) breakWrites(kind, times string) {
	f.exec(`CREATE SEQUENCE writes;
		CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('writes') <= ` + times + ` THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5); END IF;
			RETURN NEW;
		END $$;
		CREATE TRIGGER hang_up BEFORE ` + kind + ` ON ledger FOR EACH ROW EXECUTE FUNCTION hang_up()`)
}

func TestLeases(t *testing.T) {
	f := newFixture(t)
	release := make(chan struct{})
	f.script(priced("1", "1"), scripted.Stream(scripted.Wait(release), scripted.Text("Hi"), scripted.Usage(3, 1)))
	ended := f.chatting(t.Context())
	f.eventually("an open row", func() bool { return f.ledger() == "open ? $?" })
	lapse := func() { f.exec(`UPDATE ledger SET lease_until = now() - interval '1 second'`) }

	lapse()
	f.ok(f.gateway.RenewLeases(t.Context()))
	f.ok(f.gateway.Sweep(t.Context()))
	same(t, "renewed", f.ledger(), "open ? $?")

	lapse()
	f.ok(f.gateway.Sweep(t.Context()))
	f.ok(f.gateway.RenewLeases(t.Context()))
	same(t, "swept", f.ledger(), "incomplete abandoned ? $?")

	close(release)
	f.ok(ended())
	same(t, "the holder came back, too late", f.ledger(), "incomplete abandoned ? $?")

	f.ok(f.db.Close())
	same(t, "renewing nothing needs no database", f.gateway.RenewLeases(t.Context()), nil)
}

func TestLedgerRidesOutAnOutage(t *testing.T) {
	for _, write := range []string{"INSERT", "UPDATE"} {
		t.Run(write, func(t *testing.T) {
			f := newFixture(t)
			server := f.script(priced("1", "1"), scripted.Say("Hi"))
			f.breakWrites(write, "4")
			f.ok(f.chatting(t.Context())())
			same(t, "ledger", f.ledger(), "ok {10 1 0 0} $0.000011")
			same(t, "requests", len(server.Requests()), 1)
			var writes int
			f.ok(f.db.Get(&writes, `SELECT last_value FROM writes`))
			same(t, "writes", writes, 5)
		})
	}
}

func TestCancelledCallDoesNotWaitOutAnOutage(t *testing.T) {
	f := newFixture(t)
	f.script(priced("1", "1"), scripted.Stream(scripted.Text("Hel"), scripted.Wait(nil)))
	f.breakWrites("UPDATE", "1e9")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := f.gateway.Chat(ctx, f.call("Hi"), Observer{Delta: func(llm.Delta) { cancel() }})
	same(t, "error", err, context.Canceled)
	same(t, "the row is left for a sweep", f.ledger(), "open ? $?")
	same(t, "leases held", len(f.gateway.leased), 0)
}

func TestNothingIsSentWithoutARow(t *testing.T) {
	f := newFixture(t)
	server := f.script(priced("1", "1"), scripted.Say("Hi"))
	f.exec(`ALTER TABLE ledger ADD CHECK (false)`)
	same(t, "error", codeOf(f.chatting(t.Context())()), "internal")
	same(t, "requests", len(server.Requests()), 0)
}

func TestEachAttemptHasToPassItsProviso(t *testing.T) {
	f := newFixture(t)
	server := f.script(priced("1", "1"), scripted.Fail(503, "overloaded", "Busy."), scripted.Say("Hi"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	provided := Provided(ctx, func() error {
		if len(server.Requests()) > 0 {
			cancel()
		}
		return ctx.Err()
	})
	same(t, "error", f.chatting(provided)(), context.Canceled)
	same(t, "requests and rows", [2]int{len(server.Requests()), len(f.rows())}, [2]int{1, 1})
}

func TestConcurrentCallsEachHaveARow(t *testing.T) {
	f := newFixture(t)
	f.script(priced("1", "1"), scripted.Say("Hi"))
	var calls sync.WaitGroup
	for range 50 {
		ended := f.chatting(t.Context())
		calls.Go(func() { same(t, "error", ended(), nil) })
		calls.Go(func() { same(t, "renewal", f.gateway.RenewLeases(t.Context()), nil) })
	}
	calls.Wait()
	var total string
	f.ok(f.db.Get(&total, `SELECT count(*) || ' ' || sum(cost) FROM ledger WHERE status = 'ok'`))
	same(t, "rows and cost", total, "50 0.000550")
}

func TestRowOutlivesItsUserAndProvider(t *testing.T) {
	f := newFixture(t)
	f.script(priced("1", "1"), scripted.Say("Hi"))
	f.ok(f.chatting(t.Context())())
	f.ok(f.setup.RemoveProvider(t.Context(), "acme"))
	f.exec(`DELETE FROM users`)
	row := f.rows()[0]
	same(t, "row", row.UserEmail+" "+row.Model.String(), "admin@example.com acme/small")
}
