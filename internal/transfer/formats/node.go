package formats

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"glassbox/internal/chat"
)

// What cannot come along, as the report counts it.
const (
	omittedImage   = "image"
	omittedRecord  = "recording"
	omittedUnknown = "unknown block"
	omittedHidden  = "hidden instruction"
	omittedEmpty   = "empty message"
	omittedDamaged = "damaged message"
	// OmittedFile is an attachment whose content the export lacks.
	OmittedFile = "file"
)

// node is an entry of a source's tree. One without a role is spliced out.
type node struct {
	id, parent string
	// children, where the source lists them, give only their order.
	children []string
	role     chat.Role
	// step says that the node goes on with the reply before it, unless that one's last step closes it.
	step, closes bool
	at           time.Time
	parts        []chat.Part
	omitted      []string
	outcome      chat.Outcome
	unfinished   bool
	details      chat.Details
}

func (n *node) add(kind chat.PartKind, text string) {
	if strings.TrimSpace(text) != "" {
		n.parts = append(n.parts, chat.Part{Kind: kind, Text: chat.Clean(text)})
	}
}

func (n *node) say(text string)   { n.add(chat.TextPart, text) }
func (n *node) think(text string) { n.add(chat.ReasoningPart, text) }

const placeholderStart = "[Not imported: "

// omit leaves a placeholder where something could not come along.
func (n *node) omit(what, name string) {
	n.omitted = append(n.omitted, what)
	if name = oneLine(name, 100); name != "" {
		what += " “" + name + "”"
	}
	n.say(placeholderStart + what + "]")
}

// omitMedia tells from a media type, or a source's own word for it, what was left behind.
func (n *node) omitMedia(kind, name string) {
	switch {
	case strings.Contains(kind, "image"):
		n.omit(omittedImage, name)
	case strings.Contains(kind, "audio"), strings.Contains(kind, "video"):
		n.omit(omittedRecord, name)
	default:
		n.omit(OmittedFile, name)
	}
}

// omitBlock stands in for a block of a type that the source's reader has no case for.
func (n *node) omitBlock(kind string) {
	if strings.Contains(kind, "image") || strings.Contains(kind, "audio") || strings.Contains(kind, "video") {
		n.omitMedia(kind, "")
	} else {
		n.omit(omittedUnknown, kind)
	}
}

// damaged stands in for a message whose author is not known.
func (n *node) damaged() {
	n.role, n.parts, n.omitted = chat.Assistant, nil, nil
	n.omit(omittedDamaged, "")
}

func (n *node) call(id, name, arguments string) {
	n.parts = append(n.parts, chat.Part{Kind: chat.ToolCallPart, Call: &chat.ToolCall{ID: id, Name: name, Arguments: chat.Clean(arguments)}})
}

// answer adds a tool's result. Until pairCalls has run, its Call says which call it is for.
func (n *node) answer(id, name, text string, failed bool) {
	status := chat.ToolOK
	if failed {
		status = chat.ToolFailed
	}
	n.parts = append(n.parts, chat.Part{
		Kind: chat.ToolResultPart, Text: chat.Clean(text), Call: &chat.ToolCall{ID: id, Name: name}, Result: &chat.ToolResult{Status: status},
	})
}

func (n *node) leftUnfinished() {
	n.outcome, n.unfinished = chat.Interrupted, true
	n.details.Reason = "The reply had not finished when it was exported."
}

func (n *node) failed(message string) {
	n.outcome = chat.Errored
	n.details.Error = &chat.Failure{Code: "imported", Message: cmp.Or(oneLine(message, 1000), "The export does not say why.")}
}

// ended takes a source's word for why a reply ended.
func (n *node) ended(reason string) {
	switch reason {
	case "max_tokens", "length":
		n.outcome, n.details.Reason = chat.Incomplete, "The reply reached the model's length limit."
	case "content_filter", "refusal":
		n.outcome, n.details.Reason = chat.Incomplete, "The provider cut the reply off."
	case "interrupted", "user_canceled":
		n.outcome, n.details.Reason = chat.Stopped, "The reply was stopped before it was exported."
	}
}

func (n *node) wroteBy(source Source, model string) {
	if model = oneLine(model, 200); model != "" && n.role == chat.Assistant {
		n.details.Provider, n.details.Model = string(source), model
	}
}

// pairCalls gives every call an id of its own, and every result a call: the one with its id, or
// else the oldest that is unanswered and has its name, or else a new one.
func pairCalls(parts []chat.Part) []chat.Part {
	var paired []chat.Part
	waiting := map[string][]string{}
	key := func(call *chat.ToolCall) string {
		if call.ID != "" {
			return "id " + call.ID
		}
		// ChatGPT calls "canmore.create_textdoc", and "canmore" may answer.
		family, _, _ := strings.Cut(call.Name, ".")
		return "name " + family
	}
	addCall := func(call chat.ToolCall) string {
		call.ID, call.Name = "call_"+strconv.Itoa(len(paired)), cmp.Or(oneLine(call.Name, 200), "unnamed")
		paired = append(paired, chat.Part{Kind: chat.ToolCallPart, Call: &call})
		return call.ID
	}
	for _, part := range parts {
		switch part.Kind {
		case chat.ToolCallPart:
			waiting[key(part.Call)] = append(waiting[key(part.Call)], addCall(*part.Call))
		case chat.ToolResultPart:
			result := *part.Result
			if calls := waiting[key(part.Call)]; len(calls) > 0 {
				result.CallID, waiting[key(part.Call)] = calls[0], calls[1:]
			} else if part.Text != "" {
				result.CallID = addCall(*part.Call)
			} else {
				continue
			}
			paired = append(paired, chat.Part{Kind: part.Kind, Text: part.Text, Result: &result})
		default:
			paired = append(paired, part)
		}
	}
	return paired
}

// joinProse makes one part of each run of text or of reasoning. A later part of a kind starts with
// a blank line, since a message's text is its parts with nothing between.
func joinProse(parts []chat.Part) []chat.Part {
	var joined []chat.Part
	seen := map[chat.PartKind]bool{}
	for i := 0; i < len(parts); {
		part := parts[i]
		if i++; part.Prose() {
			texts := []string{part.Text}
			if seen[part.Kind] {
				texts = []string{"", part.Text}
			}
			for ; i < len(parts) && parts[i].Kind == part.Kind; i++ {
				texts = append(texts, parts[i].Text)
			}
			part.Text, seen[part.Kind] = strings.Join(texts, "\n\n"), true
		}
		joined = append(joined, part)
	}
	return joined
}
