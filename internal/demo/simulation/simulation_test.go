package simulation

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

var (
	owner    = chat.Viewer{ID: "owner"}
	operator = chat.Viewer{ID: "operator", Operator: true}
)

func subscribe(t *testing.T, source *Source, viewer chat.Viewer, after int64) chat.Feed {
	t.Helper()
	feed, err := source.Subscribe(t.Context(), viewer, "c", after)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(feed.Close)
	return feed
}

func nextSeqs(t *testing.T, feed chat.Feed) (seqs []int64) {
	t.Helper()
	delivery, err := feed.Next(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, frame := range delivery.Frames {
		seqs = append(seqs, frame.Seq)
	}
	return seqs
}

func TestEachFaultDoesWhatItSays(t *testing.T) {
	token := chat.Delta("r", "word", "")
	for fault, want := range map[Fault][]int64{Drop: {2}, Double: {1, 1, 2}, Reorder: {2, 1}, Stall: {1, 2}} {
		synctest.Test(t, func(t *testing.T) {
			source, start := NewSource(), time.Now()
			source.Create("c", owner)
			feed := subscribe(t, source, owner, 0)
			source.Strike("c", fault)
			source.Append("c", token, token)
			if got := nextSeqs(t, feed); !slices.Equal(got, want) || (time.Since(start) == StallFor) != (fault == Stall) {
				t.Errorf("%s delivered %v after %s, want %v", fault, got, time.Since(start), want)
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		source := NewSource()
		source.Create("c", owner)
		feed := subscribe(t, source, owner, 0)
		source.Strike("c", Burst)
		go func() {
			for range BurstSize {
				time.Sleep(time.Millisecond)
				source.Append("c", token)
			}
		}()
		if got := len(nextSeqs(t, feed)); got != BurstSize {
			t.Errorf("a burst delivered %d frames at once", got)
		}
	})
}

func TestNoFaultHidesTheEndOfSupervision(t *testing.T) {
	for _, fault := range Faults() {
		source := NewSource()
		source.Create("c", owner)
		source.Append("c", chat.Update(chat.Change{Supervised: chat.To(true)}))
		feed := subscribe(t, source, operator, 1)
		source.Strike("c", fault)
		source.Append("c", chat.Update(chat.Change{Supervised: chat.To(false)}), chat.Delta("r", "private", ""), chat.Update(chat.Change{Supervised: chat.To(true)}))
		if delivery, err := feed.Next(t.Context()); !problem.Is(err, problem.Forbidden) || len(delivery.Frames) > 0 {
			t.Errorf("after a %s the watcher got %+v, %v", fault, delivery, err)
		}
	}
}

func TestLogsAndQueuesAreBounded(t *testing.T) {
	source := NewSource()
	source.Create("c", owner)
	unread := subscribe(t, source, owner, 0)
	const head = 10 * maxQueued
	for range head {
		source.Append("c", chat.Became(chat.Thinking, ""))
	}
	if got := nextSeqs(t, unread); len(got) > maxQueued || got[len(got)-1] != head {
		t.Errorf("an unread feed held %d frames, up to %d", len(got), got[len(got)-1])
	}
	if _, err := subscribe(t, source, owner, head-keptFrames-1).Next(t.Context()); !errors.Is(err, chat.ErrCursor) {
		t.Errorf("a cursor below the floor got %v", err)
	}
	if got := nextSeqs(t, subscribe(t, source, owner, head-2)); !slices.Equal(got, []int64{head - 1, head}) {
		t.Errorf("a recent cursor got %v", got)
	}
}

func TestTheSeedAloneDecidesTheLog(t *testing.T) {
	play := func(seed uint64, faults ...Fault) (texts []string) {
		source := NewSource()
		player := NewPlayer(source, "c", owner, Plot{Seed: seed, Turns: 5})
		for _, fault := range faults {
			player.Strike(fault)
		}
		for !player.Progress().Ended {
			player.Step()
		}
		for _, message := range source.logs["c"].state.Messages {
			texts = append(texts, message.Text())
		}
		return texts
	}
	if first := play(1); len(first) != 10 || !slices.Equal(first, play(1, Faults()...)) || slices.Equal(first, play(2)) {
		t.Errorf("seed 1 gave %q, and with faults %q; seed 2 gave %q", first, play(1, Faults()...), play(2))
	}
}

func TestPopulationRunsOnlyWhileWatchedAndKeepsItsSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		population := NewPopulation(1)
		everyone := chat.Filter{Everyone: true, Triage: true, Limit: 50}
		seqsAfter := func(wait time.Duration) (seqs []int64) {
			time.Sleep(wait)
			listing, _ := population.Source.List(t.Context(), operator, everyone)
			for _, c := range listing.Conversations {
				seqs = append(seqs, c.Seq)
			}
			return seqs
		}
		time.Sleep(time.Hour)
		watch := population.Watch(operator, true)
		listing, err := population.List(t.Context(), operator, everyone)
		if err != nil {
			t.Fatal(err)
		}
		for i, need := range []chat.Need{chat.NeedsUnstick, chat.NeedsHuman, chat.NeedsRepair, ""} {
			if c := listing.Conversations[i]; c.Needs != need || time.Since(c.StatusSince) > time.Minute {
				t.Errorf("row %d has needed %q for %s, want %q", i, c.Needs, time.Since(c.StatusSince), need)
			}
		}
		// The odd millisecond falls between two ticks.
		if before, after := seqsAfter(time.Minute+time.Millisecond), seqsAfter(15*time.Minute); slices.Equal(before, after) || len(after) != populationSize {
			t.Errorf("watched, it went from %v to %v", before, after)
		}
		watch.Close()
		if before, after := seqsAfter(time.Second), seqsAfter(time.Hour); !slices.Equal(before, after) {
			t.Errorf("unwatched, it went from %v to %v", before, after)
		}
		if population.created == populationSize {
			t.Error("no conversation made way for another")
		}
	})
}
