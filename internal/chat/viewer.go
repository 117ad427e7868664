package chat

// Viewer is the person on whose behalf a conversation is read or changed.
type Viewer struct {
	ID, Name string
	// Operator lists every conversation and reads the supervised ones. An admin is an operator too.
	Operator, Admin bool
}

// AnyOperator reads what every operator may. It stands for the watchers who share one render.
func AnyOperator() Viewer { return Viewer{Operator: true} }

// AsOwner is the viewer with no right to anyone else's conversations.
func (v Viewer) AsOwner() Viewer { return Viewer{ID: v.ID, Name: v.Name} }

// Owns reports whether the conversation is the viewer's.
func (v Viewer) Owns(c Conversation) bool { return v.ID != "" && v.ID == c.OwnerID }

// Lists reports whether the viewer may know of the conversation and see its state.
func (v Viewer) Lists(c Conversation) bool { return v.Owns(c) || v.Operator }

// Reads reports whether the viewer may see the conversation's title and messages.
func (v Viewer) Reads(c Conversation) bool { return v.Owns(c) || v.Operator && c.Supervised }

// Interrupts reports whether the viewer may stop or retry the conversation's reply.
func (v Viewer) Interrupts(c Conversation) bool { return v.Reads(c) || v.Operator && c.Concerns.Stuck }

// Handles reports whether the viewer has taken the conversation over.
func (v Viewer) Handles(c Conversation) bool {
	return v.Operator && c.Handler == ByHuman && string(c.HandlerID) == v.ID
}

// Releases reports whether the viewer may hand the conversation back to the AI.
func (v Viewer) Releases(c Conversation) bool { return v.Handles(c) || v.Admin && c.Handler == ByHuman }

// Sees is the conversation without what the viewer may not read.
func (v Viewer) Sees(c Conversation) Conversation {
	if !v.Reads(c) {
		c.Title, c.Tool, c.Tools = "", "", ""
	}
	return c
}
