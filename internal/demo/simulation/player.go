package simulation

import (
	"sync"
	"time"

	"glassbox/internal/chat"
)

// Player writes one plot into a source. Whoever holds it keeps the time.
type Player struct {
	source *Source
	id     string

	mu       sync.Mutex
	script   *script
	faults   []Fault
	progress Progress
}

// Progress is how far a player has come.
type Progress struct {
	// Head is the seq of the last frame written.
	Head  int64
	Ended bool
	// Last is the latest fault to have struck. Its Seq is zero before the first.
	Last Blow
}

// Blow is a fault that has struck.
type Blow struct {
	Fault Fault
	// Seq is the frame that it struck, and Frames how many were written with it.
	Seq    int64
	Frames int
}

// NewPlayer creates the conversation, as yet empty.
func NewPlayer(source *Source, id string, owner chat.Viewer, plot Plot) *Player {
	source.Create(id, owner)
	return &Player{source: source, id: id, script: newScript(plot)}
}

// Progress reports how far the player has come.
func (p *Player) Progress() Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.progress
}

// Strike aims a fault at the next frame of text. No fault changes what the log holds.
func (p *Player) Strike(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.faults) < maxFaults {
		p.faults = append(p.faults, fault)
	}
}

// SkipTo writes at once until the log has reached a seq, or the plot its end.
func (p *Player) SkipTo(seq int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.progress.Head < seq && !p.script.ended() {
		p.write(p.script.next().frames)
	}
}

// Step writes what comes next, and says how long to wait before the next step.
func (p *Player) Step() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.script.ended() {
		return time.Second
	}
	next := p.script.next()
	// A sound frame between two faults lets each be seen by itself.
	rested := p.progress.Head >= p.progress.Last.Seq+int64(p.progress.Last.Frames)
	if len(p.faults) > 0 && rested && len(next.frames) == 1 && next.frames[0].OutputOnly() {
		fault := p.faults[0]
		for fault == Burst && len(next.frames) < BurstSize && !p.script.ended() {
			next.frames = append(next.frames, p.script.next().frames...)
		}
		p.source.Strike(p.id, fault)
		p.faults, p.progress.Last = p.faults[1:], Blow{Fault: fault, Seq: p.progress.Head + 1, Frames: len(next.frames)}
	}
	p.write(next.frames)
	return next.pause
}

func (p *Player) write(frames []chat.Frame) {
	p.source.Append(p.id, frames...)
	p.progress.Head += int64(len(frames))
	p.progress.Ended = p.script.ended()
}
