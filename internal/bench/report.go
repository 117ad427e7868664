package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// row is one measured figure, and perhaps its target.
type row struct {
	name, unit string
	value      float64
	target     string
	missed     bool
	// wantsProfile says that a CPU profile could explain a miss.
	wantsProfile bool
}

func figure(name string, value float64, unit string) row {
	return row{name: name, value: value, unit: unit}
}

// millisecondsAt is a percentile of the times, by nearest rank. Of none it is NaN, which misses any target.
func millisecondsAt(percentile int, times []time.Duration) float64 {
	if len(times) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(times))[(len(times)*percentile+99)/100-1].Seconds() * 1e3
}

func (r row) atMost(limit float64) row {
	r.target, r.missed = fmt.Sprintf("at most %g %s", limit, r.unit), !(r.value <= limit) // NaN misses too.
	return r
}

func (r row) atLeast(limit float64) row {
	r.target, r.missed = fmt.Sprintf("at least %g %s", limit, r.unit), !(r.value >= limit)
	return r
}

func (r row) profiled() row {
	r.wantsProfile = true
	return r
}

func (r row) measured() string {
	return strings.TrimSuffix(fmt.Sprintf("%.2f", r.value), ".00") + " " + r.unit
}

func table(rows []row) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, r := range rows {
		verdict := ""
		if r.missed {
			verdict = "MISSED"
		} else if r.target != "" {
			verdict = "met"
		}
		_, _ = fmt.Fprintf(columns, "  %s\t%s\t%s\t%s\n", r.name, r.measured(), r.target, verdict)
	}
	_ = columns.Flush() // A strings.Builder takes everything.
	return text.String()
}

func misses(rows []row) error {
	var missed []error
	for _, r := range rows {
		if r.missed {
			missed = append(missed, fmt.Errorf("missed: %s is %s, not %s", r.name, r.measured(), r.target))
		}
	}
	return errors.Join(missed...)
}

// describeMachine includes the load, since other work on the same cores spoils latencies.
func describeMachine() string {
	find := func(path, pattern string) string {
		text, _ := os.ReadFile(path)
		if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
			return string(match[1])
		}
		return "unknown"
	}
	return fmt.Sprintf("%s, %d cores, %s kB of memory, Linux %s, %s; load average %s at the start.\n"+
		"The provider and the clients run on the same cores; their CPU is not counted.",
		find("/proc/cpuinfo", `model name\s*: (.*)`), runtime.NumCPU(), find("/proc/meminfo", `MemTotal:\s*(\d+)`),
		find("/proc/sys/kernel/osrelease", `(\d+\.\d+)`), runtime.Version(), find("/proc/loadavg", `(\S+)`))
}
