package ledger

import (
	"time"

	"github.com/shopspring/decimal"
)

// Scope is whose spending a budget limits.
type Scope string

// The scopes.
const (
	Instance Scope = "instance"
	// Members limits each member who has no budget of their own for the period.
	Members Scope = "members"
	User    Scope = "user"
	Token   Scope = "token"
)

// Period is how often a budget starts afresh: at midnight UTC, each day or on the first of the month.
type Period string

// The periods.
const (
	Day   Period = "day"
	Month Period = "month"
)

// Standing is how a budget stands for one user or token.
type Standing struct {
	Scope  Scope
	Period Period
	Limit  decimal.Decimal
	// Spent counts estimates too. Reserved is what running requests may still cost.
	Spent, Reserved decimal.Decimal
	ResetsAt        time.Time
}

// Left is what can still be reserved.
func (s Standing) Left() decimal.Decimal {
	return decimal.Max(decimal.Zero, s.Limit.Sub(s.Spent).Sub(s.Reserved))
}

// Warns reports whether 80% or more is spent.
func (s Standing) Warns() bool { return s.Spent.GreaterThanOrEqual(s.Limit.Mul(decimal.New(8, -1))) }

// Name says which budget it is, to someone who is under it.
func (s Standing) Name() string {
	period := "daily"
	if s.Period == Month {
		period = "monthly"
	}
	switch s.Scope {
	case Instance:
		return "The instance's " + period + " budget"
	case Token:
		return "This token's " + period + " budget"
	}
	return "Your " + period + " budget"
}

// Reservation is what an open row holds against budgets.
type Reservation struct {
	// Most is the most that the request can cost. It is nil where no budget applies.
	Most *decimal.Decimal
	// Estimate is what it counts as if its process dies. It is nil for a model with no price.
	Estimate *decimal.Decimal
}
