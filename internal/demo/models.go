package demo

import (
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/provider"
)

const providerName = "simulated"

// The models. The healthy one sorts first, so it is the one that a retry offers.
const (
	healthy    = "sim-healthy"
	overloaded = "sim-overloaded"
	reasoning  = "sim-reasoning"
	slow       = "sim-slow"
	stalling   = "sim-stalling"
	stuck      = "sim-stuck"
	unreliable = "sim-unreliable"
)

// stuckAfter is short, so that the reader need not wait long to see it pass.
const stuckAfter = 5 * time.Second

// model is one way for a provider to behave.
type model struct {
	id, does string
	// The prices are made up, in cents for a million tokens.
	input, output int64
}

// models lists the default model first.
func models() []model {
	return []model{
		{healthy, "Answers promptly", 300, 1500},
		{overloaded, "Is refused twice, then answers", 100, 400},
		{reasoning, "Reasons before it answers", 500, 2500},
		{slow, "Crawls, but is never called stuck", 20, 80},
		{stalling, "Falls silent, then resumes", 100, 400},
		{stuck, "Hangs until someone steps in", 100, 400},
		{unreliable, "Fails in mid-reply", 50, 200},
	}
}

func ref(id string) provider.Ref { return provider.Ref{Provider: providerName, Model: id} }

func (m model) record() provider.Model {
	return provider.Model{
		Ref: ref(m.id), StuckAfter: stuckAfter,
		Prices: provider.Prices{Input: new(decimal.New(m.input, -2)), Output: new(decimal.New(m.output, -2))},
	}
}
