package about

import (
	"context"
	"sync"
	"time"

	"glassbox/handlers/stream"
	"glassbox/internal/chat"
	"glassbox/internal/demo/simulation"
	"glassbox/internal/paths"
	"glassbox/internal/problem"
	"glassbox/views/aboutview"
	"glassbox/views/chatview"
)

const (
	// Turns is the length of a simulated conversation, which makes about four minutes.
	Turns = 24
	// openingSeq is far enough in for a page to start with some of a reply.
	openingSeq = 40
	// runLinger keeps a run that nobody looks at, for a reader who reconnects or polls.
	runLinger = 5 * time.Second
	// endureFor is the most that a page waits for the gate to come through a fault.
	endureFor = 2*simulation.StallFor + 2*time.Second
)

// errStopped ends a stream, whose page then connects again and so starts a new run.
var errStopped = problem.New(problem.Unavailable, "The simulated conversation has stopped. Load the page again.")

// run is one reader's simulated conversation, with a source and rooms of its own.
type run struct {
	key    runKey
	player *simulation.Player
	rooms  *stream.Rooms
	ticket stream.Ticket
	// seat is in the same room as the reader's streams, and holds its gate open from one to the next.
	seat *stream.Seat
	// opened is the seq after which that gate began to count.
	opened int64

	mu    sync.Mutex
	until time.Time
}

func newRun(key runKey, site paths.Paths, seq int64, renders *stream.Renders) *run {
	source := simulation.NewSource()
	r := &run{key: key, rooms: stream.NewRooms(source, renders), until: time.Now().Add(runLinger), ticket: stream.Ticket{
		Viewer: chat.Viewer{ID: key.readerID, Name: "Simulated user"}, ConversationID: "simulated",
		Scope: chatview.Scope{Paths: site, Watching: true, Source: "simulation"},
	}}
	r.player = simulation.NewPlayer(source, r.ticket.ConversationID, r.ticket.Viewer, simulation.Plot{Seed: key.seed, Turns: Turns, Rest: 1200 * time.Millisecond})
	r.player.SkipTo(max(seq, openingSeq))
	r.opened = r.player.Progress().Head
	var err error
	if r.seat, err = r.rooms.Join(context.Background(), r.ticket); err != nil {
		panic(err) // The conversation was made just above, for this viewer.
	}
	return r
}

func fullPanel(site paths.Paths, seed uint64) aboutview.Panel {
	return aboutview.Panel{Paths: site, Seed: seed, Full: true}
}

// play goes on for as long as someone looks.
func (r *run) play() {
	defer r.seat.Leave()
	for time.Now().Before(r.expiry()) {
		time.Sleep(r.player.Step())
	}
}

func (r *run) expiry() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.until
}

func (r *run) expire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.until = time.Time{}
}

// keep puts the run's end off, unless it has come.
func (r *run) keep() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	alive := time.Now().Before(r.until)
	if alive {
		r.until = time.Now().Add(runLinger)
	}
	return alive
}

// look reports what the gate has done and let through. It keeps the run going.
func (r *run) look() (aboutview.Panel, chat.Branch, error) {
	if !r.keep() {
		return aboutview.Panel{}, chat.Branch{}, errStopped
	}
	branch, counts, err := r.seat.Gated()
	// The log is read second, so that the gate never seems ahead of it.
	return aboutview.Panel{
		Paths: r.ticket.Scope.Paths, Seed: r.key.seed, Conversation: branch.Conversation, Log: r.player.Progress(),
		Opened: r.opened, Tally: aboutview.Tally(counts),
	}, branch, err
}

// endure fires a fault, and waits until the gate is past it.
func (r *run) endure(fault simulation.Fault) {
	before := r.player.Progress().Head
	r.player.Strike(fault)
	for deadline := time.Now().Add(endureFor); time.Now().Before(deadline); time.Sleep(tallyEvery / 4) {
		panel, _, err := r.look()
		if struck := panel.Log.Last.Seq; err != nil || panel.Ended() || struck > before && panel.Conversation.Seq > struck {
			return
		}
	}
}
