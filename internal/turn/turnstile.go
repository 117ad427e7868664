package turn

import (
	"context"
	"sync"
	"time"
)

// turnstileHold is the longest that one piece of work keeps others out. Any slower is waiting for a lock, not working.
const turnstileHold = 250 * time.Millisecond

// turnstile lets a few pieces of work run at once, in the order that they came. The pool would
// serve them all at random, ahead of the viewers of replies that have already begun.
type turnstile chan struct{}

func (t turnstile) pass(ctx context.Context, work func() error) error {
	select {
	case t <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	leave := sync.OnceFunc(func() { <-t })
	defer leave()
	defer time.AfterFunc(turnstileHold, leave).Stop()
	return work()
}
