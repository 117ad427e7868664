package gatewaydb_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/internal/ledger"
	"glassbox/internal/provider"
)

func randomOutcome(random *rand.Rand) ledger.Outcome {
	amount := decimal.New(random.Int64N(1_000_000)+1, -9)
	switch random.IntN(6) {
	case 0:
		return ledger.Outcome{Status: ledger.Error, Unserved: true}
	case 1:
		return ledger.Outcome{Status: ledger.Incomplete, Estimate: &amount}
	case 2:
		return ledger.Outcome{Status: ledger.OK, Tokens: &ledger.Tokens{Input: 7, Output: 3}}
	}
	return ledger.Outcome{Status: ledger.OK, Cost: &amount, FirstToken: new(time.Duration(random.IntN(900)) * time.Millisecond),
		Tokens: &ledger.Tokens{Input: random.IntN(99), Output: random.IntN(99), CacheRead: random.IntN(9), CacheWrite: random.IntN(9)}}
}

func TestSummingUpChangesNoTotal(t *testing.T) {
	ctx, database, random := t.Context(), dbtest.New(t), rand.New(rand.NewPCG(1, 2))
	store, user, token := gatewaydb.New(database), uuid.NewString(), uuid.NewString()
	_, err := database.ExecContext(ctx, `WITH u AS (INSERT INTO users (id, email, name, role) VALUES ($1, 'a@example.com', 'A', 'member'))
		INSERT INTO api_tokens (id, user_id, name, hash, ending) VALUES ($2, $1, 'script', 'h', 'e')`, user, token)
	check(t, err)
	for _, subject := range []ledger.Subject{{Scope: ledger.Instance}, {Scope: ledger.Members}, {Scope: ledger.Token, ID: token}} {
		check(t, store.SetBudget(ctx, subject, ledger.Month, decimal.NewFromInt(10)))
	}
	outcomes, want := map[string]ledger.Outcome{}, map[ledger.Scope]decimal.Decimal{}
	for i := range 240 {
		request, outcome := ledger.Request{
			ID: uuid.NewString(), UserID: []string{user, user, uuid.NewString(), ""}[i%4], TokenID: []string{token, "", "", ""}[i%4], Direct: i%7 == 0,
			Category: fmt.Sprint("task", random.IntN(3)), Model: provider.Ref{Provider: "p", Model: fmt.Sprint("m", random.IntN(3))},
		}, randomOutcome(random)
		check(t, store.OpenRequest(ctx, request, nil))
		outcomes[request.ID] = outcome
		for scope, counts := range map[ledger.Scope]bool{ledger.Instance: true, ledger.Members: i%4 < 2, ledger.Token: i%4 == 0} {
			for _, amount := range []*decimal.Decimal{outcome.Cost, outcome.Estimate} {
				if counts && amount != nil && !request.Direct {
					want[scope] = want[scope].Add(*amount)
				}
			}
		}
	}
	// Later days, so that the month's turn cannot take them out of the budgets.
	_, err = database.ExecContext(ctx, `UPDATE ledger SET started_at = now() + (1 + get_byte(uuid_send(id), 15) % 100) * interval '1 day'`)
	check(t, err)
	everything := func() (text string) {
		from := time.Now().UTC().Truncate(24 * time.Hour)
		for i, of := range []ledger.Selection{{}, {UserID: user}, {TokenID: token}, {Category: "task1"}, {Model: provider.Ref{Provider: "p", Model: "m2"}}} {
			// Each range has a whole month, and days on either side of it.
			of.From, of.To = from.AddDate(0, 0, 3*i), from.AddDate(0, 0, 80+i)
			usage, err := store.Usage(ctx, of)
			check(t, err)
			details, err := store.UsageDetails(ctx, of)
			check(t, err)
			if text += fmt.Sprintln(usage, details); len(usage.Users) == 0 {
				t.Errorf("%+v selects nothing", of)
			}
		}
		choices, err := store.UsageChoices(ctx, "")
		check(t, err)
		under, err := store.Standings(ctx, user, token)
		check(t, err)
		for _, standing := range under {
			if !standing.Spent.Equal(want[standing.Scope]) || len(under) != 3 {
				t.Errorf("the %s budget, one of %d, has spent %s, want %s", standing.Scope, len(under), standing.Spent, want[standing.Scope])
			}
		}
		return text + fmt.Sprint(choices.Models, choices.Categories, len(choices.Users))
	}

	var closers, summers sync.WaitGroup
	closed, slots := make(chan struct{}), make(chan struct{}, 4)
	for range 2 {
		summers.Go(func() {
			for last := false; !last; {
				select {
				case <-closed:
					last = true
				default:
				}
				if err := store.SumUp(ctx); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for id, outcome := range outcomes {
		slots <- struct{}{}
		closers.Go(func() {
			if err := store.CloseRequest(ctx, id, outcome); err != nil {
				t.Error(err)
			}
			<-slots
		})
	}
	closers.Wait()
	close(closed)
	summers.Wait()
	var unsummed int
	check(t, database.GetContext(ctx, &unsummed, `SELECT count(*) FROM ledger WHERE NOT summed`))
	summed := everything()
	_, err = database.ExecContext(ctx, `TRUNCATE daily_spend, monthly_spend, model_spend, user_spend; UPDATE ledger SET summed = false`)
	check(t, err)
	if raw := everything(); summed != raw || unsummed > 0 {
		t.Errorf("with %d rows left unsummed, the sums give\n%s\nand the rows give\n%s", unsummed, summed, raw)
	}
}
