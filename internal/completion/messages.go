package completion

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	_ "image/gif" // Each of these registers its format with package image.
	_ "image/jpeg"
	_ "image/png"
	"strings"

	"github.com/tidwall/gjson"
	_ "golang.org/x/image/webp"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
)

// unseenImageTokens bounds an image whose size is not known.
const unseenImageTokens = 4800

func (r *Request) readMessages(messages gjson.Result) error {
	if count := messages.Get("#").Int(); !messages.IsArray() || count == 0 || count > maxMessages {
		return problem.Invalid("messages", "The field messages must be a list of 1 to %d messages.", maxMessages)
	}
	for i, raw := range messages.Array() {
		message, err := r.readMessage(i, raw)
		if err != nil {
			return err
		}
		r.Messages = append(r.Messages, message)
		r.addPiece(raw.Raw)
	}
	return nil
}

func (r *Request) readMessage(index int, raw gjson.Result) (message llm.Message, err error) {
	var content gjson.Result
	raw.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "role":
			message.Role = value.Str
		case "content":
			content = value
		case "tool_call_id":
			message.ToolCallID = value.Str
		case "tool_calls":
			message.ToolCalls = readCalls(value)
		case "reasoning_content":
			message.Reasoning = value.Str
		default:
			r.UnreadTokens += len(value.Raw)
		}
		return true
	})
	switch message.Role {
	case "developer":
		message.Role = "system"
	case "system", "user", "assistant", "tool":
	default:
		field := fmt.Sprintf("messages[%d].role", index)
		return message, problem.Invalid(field, "%s must be system, developer, user, assistant or tool.", field)
	}
	switch {
	case content.IsArray():
		r.readParts(index, &message, content.Array())
	case content.Type == gjson.String || content.Type == gjson.Null:
		message.Text = content.Str
	default:
		field := fmt.Sprintf("messages[%d].content", index)
		return message, problem.Invalid(field, "%s must be a string or a list of parts.", field)
	}
	return message, nil
}

func readCalls(calls gjson.Result) (read []llm.ToolCall) {
	for _, call := range calls.Array() {
		arguments := cmp.Or(call.Get("function.arguments").String(), "{}")
		read = append(read, llm.ToolCall{ID: call.Get("id").Str, Name: call.Get("function.name").Str, Arguments: json.RawMessage(arguments)})
	}
	return read
}

func (r *Request) readParts(index int, message *llm.Message, parts []gjson.Result) {
	var texts []string
	skip := func(what, aside string, tokens int) {
		r.Unread, r.UnreadTokens, r.asides[index] = what, r.UnreadTokens+tokens, append(r.asides[index], aside)
	}
	for _, part := range parts {
		switch kind := part.Get("type").Str; kind {
		case "text", "refusal":
			texts = append(texts, part.Get(kind).Str)
		case "image_url":
			r.HasImages = true
			address := cmp.Or(part.Get("image_url.url").Str, part.Get("image_url").Str)
			if picture, ok := readImage(address); ok && message.Role == "user" {
				message.Images = append(message.Images, picture)
			} else if strings.HasPrefix(address, "data:") {
				skip("this image", "[An image]", unseenImageTokens)
			} else {
				skip("an image by its address", fmt.Sprintf("[An image at %.500s]", address), unseenImageTokens)
			}
		default:
			skip(fmt.Sprintf("a part of the type %.40q", kind), fmt.Sprintf("[A part of the type %.40q, %d bytes]", kind, len(part.Raw)), len(part.Raw))
		}
	}
	message.Text = strings.Join(texts, "\n\n")
}

// readImage reads a data: URL. It decodes only the picture's header.
func readImage(address string) (llm.Image, bool) {
	head, encoded, _ := strings.Cut(address, ",")
	if !strings.HasPrefix(head, "data:") || !strings.HasSuffix(head, ";base64") {
		return llm.Image{}, false
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return llm.Image{}, false
	}
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	return llm.Image{Name: strings.ToUpper(format), MediaType: "image/" + format, Width: config.Width, Height: config.Height, Data: data}, err == nil
}
