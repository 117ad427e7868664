package stream_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"glassbox/handlers/stream"
	"glassbox/internal/chat"
	"glassbox/views/markdown"
)

func newRooms(source simulated) *stream.Rooms {
	return stream.NewRooms(source, stream.NewRenders(markdown.New()))
}

func (p *page) join(rooms *stream.Rooms, source simulated) *stream.Seat {
	seat, err := rooms.Join(context.Background(), stream.Ticket{Viewer: owner, ConversationID: conversationID, View: wholePage, After: p.cursor})
	if err != nil {
		p.t.Error(err)
	}
	return seat
}

// follow reads until ctx ends, taking a pause before each read.
func (p *page) follow(ctx context.Context, seat *stream.Seat, pause time.Duration) {
	defer seat.Leave()
	for {
		select {
		case <-ctx.Done():
			return
		case <-seat.Ready():
			time.Sleep(pause)
			events, err := seat.Take()
			if err != nil {
				p.t.Error(err)
			}
			p.receive(events)
		}
	}
}

func closeRooms(stop func()) {
	stop()
	time.Sleep(time.Minute)
	synctest.Wait()
}

func TestPagesEndEqualToAFreshRender(t *testing.T) {
	for seed := range uint64(25) {
		synctest.Test(t, func(t *testing.T) {
			source := newSource()
			rooms := newRooms(source)
			watching, stop := context.WithCancel(t.Context())
			pages := make([]*page, 3)
			for i := range pages {
				go func() {
					random := rand.New(rand.NewPCG(seed, uint64(i)))
					some := func(limit int) time.Duration { return time.Duration(random.IntN(limit)) * time.Millisecond }
					time.Sleep(some(1 + 1500*i))
					pages[i] = loadPage(t, source)
					for watching.Err() == nil {
						ctx, hangUp := context.WithTimeout(watching, some(4000))
						pages[i].follow(ctx, pages[i].join(rooms, source), some(1+150*i))
						hangUp()
						time.Sleep(some(600))
					}
				}()
			}
			tell(source, seed)
			closeRooms(stop)
			for i, page := range pages {
				if got, want := page.shown(), loadPage(t, source).shown(); got != want {
					t.Fatalf("seed %d: page %d shows\n%s\nand a fresh one\n%s", seed, i, got, want)
				}
			}
		})
	}
}

func startReply(source simulated) {
	source.Append(conversationID, chat.Frame{Type: chat.MessageFrame, Message: &chat.Message{ID: "r", Role: chat.Assistant}},
		chat.Update(chat.Change{CurrentLeafID: chat.To(chat.Optional("r"))}), chat.Became(chat.Replying, ""))
}

func TestBurstIsOneSwapAndStatusFlipsDoNotStrobe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := newSource()
		startReply(source)
		page := loadPage(t, source)
		ctx, stop := context.WithCancel(t.Context())
		defer closeRooms(stop)
		go page.follow(ctx, page.join(newRooms(source), source), 0)
		swaps := func(frames int, apart time.Duration, frame func(int) chat.Frame) int {
			synctest.Wait()
			before := page.patches
			for i := range frames {
				source.Append(conversationID, frame(i))
				time.Sleep(apart)
			}
			time.Sleep(time.Second)
			synctest.Wait()
			return page.patches - before
		}
		token := func(int) chat.Frame { return chat.Delta("r", "word ", "") }
		if got := swaps(200, 100*time.Microsecond, token); got != 1 {
			t.Errorf("a burst of 200 frames made %d swaps", got)
		}
		if got := swaps(80, 12500*time.Microsecond, token); got > 30 || got < 22 {
			t.Errorf("a second of tokens made %d swaps", got)
		}
		if got := swaps(200, 5*time.Millisecond, token); got > 19 || got < 15 {
			t.Errorf("a second of tokens too fast to read made %d swaps", got)
		}
		flip := func(i int) chat.Frame { return chat.Became([]chat.Status{chat.Replying, chat.Thinking}[i%2], "") }
		if got := swaps(20, 50*time.Millisecond, flip); got > 3 {
			t.Errorf("a second of status flips made %d swaps", got)
		}
		if !bytes.Contains([]byte(page.shown()), []byte("Thinking")) {
			t.Error("the last status did not win")
		}
	})
}

func TestViewersShareOneRenderAndASlowOneCatchesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := newSource()
		startReply(source)
		rooms, slow := newRooms(source), loadPage(t, source)
		seats := []*stream.Seat{slow.join(rooms, source), slow.join(rooms, source)}
		defer closeRooms(func() { seats[0].Leave(); seats[1].Leave() })
		take := func(seat *stream.Seat) []byte {
			events, err := seat.Take()
			if err != nil {
				t.Fatal(err)
			}
			return events
		}
		slow.receive(take(seats[0]))
		take(seats[1])
		source.Append(conversationID, chat.Delta("r", "Hello. ", ""))
		time.Sleep(time.Second)
		first, second := take(seats[0]), take(seats[1])
		if &first[0] != &second[0] {
			t.Error("two viewers were sent separate renders")
		}
		slow.receive(first)

		for range 100 {
			source.Append(conversationID, chat.Delta("r", string(bytes.Repeat([]byte("word "), 1000))+"\n\n", ""))
			time.Sleep(time.Second)
		}
		before := slow.patches
		if slow.receive(take(seats[0])); slow.patches != before+1 {
			t.Errorf("a viewer who fell behind got %d events instead of one catch-up", slow.patches-before)
		}
		if got := bytes.Count([]byte(slow.shown()), []byte("word")); got != 100_000 {
			t.Errorf("the catch-up holds %d words", got)
		}
	})
}
