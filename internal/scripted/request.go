package scripted

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Message is one entry of a request's context.
type Message struct {
	Role string `json:"role"`
	Text string `json:"content"`
}

// Request is a chat request as the provider received it.
type Request struct {
	Model    string
	Messages []Message
	// Images holds the URL of each image in the context, in order.
	Images []string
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

func readRequest(r *http.Request) (Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, err
	}
	var wire struct {
		Model    string `json:"model"`
		Messages []struct {
			Role    string          `json:"role"`
			Content json.RawMessage `json:"content"`
		} `json:"messages"`
		MaxTokens           int `json:"max_tokens"`
		MaxCompletionTokens int `json:"max_completion_tokens"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	request := Request{
		Model:  wire.Model,
		Cap:    cmp.Or(wire.MaxCompletionTokens, wire.MaxTokens),
		Header: r.Header,
		Body:   body,
		Gone:   r.Context().Done(),
	}
	for _, message := range wire.Messages {
		content := gjson.ParseBytes(message.Content)
		if content.IsArray() {
			for _, image := range content.Get("#.image_url.url").Array() {
				request.Images = append(request.Images, image.Str)
			}
			content = content.Get(`#(type=="text").text`)
		}
		request.Messages = append(request.Messages, Message{Role: message.Role, Text: content.Str})
	}
	return request, nil
}
