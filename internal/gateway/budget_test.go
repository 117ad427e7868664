package gateway

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/shopspring/decimal"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
)

func TestGrantBoundsWhatIsReallySent(t *testing.T) {
	under := []ledger.Standing{{Scope: ledger.User, Limit: decimal.RequireFromString("0.30")}}
	call := func(words int) Call {
		model := provider.Model{ContextWindow: 1000, Prices: priced("10", "10")}
		return Call{Route: Route{Model: model}, Messages: []llm.Message{{Role: "user", Text: strings.Repeat("word ", words)}}}
	}
	_, err := call(90_000).grant(under)
	mentions(t, err, "too little left")

	granted, err := call(990).grant(under)
	same(t, "the error near the window's end", err, nil)
	same(t, "the cap there", granted.outputCap, 200)

	dearer := call(1)
	dearer.Verbatim = map[string]json.RawMessage{"service_tier": json.RawMessage(`"priority"`)}
	_, err = dearer.grant(under)
	mentions(t, err, "service_tier")
	_, err = dearer.grant(nil)
	same(t, "the same with no budget", err, nil)
}

func TestFirstReservationIsNotForAModelThatRests(t *testing.T) {
	f := newFixture(t)
	f.chain(priced("1", "1000"), busy, scripted.Say("B"))
	for range restAfter {
		_, err := f.walk(Ask{}, Needs{})
		f.ok(err)
	}
	f.exec(`INSERT INTO budgets (scope, period, amount) VALUES ('instance', 'day', 0.30)`)
	plan, err := f.catalog.Plan(t.Context(), Ask{UserID: f.userID, Category: "coding"})
	f.ok(err)
	call := f.call("Hi")
	f.ok(f.db.InTx(t.Context(), func(tx *sqlx.Tx) (err error) {
		call.Hold, err = f.gateway.Reserve(t.Context(), tx, plan, call)
		return err
	}))
	answer, err := f.gateway.Ask(t.Context(), plan, call, Observer{})
	f.ok(err)
	same(t, "who answered", answer.Model.Provider, "b")
}
