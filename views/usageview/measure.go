package usageview

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/ledger"
	"glassbox/views/ui"
)

// series is one layer of a bar. Its kind picks its colour.
type series struct {
	kind, label string
	// Floats only draw. Every figure in words comes from the exact sums.
	value func(ledger.Figures) float64
}

// measure is one thing that is charted.
type measure struct {
	key, title string
	series     []series
	// mean says that the figures of two lines cannot be stacked.
	mean bool
	// words is the figure, and note what must be said beside it.
	words, note func(ledger.Figures) string
	// missing counts the requests that the figure leaves out, which gap names.
	missing func(ledger.Figures) int64
	gap     string
	tick    func(float64) string
	// leastTop keeps the middle of the axis a figure that can occur.
	leastTop float64
}

func measures() []measure {
	complete := func(ledger.Figures) int64 { return 0 }
	return []measure{{
		key: "spend", title: "Spend", words: spend, note: spendNote,
		series: []series{
			{"main", "Known cost", func(f ledger.Figures) float64 { return f.Cost.InexactFloat64() }},
			{"soft", "Estimated", func(f ledger.Figures) float64 { return f.Estimate.InexactFloat64() }},
		},
		missing: func(f ledger.Figures) int64 { return f.Unknown }, gap: "Day with unknown costs",
		tick: func(v float64) string { return strings.TrimSuffix(ui.Dollars(decimal.NewFromFloat(v)), ".00") },
	}, {
		key: "tokens", title: "Tokens", words: tokens, note: tokensNote,
		series: []series{
			{"main", "Output", func(f ledger.Figures) float64 { return float64(f.Output) }},
			{"soft", "Input and cached", func(f ledger.Figures) float64 { return float64(f.Input + f.Cached) }},
		},
		missing: func(f ledger.Figures) int64 { return f.Uncounted }, gap: "Day with unknown counts", tick: compact, leastTop: 2,
	}, {
		key: "errors", title: "Errors", words: func(f ledger.Figures) string { return ui.Number(f.Errors) },
		note:    func(f ledger.Figures) string { return "of " + requests(f.Requests) },
		series:  []series{{"main", "Failed requests", func(f ledger.Figures) float64 { return float64(f.Errors) }}},
		missing: complete, tick: compact, leastTop: 2,
	}, {
		key: "first-token", title: "Time to first token", mean: true, words: firstToken,
		note:    func(f ledger.Figures) string { return "mean of " + requests(f.FirstTokens) },
		series:  []series{{"main", "Mean, without direct requests", func(f ledger.Figures) float64 { return float64(f.FirstToken().Milliseconds()) }}},
		missing: complete, tick: func(v float64) string { return ui.Duration(time.Duration(v) * time.Millisecond) }, leastTop: 2,
	}}
}

// IsMeasure reports whether the URL may hold a key as its measure. Empty is spend.
func IsMeasure(key string) bool {
	return key == "" || slices.ContainsFunc(measures(), func(m measure) bool { return m.key == key })
}

// size is the length of the whole bar.
func (m measure) size(f ledger.Figures) (size float64) {
	for _, s := range m.series {
		size += s.value(f)
	}
	return size
}

// sentence is the figure with its note.
func (m measure) sentence(f ledger.Figures) string {
	if note := m.note(f); note != "" {
		return m.words(f) + " (" + note + ")"
	}
	return m.words(f)
}

func spend(f ledger.Figures) string {
	if f.CostUnknown() {
		return "Unknown"
	}
	return ui.Dollars(f.Cost)
}

func spendNote(f ledger.Figures) string {
	if f.Unknown == 0 {
		return ""
	}
	note := requests(f.Unknown) + " of unknown cost"
	if !f.CostUnknown() {
		note = "plus " + note
	}
	if f.Estimated > 0 {
		note += ", " + ui.Number(f.Estimated) + " estimated at " + ui.Dollars(f.Estimate)
	}
	return note
}

func tokens(f ledger.Figures) string { return tokenCount(f, f.Tokens()) }

func tokenCount(f ledger.Figures, n int64) string {
	if f.TokensUnknown() {
		return "Unknown"
	}
	return ui.Number(n)
}

func tokensNote(f ledger.Figures) string {
	switch {
	case f.Uncounted == 0:
		return ""
	case f.TokensUnknown():
		return requests(f.Uncounted) + " with no count"
	}
	return "plus " + requests(f.Uncounted) + " with no count"
}

func firstToken(f ledger.Figures) string {
	if f.FirstTokens == 0 {
		return "None"
	}
	return ui.Duration(f.FirstToken())
}

func requests(n int64) string {
	if n == 1 {
		return "1 request"
	}
	return ui.Number(n) + " requests"
}

// compact is for the round numbers of an axis.
func compact(v float64) string {
	units := []string{"", "k", "M", "B", "T"}
	for ; v >= 1000 && len(units) > 1; v /= 1000 {
		units = units[1:]
	}
	return strconv.FormatFloat(v, 'f', -1, 32) + units[0]
}
