package turn

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestATurnstileKeepsOrderAndOutlastsWorkThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, start := make(turnstile, 1), time.Now()
		began := make([]time.Duration, 4)
		var all sync.WaitGroup
		for i, length := range []time.Duration{10 * time.Millisecond, time.Hour, 10 * time.Millisecond, 0} {
			all.Go(func() {
				_ = gate.pass(t.Context(), func() error {
					began[i] = time.Since(start)
					time.Sleep(length)
					return nil
				})
			})
			synctest.Wait()
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := gate.pass(impatient, func() error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("one who gave up got %v", err)
		}
		all.Wait()
		if got := fmt.Sprint(began); got != "[0s 10ms 260ms 270ms]" || len(gate) > 0 {
			t.Errorf("the work began at %s, and %d places are still taken", got, len(gate))
		}
	})
}
