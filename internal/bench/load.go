package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"glassbox/internal/scripted"
)

const vocabulary = "the of and a to in is that it for reply model token stream server commit page text database , ."

// load is a number of replies that are all asked for at once.
type load struct {
	replies, tokens, perSecond int
	// markdown replaces plain words.
	markdown bool
}

func standardLoad() load { return load{replies: 200, tokens: 600, perSecond: 50} }

func (l load) String() string {
	return fmt.Sprintf("%d replies at once, of %d tokens at %d a second", l.replies, l.tokens, l.perSecond)
}

func (l load) interval() time.Duration { return time.Second / time.Duration(l.perSecond) }

// chatFunc sends a message, and calls receive with each piece of the answer as soon as it is read.
type chatFunc func(ctx context.Context, message string, receive func(text string)) error

// trial is one playing of a load. It is both the provider's script and the clients, so one clock times both ends.
type trial struct {
	load
	start   time.Time
	replies []*reply
	titles  atomic.Int64
}

type reply struct {
	tokens []string
	// written holds when the provider wrote each token, as time since the trial's start.
	written []atomic.Int64
	// held, if set, marks the tokens that are not timed.
	held []bool

	text      strings.Builder
	read      []time.Duration // when each token had arrived whole
	readBytes int             // the length of those tokens
	err       error
}

func newTrial(l load) *trial {
	t := &trial{load: l, start: time.Now()}
	words, random := strings.Fields(vocabulary), rand.New(rand.NewPCG(1, 1))
	for range l.replies {
		r := &reply{written: make([]atomic.Int64, l.tokens), read: make([]time.Duration, 0, l.tokens)}
		if l.markdown {
			r.tokens = markdownTokens(random, l.tokens)
		} else {
			for r.tokens = []string{"The"}; len(r.tokens) < l.tokens; {
				r.tokens = append(r.tokens, " "+words[random.IntN(len(words))])
			}
		}
		t.replies = append(t.replies, r)
	}
	return t
}

// script answers a message that holds a reply's number. Each reply keeps a phase of its own and each token
// strays from the beat: tokens in lockstep would share wake-ups and commits as real ones never do.
func (t *trial) script(request scripted.Request) scripted.Reply {
	if request.IsTitle() {
		t.titles.Add(1)
		return scripted.Say("A benchmark conversation")
	}
	number, err := strconv.Atoi(request.Last())
	if err != nil || number < 0 || number >= len(t.replies) {
		return scripted.Fail(400, "bad_request", "The message is not a reply's number.")
	}
	r, random := t.replies[number], rand.New(rand.NewPCG(2, uint64(number)))
	within := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	first := time.Now().Add(10*t.interval() + within(10*t.interval()))
	// Steps made ahead would slow this process's collector, whose pauses count as the server's delay.
	tokens := scripted.Repeat(len(r.tokens), func(i int) []scripted.Step {
		return []scripted.Step{
			scripted.PauseUntil(first.Add(time.Duration(i)*t.interval() + within(t.interval()/2))),
			scripted.Call(func() { r.written[i].Store(int64(time.Since(t.start))) }),
			scripted.Text(r.tokens[i]),
		}
	})
	return scripted.Stream(tokens, scripted.Finish("stop"), scripted.Usage(10, len(r.tokens)))
}

// play asks for every reply, and returns when all have ended.
func (t *trial) play(ctx context.Context, chat chatFunc) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(t.tokens)*t.interval()+time.Minute)
	defer cancel()
	var clients sync.WaitGroup
	for number, r := range t.replies {
		clients.Go(func() {
			r.err = chat(ctx, strconv.Itoa(number), func(text string) { r.receive(text, time.Since(t.start)) })
		})
	}
	clients.Wait()
	var failures []error
	for _, r := range t.replies {
		if r.err != nil {
			failures = append(failures, r.err)
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("%d of %d replies failed, among them: %w", len(failures), len(t.replies), errors.Join(failures[:min(len(failures), 3)]...))
	}
	return nil
}

// receive takes text that may hold several tokens, or part of one.
func (r *reply) receive(text string, now time.Duration) {
	r.text.WriteString(text)
	for len(r.read) < len(r.tokens) && r.readBytes+len(r.tokens[len(r.read)]) <= r.text.Len() {
		r.readBytes += len(r.tokens[len(r.read)])
		r.read = append(r.read, now)
	}
}

func (r *reply) sent() string { return strings.Join(r.tokens, "") }

// damaged counts the replies that did not arrive exactly as they were sent.
func (t *trial) damaged() (count int) {
	for _, r := range t.replies {
		if r.text.String() != r.sent() {
			count++
		}
	}
	return count
}

// overlapping counts the replies that had begun to arrive before any had ended.
func (t *trial) overlapping() (count int) {
	firstEnd := time.Since(t.start)
	for _, r := range t.replies {
		if len(r.read) > 0 {
			firstEnd = min(firstEnd, r.read[len(r.read)-1])
		}
	}
	for _, r := range t.replies {
		if len(r.read) > 0 && r.read[0] <= firstEnd {
			count++
		}
	}
	return count
}

// latencies returns every token's time from the provider's write to the client's read.
func (t *trial) latencies() []time.Duration {
	var all []time.Duration
	for _, r := range t.replies {
		for i, read := range r.read {
			if r.held == nil || !r.held[i] {
				all = append(all, read-time.Duration(r.written[i].Load()))
			}
		}
	}
	return all
}
