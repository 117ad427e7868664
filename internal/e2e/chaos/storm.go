package chaos

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"
)

const (
	// MinFaults leaves room in a round for one fault of each kind.
	MinFaults = 40
	// faultsPerRound is the least that a round of a long run holds.
	faultsPerRound = 100
	// flowing is how lately someone must have seen a token for replies to count as streaming.
	flowing = 250 * time.Millisecond
)

// storm deals faults in rounds. A round deals any kind at either process. Then it freezes one past its
// leases and goes gently on the other, which is the only time that a process has the calm to sweep.
type storm struct {
	ctx      context.Context
	t        *testing.T
	random   *rand.Rand
	cluster  *cluster
	provider *provider
	load     *load

	// dealt counts the faults that landed while replies streamed, by kind.
	dealt map[string]int
}

func newStorm(ctx context.Context, t *testing.T, seed uint64, cluster *cluster, provider *provider, load *load) *storm {
	s := &storm{ctx: ctx, t: t, random: rand.New(rand.NewPCG(seed, 0)), cluster: cluster, provider: provider, load: load, dealt: map[string]int{}}
	t.Cleanup(s.mend)
	return s
}

// rage gives up once a fault has found nothing to land on for a whole minute, since the service is then down.
func (s *storm) rage(faults int, progress func(int)) {
	defer s.mend()
	rounds := max(1, faults/faultsPerRound)
	for round := range rounds {
		through := faults * (round + 1) / rounds
		if !s.round(through - faults*round/rounds) {
			return
		}
		if progress != nil {
			progress(through)
		}
	}
}

func (s *storm) round(faults int) bool {
	gentle := faults / 4
	for _, kind := range s.deck(faults - gentle - 1) {
		if !s.deal(kind, s.cluster.nodes[s.random.IntN(2)]) {
			return false
		}
		sleep(s.ctx, time.Duration(s.random.IntN(120))*time.Millisecond)
	}
	s.mend()
	frozen := s.random.IntN(2)
	if !s.deal(longFreeze, s.cluster.nodes[frozen]) {
		return false
	}
	began := time.Now()
	for i := range gentle {
		if !s.deal(s.draw(true), s.cluster.nodes[1-frozen]) {
			return false
		}
		sleep(s.ctx, time.Until(began.Add(pastLease*time.Duration(i+1)/time.Duration(gentle))))
	}
	return true
}

// deck holds every kind at least once.
func (s *storm) deck(size int) []kind {
	deck := append([]kind{}, kinds...)
	for len(deck) < size {
		deck = append(deck, s.draw(false))
	}
	s.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

func (s *storm) draw(gentle bool) kind {
	var urn []kind
	for _, kind := range kinds {
		for range kind.weight {
			if kind.gentle || !gentle {
				urn = append(urn, kind)
			}
		}
	}
	return urn[s.random.IntN(len(urn))]
}

// deal waits until the process is streaming a reply and tokens are reaching people.
func (s *storm) deal(kind kind, n *node) (landed bool) {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	if !kind.gentle {
		n.mend()
	}
	// A generator of its own keeps the schedule the same however many numbers this fault draws.
	b := blow{storm: s, ctx: ctx, node: n, random: rand.New(rand.NewPCG(s.random.Uint64(), 0))}
	streaming := func() bool { return n.streaming.Load() > 0 && s.load.sinceToken() < flowing }
	if !await(ctx, 10*time.Millisecond, streaming) || !kind.deal(b) {
		s.t.Logf("%q found nothing to land on", kind.name)
		return false
	}
	s.dealt[kind.name]++
	return true
}

func (s *storm) mend() {
	for _, n := range s.cluster.nodes {
		n.mend()
	}
}
