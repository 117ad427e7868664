package usageview

import (
	"cmp"
	"fmt"
	"slices"

	"glassbox/internal/account"
	"glassbox/internal/ledger"
	"glassbox/internal/provider"
	"glassbox/views/ui"
)

// Budgets is the admin's page.
type Budgets struct {
	// All is in the order of gatewaydb's Budgets.
	All      []ledger.Budget
	Users    []account.User
	Tokens   []ledger.NamedToken
	Unpriced []provider.Model
	Form     BudgetForm
	Limits   LimitsForm
}

// BudgetForm sets one budget.
type BudgetForm struct {
	Subject, Period, Limit string
	Fault                  ui.Fault
}

// LimitsForm sets the limits for each user.
type LimitsForm struct {
	RequestsAMinute, ConcurrentTurns string
	Fault                            ui.Fault
}

func (b Budgets) subjectOptions() []ui.Option {
	option := func(scope ledger.Scope, id, label string) ui.Option {
		return ui.Option{Value: ledger.Subject{Scope: scope, ID: id}.String(), Label: label}
	}
	options := []ui.Option{{Label: "Choose…"}, option(ledger.Instance, "", "The whole instance"), option(ledger.Members, "", "Every member, each")}
	for _, user := range b.Users {
		options = append(options, option(ledger.User, user.ID, user.Email))
	}
	for _, token := range b.Tokens {
		options = append(options, option(ledger.Token, token.ID, "Token "+tokenName(token, true)))
	}
	return options
}

// entry is one budget. That for every member stands as it does for the one who has spent most.
type entry struct {
	ledger.Budget
	members, warned, exhausted int
}

func (b Budgets) entries() (entries []entry) {
	for _, budget := range b.All {
		if n := len(entries); n == 0 || entries[n-1].Subject() != budget.Subject() || entries[n-1].Period != budget.Period {
			entries = append(entries, entry{Budget: budget})
		}
		if e := &entries[len(entries)-1]; budget.Scope == ledger.Members && budget.Email != "" {
			if e.members++; budget.Exhausted() {
				e.exhausted++
			} else if budget.Warns() {
				e.warned++
			}
		}
	}
	return entries
}

func (e entry) name() string {
	name := e.Email
	switch e.Scope {
	case ledger.Instance:
		name = "The whole instance"
	case ledger.Members:
		name = "Every member"
	case ledger.Token:
		name = "Token " + e.TokenName + " of " + e.Email
	}
	return name + ", " + e.Period.Adjective()
}

func (e entry) crowd() string {
	if e.members == 0 {
		return "It limits nobody now: there is no member without a budget of their own."
	}
	return fmt.Sprintf("Shown for %s, who has spent most. Of %s: %d nearly spent, %d spent.", e.Email, ui.Count(e.members, "member"), e.warned, e.exhausted)
}

func ownName(b ledger.Budget) string {
	if b.Scope == ledger.Token {
		return "Token " + b.TokenName + ", " + b.Period.Adjective()
	}
	return b.Name()
}

func state(s ledger.Standing) (ui.Tone, string) {
	switch {
	case s.Exhausted():
		return ui.Danger, "Spent"
	case s.Warns():
		return ui.Warning, "Nearly spent"
	}
	return ui.Success, "Within budget"
}

// used is a percentage, rounded down so that 80 and 100 show only once they are reached.
func used(s ledger.Standing) string {
	if s.Exhausted() {
		return "100%"
	}
	share, _ := s.Spent.Shift(2).QuoRem(s.Limit, 0)
	return share.String() + "%"
}

func remains(s ledger.Standing) string {
	return ui.Dollars(s.Unspent()) + " of " + ui.ExactDollars(s.Limit) + " is left."
}

func resets(s ledger.Standing) string {
	return "It resets on " + s.ResetsAt.UTC().Format("2 January at 15:04") + " UTC."
}

// pressing is the budget to warn of: the one with least left, and of those the last to reset.
func pressing(under []ledger.Standing) (ledger.Standing, bool) {
	warning := slices.DeleteFunc(slices.Clone(under), func(s ledger.Standing) bool { return !s.Warns() })
	if len(warning) == 0 {
		return ledger.Standing{}, false
	}
	return slices.MinFunc(warning, func(a, b ledger.Standing) int {
		return cmp.Or(a.Unspent().Cmp(b.Unspent()), b.ResetsAt.Compare(a.ResetsAt))
	}), true
}
