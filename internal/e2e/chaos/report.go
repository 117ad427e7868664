package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"glassbox/internal/chat"
)

// examplesPerRule keeps one cause with many effects from burying the others.
const examplesPerRule = 5

// Report is how a run went.
type Report struct {
	Seed uint64
	Took time.Duration
	// Asked is how many faults were wanted. Faults counts, by kind, those that landed while replies streamed.
	Asked  int
	Faults map[string]int
	// Work counts what was done meanwhile.
	Work       map[string]int
	Violations []Violation
}

// leastWork is what a run must do for each 100 faults to mean anything.
var leastWork = map[string]int{
	"replies: complete": 20, "replies: stopped": 2, "replies: interrupted": 1, "replies: error": 1, "regenerations": 2,
	"frames: stored": 2000, "frames: seen": 4000, "page updates": 500, "provider requests": 50,
	"reconnects: " + overSSE: 2, "reconnects: " + overWebSocket: 2, "reconnects: page": 2, "reconnects: /v1/chat": 2,
}

func tally(record Record) map[string]int {
	work := map[string]int{"conversations": len(record.Logs), "provider requests": len(record.Requests), "ledger rows": len(record.Ledger)}
	for _, log := range record.Logs {
		work["frames: stored"] += len(log.Frames)
		for _, row := range log.Rows {
			if row.Role == chat.Assistant && row.Outcome != "" {
				work["replies: "+string(row.Outcome)]++
			}
		}
	}
	for _, feed := range record.Feeds {
		work["frames: seen"] += len(feed.Frames)
		work["reconnects: "+feed.Transport] += max(0, feed.Connections-1)
	}
	for _, page := range record.Pages {
		work["page updates"] += len(page.Views)
		work["reconnects: page"] += max(0, page.Connections-1)
	}
	for _, send := range record.Sends {
		work["reconnects: /v1/chat"] += max(0, len(send.Streams)-1)
		if send.Prompt == "" && len(send.Streams) > 0 {
			work["regenerations"]++
		}
	}
	return work
}

func (r Report) landed() (faults int) {
	for _, n := range r.Faults {
		faults += n
	}
	return faults
}

// Shortfalls say where too little happened for a clean run to prove anything.
func (r Report) Shortfalls() (shortfalls []string) {
	if r.landed() < r.Asked {
		shortfalls = append(shortfalls, fmt.Sprintf("only %d of %d faults landed while replies streamed", r.landed(), r.Asked))
	}
	for _, name := range slices.Sorted(maps.Keys(leastWork)) {
		if least := max(1, leastWork[name]*r.Asked/100); r.Work[name] < least {
			shortfalls = append(shortfalls, fmt.Sprintf("%s: %d, and it takes %d", name, r.Work[name], least))
		}
	}
	return shortfalls
}

// Passed reports whether enough happened, and nothing wrong.
func (r Report) Passed() bool { return len(r.Violations) == 0 && len(r.Shortfalls()) == 0 }

// Broken lists the violations of each rule that has any.
func (r Report) Broken() map[Rule][]string {
	broken := map[Rule][]string{}
	for _, v := range r.Violations {
		broken[v.Rule] = append(broken[v.Rule], v.Detail)
	}
	return broken
}

func (r Report) String() string {
	lines := []string{fmt.Sprintf("Seed %d: %d faults in %s, %d violations", r.Seed, r.landed(), r.Took.Round(time.Second), len(r.Violations))}
	table := func(title string, counts map[string]int) {
		lines = append(lines, title)
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			lines = append(lines, fmt.Sprintf("%9d  %s", counts[name], name))
		}
	}
	table("Faults, each dealt while replies streamed", r.Faults)
	table("Work", r.Work)
	for _, shortfall := range r.Shortfalls() {
		lines = append(lines, "TOO LITTLE: "+shortfall)
	}
	broken := r.Broken()
	for _, rule := range slices.Sorted(maps.Keys(broken)) {
		lines = append(lines, fmt.Sprintf("VIOLATED %d times: %s", len(broken[rule]), rule))
		for _, detail := range broken[rule][:min(examplesPerRule, len(broken[rule]))] {
			lines = append(lines, "  "+detail)
		}
	}
	return strings.Join(lines, "\n")
}
