package chat

import "time"

// FrameType is the kind of change that a frame makes.
type FrameType string

// The types of frame.
const (
	MessageFrame      FrameType = "message"
	MessageUpdate     FrameType = "message_update"
	StatusFrame       FrameType = "ai_status"
	ConversationFrame FrameType = "conversation_update"
)

// Frame is one entry of a conversation's log. The log gives it its Seq, ConversationID and At.
type Frame struct {
	Seq            int64     `json:"seq,omitempty"`
	Type           FrameType `json:"type"`
	ConversationID string    `json:"conversation_id,omitempty"`
	At             time.Time `json:"at,omitzero"`

	Message *Message `json:"message,omitempty"`

	MessageID      string   `json:"message_id,omitempty"`
	TextDelta      string   `json:"text_delta,omitempty"`
	ReasoningDelta string   `json:"reasoning_delta,omitempty"`
	Sent           *Sent    `json:"sent,omitempty"`
	Summary        *Summary `json:"summary,omitempty"`
	// Recalled comes ahead of the output that cites it.
	Recalled *Source `json:"recalled,omitempty"`
	// Part is added to the reply, whole. Output after it starts new parts.
	Part      *Part      `json:"part,omitempty"`
	CallState *CallState `json:"call_state,omitempty"`
	Failover  *Failover  `json:"failover,omitempty"`
	Retry     *Retry     `json:"retry,omitempty"`
	Outcome   Outcome    `json:"outcome,omitempty"`
	Ending    *Ending    `json:"ending,omitempty"`

	*Change
	// Deleted says that the whole conversation is gone. No frame follows it.
	Deleted bool `json:"deleted,omitempty"`
}

// Now is the time for a frame, at a precision that storage keeps.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Delta makes a frame that adds output to a reply.
func Delta(messageID, text, reasoning string) Frame {
	return Frame{Type: MessageUpdate, MessageID: messageID, TextDelta: Clean(text), ReasoningDelta: Clean(reasoning)}
}

// Became makes a frame that moves a conversation to another status.
func Became(status Status, on Wait) Frame {
	return Frame{Type: StatusFrame, Change: &Change{Status: To(status), WaitingOn: To(on)}}
}

// Update makes a frame that sets fields of a conversation.
func Update(change Change) Frame {
	return Frame{Type: ConversationFrame, Change: &change}
}

// Concerned makes a frame that sets the concerns, and the need that follows from them.
func Concerned(concerns Concerns) Frame {
	return Update(Change{Concerns: To(concerns), Needs: To(concerns.Need())})
}

// OutputOnly reports whether the frame does nothing but add output to a reply.
func (f *Frame) OutputOnly() bool {
	return f.Type == MessageUpdate && f.Part == nil && f.CallState == nil && f.Failover == nil && f.Sent == nil && f.Summary == nil &&
		f.Recalled == nil && f.Retry == nil && f.Outcome == ""
}

// Reshapes reports whether the frame can change which messages make up a branch.
func (f *Frame) Reshapes() bool {
	return f.Type == MessageFrame || f.Change != nil && f.CurrentLeafID.Set
}
