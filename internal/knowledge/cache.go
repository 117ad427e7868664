package knowledge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"glassbox/db/knowledgedb"
)

const (
	// runBytes is about the most that is cached as one, and loadBytes what one query reads.
	runBytes, loadBytes = 1 << 20, 4 << 20
	// runOverhead is about what the cache spends on a run besides its vectors.
	runOverhead = 128
)

// vectorCache keeps the vectors that searches used last. Stored vectors never change, and each search
// learns from Postgres which there are, so nothing here can be out of date, whatever other processes do.
type vectorCache struct {
	store *knowledgedb.Store
	limit int

	mu   sync.Mutex
	runs map[knowledgedb.Key]*cachedRun
	size int
	// scans counts them, and so dates each use.
	scans int64
}

type cachedRun struct {
	packed []byte
	used   int64
}

func (r *cachedRun) size() int { return len(r.packed) + runOverhead }

func newVectorCache(store *knowledgedb.Store, limit int) *vectorCache {
	return &vectorCache{store: store, limit: limit, runs: map[knowledgedb.Key]*cachedRun{}}
}

// scan shows visit each vector of some entries, whose packed vectors are all width bytes long.
func (c *vectorCache) scan(ctx context.Context, holdings []knowledgedb.Holding, width int, visit func(knowledgedb.Key, []byte)) error {
	var runs []knowledgedb.Run
	for _, h := range holdings {
		for from, length := 0, max(runBytes/width, 1); from < h.Embedded; from += length {
			runs = append(runs, knowledgedb.Run{EntryID: h.ID, From: from, Count: min(length, h.Embedded-from)})
		}
	}
	show := func(run knowledgedb.Run, packed []byte) {
		for i := range min(run.Count, len(packed)/width) {
			visit(knowledgedb.Key{EntryID: run.EntryID, N: run.From + i}, packed[i*width:(i+1)*width])
		}
	}
	cached, scan := c.use(runs)
	var missing []knowledgedb.Run
	for i, run := range runs {
		if len(cached[i]) >= run.Count*width {
			show(run, cached[i])
		} else {
			missing = append(missing, run)
		}
	}
	for len(missing) > 0 {
		count := 0
		for size := 0; count < len(missing) && size < loadBytes; count++ {
			size += missing[count].Count * width
		}
		loaded, err := c.store.Vectors(ctx, missing[:count])
		if err != nil {
			return err
		}
		for i, packed := range loaded {
			show(missing[i], packed)
		}
		c.admit(missing[:count], loaded, scan)
		missing = missing[count:]
	}
	return nil
}

func keyOf(run knowledgedb.Run) knowledgedb.Key {
	return knowledgedb.Key{EntryID: run.EntryID, N: run.From}
}

// use starts a scan, and gives what is cached of each run.
func (c *vectorCache) use(runs []knowledgedb.Run) (cached [][]byte, scan int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.scans++
	cached = make([][]byte, len(runs))
	for i, run := range runs {
		if kept := c.runs[keyOf(run)]; kept != nil {
			cached[i], kept.used = kept.packed, c.scans
		}
	}
	return cached, c.scans
}

// admit keeps as many runs as fit once those of earlier scans have gone. A scan never pushes out its own:
// a base that is larger than the cache would then miss every time, and not just for the excess.
func (c *vectorCache) admit(runs []knowledgedb.Run, loaded [][]byte, scan int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	needed := 0
	for i, run := range runs {
		c.drop(keyOf(run))
		needed += len(loaded[i]) + runOverhead
	}
	if c.size+needed > c.limit {
		for _, key := range slices.SortedFunc(maps.Keys(c.runs), func(a, b knowledgedb.Key) int { return cmp.Compare(c.runs[a].used, c.runs[b].used) }) {
			if c.size+needed <= c.limit || c.runs[key].used >= scan {
				break
			}
			c.drop(key)
		}
	}
	for i, run := range runs {
		if kept := (&cachedRun{loaded[i], scan}); c.size+kept.size() <= c.limit {
			c.runs[keyOf(run)], c.size = kept, c.size+kept.size()
		}
	}
}

func (c *vectorCache) drop(key knowledgedb.Key) {
	if kept := c.runs[key]; kept != nil {
		c.size -= kept.size()
		delete(c.runs, key)
	}
}

// forgetDeleted drops the vectors of entries that any process has deleted.
func (c *vectorCache) forgetDeleted(ctx context.Context) error {
	entries := map[int64][]knowledgedb.Key{}
	c.mu.Lock()
	for key := range c.runs {
		entries[key.EntryID] = append(entries[key.EntryID], key)
	}
	c.mu.Unlock()
	if len(entries) == 0 {
		return nil
	}
	gone, err := c.store.Gone(ctx, slices.Collect(maps.Keys(entries)))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entryID := range gone {
		for _, key := range entries[entryID] {
			c.drop(key)
		}
	}
	return err
}
