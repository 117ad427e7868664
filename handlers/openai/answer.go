package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
)

const (
	streamBeat = ": keep-alive\n\n"
	// JSON may start with any amount of white space.
	wholeBeat = "\n"
	// paragraphBreak sets one speaker's words apart from the last's.
	paragraphBreak = "\n\n"
)

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

// usageOf puts cached tokens back inside the prompt's, as OpenAI counts them.
func usageOf(u *chat.Usage) *usage {
	if u == nil {
		return nil
	}
	counted := &usage{Prompt: u.Input + u.CacheRead + u.CacheWrite, Completion: u.Output}
	counted.Total, counted.Details.Cached = counted.Prompt+counted.Completion, u.CacheRead
	return counted
}

// answer writes one completion, as chunks while it grows or whole at its end.
type answer struct {
	wire                 *wire
	stream, includeUsage bool
	id, model            string
	created              int64

	// text and calls are what the client has, or will get. The current speaker's words start at from.
	text, reasoning []byte
	from            int
	calls           []llm.ToolCall

	// envelope starts each chunk. It is nil until there has been one.
	envelope []byte
	events   bytes.Buffer
	encoder  *json.Encoder
}

// output adds to the current speaker's words.
func (a *answer) output(reasoning, text string) {
	if reasoning != "" && a.stream {
		a.delta("reasoning_content", reasoning)
	} else {
		a.reasoning = append(a.reasoning, reasoning...)
	}
	if text == "" {
		return
	}
	if a.from > 0 && a.from == len(a.text) {
		text = paragraphBreak + text
	}
	if a.text = append(a.text, text...); a.stream {
		a.delta("content", text)
	}
}

// say adds a whole message.
func (a *answer) say(message *chat.Message) {
	a.output("", message.Text())
	a.from = len(a.text)
}

// retract takes back the current speaker's words, and reports whether it could: what was streamed stays.
func (a *answer) retract() bool {
	if a.calls, a.reasoning = nil, nil; a.stream && len(a.text) > a.from {
		a.from = len(a.text)
		return false
	}
	a.text = a.text[:a.from]
	return true
}

func (a *answer) call(call *chat.ToolCall) {
	a.calls = append(a.calls, llm.ToolCall{ID: call.ID, Name: call.Name, Arguments: json.RawMessage(call.Arguments)})
}

func wireCall(call llm.ToolCall) fiber.Map {
	return fiber.Map{"id": call.ID, "type": "function", "function": fiber.Map{"name": call.Name, "arguments": string(call.Arguments)}}
}

// open starts a chunk, after the one that names the role if it is the first.
func (a *answer) open() {
	if a.envelope == nil {
		a.encoder = json.NewEncoder(&a.events)
		a.envelope = fmt.Appendf(nil, `data: {"id":%s,"object":"chat.completion.chunk","created":%d,"model":%s,`, encode(a.id), a.created, encode(a.model))
		if a.includeUsage {
			a.envelope = append(a.envelope, `"usage":null,`...)
		}
		a.events.Write(a.envelope)
		a.events.WriteString(`"choices":[{"index":0,"delta":{"role":"assistant","content":""},"logprobs":null,"finish_reason":null}]}` + "\n\n")
	}
	a.events.Write(a.envelope)
	a.events.WriteString(`"choices":[{"index":0,"delta":{`)
}

// delta runs for each token, so it encodes only the value.
func (a *answer) delta(field string, value any) {
	a.open()
	a.events.WriteByte('"')
	a.events.WriteString(field)
	a.events.WriteString(`":`)
	_ = a.encoder.Encode(value)           // Deltas hold nothing that can fail to encode.
	a.events.Truncate(a.events.Len() - 1) // The encoder's line break.
	a.events.WriteString(`},"logprobs":null,"finish_reason":null}]}` + "\n\n")
}

func (a *answer) begin(ctx context.Context) {
	if a.wire.begun {
		return
	} else if a.stream {
		a.wire.begin(ctx, "text/event-stream; charset=utf-8", streamBeat)
	} else {
		a.wire.begin(ctx, fiber.MIMEApplicationJSON, wholeBeat)
	}
}

// flush sends the chunks so far.
func (a *answer) flush(ctx context.Context) {
	if a.events.Len() > 0 {
		a.begin(ctx)
		a.wire.send(a.events.Next(a.events.Len()))
	}
}

// keepOpen answers 200 now, so that keep-alives can flow while a person writes.
func (a *answer) keepOpen(ctx context.Context) {
	if a.begin(ctx); a.stream {
		a.events.WriteString(streamBeat)
	} else {
		a.wire.send([]byte(wholeBeat))
	}
}

// finish ends a reply that the client can use. Unknown usage is left out.
func (a *answer) finish(ctx context.Context, reason string, used *chat.Usage) {
	if !a.stream {
		if body := encode(a.completion(reason, used)); a.wire.begun {
			a.wire.end(body)
		} else {
			a.wire.whole(http.StatusOK, "", body)
		}
		return
	}
	for i, call := range a.calls {
		piece := wireCall(call)
		piece["index"] = i
		a.delta("tool_calls", []fiber.Map{piece})
	}
	a.open()
	fmt.Fprintf(&a.events, `},"logprobs":null,"finish_reason":%q}]}`+"\n\n", reason)
	if a.includeUsage && used != nil {
		fmt.Fprintf(&a.events, "data: %s\n\n", encode(a.object("chat.completion.chunk", []fiber.Map{}, used)))
	}
	a.events.WriteString("data: [DONE]\n\n")
	a.begin(ctx)
	a.wire.end(a.events.Bytes())
}

func (a *answer) object(kind string, choices []fiber.Map, used *chat.Usage) fiber.Map {
	object := fiber.Map{"id": a.id, "object": kind, "created": a.created, "model": a.model, "choices": choices}
	if used != nil {
		object["usage"] = usageOf(used)
	}
	return object
}

func (a *answer) completion(reason string, used *chat.Usage) fiber.Map {
	message := fiber.Map{"role": "assistant", "content": string(a.text), "refusal": nil}
	if len(a.reasoning) > 0 {
		message["reasoning_content"] = string(a.reasoning)
	}
	var calls []fiber.Map
	for _, call := range a.calls {
		calls = append(calls, wireCall(call))
	}
	if calls != nil {
		message["tool_calls"], message["content"] = calls, chat.Optional(a.text)
	}
	return a.object("chat.completion", []fiber.Map{{"index": 0, "message": message, "logprobs": nil, "finish_reason": reason}}, used)
}

// fail ends with an error: an HTTP one while that is still possible.
func (a *answer) fail(ctx context.Context, f *failure) {
	switch a.flush(ctx); {
	case !a.wire.begun:
		a.wire.whole(f.status, fmt.Sprintf("%s: %t\r\n", retryHeader, f.retryable), encode(f.body()))
	case a.stream:
		a.wire.end(fmt.Appendf(nil, "data: %s\n\n", encode(f.body())))
	default:
		// Clients take any JSON under 200 for a completion, so the last line makes this none.
		a.wire.end(append(encode(f.body()), "\nThe request failed after its status was sent.\n"...))
	}
}

func encode(value any) []byte {
	encoded, _ := json.Marshal(value) // Answers hold nothing that can fail to encode.
	return encoded
}
