package knowledge

import (
	"cmp"
	"sync"
	"time"
)

const (
	// batchSize is the most texts that common embedding servers take by default.
	batchSize = 32
	// batchPatience is the least that a batch is waited for. It is short because the wait holds one of few workers.
	batchPatience = 30 * time.Second
)

// pace finds how many texts each model embeds in the time that it is given, so that a slow one is not taken for a hung one.
type pace struct {
	leastPatience time.Duration

	mu sync.Mutex
	// batches lacks the models that nothing is known of.
	batches map[string]int
}

func newPace() *pace { return &pace{leastPatience: batchPatience, batches: map[string]int{}} }

func (p *pace) batch(model string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.batches[model], batchSize)
}

// missed notes that a model did not embed so many texts in time.
func (p *pace) missed(model string, texts int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.batches[model] = max(texts/4, 1)
}

// spared notes that a model embedded so many texts with most of its time to spare.
func (p *pace) spared(model string, texts int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if batch, known := p.batches[model]; known {
		p.batches[model] = max(batch, min(2*texts, batchSize))
	}
}
