package scripted

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Message is one entry of a request's context.
type Message struct {
	Role string `json:"role"`
	Text string `json:"content"`
	// ToolCalls are an assistant's. ToolCallID is the call that a message with the role "tool" answers.
	ToolCalls  []ToolUse `json:"-"`
	ToolCallID string    `json:"-"`
}

// ToolUse is an earlier call of a tool. Arguments is JSON.
type ToolUse struct{ ID, Name, Arguments string }

// Tool is a tool that a request offers. Schema is JSON.
type Tool struct{ Name, Description, Schema string }

// Request is a chat request as the provider received it.
type Request struct {
	Model    string
	Messages []Message
	// Images holds the URL of each image in the context, in order.
	Images []string
	Tools  []Tool
	// Cap is the limit on output tokens, from either field that can carry it, or 0.
	Cap    int
	Header http.Header
	Body   []byte
	// Gone is closed when the client hangs up or the reply ends.
	Gone <-chan struct{}
}

// IsTitle reports whether this asks for a conversation's title rather than a reply.
func (r Request) IsTitle() bool {
	return len(r.Messages) > 0 && r.Messages[0].Role == "system" && strings.HasPrefix(r.Messages[0].Text, "Write a title")
}

// Last returns the text of the last message.
func (r Request) Last() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[len(r.Messages)-1].Text
}

func readBody(r *http.Request) (gjson.Result, error) {
	body, err := io.ReadAll(r.Body)
	if err == nil && !json.Valid(body) {
		err = errors.New("the body is not JSON")
	}
	return gjson.ParseBytes(body), err
}

func newRequest(r *http.Request, body gjson.Result) Request {
	return Request{
		Model:  body.Get("model").Str,
		Cap:    int(cmp.Or(body.Get("max_completion_tokens").Int(), body.Get("max_tokens").Int())),
		Header: r.Header,
		Body:   []byte(body.Raw),
		Gone:   r.Context().Done(),
	}
}

// readCompletion takes in the context and tools of a request in OpenAI's format.
func (r *Request) readCompletion(body gjson.Result) {
	for _, tool := range body.Get("tools.#.function").Array() {
		r.Tools = append(r.Tools, Tool{Name: tool.Get("name").Str, Description: tool.Get("description").Str, Schema: tool.Get("parameters").Raw})
	}
	for _, entry := range body.Get("messages").Array() {
		content := entry.Get("content")
		if content.IsArray() {
			for _, image := range content.Get("#.image_url.url").Array() {
				r.Images = append(r.Images, image.Str)
			}
		}
		message := Message{Role: entry.Get("role").Str, Text: textOf(content), ToolCallID: entry.Get("tool_call_id").Str}
		for _, call := range entry.Get("tool_calls").Array() {
			message.ToolCalls = append(message.ToolCalls, ToolUse{call.Get("id").Str, call.Get("function.name").Str, call.Get("function.arguments").Str})
		}
		r.Messages = append(r.Messages, message)
	}
}

// textOf reads content that is a string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, text := range content.Get(`#(type=="text")#.text`).Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n\n")
}
