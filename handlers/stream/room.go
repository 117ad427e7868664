package stream

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/views/chatview"
)

const (
	// renderDelay gathers frames into one swap. It is just long enough for a second commit of 200 replies.
	renderDelay = 31 * time.Millisecond
	// renderSpacing keeps a page under 30 events a second.
	renderSpacing = 35 * time.Millisecond
	// Each byte of output delays the next render, which slows only text that comes at over 500 bytes a second.
	// Nobody reads that as it comes, and a browser's cost is in the number of swaps, not their size.
	spacingPerByte = 2 * time.Millisecond
	mostSpacing    = 62 * time.Millisecond
	// StatusDwell is the least time that a status stays on show.
	StatusDwell = 500 * time.Millisecond
)

// room renders one view of a conversation once, for everyone who has it open.
type room struct {
	source ConversationSource
	key    roomKey
	// ready closes when the first snapshot has been read, or has failed.
	ready  chan struct{}
	cancel context.CancelFunc

	mu     sync.Mutex
	err    error
	seats  map[*Seat]struct{}
	gate   *Gate
	latest chat.Branch
	// reshaped and reset say what happened since the last render.
	reshaped, reset bool
	screen          *screen
	timer           *time.Timer
	// due is when the next render comes, and rested the earliest that it may.
	due, rested time.Time
	// outputBytes have come since the last render.
	outputBytes int
	frame       chatview.Frame
	status      chatview.Status
	statusAt    time.Time
	// statusHeld says that a change of status is waiting out the dwell.
	statusHeld bool
}

// run follows the conversation until ctx ends or it can no longer be read.
func (r *room) run(ctx context.Context, renders *Renders) {
	defer r.contain()
	gate, err := r.open(ctx, renders)
	if err != nil {
		r.fail(err)
		return
	}
	defer gate.Close()
	for err == nil {
		var step Step
		if step, err = gate.Next(ctx); err == nil {
			err = r.take(ctx, gate, step)
		}
	}
	r.fail(err)
}

func (r *room) open(ctx context.Context, renders *Renders) (gate *Gate, err error) {
	defer close(r.ready)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest, r.err = r.snapshot(ctx); r.err != nil {
		return nil, r.err
	}
	if gate, r.err = OpenGate(ctx, r.source, r.key.reader, r.key.id, r.latest.Conversation.Seq); r.err != nil {
		return nil, r.err
	}
	r.gate, r.screen = gate, newScreen(r.key.scope, renders, r.latest)
	r.frame, r.status = chatview.FrameOf(r.latest), chatview.StatusOf(r.latest.Conversation)
	return gate, nil
}

// snapshot falls back on the current branch once the message that the view names has been deleted.
func (r *room) snapshot(ctx context.Context) (chat.Branch, error) {
	branch, err := r.source.Snapshot(ctx, r.key.reader, r.key.id, r.key.view)
	if problem.Is(err, problem.NotFound) && r.key.view.Focus() != "" {
		return r.source.Snapshot(ctx, r.key.reader, r.key.id, chat.View{Limit: r.key.view.Limit})
	}
	return branch, err
}

// take folds a step into the latest state. Which messages make up the branch is the source's to say.
func (r *room) take(ctx context.Context, gate *Gate, step Step) error {
	next := r.latest // Only this goroutine writes it.
	reshapes := step.Reset
	if step.Cover != nil {
		next.State = chat.Cover(next.State, *step.Cover)
		reshapes = len(step.Cover.Deleted) > 0 || len(next.Messages) != len(r.latest.Messages) ||
			next.Conversation.CurrentLeafID != r.latest.Conversation.CurrentLeafID
	} else if reshapes = reshapes || slices.ContainsFunc(step.Frames, func(f chat.Frame) bool { return f.Reshapes() }); !reshapes {
		next.State = chat.Apply(next.State, step.Frames...)
	}
	if reshapes {
		var err error
		if next, err = r.snapshot(ctx); err != nil {
			return err
		}
		gate.SkipTo(next.Conversation.Seq)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest, r.reshaped, r.reset = next, r.reshaped || reshapes, r.reset || step.Reset
	for i := range step.Frames {
		r.outputBytes += len(step.Frames[i].TextDelta) + len(step.Frames[i].ReasoningDelta)
	}
	r.renderIn(renderDelay)
	return nil
}

// renderIn makes sure that a render comes no later than after wait, or as soon after that as the spacing allows.
func (r *room) renderIn(wait time.Duration) {
	wait = max(wait, time.Until(r.rested))
	due := time.Now().Add(wait)
	if !r.due.IsZero() && r.due.Before(due) {
		return
	}
	if r.due = due; r.timer == nil {
		r.timer = time.AfterFunc(wait, r.render)
	} else {
		r.timer.Reset(wait)
	}
}

func (r *room) render() {
	defer r.contain()
	r.mu.Lock()
	defer r.mu.Unlock()
	spacing := min(mostSpacing, max(renderSpacing, time.Duration(r.outputBytes)*spacingPerByte))
	r.due, r.rested, r.outputBytes = time.Time{}, time.Now().Add(spacing), 0
	var patch Patch
	defer patch.recycle()
	if r.reset {
		r.screen = newScreen(r.screen.scope, r.screen.renders, r.latest)
		for seat := range r.seats {
			seat.cursor, seat.behind, seat.reset = -1, true, true
		}
	} else {
		r.screen.advance(&patch, r.latest, r.reshaped)
	}
	r.reshaped, r.reset = false, false
	if frame := chatview.FrameOf(r.latest); frame != r.frame {
		r.frame = frame
		r.addFrame(&patch)
	}
	r.addStatus(&patch)
	html, err := patch.Bytes()
	if err != nil {
		panic(err)
	}
	var event []byte
	if len(html) > 0 {
		event = patchEvent(r.latest.Conversation.Seq, html)
		r.screen.renders.events.Add(1)
	}
	for seat := range r.seats {
		seat.offer(event, r.latest.Conversation.Seq)
	}
}

func (r *room) addFrame(patch *Patch) {
	for id, component := range r.frame.Fragments(r.screen.scope) {
		patch.Replace(id, component)
	}
}

// addStatus shows the latest status, once the one before it has had its time.
func (r *room) addStatus(patch *Patch) {
	status := chatview.StatusOf(r.latest.Conversation)
	if status == r.status && !r.statusHeld {
		return
	}
	wait := StatusDwell - time.Since(r.statusAt)
	if r.statusHeld = wait > 0; r.statusHeld {
		r.renderIn(wait)
		return
	}
	r.status, r.statusAt = status, time.Now()
	r.showStatus(patch, status)
}

// showStatus leaves watchers out. Theirs comes with the list, which they get of private conversations too.
func (r *room) showStatus(patch *Patch, status chatview.Status) {
	if !r.key.scope.Watching {
		patch.Replace(chatview.StatusID, chatview.StatusLine(status))
	}
}

// contain keeps a fault in one room from ending the process.
func (r *room) contain() {
	if cause := recover(); cause != nil {
		r.fail(fmt.Errorf("render conversation %s: %v", r.key.id, cause))
	}
}

func (r *room) fail(err error) {
	r.cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = err
	}
	for seat := range r.seats {
		seat.signal()
	}
}
