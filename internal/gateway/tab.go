package gateway

import (
	"context"
	"sync"
)

// Tab sums the requests that are made under a context, for whoever answers for their cost but does not make them.
type Tab struct {
	mu   sync.Mutex
	bill Bill
}

type tabKey struct{}

// OpenTab returns a context whose requests go on a new tab.
func OpenTab(ctx context.Context) (context.Context, *Tab) {
	tab := &Tab{}
	return context.WithValue(ctx, tabKey{}, tab), tab
}

// Bill is what the tab holds so far.
func (t *Tab) Bill() Bill {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bill
}

func putOnTab(ctx context.Context, bill Bill) {
	if tab, open := ctx.Value(tabKey{}).(*Tab); open {
		tab.mu.Lock()
		defer tab.mu.Unlock()
		tab.bill.Add(bill)
	}
}
