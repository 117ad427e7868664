package stream_test

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"glassbox/handlers/stream"
	"glassbox/internal/chat"
)

func readAll(t *testing.T, source simulated) chat.State {
	var state chat.State
	for changes := (chat.Changes{More: true}); changes.More; state = chat.Cover(state, changes) {
		var err error
		if changes, err = source.MessagesAfter(context.Background(), owner, conversationID, changes.Seq); err != nil {
			t.Error(err)
		}
	}
	return state
}

func describe(state chat.State) string {
	slices.SortFunc(state.Messages, func(a, b *chat.Message) int { return strings.Compare(a.ID, b.ID) })
	text, _ := json.Marshal(state)
	return string(text)
}

func TestViewerEndsEqualToTheLogWhateverDeliveryDoes(t *testing.T) {
	var total stream.Counts
	for seed := range uint64(150) {
		synctest.Test(t, func(t *testing.T) {
			source, random := newSource(), rand.New(rand.NewPCG(seed, 2))
			watching, stop := context.WithCancel(t.Context())
			state := readAll(t, source)
			follow := func() {
				ctx, hangUp := context.WithTimeout(watching, time.Duration(random.IntN(4000))*time.Millisecond)
				defer hangUp()
				gate, err := stream.OpenGate(ctx, source, owner, conversationID, state.Conversation.Seq)
				if err != nil {
					t.Error(err)
					return
				}
				defer gate.Close()
				for step, err := gate.Next(ctx); err == nil; step, err = gate.Next(ctx) {
					before := state.Conversation.Seq
					switch {
					case step.Reset:
						state = readAll(t, source)
						gate.SkipTo(state.Conversation.Seq)
					case step.Cover != nil:
						state = chat.Cover(state, *step.Cover)
					default:
						for i, frame := range step.Frames {
							if frame.Seq != before+int64(i)+1 {
								t.Errorf("seed %d: frame %d came after %d", seed, frame.Seq, before+int64(i))
							}
						}
						state = chat.Apply(state, step.Frames...)
					}
					if state.Conversation.Seq <= before || state.Conversation.Seq < step.Seq {
						t.Errorf("seed %d: the cursor went from %d to %d on a step to %d", seed, before, state.Conversation.Seq, step.Seq)
					}
				}
				counts := gate.Counts()
				total = stream.Counts{Passed: total.Passed + counts.Passed, Dropped: total.Dropped + counts.Dropped,
					Backfilled: total.Backfilled + counts.Backfilled, Resets: total.Resets + counts.Resets}
			}
			go func() {
				for watching.Err() == nil {
					follow()
					time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
				}
			}()
			tell(source, seed)
			stop()
			time.Sleep(time.Second)
			synctest.Wait()
			if got, want := describe(state), describe(readAll(t, source)); got != want {
				t.Errorf("seed %d: the viewer holds\n%s\nand the log\n%s", seed, got, want)
			}
		})
	}
	if min(total.Passed, total.Dropped, total.Backfilled, total.Resets) == 0 {
		t.Errorf("the stories did not reach every path of the gate: %+v", total)
	}
}

func TestNoLineBreakInDataStartsAField(t *testing.T) {
	got := string(stream.AppendEvent(nil, "patch", 7, []byte("a\rid: 9\r\n\nb")))
	if want := "event: patch\nid: 7\ndata: a\ndata: id: 9\ndata: \ndata: b\n\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
