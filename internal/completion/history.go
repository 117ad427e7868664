package completion

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
)

// LastReply is the last of the assistant's messages in the history, or nil.
func (r *Request) LastReply() *llm.Message {
	if at := r.lastReplyAt(); at >= 0 {
		return &r.Messages[at]
	}
	return nil
}

func (r *Request) lastReplyAt() int {
	for i, message := range slices.Backward(r.Messages) {
		if message.Role == "assistant" {
			return i
		}
	}
	return -1
}

// Mark identifies a reply given to this request's user through a token. It is the same when a client
// sends the reply back trimmed, or with its calls' arguments encoded afresh. An empty reply has none.
func (r *Request) Mark(tokenID string, reply *llm.Message) []byte {
	if reply == nil || strings.TrimSpace(reply.Text) == "" && len(reply.ToolCalls) == 0 {
		return nil
	}
	facts := []any{tokenID, r.User, strings.TrimSpace(reply.Text)}
	for _, call := range reply.ToolCalls {
		var arguments any
		_ = json.Unmarshal(call.Arguments, &arguments) // Glassbox gives only valid ones, so others match nothing.
		facts = append(facts, call.ID, call.Name, arguments)
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(facts) // What was decoded encodes.
	return hash.Sum(nil)
}

// News is the request as a transcript shows it: what follows the last reply, without the system's messages.
func (r *Request) News() string {
	at, tools := r.lastReplyAt(), map[string]string{}
	if at >= 0 {
		for _, call := range r.Messages[at].ToolCalls {
			tools[call.ID] = call.Name
		}
	}
	var lines []string
	for i := at + 1; i < len(r.Messages); i++ {
		switch message := r.Messages[i]; message.Role {
		case "tool":
			lines = append(lines, fmt.Sprintf("[Result of %s]\n%s", cmp.Or(tools[message.ToolCallID], "a tool"), r.textOf(i)))
		case "user":
			lines = append(lines, r.textOf(i))
			for _, picture := range message.Images {
				lines = append(lines, fmt.Sprintf("[An image of %d × %d pixels]", picture.Width, picture.Height))
			}
		}
	}
	news := strings.TrimSpace(strings.Join(lines, "\n\n"))
	if len(news) > chat.MaxMessageBytes {
		const more = "\n\n[The rest is in the reply's receipt.]"
		return strings.ToValidUTF8(news[:chat.MaxMessageBytes-len(more)], "") + more
	}
	return cmp.Or(news, "[No new message. The reply's receipt shows the request.]")
}

func (r *Request) textOf(index int) string {
	if len(r.asides[index]) == 0 {
		return r.Messages[index].Text
	}
	return strings.TrimSpace(r.Messages[index].Text + "\n\n" + strings.Join(r.asides[index], "\n"))
}

// Shown is the request as a receipt shows it: its other fields under the role "settings", and then its messages.
func (r *Request) Shown() []llm.Message {
	settings := r.Pieces[0].Body
	// Indenting takes room that grows with the square of the depth.
	if indented := new(bytes.Buffer); strings.Count(settings, "{")+strings.Count(settings, "[") < 1000 && len(settings) < 32<<10 &&
		json.Indent(indented, []byte(settings), "", "  ") == nil {
		settings = indented.String()
	}
	shown := []llm.Message{{Role: "settings", Text: settings}}
	for i, message := range r.Messages {
		message.Text = chat.Clean(r.textOf(i))
		shown = append(shown, message)
	}
	return shown
}
