// Package metrics counts what this process does, and writes that in Prometheus's format.
// Nothing is counted for each token, and no label holds anything that a member chose.
package metrics

import (
	"fmt"
	"strings"
	"sync"
	"time"

	vm "github.com/VictoriaMetrics/metrics"

	"glassbox/internal/chat"
	"glassbox/internal/ledger"
	"glassbox/internal/provider"
)

// maxModels bounds the series. Models that are first used after so many count as "other".
const maxModels = 100

// Metrics holds the counters. It is safe for concurrent use.
type Metrics struct {
	set               *vm.Set
	frames            *vm.Counter
	commits, requests *vm.PrometheusHistogram

	mu sync.Mutex
	// models holds each model's labels.
	models map[provider.Ref]string
}

// New makes counters that stand at zero.
func New() *Metrics {
	// The library has no other switch for the lines that give each metric's type.
	vm.ExposeMetadata(true)
	set := vm.NewSet()
	m := &Metrics{
		set: set, models: map[provider.Ref]string{},
		frames:   set.NewCounter("glassbox_frames_total"),
		commits:  set.NewPrometheusHistogramExt("glassbox_commit_seconds", []float64{.001, .0025, .005, .01, .02, .05, .1, .25, 1}),
		requests: set.NewPrometheusHistogram("glassbox_http_request_seconds"),
	}
	// Prometheus sees no increase in a series that starts at 1.
	for _, outcome := range []chat.Outcome{chat.Complete, chat.Incomplete, chat.Stopped, chat.Interrupted, chat.Errored} {
		m.replies(outcome)
	}
	return m
}

func (m *Metrics) replies(outcome chat.Outcome) *vm.Counter {
	return m.set.GetOrCreateCounter(series("glassbox_replies_total", label("outcome", string(outcome))))
}

// ReplyEnded counts a reply whose end this process stored.
func (m *Metrics) ReplyEnded(_ chat.Conversation, reply *chat.Message) {
	m.replies(reply.Outcome).Inc()
}

// Committed counts one group commit.
func (m *Metrics) Committed(frames int, took time.Duration) {
	m.frames.Add(frames)
	m.commits.Update(took.Seconds())
}

// Served counts an HTTP request under its route's pattern.
func (m *Metrics) Served(route string, status int, took time.Duration) {
	m.set.GetOrCreateCounter(series("glassbox_http_requests_total", label("route", route), fmt.Sprintf(`status="%dxx"`, status/100))).Inc()
	m.requests.Update(took.Seconds())
}

// Requested counts a request to a provider. Usage or a cost that is unknown adds nothing.
func (m *Metrics) Requested(request ledger.Request, outcome ledger.Outcome) {
	model := m.labelsOf(request.Model)
	m.set.GetOrCreateCounter(series("glassbox_provider_requests_total", model, label("status", string(outcome.Status)), label("code", outcome.ErrorCode))).Inc()
	if outcome.FirstToken != nil {
		buckets := []float64{.1, .25, .5, 1, 2.5, 5, 10, 30, 60}
		m.set.GetOrCreatePrometheusHistogramExt(series("glassbox_first_token_seconds", model), buckets).Update(outcome.FirstToken.Seconds())
	}
	if t := outcome.Tokens; t != nil {
		for kind, count := range map[string]int{"input": t.Input, "output": t.Output, "cache_read": t.CacheRead, "cache_write": t.CacheWrite} {
			m.set.GetOrCreateCounter(series("glassbox_tokens_total", model, label("kind", kind))).Add(count)
		}
	}
	if outcome.Cost != nil {
		m.set.GetOrCreateFloatCounter(series("glassbox_cost_dollars_total", model)).Add(outcome.Cost.InexactFloat64())
	} else if !outcome.Unserved {
		m.set.GetOrCreateCounter(series("glassbox_unknown_costs_total", model)).Inc()
	}
}

func (m *Metrics) labelsOf(model provider.Ref) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.models[model] == "" {
		if len(m.models) == maxModels {
			return `provider="other",model="other"`
		}
		m.models[model] = label("provider", model.Provider) + "," + label("model", model.Model)
	}
	return m.models[model]
}

func series(name string, labels ...string) string {
	return name + "{" + strings.Join(labels, ",") + "}"
}

// labelEscaper has the format's three escapes. It refuses the others that %q would write.
var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string { return name + `="` + labelEscaper.Replace(value) + `"` }
