package chaos

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"glassbox/internal/chat"
)

const (
	people = 8
	// catchingUp is how many conversations' viewers come back at once at the end.
	catchingUp = 8
)

// load is people who chat without pause, and the viewers of their conversations.
type load struct {
	site *site
	// floods hands the next person to send a message the time for which their viewers stall.
	floods chan time.Duration

	ctx context.Context
	end context.CancelFunc
	// talking ends when people should start no more turns.
	talking    context.Context
	endTalking context.CancelFunc
	talkers    sync.WaitGroup

	lastToken, prompts, silences atomic.Int64

	mu        sync.Mutex
	people    []*person
	audiences []*audience
}

func startLoad(t *testing.T, seed uint64, cluster *cluster) *load {
	l := &load{site: signIn(t, cluster), floods: make(chan time.Duration)}
	l.ctx, l.end = context.WithCancel(t.Context())
	l.talking, l.endTalking = context.WithCancel(l.ctx)
	for i := range people {
		l.people = append(l.people, &person{load: l, client: l.site.client(seed*people + uint64(i)), turns: i})
	}
	for _, p := range l.people {
		l.talkers.Go(p.talk)
	}
	return l
}

func (l *load) sinceToken() time.Duration { return time.Since(time.Unix(0, l.lastToken.Load())) }

// busyWires are those of everyone who sends or watches a reply just now.
func (l *load) busyWires() (wires []*wire) {
	for _, p := range l.people {
		if a := p.listening.Load(); a != nil {
			wires = append(append(wires, &p.client.wire), a.wires()...)
		}
	}
	return wires
}

// finish lets people see their turns out.
func (l *load) finish() {
	l.endTalking()
	defer time.AfterFunc(patience, func() {
		l.site.surprise("a request was still unanswered %s after the last fault", patience)
		l.end()
	}).Stop()
	l.talkers.Wait()
}

// catchUp waits for every viewer to reach the end of its log. Those who are still connected must get there unprompted.
func (l *load) catchUp(ctx context.Context, logs []*Log) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var all sync.WaitGroup
	places := make(chan struct{}, catchingUp)
	for _, a := range l.audiences {
		i := slices.IndexFunc(logs, func(log *Log) bool { return log.ID == a.id })
		if i < 0 {
			continue
		}
		// Later frames may change nothing that a page shows.
		var lastEnding int64
		for _, frame := range logs[i].Frames {
			if frame.Type == chat.MessageUpdate && frame.Outcome != "" {
				lastEnding = frame.Seq
			}
		}
		places <- struct{}{}
		all.Go(func() {
			defer func() { <-places }()
			caughtUp := func() bool { return a.reached(logs[i].Head, lastEnding) }
			if !caughtUp() {
				a.attend(l.ctx)
				await(ctx, 20*time.Millisecond, caughtUp)
			}
			a.leave()
		})
	}
	all.Wait()
}

// close adds what everyone saw to a record.
func (l *load) close(record *Record) {
	l.end()
	for _, a := range l.audiences {
		a.leave()
		record.Feeds = append(record.Feeds, a.events.Feed, a.socket.Feed)
		record.Pages = append(record.Pages, a.tab.Page)
	}
	for _, p := range l.people {
		record.Sends = append(record.Sends, p.sends...)
	}
	record.Surprises = l.site.surprises
}

// audience is one viewer of each kind, on one conversation.
type audience struct {
	id             string
	events, socket *feedViewer
	tab            *tab

	mu sync.Mutex
	// hangUp is nil while they are away.
	hangUp  context.CancelFunc
	viewers sync.WaitGroup
}

func (l *load) gather(id string, seed uint64) *audience {
	a := &audience{
		id:     id,
		events: &feedViewer{client: l.site.client(seed), Feed: Feed{Conversation: id, Transport: overSSE}},
		socket: &feedViewer{client: l.site.client(seed + 1), Feed: Feed{Conversation: id, Transport: overWebSocket}},
		tab:    &tab{client: l.site.client(seed + 2), Page: Page{Conversation: id}},
	}
	a.attend(l.ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.audiences = append(l.audiences, a)
	return a
}

// dismiss sends an audience away after a while, as if their tabs were hidden. They keep their cursors.
func (l *load) dismiss(a *audience, after time.Duration) {
	l.talkers.Go(func() {
		if sleep(l.talking, after) {
			a.leave()
		}
	})
}

func (a *audience) attend(ctx context.Context) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.hangUp != nil {
		return
	}
	ctx, a.hangUp = context.WithCancel(ctx)
	for _, connect := range []func(context.Context){a.events.readEvents, a.socket.readSocket, a.tab.read} {
		a.viewers.Go(func() {
			for connect(ctx); sleep(ctx, retryPause); {
				connect(ctx)
			}
		})
	}
}

func (a *audience) leave() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.hangUp != nil {
		a.hangUp()
		a.viewers.Wait()
		a.hangUp = nil
	}
}

func (a *audience) wires() []*wire {
	return []*wire{&a.events.client.wire, &a.socket.client.wire, &a.tab.client.wire}
}

func (a *audience) reached(head, lastEnding int64) bool {
	return a.events.cursor.Load() >= head && a.socket.cursor.Load() >= head && a.tab.cursor.Load() >= lastEnding
}
