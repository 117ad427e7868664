package metrics

import (
	"context"
	"io"
	"time"

	vm "github.com/VictoriaMetrics/metrics"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/jobsdb"
	"glassbox/internal/chat"
)

// queryPatience keeps a slow database from costing a scrape the figures that would explain it.
const queryPatience = 2 * time.Second

// State is what is read at each scrape.
type State struct {
	DB      *db.DB
	Contact *db.Contact
	Chats   *chatdb.Store
	// Turns and Streams count those that this process has now, and Renders the live HTML events that it has rendered.
	Turns, Streams func() int
	Renders        func() int64
}

// Write writes the counters, the state, and the figures of the Go runtime and the process.
// What the database does not tell is left out, never given as zero.
func (m *Metrics) Write(ctx context.Context, w io.Writer, state State) {
	now := vm.NewSet()
	gauge := func(name string, value float64) { now.NewGauge(name, nil).Set(value) }
	gauge("glassbox_turns_running", float64(state.Turns()))
	gauge("glassbox_streams_open", float64(state.Streams()))
	now.NewCounter("glassbox_renders_total").AddInt64(state.Renders())
	pool := state.DB.Stats()
	gauge("glassbox_database_connections_in_use", float64(pool.InUse))
	now.NewFloatCounter("glassbox_database_wait_seconds_total").Add(pool.WaitDuration.Seconds())
	if state.Contact.Away() {
		gauge("glassbox_database_up", 0)
	} else {
		gauge("glassbox_database_up", 1)
		state.readDatabase(ctx, gauge)
	}
	now.WritePrometheus(w)
	m.set.WritePrometheus(w)
	vm.WriteProcessMetrics(w)
	vm.WriteFDMetrics(w)
}

func (s State) readDatabase(ctx context.Context, gauge func(name string, value float64)) {
	ctx, cancel := context.WithTimeout(ctx, queryPatience)
	defer cancel()
	if counts, err := s.Chats.Counts(ctx, chat.Viewer{Operator: true}, true); err == nil {
		for _, need := range chat.Needs() {
			gauge(series("glassbox_conversations_needing", label("need", string(need))), float64(counts.Needs[need]))
		}
	}
	if queues, err := jobsdb.Backlogs(ctx, s.DB); err == nil {
		for _, queue := range queues {
			gauge(series("glassbox_jobs_waiting", label("queue", queue.Queue)), float64(queue.Waiting))
			gauge(series("glassbox_jobs_oldest_wait_seconds", label("queue", queue.Queue)), queue.OldestSeconds)
		}
	}
}
