package chat

import "strings"

// PartKind is the type of a part.
type PartKind string

// The kinds of part.
const (
	TextPart      PartKind = "text"
	ReasoningPart PartKind = "reasoning"
	ToolCallPart  PartKind = "tool_call"
	// ToolResultPart comes after its call, and its text is what the tool gave.
	ToolResultPart PartKind = "tool_result"
	AttachmentPart PartKind = "attachment"
	// ReplayPart holds what a provider wants back with the step of the reply that it ends.
	ReplayPart PartKind = "replay"
)

// Part is one piece of a message.
type Part struct {
	Kind   PartKind    `json:"type"`
	Text   string      `json:"text"`
	Call   *ToolCall   `json:"call,omitempty"`
	Result *ToolResult `json:"result,omitempty"`
	File   *Attachment `json:"file,omitempty"`
	Replay *Replay     `json:"replay,omitempty"`
	// spare lets a streaming part grow without copying its text for each token.
	spare *strings.Builder
}

// Prose reports whether the part is markdown, which can stream.
func (p Part) Prose() bool { return p.Kind == TextPart || p.Kind == ReasoningPart }

// Replay is a provider's own data, which only the model that made it can use.
type Replay struct {
	// Model is provider/model.
	Model string `json:"model"`
	// Data is JSON text.
	Data string `json:"data"`
}

// extended never alters bytes that an earlier copy of the part can see.
func (p Part) extended(text string) Part {
	if p.spare == nil || p.spare.Len() != len(p.Text) {
		p.spare = &strings.Builder{}
		p.spare.WriteString(p.Text)
	}
	p.spare.WriteString(text)
	p.Text = p.spare.String()
	return p
}
