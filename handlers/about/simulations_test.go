package about

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"glassbox/handlers/stream"
	"glassbox/internal/demo/simulation"
	"glassbox/internal/paths"
	"glassbox/views/aboutview"
	"glassbox/views/markdown"
)

// inBubble also proves that every run ends by itself: a bubble fails on a goroutine that is left over.
func inBubble(t *testing.T, test func(*testing.T, *Simulations)) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSimulations(nil, stream.NewRenders(markdown.New()))
		test(t, s)
		time.Sleep(time.Minute)
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.runs) > 0 {
			t.Errorf("%d runs outlived their readers", len(s.runs))
		}
	})
}

func look(t *testing.T, r *run) aboutview.Panel {
	t.Helper()
	synctest.Wait()
	panel, _, err := r.look()
	if err != nil {
		t.Fatal(err)
	}
	return panel
}

func TestEachFaultMovesItsCounts(t *testing.T) {
	for fault, want := range map[simulation.Fault]aboutview.Tally{
		simulation.Drop: {Dropped: 1, Backfilled: 2}, simulation.Double: {Dropped: 1}, simulation.Reorder: {Dropped: 1, Backfilled: 1},
		simulation.Burst: {}, simulation.Stall: {},
	} {
		inBubble(t, func(t *testing.T, s *Simulations) {
			r, start := s.open(runKey{"reader", 7}, paths.Paths{}, 0), time.Now()
			r.endure(fault)
			got := look(t, r)
			want.Passed = got.Log.Head - got.Opened - want.Backfilled
			if got.Tally != want || got.Log.Last.Fault != fault {
				t.Errorf("after a %s the gate counts %+v, want %+v", fault, got.Tally, want)
			}
			if burst, stalled := got.Tally.Passed >= simulation.BurstSize, time.Since(start) >= simulation.StallFor; burst != (fault == simulation.Burst) || stalled != (fault == simulation.Stall) {
				t.Errorf("a %s passed %d frames in %s", fault, got.Tally.Passed, time.Since(start))
			}
		})
	}
}

func TestAFaultStrikesOnlyItsOwnConversation(t *testing.T) {
	inBubble(t, func(t *testing.T, s *Simulations) {
		keys := []runKey{{"reader", 7}, {"reader", 8}, {"another", 7}}
		var runs []*run
		for _, key := range keys {
			runs = append(runs, s.open(key, paths.Paths{}, 0))
		}
		s.Notice(faultNotice(keys[0], simulation.Double))
		time.Sleep(time.Second)
		for i, r := range runs {
			if dropped := look(t, r).Tally.Dropped; (dropped > 0) != (i == 0) {
				t.Errorf("the gate of %v dropped %d frames", keys[i], dropped)
			}
		}
	})
}

func TestRunsAreBoundedInNumberAndLength(t *testing.T) {
	inBubble(t, func(t *testing.T, s *Simulations) {
		first := s.open(runKey{"reader", 0}, paths.Paths{}, 1<<60)
		if !look(t, first).Ended() {
			t.Error("a cursor past the end did not find the end")
		}
		for seed := range uint64(maxRunsEach) {
			time.Sleep(time.Millisecond)
			s.open(runKey{"reader", seed + 1}, paths.Paths{}, 0)
		}
		if _, _, err := first.look(); !errors.Is(err, errStopped) {
			t.Errorf("a reader's oldest run gave %v", err)
		}
		started := maxRunsEach
		for started <= maxRuns && s.open(runKey{fmt.Sprint(started), 0}, paths.Paths{}, 0) != nil {
			started++
		}
		if started != maxRuns {
			t.Errorf("%d runs played at once", started)
		}
	})
}
