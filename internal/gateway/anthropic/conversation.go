package anthropic

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/gateway/llm"
)

type wireMessage struct {
	Role string `json:"role"`
	// Content holds objects, and thoughts as they were kept.
	Content []any `json:"content"`
}

// replay is the data of this driver's llm.Replay. It has no thoughts if the model could have had some, and did not.
type replay struct {
	Thoughts []thought `json:"thinking_blocks"`
}

// thought is a thinking or redacted block, with how many bytes of text and how many calls came before it.
type thought struct {
	Block json.RawMessage `json:"block"`
	Text  int             `json:"text,omitempty"`
	Calls int             `json:"calls,omitempty"`
}

func readReplay(from *llm.Replay) (_ []thought, kept bool) {
	var data replay
	if from == nil || json.Unmarshal(from.Data, &data) != nil {
		return nil, false
	}
	return data.Thoughts, data.Thoughts != nil
}

// conversation lifts out the system prompt and makes the rest alternate. It marks the end of each for
// the cache, so that the next request of a chat pays in full only for what it adds.
func conversation(messages []llm.Message) (system []object, turns []wireMessage) {
	ids := callIDs{sent: map[string]string{}, used: map[string]bool{}}
	for i, message := range messages {
		role, content := "user", []any(nil)
		switch message.Role {
		case "system", "developer":
			if !blank(message.Text) {
				system = append(system, textBlock(message.Text))
			}
		case "assistant":
			if i == len(messages)-1 { // An answer to go on from cannot end in white space.
				message.Text = strings.TrimRightFunc(message.Text, unicode.IsSpace)
			}
			role, content = "assistant", assistantContent(message, ids)
		case "tool":
			content = []any{object{"type": "tool_result", "tool_use_id": ids.sent[message.ToolCallID], "content": message.Text, "is_error": message.ToolFailed}}
		default:
			content = userContent(message)
		}
		if last := len(turns) - 1; last >= 0 && turns[last].Role == role {
			turns[last].Content = append(turns[last].Content, content...)
		} else if len(content) > 0 {
			turns = append(turns, wireMessage{Role: role, Content: content})
		}
	}
	if len(system) > 0 {
		markForCache(system[len(system)-1])
	}
	if len(turns) > 0 {
		content := turns[len(turns)-1].Content
		markForCache(content[len(content)-1])
	}
	return system, turns
}

// markForCache leaves a thought as it is.
func markForCache(block any) {
	if fields, ours := block.(object); ours {
		fields["cache_control"] = object{"type": "ephemeral"}
	}
}

// blank text is refused as a block.
func blank(text string) bool { return strings.TrimSpace(text) == "" }

func textBlock(text string) object { return object{"type": "text", "text": text} }

func userContent(message llm.Message) (content []any) {
	for _, image := range message.Images {
		source := object{"type": "base64", "media_type": image.MediaType, "data": image.Data}
		if image.URL != "" {
			source = object{"type": "url", "url": image.URL}
		}
		content = append(content, object{"type": "image", "source": source})
	}
	if !blank(message.Text) {
		content = append(content, textBlock(message.Text))
	}
	return content
}

// assistantContent puts each thought back where it stood among the text and the calls.
func assistantContent(message llm.Message, ids callIDs) (content []any) {
	text, calls := 0, 0
	advance := func(toText, toCalls int) {
		if toText > text && toText <= len(message.Text) && (toText == len(message.Text) || utf8.RuneStart(message.Text[toText])) {
			if piece := message.Text[text:toText]; !blank(piece) {
				content = append(content, textBlock(piece))
			}
			text = toText
		}
		for ; calls < min(toCalls, len(message.ToolCalls)); calls++ {
			call := message.ToolCalls[calls]
			var input any = object{}
			if whole, valid := llm.NewToolCall(call.ID, call.Name, call.Arguments); valid {
				input = whole.Arguments
			}
			content = append(content, object{"type": "tool_use", "id": ids.admit(call.ID), "name": call.Name, "input": input})
		}
	}
	thoughts, _ := readReplay(message.Replay)
	for _, kept := range thoughts {
		advance(kept.Text, kept.Calls)
		content = append(content, kept.Block)
	}
	advance(len(message.Text), len(message.ToolCalls))
	return content
}

var notInID = regexp.MustCompile(`[^\w-]`)

// callIDs makes other providers' ids of calls acceptable here, where they must be plain and never repeat.
type callIDs struct {
	// sent holds what the latest call with each id went as.
	sent map[string]string
	used map[string]bool
}

func (c callIDs) admit(id string) string {
	plain := notInID.ReplaceAllString(id, "_")
	for plain == "" || c.used[plain] {
		plain = fmt.Sprintf("%s_%d", plain, len(c.used))
	}
	c.sent[id], c.used[plain] = plain, true
	return plain
}
