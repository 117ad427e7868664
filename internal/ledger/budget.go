package ledger

import (
	"regexp"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/problem"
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

// ParsePeriod reads the field "period".
func ParsePeriod(text string) (Period, error) {
	if period := Period(text); period == Day || period == Month {
		return period, nil
	}
	return "", problem.Invalid("period", "The period must be day or month.")
}

// Adjective is "daily" or "monthly".
func (p Period) Adjective() string {
	if p == Month {
		return "monthly"
	}
	return "daily"
}

// plainAmount takes the short exponent with which JSON writers give small numbers. A long one could make a number of any size.
var plainAmount = regexp.MustCompile(`^(\d{1,20}(\.\d{0,30})?|\.\d{1,30})([eE][+-]?\d{1,2})?$`)

const mostDollars = 1_000_000_000

// ParseLimit reads the field "limit", in US dollars.
func ParseLimit(text string) (decimal.Decimal, error) {
	if text = strings.TrimPrefix(strings.TrimSpace(text), "$"); plainAmount.MatchString(text) {
		if limit, err := decimal.NewFromString(text); err == nil && limit.LessThanOrEqual(decimal.NewFromInt(mostDollars)) {
			return limit, nil
		}
	}
	return decimal.Zero, problem.Invalid("limit", "The limit must be a number of US dollars from 0 to a billion, with no commas, such as 25 or 0.50.")
}

// Subject is what a budget is set for. ID is that of the user or the token, in those scopes.
type Subject struct {
	Scope Scope
	ID    string
}

// String is the scope, and after a colon the id if there is one.
func (s Subject) String() string { return strings.TrimSuffix(string(s.Scope)+":"+s.ID, ":") }

// Budget is how a budget stands for one who is under it.
type Budget struct {
	Standing
	// SubjectID is that of its user or token, if it has one.
	SubjectID string
	// Email is whose spending is counted. It is empty for the instance, and for Members while it limits nobody.
	Email     string
	TokenName string
}

// Subject is what the budget is set for.
func (b Budget) Subject() Subject { return Subject{Scope: b.Scope, ID: b.SubjectID} }

// Limits bound how fast each user can ask.
type Limits struct{ RequestsAMinute, ConcurrentTurns int }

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

// Unspent is what remains, whatever running requests may still cost.
func (s Standing) Unspent() decimal.Decimal { return decimal.Max(decimal.Zero, s.Limit.Sub(s.Spent)) }

// Exhausted reports whether all of it is spent.
func (s Standing) Exhausted() bool { return s.Spent.GreaterThanOrEqual(s.Limit) }

// Warns reports whether 80% or more is spent.
func (s Standing) Warns() bool { return s.Spent.GreaterThanOrEqual(s.Limit.Mul(decimal.New(8, -1))) }

// Name says which budget it is, to someone who is under it.
func (s Standing) Name() string {
	period := s.Period.Adjective()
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
