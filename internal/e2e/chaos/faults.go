package chaos

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net/http"
	"syscall"
	"time"

	"glassbox/db/private"
	"glassbox/internal/e2e/faultproxy"
	"glassbox/internal/scripted"
)

// pastLease outlasts a lease, and the unbroken contact that the other process needs before it sweeps.
const pastLease = 13 * time.Second

// blow is one fault about to be dealt.
type blow struct {
	*storm
	// ctx ends when the fault has taken too long to land.
	ctx    context.Context
	node   *node
	random *rand.Rand
}

// kind is a kind of fault. deal reports whether it landed.
type kind struct {
	name   string
	weight int
	// gentle leaves a process's contact with the database unbroken.
	gentle bool
	deal   func(blow) bool
}

// longFreeze is dealt once in each round, and never drawn.
var longFreeze = kind{name: "process: frozen past its leases", deal: func(b blow) bool { return b.freeze(pastLease) }}

var kinds = []kind{
	{"process: kill -9", 7, false, func(b blow) bool {
		b.node.server.Kill()
		b.node.server.Start()
		return true
	}},
	{"process: frozen briefly", 5, false, func(b blow) bool { return b.freeze(b.moment()) }},

	{"Postgres: fast restart", 3, false, restart(private.Fast)},
	{"Postgres: immediate restart", 3, false, restart(private.Immediate)},

	{"database link: cut", 5, false, func(b blow) bool {
		b.node.database.Cut()
		return true
	}},
	{"database link: refused", 3, false, func(b blow) bool {
		b.node.database.Refuse()
		b.node.suffer(b.moment(), b.node.database.Restore)
		return true
	}},
	{"database link: stalled", 3, false, func(b blow) bool {
		b.node.suffer(b.moment(), b.node.database.Freeze())
		return true
	}},
	{"database link: half-open", 3, false, func(b blow) bool {
		b.node.database.BlackHole()
		b.node.suffer(b.moment(), func() {
			b.node.database.Restore()
			b.node.database.Cut()
		})
		return true
	}},
	{"commit: batch lost", 5, false, func(b blow) bool { return b.sprung(b.node.database.CutBefore(isBatch)) }},
	{"commit: batch in doubt", 9, false, func(b blow) bool { return b.sprung(b.node.database.CutAfter(isBatch)) }},
	{"commit: transaction lost", 4, false, func(b blow) bool { return b.sprung(b.node.database.CutBefore(transaction()...)) }},
	{"commit: transaction in doubt", 7, false, func(b blow) bool { return b.sprung(b.node.database.CutAfter(transaction()...)) }},
	{"commit: ledger row in doubt", 2, false, func(b blow) bool { return b.sprung(b.node.database.CutAfter(opensLedgerRow)) }},

	{"viewer: cut", 14, true, func(b blow) bool { return b.atWire(func(w *wire) bool { return w.cut() }) }},
	{"viewer: stalled", 7, true, func(b blow) bool { return b.atWire(func(w *wire) bool { return w.stall(3 * b.moment()) }) }},
	{"viewer: stalled under a flood", 1, true, func(b blow) bool {
		// The longer stall outlasts the server's patience with a blocked write.
		return hand(b.ctx, b.load.floods, []time.Duration{3 * time.Second, pastLease}[b.random.IntN(2)])
	}},

	{"provider: link cut", 2, true, func(b blow) bool {
		b.node.provider.Cut()
		return true
	}},
	{"provider: 500", 2, true, fail(failure{instead: scripted.Fail(http.StatusInternalServerError, "server_error", "It broke.")})},
	{"provider: 429", 2, true, fail(failure{
		instead: scripted.Fail(http.StatusTooManyRequests, "rate_limit_exceeded", "Slow down.").WithHeader("Retry-After", "1"),
	})},
	{"provider: error mid-stream", 2, true, fail(failure{midway: scripted.Error("server_error", "It broke."), fatal: true})},
	{"provider: cut mid-stream", 2, true, fail(failure{midway: scripted.Cut(), fatal: true})},
	{"provider: ended early", 1, true, fail(failure{midway: scripted.End(), fatal: true})},
	{"provider: silence", 2, true, fail(failure{midway: scripted.Pause(3 * time.Second)})},
}

func (b blow) moment() time.Duration {
	return time.Duration(200+b.random.IntN(800)) * time.Millisecond
}

func (b blow) freeze(d time.Duration) bool {
	process := b.node.server.Process
	process.Signal(syscall.SIGSTOP)
	b.node.suffer(d, func() { process.Signal(syscall.SIGCONT) })
	return true
}

func (b blow) sprung(ambush <-chan struct{}) bool {
	select {
	case <-ambush:
		return true
	case <-b.ctx.Done():
		return false
	}
}

// atWire picks connections that are carrying a reply until it hits one that is open.
func (b blow) atWire(hit func(*wire) bool) bool {
	return await(b.ctx, 10*time.Millisecond, func() bool {
		wires := b.load.busyWires()
		return len(wires) > 0 && hit(wires[b.random.IntN(len(wires))])
	})
}

func restart(how private.Shutdown) func(blow) bool {
	return func(b blow) bool {
		b.cluster.postgres.restart(how)
		return true
	}
}

func fail(f failure) func(blow) bool {
	return func(b blow) bool { return hand(b.ctx, b.provider.failures, f) }
}

func hand[T any](ctx context.Context, to chan<- T, value T) (taken bool) {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

// isBatch knows the writer's statement, which commits by itself, by its tokens. A reply's row takes them too, as parts.
func isBatch(request []byte) bool {
	return tokenPattern.Match(request) && !bytes.Contains(request, []byte(`"text":`))
}

// opensLedgerRow knows the statement by its purpose and its category, which has its length before it.
func opensLedgerRow(request []byte) bool {
	return bytes.Contains(request, []byte("chat\x00\x00\x00\x06coding"))
}

// transaction awaits the COMMIT of one that writes.
func transaction() []faultproxy.Match {
	says := func(statement string) faultproxy.Match {
		return func(request []byte) bool { return bytes.Contains(request, []byte(statement)) }
	}
	return []faultproxy.Match{says("BEGIN READ WRITE"), says("COMMIT")}
}
