package turn

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/live"
	"glassbox/internal/provider"
)

func TestATurnStopsReadingFromItsProviderOnceItsPenIsFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const offered = 100_000
		// A writer that does not run commits nothing.
		a := asker{reply: &reply{Message: &chat.Message{}}, pen: live.NewWriter(nil, nil).Pen(chat.Lease{}, func(error) {})}
		a.pulse = newPulse(func(voice) {}, provider.Model{}, func() time.Time { return time.Time{} }, func(bool) error { return nil })
		defer a.pulse.stop()
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		var read atomic.Int32
		go func() {
			for take := a.observer(ctx, cancel).Delta; ctx.Err() == nil && read.Add(1) < offered; {
				take(llm.Delta{Text: strings.Repeat("a", 100)})
			}
		}()
		synctest.Wait()
		if read.Load() == offered || ctx.Err() != nil {
			t.Errorf("it read %d of %d tokens, and its context says %v", read.Load(), offered, context.Cause(ctx))
		}
	})
}
