// Package chat holds conversations, their message trees, and the frames that change them. It is pure.
package chat

import (
	"cmp"
	"slices"
	"time"

	"github.com/shopspring/decimal"
)

// Status is what the AI of a conversation is doing.
type Status string

// The statuses.
const (
	// Thinking means that work is under way and no answer text is flowing.
	Thinking Status = "thinking"
	// Replying means that answer text arrived within ReplyingFor.
	Replying Status = "replying"
	// Waiting means idle.
	Waiting Status = "waiting"
)

// ReplyingFor is how long after its last answer text a conversation still counts as replying.
const ReplyingFor = 2 * time.Second

// Wait is what a conversation is waiting on.
type Wait string

// The waits.
const (
	OnFirstToken Wait = "first_token"
	OnReasoning  Wait = "reasoning"
	OnNextToken  Wait = "next_token"
	OnRetry      Wait = "retry"
	OnSummary    Wait = "summary"
	OnTool       Wait = "tool"
	OnServers    Wait = "tool_servers"
	OnApproval   Wait = "approval"
	// OnOperator and OnNobody are an idle conversation's: a person has taken over and owes an answer, or has handed back without one.
	OnOperator Wait = "operator"
	OnNobody   Wait = "nobody"
	// OnRun and OnReview are those of an agent run's idle conversation: the run is queued or between steps, or it waits at a gate.
	OnRun    Wait = "run"
	OnReview Wait = "review"
)

// Need is why a conversation needs a person. It is empty, and null in JSON, when it doesn't.
type Need string

// The needs, most pressing first.
const (
	NeedsApproval Need = "approval"
	NeedsUnstick  Need = "stuck"
	NeedsHuman    Need = "asked"
	NeedsRepair   Need = "failed"
)

// Needs lists the needs, most pressing first.
func Needs() []Need { return []Need{NeedsApproval, NeedsUnstick, NeedsHuman, NeedsRepair} }

// MarshalJSON writes no need as null.
func (n Need) MarshalJSON() ([]byte, error) { return nullIfEmpty(string(n)) }

// Concerns are all the reasons that hold, so that when one clears the next shows.
type Concerns struct {
	Approval bool `json:"approval,omitempty"`
	Stuck    bool `json:"stuck,omitempty"`
	Asked    bool `json:"asked,omitempty"`
	Failed   bool `json:"failed,omitempty"`
}

// Need is the most pressing concern.
func (c Concerns) Need() Need {
	switch {
	case c.Approval:
		return NeedsApproval
	case c.Stuck:
		return NeedsUnstick
	case c.Asked:
		return NeedsHuman
	case c.Failed:
		return NeedsRepair
	}
	return ""
}

// Since holds the concerns that are new since before.
func (c Concerns) Since(before Concerns) Concerns {
	return Concerns{c.Approval && !before.Approval, c.Stuck && !before.Stuck, c.Asked && !before.Asked, c.Failed && !before.Failed}
}

// Handler is who answers in a conversation.
type Handler string

// The handlers.
const (
	ByAI    Handler = "ai"
	ByHuman Handler = "human"
)

// Conversation is everything about a conversation but its messages, as of Seq.
type Conversation struct {
	ID          string    `json:"id"`
	Seq         int64     `json:"seq"`
	OwnerID     string    `json:"owner_id"`
	OwnerName   string    `json:"owner_name"`
	Title       Optional  `json:"title"`
	Status      Status    `json:"status"`
	StatusSince time.Time `json:"status_since"`
	WaitingOn   Wait      `json:"waiting_on"`
	// Tool names the tools that it waits on, or waited on last.
	Tool     string   `json:"tool"`
	Needs    Need     `json:"needs"`
	Concerns Concerns `json:"concerns"`
	Handler  Handler  `json:"handler"`
	// HandlerID and HandlerName are those of the operator who has taken over.
	HandlerID   Optional `json:"handler_id"`
	HandlerName Optional `json:"handler_name"`
	Supervised  bool     `json:"supervised"`
	// Application is the name of the token through which another application started it, and
	// SupervisedByToken says that the token made it start supervised.
	Application       Optional `json:"application"`
	SupervisedByToken bool     `json:"supervised_by_token"`
	// RunID is the agent run whose steps are its turns, if it is one's. Nobody can write in it then.
	RunID Optional `json:"run_id"`
	// ProjectID and AssistantID are those that it belongs to, and Tools the toolsets that its owner has picked for all of it.
	ProjectID   Optional `json:"project_id"`
	AssistantID Optional `json:"assistant_id"`
	Tools       Kit      `json:"tools"`
	// SupervisedByAssistant says that its supervision was not its owner's choice.
	SupervisedByAssistant bool `json:"supervised_by_assistant"`
	// Named says that the owner gave the title.
	Named    bool `json:"named"`
	Pinned   bool `json:"pinned"`
	Archived bool `json:"archived"`
	// Model is that of the last turn, and ErrorCode says why it failed, if it did.
	Model     Optional `json:"model"`
	ErrorCode Optional `json:"error_code"`
	// Spent is known only in a listing that asked for it.
	Spent         *Spent   `json:"spent,omitempty"`
	CurrentLeafID Optional `json:"current_leaf_id"`
	// Category is the task category of the last message.
	Category  string    `json:"task_category"`
	CreatedAt time.Time `json:"created_at"`
	// ActiveAt is when the last message was added.
	ActiveAt time.Time `json:"active_at"`
	// ForkSeq is the last seq at which the tree or its current branch changed other than by growing at the leaf.
	ForkSeq int64 `json:"fork_seq"`
	// tip is a message that was added at the leaf and isn't the leaf yet.
	tip Optional
}

