// Package memory gives back to the system what a burst of work has left behind.
package memory

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	lookEvery = 2 * time.Second
	// quietBytes is the most that a quiet process allocates between two looks.
	quietBytes = 4 << 20
	// leastGrowth is not worth the collections.
	leastGrowth = 8 << 20

	// SmallHeapPercent is the collector's setting while little is live, when at Go's own it would run many times a second.
	SmallHeapPercent = 200
	// Past largeHeap, so much room would scatter what lasts over pages that can never be given back.
	largeHeap        = 48 << 20
	largeHeapPercent = 80
)

// Trim runs until ctx ends. Go keeps up to three times the live heap, and the stacks that streams grew while
// they opened, for minutes. That is cheap under load, so they are only given back once the process is quiet.
func Trim(ctx context.Context) {
	// trimmed is what the process held after the last trim, or less if it has held less since.
	var allocated, trimmed uint64
	var large bool
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
		}
		before := allocated
		var held, live uint64
		allocated, held, live = read()
		if now := live > largeHeap; now && !large {
			debug.SetGCPercent(largeHeapPercent)
			large = true
		} else if !now && large {
			debug.SetGCPercent(SmallHeapPercent)
			large = false
		}
		if allocated-before < quietBytes && held > trimmed+max(leastGrowth, trimmed/8) {
			// Each collection only halves a stack, and it takes two to empty a pool.
			runtime.GC()
			runtime.GC()
			debug.FreeOSMemory()
			_, trimmed, _ = read()
		}
		trimmed = min(trimmed, held)
	}
}

// read gives the bytes ever allocated, those that the runtime now has from the system, and those that the last collection kept.
func read() (allocated, held, live uint64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/gc/heap/live:bytes"},
	}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64() - samples[2].Value.Uint64(), samples[3].Value.Uint64()
}
