package gateway

import (
	"cmp"

	"github.com/shopspring/decimal"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/provider"
)

// costOf is what one request cost in US dollars, or nil if that is unknown.
func costOf(result llm.Result, prices provider.Prices) *decimal.Decimal {
	switch {
	case result.Cost != nil:
		return result.Cost
	case prices.Free():
		return new(decimal.Zero)
	case result.Usage == nil || !prices.Known():
		return nil
	}
	perMillion := decimal.Sum(
		times(result.Usage.Input, prices.Input),
		times(result.Usage.Output, prices.Output),
		times(result.Usage.CacheRead, cmp.Or(prices.CacheRead, prices.Input)),
		times(result.Usage.CacheWrite, cmp.Or(prices.CacheWrite, prices.Input)),
	)
	return new(perMillion.Shift(-6))
}

func times(tokens int, price *decimal.Decimal) decimal.Decimal {
	return price.Mul(decimal.NewFromInt(int64(tokens)))
}

// Bill adds up what some requests cost. Its zero value is that of no request.
type Bill struct {
	sum     *decimal.Decimal
	unknown bool
}

func billOf(outcome ledger.Outcome) Bill {
	return Bill{sum: outcome.Cost, unknown: outcome.Cost == nil && !outcome.Unserved}
}

// Add adds the requests of another bill.
func (b *Bill) Add(other Bill) {
	if b.unknown = b.unknown || other.unknown; b.sum == nil {
		b.sum = other.sum
	} else if other.sum != nil {
		b.sum = new(b.sum.Add(*other.sum))
	}
}

// Total is nil if a request that was served has an unknown cost, or none was served.
func (b *Bill) Total() *decimal.Decimal {
	if b.unknown {
		return nil
	}
	return b.sum
}
