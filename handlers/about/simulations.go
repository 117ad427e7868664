package about

import (
	"context"
	"strconv"
	"sync"

	"glassbox/db"
	"glassbox/handlers/stream"
	"glassbox/internal/demo/simulation"
	"glassbox/internal/paths"
)

const (
	maxRuns = 128
	// maxRunsEach is how many one reader has. Another ends the one that they saw longest ago.
	maxRunsEach = 8
	// noticeFault has a reader, a seed and a fault as its subjects.
	noticeFault = "fault"
)

// Simulations are the simulated conversations that this process is playing. None has to be found
// again: its seed and its reader's cursor are all that it takes to go on with it anywhere.
type Simulations struct {
	db      *db.DB
	renders *stream.Renders

	mu   sync.Mutex
	runs map[runKey]*run
}

type runKey struct {
	readerID string
	seed     uint64
}

// NewSimulations makes an empty set.
func NewSimulations(database *db.DB, renders *stream.Renders) *Simulations {
	return &Simulations{db: database, renders: renders, runs: map[runKey]*run{}}
}

// open finds or starts a run whose log has reached a seq. It returns nil if too many are playing.
func (s *Simulations) open(key runKey, site paths.Paths, seq int64) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.runs[key]; r != nil && r.keep() {
		r.player.SkipTo(seq)
		return r
	}
	if s.makeRoom(key.readerID); len(s.runs) >= maxRuns {
		return nil
	}
	r := newRun(key, site, seq, s.renders)
	s.runs[key] = r
	go func() {
		r.play()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.runs[key] == r {
			delete(s.runs, key)
		}
	}()
	return r
}

func (s *Simulations) makeRoom(readerID string) {
	var oldest *run
	var own int
	for key, r := range s.runs {
		if key.readerID != readerID {
			continue
		}
		if own++; oldest == nil || r.expiry().Before(oldest.expiry()) {
			oldest = r
		}
	}
	if own >= maxRunsEach {
		oldest.expire()
		delete(s.runs, oldest.key)
	}
}

// fire tells every process, since any may hold the reader's stream.
func (s *Simulations) fire(ctx context.Context, key runKey, fault simulation.Fault) error {
	return db.Notify(ctx, s.db, faultNotice(key, fault))
}

func faultNotice(key runKey, fault simulation.Fault) db.Notice {
	return db.Notice{Kind: noticeFault, Subjects: []string{key.readerID, strconv.FormatUint(key.seed, 10), string(fault)}}
}

// Notice fires a fault that was asked of any process, if this one plays its conversation.
func (s *Simulations) Notice(notice db.Notice) {
	if notice.Kind != noticeFault || len(notice.Subjects) != 3 {
		return
	}
	seed, err := parseSeed(notice.Subjects[1])
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.runs[runKey{notice.Subjects[0], seed}]; r != nil && err == nil {
		r.player.Strike(simulation.Fault(notice.Subjects[2]))
	}
}
