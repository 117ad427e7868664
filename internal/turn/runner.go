// Package turn runs the AI's turns: it stores the request, calls the gateway and writes the frames.
package turn

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"glassbox/db/chatdb"
	"glassbox/db/workspacedb"
	"glassbox/internal/gateway"
	"glassbox/internal/live"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
)

const (
	// windDown is how long cancelled turns get to record their ending at shutdown.
	windDown        = 3 * time.Second
	startingAtOnce  = 3
	endingAtOnce    = 2
	titlesPerSecond = 50
)

// ErrShutdown ends a turn as interrupted.
var ErrShutdown = errors.New("the server is shutting down")

// Runner starts and stops turns. A turn belongs to it, not to the request that asked.
type Runner struct {
	store     *chatdb.Store
	hub       *live.Hub
	writer    *live.Writer
	catalog   *gateway.Catalog
	gateway   *gateway.Gateway
	workspace *workspacedb.Store
	box       *tools.Box
	log       *slog.Logger

	// working ends when turns must stop calling providers, and recording when they must give up altogether.
	working, recording context.Context
	stopWork           context.CancelCauseFunc
	stopRecording      context.CancelFunc
	busy               sync.WaitGroup

	// When hundreds of replies start or end together, these keep that work from delaying the others' tokens.
	starting, ending turnstile
	titles           *rate.Limiter

	// draining ends when Drain begins.
	draining   context.Context
	beginDrain context.CancelFunc

	mu      sync.Mutex
	running map[string]*held
	// outageAt is when the database was last seen to be away, or to refuse upkeep.
	outageAt time.Time
}

// NewRunner makes a runner.
func NewRunner(store *chatdb.Store, hub *live.Hub, writer *live.Writer, catalog *gateway.Catalog, gw *gateway.Gateway,
	settings *workspacedb.Store, box *tools.Box, log *slog.Logger) *Runner {
	r := &Runner{store: store, hub: hub, writer: writer, catalog: catalog, gateway: gw, workspace: settings, box: box, log: log, running: map[string]*held{}}
	r.starting, r.ending, r.titles = make(turnstile, startingAtOnce), make(turnstile, endingAtOnce), rate.NewLimiter(titlesPerSecond, 1)
	r.working, r.stopWork = context.WithCancelCause(context.Background())
	r.recording, r.stopRecording = context.WithCancel(context.Background())
	r.draining, r.beginDrain = context.WithCancel(context.Background())
	return r
}

// Drain refuses new turns and gives running ones until grace is over. The rest end as interrupted.
func (r *Runner) Drain(grace time.Duration) {
	r.mu.Lock()
	r.beginDrain()
	r.mu.Unlock()
	defer time.AfterFunc(grace, func() { r.stopWork(ErrShutdown) }).Stop()
	defer time.AfterFunc(grace+windDown, r.stopRecording).Stop()
	idle := make(chan struct{})
	go func() {
		r.busy.Wait()
		close(idle)
	}()
	select {
	case <-idle:
	case <-r.recording.Done():
	}
}

// Running counts the turns that this process holds.
func (r *Runner) Running() int { return len(r.heldTurns()) }

// Draining reports whether the server has been told to stop.
func (r *Runner) Draining() bool { return r.draining.Err() != nil }

// admit counts a turn as under way. The caller marks busy as done when it is over.
func (r *Runner) admit() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Draining() {
		return problem.New(problem.Unavailable, "Glassbox is restarting. Try again in a moment.")
	}
	r.busy.Add(1)
	return nil
}

// publish shows a transaction's frames to viewers, if it committed, and passes its error on.
func (r *Runner) publish(commit chatdb.Commit, err error) error {
	if err == nil && !commit.Forgot {
		r.hub.Publish(commit.Conversation.OwnerID, commit.Frames)
	} else if err == nil || commit.Conversation.ID != "" && problem.Is(err, problem.Unavailable) {
		// The frames are below the floor, or their commit is in doubt: the log knows.
		r.hub.Hint(chatdb.Hint{ConversationID: commit.Conversation.ID, OwnerID: commit.Conversation.OwnerID})
	}
	return err
}
