package turn

import (
	"sync"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/provider"
)

const flagRetryPause = 250 * time.Millisecond

// pulse derives a reply's status, and whether it is stuck, from what the provider does.
type pulse struct {
	show  func(voice)
	model provider.Model
	// lastOutage is when the database was last away. The stuck clock starts again from then.
	lastOutage func() time.Time
	// flag commits whether the turn is stuck.
	flag func(stuck bool) error
	poke chan struct{}

	mu sync.Mutex
	voice
	// paused holds the stuck clock while the wait is ours and not the model's.
	paused, started, stuck, stopped bool
	lastText, lastProgress          time.Time
	// lastWait is what the model was last doing, for when answer text dries up.
	lastWait chat.Wait
}

func newPulse(show func(voice), model provider.Model, lastOutage func() time.Time, flag func(bool) error) *pulse {
	p := &pulse{
		show: show, model: model, lastOutage: lastOutage, flag: flag, poke: make(chan struct{}, 1),
		voice: voice{status: chat.Thinking, on: chat.OnFirstToken}, paused: true,
	}
	go p.watch()
	return p
}

func (p *pulse) sending() { p.await(chat.OnFirstToken) }

// await starts the clock for a request's first token.
func (p *pulse) await(on chat.Wait) {
	p.update(func() {
		p.paused, p.started, p.lastProgress = false, false, time.Now()
		p.become(chat.Thinking, on)
	})
}

// awaitTool starts the clock for a tool's progress, or holds it for the owner's approval.
func (p *pulse) awaitTool(on chat.Wait, name string) {
	p.update(func() {
		p.paused, p.started, p.lastProgress = on == chat.OnApproval, true, time.Now()
		p.sound(voice{chat.Thinking, on, name})
	})
}

// use takes up the thresholds of the model that is being tried.
func (p *pulse) use(model provider.Model) { p.update(func() { p.model = model }) }

// beat is progress that changes no status.
func (p *pulse) beat() { p.update(func() { p.started, p.lastProgress = true, time.Now() }) }

func (p *pulse) backOff() {
	p.update(func() {
		p.paused = true
		p.become(chat.Thinking, chat.OnRetry)
	})
}

func (p *pulse) pauseFor(wait func()) {
	p.update(func() { p.paused = true })
	wait()
	p.update(func() { p.paused, p.lastProgress = false, time.Now() })
}

// stop guarantees that the pulse writes no more frames.
func (p *pulse) stop() { p.update(func() { p.stopped = true }) }

// progress runs for each token, so it wakes the watcher only when a deadline moves closer.
func (p *pulse) progress(delta llm.Delta) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wake := p.stuck || !p.started
	p.started, p.lastProgress, p.lastWait = true, time.Now(), chat.OnNextToken
	if delta.Text == "" && delta.Reasoning != "" {
		p.lastWait = chat.OnReasoning
	}
	if delta.Text != "" {
		wake = wake || p.status != chat.Replying
		p.lastText = p.lastProgress
		p.become(chat.Replying, "")
	} else if p.status == chat.Thinking {
		p.become(chat.Thinking, p.lastWait)
	}
	if wake {
		p.wake()
	}
}

func (p *pulse) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.wake()
}

func (p *pulse) wake() {
	select {
	case p.poke <- struct{}{}:
	default:
	}
}

func (p *pulse) become(status chat.Status, on chat.Wait) {
	p.sound(voice{status: status, on: on})
}

func (p *pulse) sound(now voice) {
	if now != p.voice {
		p.show(now)
	}
	p.voice = now
}

func (p *pulse) watch() {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	// A flag whose write failed may have been committed all the same.
	flagged, inDoubt := false, false
	for {
		stuck, sleep, stopped := p.check(time.Now())
		if stopped {
			return
		}
		if stuck != flagged || inDoubt {
			if inDoubt = p.flag(stuck) != nil; !inDoubt {
				flagged = stuck
				continue
			}
			// The database is away, and that time is not the model's.
			p.mu.Lock()
			p.lastProgress = time.Now()
			p.mu.Unlock()
			sleep = flagRetryPause
		}
		timer.Reset(sleep)
		select {
		case <-timer.C:
		case <-p.poke:
		}
	}
}

// check makes the changes that the passing of time alone causes, and says when the next is due.
func (p *pulse) check(now time.Time) (stuck bool, sleep time.Duration, stopped bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return false, 0, true
	}
	sleep = time.Hour
	if p.status == chat.Replying {
		if left := chat.ReplyingFor - now.Sub(p.lastText); left > 0 {
			sleep = left
		} else {
			p.become(chat.Thinking, p.lastWait)
		}
	}
	patience := p.model.StuckAfter
	if !p.started {
		patience = p.model.FirstTokenAfter
	}
	if outage := p.lastOutage(); !p.stuck && outage.After(p.lastProgress) {
		p.lastProgress = outage
	}
	left := patience - now.Sub(p.lastProgress)
	if p.stuck = !p.paused && left <= 0; !p.paused && left > 0 {
		sleep = min(sleep, left)
	}
	return p.stuck, sleep, false
}
