package conformance

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"glassbox/handlers/stream"
	"glassbox/internal/chat"
	"glassbox/internal/demo/simulation"
	"glassbox/internal/problem"
)

// follower folds a gate's steps into a state, as a room does.
type follower struct {
	*story
	gate  *stream.Gate
	state chat.State
}

func (s *story) follow(state chat.State) *follower {
	gate, err := stream.OpenGate(s.ctx, s.source, s.operator, s.id, state.Conversation.Seq)
	s.ok(err)
	s.t.Cleanup(gate.Close)
	return &follower{story: s, gate: gate, state: state}
}

func (f *follower) step() error {
	step, err := f.gate.Next(f.ctx)
	switch {
	case step.Reset:
		f.state = f.readAll(chat.State{})
		f.gate.SkipTo(f.state.Conversation.Seq)
	case step.Cover != nil:
		f.state = chat.Cover(f.state, *step.Cover)
	default:
		f.state = chat.Apply(f.state, step.Frames...)
	}
	return err
}

func (f *follower) catchUp() {
	f.t.Helper()
	for f.state.Conversation.Seq != f.seq() {
		f.ok(f.step())
	}
	f.equal("the viewer's state", describe(f.state), describe(f.log))
}

func TestFramesReplayFromACursorAndThenComeLive(t *testing.T) {
	inEveryWorld(t, func(w *world) {
		s := w.begin("Title", true)
		question := s.ask("", "Why?")
		before := s.readAll(chat.State{})
		reply := s.reply(question, "Be")
		f := s.follow(before)
		f.catchUp()
		s.write(chat.Delta(reply, "cause", "hm"), chat.Became(chat.Replying, ""), chat.Concerned(chat.Concerns{Asked: true}))
		s.end(reply, chat.Complete)
		f.catchUp()
		w.equal("the gate's counts", f.gate.Counts(), stream.Counts{Passed: s.seq() - before.Conversation.Seq})
	})
}

func TestViewerEndsEqualToTheLogWhateverDeliveryDoes(t *testing.T) {
	inEveryWorld(t, func(w *world) {
		s, random := w.begin("Title", true), rand.New(rand.NewPCG(3, 1))
		f := s.follow(s.readAll(chat.State{}))
		faults := []simulation.Fault{simulation.Drop, simulation.Double, simulation.Reorder}
		sometimesStrike := func() {
			if roll := random.IntN(3 * len(faults)); roll < len(faults) {
				w.strike(s.stored, faults[roll])
			}
		}
		parents := []string{""}
		for turn := range 6 {
			sometimesStrike()
			reply := s.reply(s.ask(parents[random.IntN(len(parents))], fmt.Sprint("Question ", turn)))
			for token := range 10 {
				sometimesStrike()
				s.write(chat.Delta(reply, fmt.Sprint(token, " "), ""))
				if token == 4 {
					s.write(chat.Became(chat.Replying, ""))
					f.catchUp()
				}
			}
			parents = append(parents, s.end(reply, chat.Complete))
			s.write(chat.Became(chat.Waiting, ""))
		}
		f.catchUp()
		// No later frame gives these away.
		reply := s.reply(parents[1])
		for _, fault := range faults {
			f.catchUp()
			w.strike(s.stored, fault)
			s.write(chat.Delta(reply, string(fault), ""))
		}
		f.catchUp()
	})
}

func TestCursorFromTheFutureResets(t *testing.T) {
	inEveryWorld(t, func(w *world) {
		s := w.begin("Title", true)
		reply := s.reply("", "One")
		f := s.follow(chat.State{Conversation: chat.Conversation{Seq: 999}})
		f.catchUp()
		s.write(chat.Delta(reply, " two", ""))
		f.catchUp()
		w.equal("resets", f.gate.Counts().Resets, int64(1))
	})
}

func TestOpenFeedEndsWithSupervision(t *testing.T) {
	inEveryWorld(t, func(w *world) {
		s := w.begin("Title", true)
		f := s.follow(s.readAll(chat.State{}))
		reply := s.reply("", "Open")
		f.catchUp()
		w.strike(s.stored, simulation.Drop)
		s.write(chat.Update(chat.Change{Supervised: chat.To(false)}), chat.Delta(reply, " secret", ""))
		err := f.step()
		for err == nil {
			err = f.step()
		}
		w.refused("the feed's end", err, problem.Forbidden)
		w.equal("what got out", texts(f.state.Messages), []string{"Open"})
	})
}
