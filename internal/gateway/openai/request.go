package openai

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

type object = map[string]any

var (
	// noEffortWithTools matches GPT-5.4 and its successors, which refuse the two together on this endpoint.
	noEffortWithTools = regexp.MustCompile(`(?i)^gpt-5\.([4-9]|\d\d)`)
	// groqThinksInTags matches the models that take reasoning_format. Groq refuses it for the rest.
	groqThinksInTags = regexp.MustCompile(`(?i)qwen-?3|qwq|deepseek-r1`)
	geminiThinks     = regexp.MustCompile(`(?i)gemini-(2\.5|[3-9])`)
)

func newChatRequest(f flavour, request llm.Request) (object, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	has := func(field string) bool { return request.Field(field).Type != gjson.Null }
	number := func(field string) int { return int(request.Field(field).Int()) }
	body := verbatim(request.Verbatim)
	if request.Verbatim == nil {
		body = compose(f, request)
	}
	body["model"], body["stream"], body["stream_options"] = request.Model, true, object{"include_usage": true}

	delete(body, "max_tokens")
	delete(body, "max_completion_tokens")
	if outputCap := cmp.Or(request.MaxOutputTokens, number("max_completion_tokens"), number("max_tokens")); outputCap > 0 {
		body[f.capField()] = outputCap
		// llama.cpp would heed this one instead.
		delete(body, "n_predict")
	}
	if request.Temperature != nil && !has("temperature") {
		body["temperature"] = *request.Temperature
	}
	switch effort := request.ReasoningEffort; {
	case effort == "", has("reasoning_effort"), has("reasoning"):
	case f == openRouter:
		body["reasoning"] = object{"effort": effort}
	case noEffortWithTools.MatchString(request.Model) && (len(request.Tools) > 0 || has("tools")):
	default:
		body["reasoning_effort"] = effort
	}
	return body, nil
}

func verbatim(fields map[string]json.RawMessage) object {
	body := make(object, len(fields))
	for name, value := range fields {
		body[name] = value
	}
	return body
}

// compose writes what another application's request would have brought with it.
func compose(f flavour, request llm.Request) object {
	usesTools := len(request.Tools) > 0 || slices.ContainsFunc(request.Messages, func(m llm.Message) bool { return len(m.ToolCalls) > 0 })
	messages := make([]chatMessage, len(request.Messages))
	for i, message := range request.Messages {
		messages[i] = messageOf(f, message)
		if f == deepSeek && usesTools && message.Role == "assistant" {
			messages[i].ReasoningContent = &message.Reasoning
		}
	}
	body := object{"messages": messages}
	if len(request.Tools) > 0 {
		body["tools"] = toolsOf(request.Tools)
		if name, named := strings.CutPrefix(request.ToolChoice, "tool:"); named {
			body["tool_choice"] = object{"type": "function", "function": object{"name": name}}
		} else if request.ToolChoice != "" {
			body["tool_choice"] = request.ToolChoice
		}
	}
	if request.TopP != nil {
		body["top_p"] = *request.TopP
	}
	if len(request.Stop) > 0 {
		body["stop"] = request.Stop
	}
	if len(request.ResponseFormat) > 0 {
		body["response_format"] = request.ResponseFormat
	}
	if f == groq && groqThinksInTags.MatchString(request.Model) {
		body["reasoning_format"] = "parsed"
	}
	// Gemini refuses a thinking_config beside reasoning_effort.
	if f == gemini && request.ReasoningEffort == "" && geminiThinks.MatchString(request.Model) {
		body["extra_body"] = object{"google": object{"thinking_config": object{"include_thoughts": true}}}
	}
	return body
}

func toolsOf(tools []llm.Tool) []object {
	declared := make([]object, len(tools))
	for i, tool := range tools {
		declared[i] = object{"type": "function", "function": object{"name": tool.Name, "description": tool.Description, "parameters": tool.Parameters()}}
	}
	return declared
}

// chatMessage leaves out whatever is not set, as Groq refuses any field that it does not know.
type chatMessage struct {
	Role             string            `json:"role"`
	Content          any               `json:"content"`
	ToolCalls        []object          `json:"tool_calls,omitempty"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
}

// replay is the data of this driver's llm.Replay.
type replay struct {
	// Signatures are Gemini's, by the id of the call that carried each.
	Signatures map[string]string `json:"thought_signatures,omitempty"`
	// Details are OpenRouter's.
	Details []json.RawMessage `json:"reasoning_details,omitempty"`
}

// foreignSignature is what Gemini takes on a call that it did not make.
const foreignSignature = "skip_thought_signature_validator"

func messageOf(f flavour, message llm.Message) chatMessage {
	var kept replay
	if message.Replay != nil && f != groq {
		_ = json.Unmarshal(message.Replay.Data, &kept) // Data that cannot be read is as good as none.
	}
	wire := chatMessage{Role: message.Role, Content: contentOf(message), ToolCallID: message.ToolCallID, ReasoningDetails: kept.Details}
	for i, call := range message.ToolCalls {
		entry := object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": cmp.Or(string(call.Arguments), "{}")}}
		signature := kept.Signatures[call.ID]
		if signature == "" && f == gemini && i == 0 { // Of calls made together, only the first is signed.
			signature = foreignSignature
		}
		if signature != "" {
			entry["extra_content"] = object{"google": object{"thought_signature": signature}}
		}
		wire.ToolCalls = append(wire.ToolCalls, entry)
	}
	return wire
}

// contentOf is a plain string wherever it can be, since text-only servers refuse a list of parts.
func contentOf(message llm.Message) any {
	switch {
	case message.Text == "" && len(message.ToolCalls) > 0:
		return nil
	case len(message.Images) == 0:
		return message.Text
	}
	var parts []object
	for _, image := range message.Images {
		address := cmp.Or(image.URL, "data:"+image.MediaType+";base64,"+base64.StdEncoding.EncodeToString(image.Data))
		parts = append(parts, object{"type": "image_url", "image_url": object{"url": address}})
	}
	return append(parts, object{"type": "text", "text": message.Text})
}
