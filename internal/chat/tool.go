package chat

import (
	"cmp"
	"slices"
	"time"
)

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID string `json:"id"`
	// Name is what the model calls the tool, and Label what a person does, if that differs.
	Name  string `json:"name"`
	Label string `json:"label,omitempty"`
	// Key identifies the tool across turns, if it is one that Glassbox runs.
	Key string `json:"key,omitempty"`
	// Arguments are JSON text, or whatever an imported call had.
	Arguments string `json:"arguments"`
	// State is how far it has got. It is nil for a call that Glassbox has not taken up.
	State *CallState `json:"state,omitempty"`
}

// Title is what to call the tool.
func (c *ToolCall) Title() string { return cmp.Or(c.Label, c.Name) }

// Phase is what a call without a result is doing.
type Phase string

// The phases.
const (
	// Asking waits for the owner's decision, and Decided for the turn to act on it.
	Asking  Phase = "asking"
	Decided Phase = "decided"
	Running Phase = "running"
)

// CallState is how far a call has got.
type CallState struct {
	CallID string `json:"call_id"`
	Phase  Phase  `json:"phase"`
	// StartedAt is when it began to run, and Progress the tool's latest word on that.
	StartedAt time.Time `json:"started_at,omitzero"`
	Progress  string    `json:"progress,omitempty"`
	// Permission is the id of the request that it asked by, if it did. That counts as denied at Deadline.
	Permission string    `json:"permission_id,omitempty"`
	Deadline   time.Time `json:"deadline,omitzero"`
	// Warned says that the deadline is near, and Again that it asks because an earlier call of the tool was cut off.
	Warned bool `json:"warned,omitempty"`
	Again  bool `json:"again,omitempty"`
}

// Decision is the answer to a permission request.
type Decision string

// The decisions. Expired is the one that nobody made.
const (
	AllowOnce           Decision = "once"
	AllowInConversation Decision = "conversation"
	Deny                Decision = "deny"
	Expired             Decision = "expired"
)

// Permission is a request to run a call.
type Permission struct {
	ID             string `json:"id"`
	ConversationID string `json:"conversation_id"`
	MessageID      string `json:"message_id"`
	CallID         string `json:"call_id"`
	// Tool identifies the tool across turns.
	Tool     string    `json:"tool"`
	Again    bool      `json:"again"`
	Deadline time.Time `json:"deadline"`
	// Decision is empty while it waits.
	Decision Decision `json:"decision"`
}

// Frame shows the request, or its having been decided, on its call.
func (p Permission) Frame(warned bool) Frame {
	state := &CallState{CallID: p.CallID, Phase: Asking, Permission: p.ID, Deadline: p.Deadline, Warned: warned, Again: p.Again}
	if p.Decision != "" {
		state.Phase = Decided
	}
	return Frame{Type: MessageUpdate, MessageID: p.MessageID, CallState: state}
}

// ToolStatus is how a call ended.
type ToolStatus string

// The statuses of a call.
const (
	ToolOK     ToolStatus = "ok"
	ToolFailed ToolStatus = "error"
	ToolDenied ToolStatus = "denied"
)

// ToolResult is how a call went.
type ToolResult struct {
	CallID     string     `json:"call_id"`
	Status     ToolStatus `json:"status"`
	DurationMS int64      `json:"duration_ms"`
	// Sources are the passages in its text, if it was a search of knowledge bases.
	Sources []Source `json:"sources,omitempty"`
}

// ResultOf finds the part that answers a call.
func (m *Message) ResultOf(callID string) (Part, bool) {
	for _, part := range m.Parts {
		if part.Result != nil && part.Result.CallID == callID {
			return part, true
		}
	}
	return Part{}, false
}

// Calls are the message's tool calls, in order.
func (m *Message) Calls() (calls []*ToolCall) {
	for _, part := range m.Parts {
		if part.Call != nil {
			calls = append(calls, part.Call)
		}
	}
	return calls
}

func (m *Message) advance(state *CallState) {
	m.Parts = slices.Clone(m.Parts)
	for i, part := range m.Parts {
		if part.Call != nil && part.Call.ID == state.CallID {
			call := *part.Call
			call.State, m.Parts[i].Call = state, &call
		}
	}
}
