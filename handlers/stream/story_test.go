package stream_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/demo/simulation"
)

const conversationID = "c1"

var owner = chat.Viewer{ID: "owner"}

type simulated = *simulation.Source

func newSource() simulated {
	source := simulation.NewSource()
	source.Create(conversationID, owner)
	return source
}

// story writes a random branching conversation, with random faults in its delivery.
type story struct {
	source  simulated
	random  *rand.Rand
	replies []*chat.Message
	open    *chat.Message
}

// The code has no language: the highlighter starts a clock of its own, which a synctest bubble would trap.
var tokens = []string{"word ", "**bold** ", "*half", " more* ", "\n\n", "\n- item", "\n```\n", "x := 1\n", "```\n", "\n| a | b |\n|---|---|\n", "| 1 | 2 |\n", "<b>", "\r"}

func (s *story) step() {
	if faults := simulation.Faults(); s.random.IntN(5) == 0 {
		s.source.Strike(conversationID, faults[s.random.IntN(len(faults))])
	}
	switch roll := s.random.IntN(40); {
	case s.open == nil && roll < 8 && len(s.replies) > 0:
		s.source.Append(conversationID, leaf(s.replies[s.random.IntN(len(s.replies))].ID))
	case s.open == nil:
		s.startTurn(roll)
	case roll < 3:
		s.end()
	case roll < 4:
		s.source.Prune(conversationID)
	case roll < 6:
		s.source.Append(conversationID, chat.Became([]chat.Status{chat.Thinking, chat.Replying}[roll%2], ""))
	case roll < 7:
		s.source.Append(conversationID, chat.Frame{Type: chat.MessageUpdate, MessageID: s.open.ID, Retry: &chat.Retry{Attempt: 1, Reason: "Busy."}})
	case roll < 10:
		s.source.Append(conversationID, chat.Delta(s.open.ID, "", "hm "))
	default:
		s.source.Append(conversationID, chat.Delta(s.open.ID, tokens[s.random.IntN(len(tokens))], ""))
	}
	time.Sleep(time.Duration(s.random.IntN(3)*s.random.IntN(40)) * time.Millisecond)
}

// startTurn appends all at once, as a turn's transaction does: no reader sees a message before it is on the branch.
func (s *story) startTurn(roll int) {
	var frames []chat.Frame
	var parent chat.Optional
	var earlier *chat.Message
	if len(s.replies) > 0 && roll < 36 {
		earlier = s.replies[s.random.IntN(len(s.replies))]
		parent = chat.Optional(earlier.ID)
	}
	if earlier != nil && roll < 16 {
		parent = earlier.ParentID
	} else {
		question := &chat.Message{ID: fmt.Sprint("q", len(s.replies)), ParentID: parent, Role: chat.User, Outcome: chat.Complete,
			Parts: []chat.Part{{Kind: chat.TextPart, Text: "Why?"}}}
		frames = append(frames, chat.Frame{Type: chat.MessageFrame, Message: question})
		parent = chat.Optional(question.ID)
	}
	s.open = &chat.Message{ID: fmt.Sprint("r", len(s.replies)), ParentID: parent, Role: chat.Assistant}
	s.open.Compared = len(frames) > 0 && roll%3 == 0
	s.replies = append(s.replies, s.open)
	frames = append(frames, chat.Frame{Type: chat.MessageFrame, Message: s.open})
	if s.open.Compared {
		rival := &chat.Message{ID: s.open.ID + "b", ParentID: parent, Role: chat.Assistant, Outcome: chat.Complete, Details: chat.Details{Compared: true}}
		s.replies, frames = append(s.replies, rival), append(frames, chat.Frame{Type: chat.MessageFrame, Message: rival})
	}
	frames = append(frames, chat.Became(chat.Thinking, chat.OnFirstToken), leaf(s.open.ID))
	s.source.Append(conversationID, frames...)
}

func leaf(id string) chat.Frame {
	return chat.Update(chat.Change{CurrentLeafID: chat.To(chat.Optional(id))})
}

func (s *story) end() {
	if s.open != nil {
		outcome := []chat.Outcome{chat.Complete, chat.Stopped}[s.random.IntN(2)]
		s.source.Append(conversationID, chat.Frame{Type: chat.MessageUpdate, MessageID: s.open.ID, Outcome: outcome, Ending: &chat.Ending{}}, chat.Became(chat.Waiting, ""))
		s.open = nil
	}
}

// tell plays a whole story, and waits until every fault has run its course.
func tell(source simulated, seed uint64) {
	s := story{source: source, random: rand.New(rand.NewPCG(seed, 1))}
	for range 150 {
		s.step()
	}
	s.end()
	time.Sleep(4 * simulation.StallFor)
}
