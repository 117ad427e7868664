package conformance

import (
	"fmt"
	"slices"

	"glassbox/internal/chat"
)

// story writes one conversation, and keeps what its log must come to.
type story struct {
	*world
	// id is the source's, and stored the backing's.
	id, stored string
	log        chat.State
}

func (w *world) begin(title string, supervised bool, frames ...chat.Frame) *story {
	s := &story{world: w, stored: w.create(), log: chat.State{Conversation: chat.NewConversation("", "", chat.Now())}}
	s.write(chat.Update(chat.Change{Title: chat.To(chat.Optional(title)), Supervised: chat.To(supervised)}))
	s.write(frames...)
	conversation, err := w.source.Conversation(w.ctx, w.operator, s.stored)
	w.ok(err)
	s.id = conversation.ID
	return s
}

func (s *story) write(frames ...chat.Frame) {
	for _, frame := range frames {
		s.append(s.stored, frame)
		if frame.Seq = s.seq() + 1; frame.Message != nil {
			frame.Message = new(*frame.Message)
			frame.Message.Seq = frame.Seq
		}
		s.log = chat.Apply(s.log, frame)
	}
}

func (s *story) seq() int64 { return s.log.Conversation.Seq }

func (s *story) add(message chat.Message) string {
	message.ID = s.newMessageID()
	s.write(chat.Frame{Type: chat.MessageFrame, Message: &message}, chat.Update(chat.Change{CurrentLeafID: chat.To(chat.Optional(message.ID))}))
	return message.ID
}

func (s *story) ask(parent, text string) string {
	return s.add(chat.Message{ParentID: chat.Optional(parent), Role: chat.User, Outcome: chat.Complete, Parts: []chat.Part{{Kind: chat.TextPart, Text: text}}})
}

// reply starts a reply, and leaves it streaming.
func (s *story) reply(parent string, tokens ...string) string {
	id := s.add(chat.Message{ParentID: chat.Optional(parent), Role: chat.Assistant})
	for _, token := range tokens {
		s.write(chat.Delta(id, token, ""))
	}
	return id
}

func (s *story) end(id string, outcome chat.Outcome) string {
	s.write(chat.Frame{Type: chat.MessageUpdate, MessageID: id, Outcome: outcome, Ending: &chat.Ending{}})
	return id
}

// readAll pages through the messages after a seq, on top of a state.
func (s *story) readAll(state chat.State) chat.State {
	for page := (chat.Changes{Seq: state.Conversation.Seq, More: true}); page.More; state = chat.Cover(state, page) {
		var err error
		page, err = s.source.MessagesAfter(s.ctx, s.operator, s.id, page.Seq)
		s.ok(err)
	}
	return state
}

// describe names messages by their seqs, since a source may spell ids its own way.
func describe(state chat.State) []string {
	seqOf := func(id chat.Optional) int64 {
		if message := state.Message(string(id)); message != nil {
			return message.Seq
		}
		return 0
	}
	c := state.Conversation
	lines := []string{fmt.Sprintf("seq %d %q %s needs %q %+v by %s leaf %d", c.Seq, c.Title, c.Status, c.Needs, c.Concerns, c.Handler, seqOf(c.CurrentLeafID))}
	for _, m := range state.Messages {
		lines = append(lines, fmt.Sprintf("%04d under %d: %s %q %q %s", m.Seq, seqOf(m.ParentID), m.Role, m.Reasoning(), m.Text(), m.Outcome))
	}
	slices.Sort(lines)
	return lines
}

func texts(messages []*chat.Message) (all []string) {
	for _, message := range messages {
		all = append(all, message.Text())
	}
	return all
}
