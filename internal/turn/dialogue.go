package turn

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
)

const (
	operatorPreface = "[A human operator answered in your place:]\n"
	noResult        = "The call was cut off. Whether it took effect is not known."
)

// unfitForProviders matches what some provider refuses in the name or the id of a call, which an import can hold.
var unfitForProviders = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// dialogue leaves out replies without text and joins neighbours of one role, since many chat
// templates refuse roles that don't alternate.
func (p past) dialogue() []llm.Message {
	var d script
	asked := -1
	if p.excerpts != nil {
		asked = p.keepFrom(0)
	}
	for i, message := range p.messages {
		if i == asked {
			d.say("user", "\n\n", p.excerpts.Text, nil)
		}
		switch text, images := p.files.present(message); {
		case len(message.Calls()) > 0 && message.Role == chat.Assistant:
			d.steps(message, len(p.Tools) > 0)
		case message.Role == chat.User:
			for _, call := range message.Calls() {
				text += fmt.Sprintf("\n[I made a change myself, as if by calling %s with %s]", call.Name, call.Arguments)
			}
			d.say("user", "\n\n", text, images)
		case message.Role == chat.Operator && text != "":
			d.say("assistant", "\n\n", operatorPreface+text, nil)
		default:
			// A reply that follows a reply continues it, perhaps in the middle of a word.
			d.say("assistant", "", text, nil)
		}
	}
	return d.messages
}

// script builds a context in time linear in its length.
type script struct {
	messages []llm.Message
	// run is the text of the last message.
	run strings.Builder
}

func (s *script) last() *llm.Message { return &s.messages[len(s.messages)-1] }

func (s *script) start(message llm.Message) {
	s.messages, s.run = append(s.messages, message), strings.Builder{}
}

func (s *script) say(role, joint, text string, images []llm.Image) {
	if text == "" {
		return
	}
	if len(s.messages) == 0 || s.last().Role != role {
		s.start(llm.Message{Role: role})
	} else {
		s.run.WriteString(joint)
	}
	s.run.WriteString(text)
	s.last().Text, s.last().Images = s.run.String(), append(s.last().Images, images...)
}

// steps adds a reply that called tools. Providers refuse calls in a request that offers no tool, so there they are told in words.
func (s *script) steps(reply *chat.Message, offered bool) {
	var calls []*chat.ToolCall
	var reasoning string
	var replay *llm.Replay
	endStep := func() {
		if len(calls) > 0 {
			s.calls(reply, calls, reasoning, replay)
			calls, reasoning, replay = nil, "", nil
		}
	}
	for _, part := range reply.Parts {
		if part.Call == nil {
			endStep()
		}
		switch {
		case part.Kind == chat.TextPart:
			s.say("assistant", "", part.Text, nil)
		case part.Kind == chat.ReasoningPart:
			reasoning = part.Text
		case part.Replay != nil:
			replay = &llm.Replay{Model: part.Replay.Model, Data: json.RawMessage(part.Replay.Data)}
		case part.Call != nil && offered:
			calls = append(calls, part.Call)
		case part.Call != nil:
			text, _ := resultOf(reply, part.Call)
			s.say("assistant", "\n\n", fmt.Sprintf("[Earlier, the tool %s was called with %s and gave: %s]", part.Call.Name, part.Call.Arguments, text), nil)
		}
	}
	endStep()
}

func (s *script) calls(reply *chat.Message, calls []*chat.ToolCall, reasoning string, replay *llm.Replay) {
	if len(s.messages) == 0 || s.last().Role != "assistant" {
		s.start(llm.Message{Role: "assistant"})
	}
	asked := len(s.messages) - 1
	s.last().Reasoning, s.last().Replay = reasoning, replay
	for _, call := range calls {
		sent := llm.ToolCall{ID: fitName(call.ID), Name: fitName(call.Name), Arguments: json.RawMessage(call.Arguments)}
		if !strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") || !json.Valid(sent.Arguments) {
			sent.Arguments, _ = json.Marshal(map[string]string{"input": call.Arguments}) // Strings always encode.
		}
		s.messages[asked].ToolCalls = append(s.messages[asked].ToolCalls, sent)
		text, failed := resultOf(reply, call)
		s.start(llm.Message{Role: "tool", ToolCallID: sent.ID, Text: text, ToolFailed: failed})
	}
}

func resultOf(reply *chat.Message, call *chat.ToolCall) (text string, failed bool) {
	result, answered := reply.ResultOf(call.ID)
	if !answered {
		return noResult, true
	}
	return cmp.Or(result.Text, "(nothing)"), result.Result.Status != chat.ToolOK
}

func fitName(name string) string {
	name = unfitForProviders.ReplaceAllString(name, "_")
	return cmp.Or(name[:min(len(name), 64)], "_")
}
