// Package aboutview renders the About page: the system map, and a simulated conversation to break.
package aboutview

import (
	"fmt"
	"strconv"

	"github.com/a-h/templ"

	"glassbox/internal/chat"
	"glassbox/internal/demo/simulation"
	"glassbox/internal/paths"
	"glassbox/views/chatview"
)

// The ids of the fragments that the stream replaces.
const (
	faultsID = "faults"
	tallyID  = "tally"
	effectID = "effect"
)

// About is the whole page.
type About struct {
	Viewer chat.Viewer
	// Live are real conversations that are running or need a person, as the viewer sees them.
	Live     []chat.Conversation
	Panel    Panel
	Messages []chatview.Message
}

// Panel is all that surrounds the simulated transcript and changes with it.
type Panel struct {
	Paths paths.Paths
	Seed  uint64
	// Full says that the server is playing too many conversations to play this one.
	Full bool
	// Conversation is as the gate has let it through, and Log as it was written.
	Conversation chat.Conversation
	Log          simulation.Progress
	// Opened is the seq after which the gate began its Tally.
	Opened int64
	Tally  Tally
}

// Tally is a gate's counts.
type Tally struct {
	Passed, Dropped, Backfilled, Resets int64
}

// Fragments are the panel's components with the ids of the elements that they replace.
func (p Panel) Fragments(add func(id string, component templ.Component)) {
	add(faultsID, faults(p))
	add(tallyID, tally(p))
	add(effectID, effect(p))
	add(chatview.StatusID, chatview.StatusLine(p.status()))
}

// Ended reports whether the last frame has come through the gate.
func (p Panel) Ended() bool { return p.Log.Ended && p.Conversation.Seq == p.Log.Head }

func (p Panel) seed() string { return strconv.FormatUint(p.Seed, 10) }

func (p Panel) seq() string { return number(p.Conversation.Seq) }

func (p Panel) anotherURL() string {
	return p.Paths.To("/about", "seed", strconv.FormatUint(p.Seed+1, 10)) + "#simulation"
}

func (p Panel) status() chatview.Status {
	if p.Ended() {
		return chatview.Status{Status: chat.Waiting, Words: "Ended"}
	}
	return chatview.Status{Status: p.Conversation.Status, Words: statusWord(p.Conversation.Status)}
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

func statusWord(status chat.Status) string {
	switch status {
	case chat.Thinking:
		return "Thinking"
	case chat.Replying:
		return "Replying"
	}
	return "Waiting"
}

func (a About) title(c chat.Conversation) string {
	if !a.Viewer.Reads(c) {
		return "Private conversation"
	}
	return chatview.Title(c)
}

// faultWords name a fault's button and say what it will do.
func faultWords(fault simulation.Fault) (label, hint string) {
	switch fault {
	case simulation.Drop:
		return "Drop", "Lose a frame"
	case simulation.Double:
		return "Double", "Send a frame twice"
	case simulation.Reorder:
		return "Reorder", "Swap two frames"
	case simulation.Burst:
		return "Burst", fmt.Sprintf("Send %d frames at once", simulation.BurstSize)
	}
	return "Stall", fmt.Sprintf("Send nothing for %.0f seconds", simulation.StallFor.Seconds())
}

// blowWords say what a fault did, and how the gate meets that.
func blowWords(blow simulation.Blow) (did, answer string) {
	switch blow.Fault {
	case simulation.Drop:
		return fmt.Sprintf("Frame %d was lost.", blow.Seq), "The gate sees the jump, drops what came early, and backfills the gap from the log."
	case simulation.Double:
		return fmt.Sprintf("Frame %d was sent twice.", blow.Seq), "The gate passes the first and drops the second, so no text is repeated."
	case simulation.Reorder:
		return fmt.Sprintf("Frame %d was sent after frame %d.", blow.Seq, blow.Seq+1), "The gate drops the early one, passes the late one, and backfills what it dropped."
	case simulation.Burst:
		return fmt.Sprintf("%d frames were sent at once, from frame %d.", blow.Frames, blow.Seq), "The gate passes them all, and the page takes them in one swap."
	}
	return fmt.Sprintf("Delivery stalled at frame %d.", blow.Seq), "The log runs ahead while the gate waits. Then all that was held passes, in order."
}
