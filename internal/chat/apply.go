package chat

import "slices"

// State is a conversation with some or all of its messages.
type State struct {
	Conversation Conversation
	Messages     []*Message
}

// Message finds a message by id, or returns nil.
func (s State) Message(id string) *Message {
	if i := s.index(id); i >= 0 {
		return s.Messages[i]
	}
	return nil
}

// index searches from the end, where the messages that change are.
func (s State) index(id string) int {
	for i, message := range slices.Backward(s.Messages) {
		if message.ID == id {
			return i
		}
	}
	return -1
}

// Apply returns the state after the frames, which must follow it in order. The state it was given
// reads as before, but only one goroutine at a time may apply frames to it. An update of a message
// that the state doesn't hold only moves the seq.
func Apply(state State, frames ...Frame) State {
	state.Messages = slices.Clone(state.Messages)
	for i := range frames {
		frame := &frames[i]
		state.Conversation.Seq = frame.Seq
		switch {
		case frame.Message != nil:
			state.Conversation = state.Conversation.grown(frame.Message, frame.At)
			state.put(frame.Message)
		case frame.Type == MessageUpdate:
			if at := state.index(frame.MessageID); at >= 0 {
				state.Messages[at] = state.Messages[at].updated(frame)
			}
		case frame.Change != nil:
			state.Conversation = state.Conversation.changed(frame.Change, frame.At)
		}
	}
	return state
}

// Cover returns the state after changes, whose whole messages stand in for the frames that made them.
func Cover(state State, changes Changes) State {
	state.Conversation = changes.Conversation
	state.Messages = slices.DeleteFunc(slices.Clone(state.Messages), func(m *Message) bool {
		return slices.Contains(changes.Deleted, m.ID)
	})
	for _, message := range changes.Messages {
		state.put(message)
	}
	return state
}

func (s *State) put(message *Message) {
	if i := s.index(message.ID); i >= 0 {
		// A foreign source's message has only the depth that its place on the branch gave it.
		depth := s.Messages[i].Depth
		s.Messages[i] = message.detached()
		s.Messages[i].Depth = depth
	} else {
		s.Messages = append(s.Messages, message.detached())
	}
}

// detached is a copy that another goroutine's state can grow.
func (m *Message) detached() *Message {
	own := *m
	own.Parts = nil
	for _, part := range m.Parts {
		part.spare = nil
		own.Parts = append(own.Parts, part)
	}
	return &own
}

func (m *Message) updated(frame *Frame) *Message {
	next := *m
	next.Seq = frame.Seq
	if frame.TextDelta != "" || frame.ReasoningDelta != "" {
		next.Parts = slices.Clone(m.Parts)
		next.extend(ReasoningPart, frame.ReasoningDelta)
		next.extend(TextPart, frame.TextDelta)
		if next.FirstTokenAt.IsZero() {
			next.FirstTokenAt = frame.At
		}
	}
	if frame.Part != nil {
		next.Parts = append(slices.Clip(next.Parts), *frame.Part)
	}
	if frame.CallState != nil {
		next.advance(frame.CallState)
	}
	if failover := frame.Failover; failover != nil {
		next.Failovers = append(slices.Clip(m.Failovers), *failover)
		next.Provider, next.Model, next.Why = failover.ToProvider, failover.ToModel, failover.Why
	}
	if frame.Sent != nil {
		next.Sent = frame.Sent
	}
	if frame.Summary != nil {
		next.Summary = frame.Summary
	}
	if frame.Recalled != nil {
		next.Recalled = append(slices.Clip(m.Recalled), *frame.Recalled)
	}
	if frame.Retry != nil {
		next.Retries = append(slices.Clip(m.Retries), *frame.Retry)
	}
	if frame.Ending != nil {
		next.Ending = *frame.Ending
	}
	if frame.Outcome != "" {
		next.Outcome, next.EndedAt = frame.Outcome, frame.At
	}
	return &next
}

// extend keeps one part of each kind for each step, reasoning first, even where a model interleaves them.
// A step begins after the last part that is not prose.
func (m *Message) extend(kind PartKind, text string) {
	if text == "" {
		return
	}
	step := len(m.Parts)
	for step > 0 && m.Parts[step-1].Prose() {
		step--
	}
	i := step + slices.IndexFunc(m.Parts[step:], func(part Part) bool { return part.Kind == kind })
	if i < step {
		if i = len(m.Parts); kind == ReasoningPart {
			i = step
		}
		m.Parts = slices.Insert(m.Parts, i, Part{Kind: kind})
	}
	m.Parts[i] = m.Parts[i].extended(text)
}
