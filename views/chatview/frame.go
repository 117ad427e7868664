package chatview

import (
	"cmp"

	"github.com/a-h/templ"

	"glassbox/internal/chat"
	"glassbox/views/ui"
)

// The ids of the fragments around the transcript.
const (
	StatusID    = "status"
	LiveID      = "live"
	ListID      = "conversations"
	OversightID = "oversight"

	titleID       = "title"
	toolsID       = "tools"
	targetID      = "target"
	actionsFormID = "actions"
)

// Frame is what surrounds a transcript and changes with it.
type Frame struct {
	ConversationID string
	Title          string
	LeafID         string
	Busy           bool
	// OfRun says that it is the record of an agent's run, which is stopped and deleted on the run's page.
	OfRun bool
	// ForkSeq tells the page that the tree has changed. Pick and Category are those of the reply at the tip, if one is there.
	ForkSeq        int64
	Pick, Category string
}

// FrameOf describes a branch's frame. The zero branch is a new chat.
func FrameOf(branch chat.Branch) Frame {
	c := branch.Conversation
	if c.ID == "" {
		return Frame{Title: "New chat"}
	}
	frame := Frame{ConversationID: c.ID, Title: Title(c), LeafID: branch.Tip, Busy: c.Busy(), OfRun: c.RunID != "", ForkSeq: c.ForkSeq}
	if tip := branch.Message(branch.Tip); tip != nil {
		frame.Pick, frame.Category = tip.Pick, tip.Category
	}
	return frame
}

// Fragments are the frame's components, by the ids of the elements that they replace.
func (f Frame) Fragments(scope Scope) map[string]templ.Component {
	if scope.Watching {
		return nil
	}
	return map[string]templ.Component{titleID: title(f), toolsID: tools(scope, f), targetID: target(scope, f)}
}

// Title is what to call a conversation.
func Title(c chat.Conversation) string { return cmp.Or(string(c.Title), "Untitled") }

// Status is a conversation's status in words.
type Status struct {
	Status chat.Status
	Words  string
	// Alert says why it needs a person, if it does.
	Alert string
	Tone  ui.Tone
}

// StatusOf words a conversation's status.
func StatusOf(c chat.Conversation) Status {
	status := Status{Status: cmp.Or(c.Status, chat.Waiting), Words: "Waiting for you"}
	switch c.Status {
	case chat.Replying:
		status.Words = "Replying"
	case chat.Thinking:
		status.Words = "Thinking"
		if on := WaitWords(c); on != "" {
			status.Words += ": " + on
		}
	case chat.Waiting:
		switch c.WaitingOn {
		case chat.OnRun:
			status.Words = "Waiting for the run's next step"
		case chat.OnReview:
			status.Words = "Waiting for your review, on the run's page"
		case "":
			if c.RunID != "" {
				status.Words = "No step is running"
			}
		case chat.OnOperator:
			status.Words = "Waiting for " + string(c.HandlerName)
		case chat.OnNobody:
			status.Alert, status.Tone = "Your last message has no reply", ui.Info
		}
	}
	if c.Needs == chat.NeedsUnstick {
		status.Alert, status.Tone = "AI may be stuck", ui.Warning
	}
	return status
}

// WaitWords says what a thinking conversation is waiting on.
func WaitWords(c chat.Conversation) string {
	switch c.WaitingOn {
	case chat.OnFirstToken:
		return "waiting for the first token"
	case chat.OnNextToken:
		return "waiting for the next token"
	case chat.OnReasoning:
		return "reasoning"
	case chat.OnSummary:
		return "summarising earlier messages"
	case chat.OnServers:
		return "getting its tools ready"
	case chat.OnTool:
		return "running " + cmp.Or(c.Tool, "a tool")
	case chat.OnApproval:
		return "waiting for approval to run " + cmp.Or(c.Tool, "a tool")
	case chat.OnRetry:
		return "waiting to retry"
	}
	return ""
}
