package scripted

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"
)

const messagesPath = "/v1/messages"

// Signature is what signs every block of reasoning in Anthropic's format.
const Signature = "scripted-signature"

// messages writes a stream in Anthropic's format.
type messages struct {
	*stream
	// open is the type of the block that is being written, if any, and index its place.
	open  string
	index int
}

func (m *messages) begin() {
	m.event("message_start", `,"message":{"id":"msg_scripted","type":"message","role":"assistant","model":`+m.model+
		`,"content":[],"stop_reason":null,"usage":{"input_tokens":0,"output_tokens":0}}`)
}

func (m *messages) text(text string) {
	if m.open != "text" {
		m.startBlock("text", `"text":""`)
	}
	m.delta("text_delta", "text", text)
}

func (m *messages) reasoning(text string) {
	if m.open != "thinking" {
		m.startBlock("thinking", `"thinking":"","signature":""`)
	}
	m.delta("thinking_delta", "thinking", text)
}

func (m *messages) toolCall(id, name string, pieces ...string) {
	m.startBlock("tool_use", fmt.Sprintf(`"id":%s,"name":%s,"input":{}`, quote(id), quote(name)))
	for _, piece := range pieces {
		m.delta("input_json_delta", "partial_json", piece)
	}
}

func (m *messages) finish(reason string) {
	m.stopBlock()
	own := map[string]string{"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal"}
	m.event("message_delta", `,"delta":{"stop_reason":`+quote(cmp.Or(own[reason], reason))+`}`)
}

func (m *messages) usage(input, cached, output int) {
	m.event("message_delta", fmt.Sprintf(`,"delta":{},"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d}`, input, cached, output))
}

func (m *messages) fail(code, message string) {
	m.send("event: error\ndata: " + messagesError(code, message) + "\n\n")
}

func (m *messages) end() { m.event("message_stop", "") }

func (m *messages) startBlock(kind, fields string) {
	m.stopBlock()
	m.open = kind
	m.event("content_block_start", fmt.Sprintf(`,"index":%d,"content_block":{"type":"%s",%s}`, m.index, kind, fields))
}

func (m *messages) stopBlock() {
	if m.open == "thinking" {
		m.delta("signature_delta", "signature", Signature)
	}
	if m.open != "" {
		m.event("content_block_stop", fmt.Sprintf(`,"index":%d`, m.index))
		m.open, m.index = "", m.index+1
	}
}

func (m *messages) delta(kind, field, value string) {
	m.event("content_block_delta", fmt.Sprintf(`,"index":%d,"delta":{"type":"%s","%s":%s}`, m.index, kind, field, quote(value)))
}

func (m *messages) event(name, fields string) {
	m.send("event: " + name + "\ndata: {\"type\":\"" + name + `"` + fields + "}\n\n")
}

func messagesError(code, message string) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":%s,"message":%s}}`, quote(code), quote(message))
}

// readMessages takes in a request in Anthropic's format as its like in OpenAI's would be read.
func (r *Request) readMessages(body gjson.Result) {
	for _, tool := range body.Get("tools").Array() {
		r.Tools = append(r.Tools, Tool{Name: tool.Get("name").Str, Description: tool.Get("description").Str, Schema: tool.Get("input_schema").Raw})
	}
	if system := body.Get("system"); system.Exists() {
		r.Messages = append(r.Messages, Message{Role: "system", Text: textOf(system)})
	}
	for _, entry := range body.Get("messages").Array() {
		blocks := entry.Get("content").Array()
		message, results := Message{Role: entry.Get("role").Str, Text: textOf(entry.Get("content"))}, 0
		for _, block := range blocks {
			switch block.Get("type").Str {
			case "image":
				source := block.Get("source")
				r.Images = append(r.Images, cmp.Or(source.Get("url").Str, "data:"+source.Get("media_type").Str+";base64,"+source.Get("data").Str))
			case "tool_use":
				message.ToolCalls = append(message.ToolCalls, ToolUse{block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw})
			case "tool_result":
				r.Messages = append(r.Messages, Message{Role: "tool", Text: textOf(block.Get("content")), ToolCallID: block.Get("tool_use_id").Str})
				results++
			}
		}
		if results < len(blocks) {
			r.Messages = append(r.Messages, message)
		}
	}
}
