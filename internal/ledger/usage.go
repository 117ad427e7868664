package ledger

import (
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/provider"
)

// Selection chooses requests that have ended. An empty filter keeps them all.
type Selection struct {
	// From and To are the first and the last day, as midnight UTC.
	From, To        time.Time
	UserID, TokenID string
	Model           provider.Ref
	Category        string
}

// Days is how many days it covers.
func (s Selection) Days() int { return int((s.To.Unix()-s.From.Unix())/(24*60*60)) + 1 }

// Figures are sums over some requests.
type Figures struct {
	Requests, Errors int64
	// Unknown requests add nothing to Cost. Estimated of them add to Estimate.
	Unknown, Estimated int64
	Cost, Estimate     decimal.Decimal
	// Uncounted requests add nothing to the tokens.
	Uncounted             int64
	Input, Output, Cached int64
	// FirstTokenMS is the sum of the times to a first token, over FirstTokens requests.
	FirstTokenMS, FirstTokens int64
}

// Plus is the sums over both.
func (f Figures) Plus(g Figures) Figures {
	return Figures{
		Requests: f.Requests + g.Requests, Errors: f.Errors + g.Errors,
		Unknown: f.Unknown + g.Unknown, Estimated: f.Estimated + g.Estimated, Cost: f.Cost.Add(g.Cost), Estimate: f.Estimate.Add(g.Estimate),
		Uncounted: f.Uncounted + g.Uncounted, Input: f.Input + g.Input, Output: f.Output + g.Output, Cached: f.Cached + g.Cached,
		FirstTokenMS: f.FirstTokenMS + g.FirstTokenMS, FirstTokens: f.FirstTokens + g.FirstTokens,
	}
}

// Tokens counts those of every kind.
func (f Figures) Tokens() int64 { return f.Input + f.Output + f.Cached }

// CostUnknown reports whether Cost is zero only for want of knowing better.
func (f Figures) CostUnknown() bool { return f.Unknown > 0 && f.Cost.IsZero() }

// TokensUnknown is CostUnknown for the tokens.
func (f Figures) TokensUnknown() bool { return f.Uncounted > 0 && f.Tokens() == 0 }

// FirstToken is the mean time to a first token, or 0 where no request had one.
func (f Figures) FirstToken() time.Duration {
	return time.Duration(f.FirstTokenMS/max(f.FirstTokens, 1)) * time.Millisecond
}

// Line is the figures of one day, user, model or category. Direct requests have a line of their own.
type Line struct {
	// Key is the day as YYYY-MM-DD, the user's id, provider/model, or the category.
	Key string
	// Email is set on a user's line, also once they are deleted.
	Email  string
	Direct bool
	Figures
}

// Usage is one selection, split four ways. Each way is in the order of its keys.
type Usage struct{ Days, Users, Models, Categories []Line }

// Totals keeps what Glassbox measured apart from what browsers reported.
func (u Usage) Totals() (measured, direct Figures) {
	for _, day := range u.Days {
		if day.Direct {
			direct = direct.Plus(day.Figures)
		} else {
			measured = measured.Plus(day.Figures)
		}
	}
	return measured, direct
}

// Detail is the figures of one day's requests that are alike in all that a Selection can tell apart.
type Detail struct {
	Day, Email string
	// TokenName is empty once the token is revoked.
	TokenID, TokenName        string
	Provider, Model, Category string
	Direct                    bool
	Figures
}

// Spender is a user who exists, or a deleted one whose spending is kept.
type Spender struct {
	ID, Email string
	Deleted   bool
}

// NamedToken is an API token that has not been revoked.
type NamedToken struct{ ID, Name, Ending, Email string }

// Choices are the values that a Selection's filters can take.
type Choices struct {
	Users              []Spender
	Tokens             []NamedToken
	Models, Categories []string
}
