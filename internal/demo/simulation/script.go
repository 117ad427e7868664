package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/chat"
)

const (
	tokenLetters = 4
	tokenPause   = 80 * time.Millisecond
	// troubleFor is how long a conversation needs a person before it gets over that by itself.
	troubleFor = 40 * time.Second
)

// Plot decides every frame of a conversation, so that any process can play the same one.
type Plot struct {
	Seed  uint64
	Turns int
	// Rest is the time between a reply and the next question.
	Rest       time.Duration
	Supervised bool
	// Trouble, if set, befalls every other turn.
	Trouble chat.Need
}

// beat is frames that are committed together, and the time until the next.
type beat struct {
	frames []chat.Frame
	pause  time.Duration
}

// script writes a plot out, a turn at a time.
type script struct {
	plot   Plot
	random *rand.Rand
	order  []int
	turn   int
	leaf   chat.Optional
	beats  []beat
}

func newScript(plot Plot) *script {
	random := rand.New(rand.NewPCG(plot.Seed, 0))
	return &script{plot: plot, random: random, order: random.Perm(len(exchanges()))}
}

func (s *script) ended() bool { return len(s.beats) == 0 && s.turn == s.plot.Turns }

// next must not be called once the script has ended.
func (s *script) next() beat {
	if len(s.beats) == 0 {
		s.writeTurn()
	}
	next := s.beats[0]
	s.beats = s.beats[1:]
	return next
}

func (s *script) add(pause time.Duration, frames ...chat.Frame) {
	s.beats = append(s.beats, beat{frames, pause})
}

func (s *script) writeTurn() {
	said := exchanges()[s.order[s.turn%len(s.order)]]
	var trouble chat.Need
	if s.turn%2 == 0 {
		trouble = s.plot.Trouble
	}
	s.turn++
	reply := s.ask(said.question)
	tokens := slices.Collect(slices.Chunk([]rune(said.answer), tokenLetters))
	for i, token := range tokens {
		frames := []chat.Frame{chat.Delta(reply, string(token), "")}
		switch halfway := i == len(tokens)/2; {
		case i == 0:
			frames = append(frames, chat.Became(chat.Replying, ""))
		case halfway && trouble == chat.NeedsRepair:
			s.fail(reply)
			return
		case halfway && trouble == chat.NeedsUnstick:
			s.hang()
			frames = append(frames, chat.Concerned(chat.Concerns{}), chat.Became(chat.Replying, ""))
		}
		s.add(tokenPause/2+time.Duration(s.random.Int64N(int64(tokenPause))), frames...)
	}
	s.add(s.plot.Rest, end(reply, chat.Complete, nil), chat.Became(chat.Waiting, ""))
	if trouble == chat.NeedsHuman {
		s.add(troubleFor, chat.Concerned(chat.Concerns{Asked: true}))
	}
}

// ask opens a turn, and returns the id of its reply.
func (s *script) ask(text string) string {
	question := &chat.Message{
		ID: fmt.Sprint("q", s.turn), ParentID: s.leaf, Role: chat.User, Outcome: chat.Complete, Parts: []chat.Part{{Kind: chat.TextPart, Text: text}},
	}
	reply := &chat.Message{ID: fmt.Sprint("r", s.turn), ParentID: chat.Optional(question.ID), Role: chat.Assistant}
	s.leaf = chat.Optional(reply.ID)
	change := chat.Change{
		CurrentLeafID: chat.To(s.leaf), Concerns: chat.To(chat.Concerns{}), Needs: chat.To(chat.Need("")), ErrorCode: chat.To(chat.Optional("")),
	}
	if s.turn == 1 {
		change.Title, change.Model, change.Supervised = chat.To(chat.Optional(text)), chat.To(chat.Optional("simulation/script")), chat.To(s.plot.Supervised)
	}
	s.add(700*time.Millisecond, chat.Frame{Type: chat.MessageFrame, Message: question}, chat.Frame{Type: chat.MessageFrame, Message: reply},
		chat.Update(change), chat.Became(chat.Thinking, chat.OnFirstToken))
	return reply.ID
}

func (s *script) hang() {
	s.add(chat.ReplyingFor)
	s.add(8*time.Second, chat.Became(chat.Thinking, chat.OnNextToken))
	s.add(troubleFor, chat.Concerned(chat.Concerns{Stuck: true}))
}

func (s *script) fail(reply string) {
	failure := &chat.Failure{Code: "simulated", Message: "The script has this reply fail."}
	s.add(troubleFor, end(reply, chat.Errored, failure), chat.Became(chat.Waiting, ""),
		chat.Update(chat.Change{ErrorCode: chat.To(chat.Optional(failure.Code))}), chat.Concerned(chat.Concerns{Failed: true}))
}

func end(reply string, outcome chat.Outcome, failure *chat.Failure) chat.Frame {
	return chat.Frame{Type: chat.MessageUpdate, MessageID: reply, Outcome: outcome, Ending: &chat.Ending{Cost: new(decimal.Zero), Error: failure}}
}