// Spent sums a conversation's finished requests.
type Spent struct {
	Cost decimal.Decimal `json:"cost"`
	// Unknown counts the requests that Cost leaves out.
	Unknown int `json:"unknown"`
}

// NewConversation is a conversation before its first frame.
func NewConversation(id, ownerID string, at time.Time) Conversation {
	return Conversation{ID: id, OwnerID: ownerID, Status: Waiting, Handler: ByAI, StatusSince: at, CreatedAt: at, ActiveAt: at}
}

// Busy reports whether a turn is running.
func (c Conversation) Busy() bool { return c.Status != Waiting }

// SupervisionFixed reports whether its assistant keeps it supervised.
func (c Conversation) SupervisionFixed() bool { return c.SupervisedByAssistant && c.AssistantID != "" }

// Urgency orders the dashboard: needs by precedence, then what a person handles, then what runs.
// The conversations table computes the same.
func (c Conversation) Urgency() int {
	switch {
	case c.Needs != "":
		return 6 - slices.Index(Needs(), c.Needs)
	case c.Handler == ByHuman:
		return 2
	case c.Busy():
		return 1
	}
	return 0
}

// Change holds the fields of a conversation that a frame sets.
type Change struct {
	Title                 Field[Optional] `json:"title,omitzero"`
	Status                Field[Status]   `json:"status,omitzero"`
	WaitingOn             Field[Wait]     `json:"waiting_on,omitzero"`
	Needs                 Field[Need]     `json:"needs,omitzero"`
	Concerns              Field[Concerns] `json:"concerns,omitzero"`
	Handler               Field[Handler]  `json:"handler,omitzero"`
	HandlerID             Field[Optional] `json:"handler_id,omitzero"`
	HandlerName           Field[Optional] `json:"handler_name,omitzero"`
	Supervised            Field[bool]     `json:"supervised,omitzero"`
	Tool                  Field[string]   `json:"tool,omitzero"`
	ProjectID             Field[Optional] `json:"project_id,omitzero"`
	AssistantID           Field[Optional] `json:"assistant_id,omitzero"`
	Tools                 Field[Kit]      `json:"tools,omitzero"`
	SupervisedByAssistant Field[bool]     `json:"supervised_by_assistant,omitzero"`
	Named                 Field[bool]     `json:"named,omitzero"`
	Pinned                Field[bool]     `json:"pinned,omitzero"`
	Archived              Field[bool]     `json:"archived,omitzero"`
	Model                 Field[Optional] `json:"model,omitzero"`
	ErrorCode             Field[Optional] `json:"error_code,omitzero"`
	CurrentLeafID         Field[Optional] `json:"current_leaf_id,omitzero"`
	Category              Field[string]   `json:"task_category,omitzero"`

	Application       Field[Optional] `json:"application,omitzero"`
	SupervisedByToken Field[bool]     `json:"supervised_by_token,omitzero"`
	RunID             Field[Optional] `json:"run_id,omitzero"`
}

// grown notes a new message.
func (c Conversation) grown(message *Message, at time.Time) Conversation {
	if message.ParentID != cmp.Or(c.tip, c.CurrentLeafID) {
		c.ForkSeq = c.Seq
	}
	c.tip, c.ActiveAt = Optional(message.ID), at
	return c
}

func (c Conversation) changed(change *Change, at time.Time) Conversation {
	if leaf := change.CurrentLeafID; leaf.Set {
		if leaf.Value != c.tip {
			c.ForkSeq = c.Seq
		}
		c.tip = ""
	}
	if change.Status.Set {
		c.StatusSince = at
	}
	change.Title.assign(&c.Title)
	change.Status.assign(&c.Status)
	change.WaitingOn.assign(&c.WaitingOn)
	change.Needs.assign(&c.Needs)
	change.Concerns.assign(&c.Concerns)
	change.Handler.assign(&c.Handler)
	change.HandlerID.assign(&c.HandlerID)
	change.HandlerName.assign(&c.HandlerName)
	change.Supervised.assign(&c.Supervised)
	change.Application.assign(&c.Application)
	change.SupervisedByToken.assign(&c.SupervisedByToken)
	change.RunID.assign(&c.RunID)
	change.Tool.assign(&c.Tool)
	change.ProjectID.assign(&c.ProjectID)
	change.AssistantID.assign(&c.AssistantID)
	change.Tools.assign(&c.Tools)
	change.SupervisedByAssistant.assign(&c.SupervisedByAssistant)
	change.Named.assign(&c.Named)
	change.Pinned.assign(&c.Pinned)
	change.Archived.assign(&c.Archived)
	change.Model.assign(&c.Model)
	change.ErrorCode.assign(&c.ErrorCode)
	change.CurrentLeafID.assign(&c.CurrentLeafID)
	change.Category.assign(&c.Category)
	return c
}
