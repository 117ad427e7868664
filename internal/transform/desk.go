package transform

import (
	"context"
	"slices"
	"sync"
)

const (
	// openAtOnce bounds the memory that requests take, as the queues do for runs.
	openAtOnce = 2
	remembered = 32
)

// desk is where requests open workbooks. It remembers the last few things that were read from them,
// since a run's page asks for the same each second.
type desk struct {
	places chan struct{}

	mu sync.Mutex
	// recent has the latest used last.
	recent []memory
}

type memory struct {
	key   string
	value any
}

func newDesk() *desk { return &desk{places: make(chan struct{}, openAtOnce)} }

func (d *desk) use(ctx context.Context, fn func() error) error {
	select {
	case d.places <- struct{}{}:
		defer func() { <-d.places }()
		return fn()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// recall gives what read gave for the key before, and otherwise reads it at the desk.
func recall[T any](ctx context.Context, d *desk, key string, read func() (T, error)) (value T, err error) {
	if known, found := d.find(key).(T); found {
		return known, nil
	}
	if err := d.use(ctx, func() error { value, err = read(); return err }); err != nil {
		return value, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.recent = append(d.recent, memory{key, value}); len(d.recent) > remembered {
		d.recent = slices.Delete(d.recent, 0, 1)
	}
	return value, nil
}

func (d *desk) find(key string) any {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.recent, func(m memory) bool { return m.key == key })
	if i < 0 {
		return nil
	}
	found := d.recent[i]
	d.recent = append(slices.Delete(d.recent, i, i+1), found)
	return found.value
}
