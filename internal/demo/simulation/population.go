package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"glassbox/internal/chat"
)

const (
	populationSize = 12
	populationTick = 40 * time.Millisecond
	// populationLinger bridges the gaps between the visits of a page that polls or is reloaded.
	populationLinger = 5 * time.Second
	// faultOdds is the number of steps for each fault in delivery.
	faultOdds = 150
)

// Population is a source of a dozen seeded conversations, some in trouble and some private, whose
// delivery goes wrong now and then. Its time passes only while it is being listed or watched.
type Population struct {
	*Source

	// Guarded by the source's lock.
	listedAt time.Time
	// stoppedAt is zero while it runs.
	stoppedAt time.Time

	// Only the goroutine that runs it touches these.
	random  *rand.Rand
	members [populationSize]member
	created int
}

type member struct {
	*Player
	wait time.Duration
}

// NewPopulation makes a population that is already under way.
func NewPopulation(seed uint64) *Population {
	p := &Population{Source: NewSource(), random: rand.New(rand.NewPCG(seed, 1)), stoppedAt: time.Now()}
	for i := range p.members {
		p.members[i] = p.newMember(i)
		p.advance(i, p.between(20*time.Second, 35*time.Second))
	}
	return p
}

// List reads a page of conversations, and sets them going.
func (p *Population) List(ctx context.Context, viewer chat.Viewer, filter chat.Filter) (chat.Listing, error) {
	p.mu.Lock()
	if p.listedAt = time.Now(); !p.stoppedAt.IsZero() {
		// The time for which it stood still is no time in a status.
		for _, l := range p.logs {
			c := &l.state.Conversation
			c.StatusSince = c.StatusSince.Add(time.Since(p.stoppedAt))
		}
		p.stoppedAt = time.Time{}
		go p.run()
	}
	p.mu.Unlock()
	return p.Source.List(ctx, viewer, filter)
}

func (p *Population) run() {
	for p.watched() {
		time.Sleep(populationTick)
		for i := range p.members {
			p.advance(i, populationTick)
		}
	}
}

func (p *Population) watched() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.watches) == 0 && time.Since(p.listedAt) >= populationLinger {
		p.stoppedAt = time.Now()
	}
	return p.stoppedAt.IsZero()
}

// advance lets time pass for one member. A conversation that has ended makes way for a new one.
func (p *Population) advance(i int, elapsed time.Duration) {
	m := &p.members[i]
	for m.wait -= elapsed; m.wait <= 0; m.wait += m.Step() {
		if m.Progress().Ended {
			p.Delete(m.id)
			*m = p.newMember(i)
		}
		if faults := Faults(); p.random.IntN(faultOdds) == 0 {
			// Struck at the source, a burst holds frames back without hurrying the plot.
			p.Strike(m.id, faults[p.random.IntN(len(faults))])
		}
	}
}

func (p *Population) newMember(i int) member {
	plot := Plot{Seed: p.random.Uint64(), Turns: 16 + p.random.IntN(16), Rest: p.between(2*time.Second, 15*time.Second), Supervised: i%4 != 3}
	if troubles := []chat.Need{chat.NeedsUnstick, chat.NeedsHuman, chat.NeedsRepair}; i < len(troubles) {
		plot.Trouble, plot.Rest = troubles[i], 5*time.Second
	}
	p.created++
	owner := chat.Viewer{ID: fmt.Sprint("simulated-user-", i+1), Name: fmt.Sprint("Simulated user ", i+1)}
	return member{Player: NewPlayer(p.Source, fmt.Sprint("simulated-", p.created), owner, plot)}
}

func (p *Population) between(least, most time.Duration) time.Duration {
	return least + time.Duration(p.random.Int64N(int64(most-least)))
}
