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

// bill adds up what a call's requests cost.
type bill struct {
	sum     *decimal.Decimal
	unknown bool
}

func (b *bill) add(outcome ledger.Outcome) {
	switch {
	case outcome.Cost == nil:
		b.unknown = b.unknown || !outcome.Unserved
	case b.sum == nil:
		b.sum = outcome.Cost
	default:
		b.sum = new(b.sum.Add(*outcome.Cost))
	}
}

func (b *bill) total() *decimal.Decimal {
	if b.unknown {
		return nil
	}
	return b.sum
}
