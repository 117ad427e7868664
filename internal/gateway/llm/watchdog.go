package llm

import (
	"sync"
	"time"
)

// watchdog calls expire once a stream has gone too long without progress.
// Progress only notes the time: the timer is moved when it fires, not for every token.
type watchdog struct {
	mu    sync.Mutex
	timer *time.Timer
	limit time.Duration
	last  time.Time
	over  bool
}

func newWatchdog(limit time.Duration, expire func()) *watchdog {
	w := &watchdog{limit: limit, last: time.Now()}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(limit, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if left := w.limit - time.Since(w.last); left > 0 && !w.over {
			w.timer.Reset(left)
		} else {
			expire()
		}
	})
	return w
}

// progress starts the wait afresh. A limit can shorten it, but never lengthens it again.
func (w *watchdog) progress(limit time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last = time.Now()
	if limit < w.limit {
		w.limit = limit
		w.timer.Reset(limit)
	}
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.over = true
	w.timer.Stop()
}
