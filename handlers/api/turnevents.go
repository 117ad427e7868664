package api

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/shopspring/decimal"

	"glassbox/handlers/stream"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// event is any event of a turn's stream but meta.
type event struct {
	Type     string         `json:"type"`
	Text     string         `json:"text,omitempty"`
	Retry    *chat.Retry    `json:"retry,omitempty"`
	Failover *chat.Failover `json:"failover,omitempty"`
	Usage    *chat.Usage    `json:"usage,omitempty"`
	Error    *chat.Failure  `json:"error,omitempty"`
	toolEvent
}

type metaEvent struct {
	Type      string           `json:"type"`
	SessionID string           `json:"session_id"`
	MessageID chat.Optional    `json:"message_id"`
	Outcome   chat.Outcome     `json:"outcome"`
	Provider  chat.Optional    `json:"provider"`
	Model     chat.Optional    `json:"model"`
	Usage     *chat.Usage      `json:"usage"`
	Cost      *decimal.Decimal `json:"cost"`
	// Notes say what of the attachments, tools and knowledge the model did not get.
	Notes []string `json:"notes,omitempty"`
	// Sources are what the numbers in brackets cite.
	Sources []chat.Source `json:"sources,omitempty"`
}

// turnEvents turns the frames of one reply into the events of POST /v1/chat.
type turnEvents struct {
	conversationID, replyID string
	route                   chat.Route
	// facts holds the reply, short of its output.
	facts chat.State
	// How much of the reply has been sent.
	textBytes, reasoningBytes, retries, failovers int
	tools                                         toolEvents
	ended                                         bool

	buffer  bytes.Buffer
	encoder *json.Encoder
}

func (t *turnEvents) addFrames(frames []chat.Frame) {
	for i := range frames {
		frame := &frames[i]
		if frame.Message != nil && frame.Message.ID == t.replyID {
			t.catchUp(frame.Message)
		}
		if frame.MessageID != t.replyID || t.ended {
			continue
		}
		if !frame.OutputOnly() {
			t.facts = chat.Apply(t.facts, *frame)
		}
		if frame.Retry != nil {
			t.retry(frame.Retry)
		}
		if frame.Failover != nil {
			t.failover(frame.Failover)
		}
		t.output(frame.ReasoningDelta, frame.TextDelta)
		if frame.Part != nil {
			t.tools.part(*frame.Part, t.add)
		}
		if frame.CallState != nil {
			t.tools.state(frame.CallState, t.add)
		}
		if frame.Outcome != "" {
			t.end(frame.Outcome, *frame.Ending)
		}
	}
}

// catchUp sends what a whole message holds beyond what has been sent.
func (t *turnEvents) catchUp(reply *chat.Message) {
	t.route, t.facts = reply.Route, chat.Apply(chat.State{}, chat.Frame{Message: reply})
	for _, setback := range reply.Setbacks()[t.retries+t.failovers:] {
		if setback.Retry != nil {
			t.retry(setback.Retry)
		} else {
			t.failover(setback.Failover)
		}
	}
	sent := map[chat.PartKind]int{chat.ReasoningPart: t.reasoningBytes, chat.TextPart: t.textBytes}
	for _, part := range reply.Parts {
		skipped := min(sent[part.Kind], len(part.Text))
		switch sent[part.Kind] -= skipped; part.Kind {
		case chat.ReasoningPart:
			t.output(part.Text[skipped:], "")
		case chat.TextPart:
			t.output("", part.Text[skipped:])
		default:
			t.tools.part(part, t.add)
		}
	}
	if !reply.Open() {
		t.end(reply.Outcome, reply.Ending)
	}
}

func (t *turnEvents) retry(retry *chat.Retry) {
	t.retries++
	t.add(event{Type: "retry", Retry: retry})
}

func (t *turnEvents) failover(failover *chat.Failover) {
	t.failovers++
	t.route.Provider, t.route.Model = failover.ToProvider, failover.ToModel
	t.add(event{Type: "failover", Failover: failover})
}

func (t *turnEvents) output(reasoning, text string) {
	if reasoning != "" {
		t.reasoningBytes += len(reasoning)
		t.add(event{Type: "reasoning_chunk", Text: reasoning})
	}
	if text != "" {
		t.textBytes += len(text)
		t.add(event{Type: "chunk", Text: text})
	}
}

func (t *turnEvents) end(outcome chat.Outcome, ending chat.Ending) {
	t.ended = true
	if ending.Usage != nil {
		t.add(event{Type: "usage", Usage: ending.Usage})
	}
	switch {
	case ending.Error != nil:
		t.add(event{Type: "error", Error: ending.Error})
	case outcome == chat.Complete:
		t.add(event{Type: "done"})
	default:
		t.add(event{Type: "incomplete", Text: ending.Reason})
		t.add(event{Type: "done"})
	}
	meta := metaEvent{
		Type: "meta", SessionID: t.conversationID, MessageID: chat.Optional(t.replyID), Outcome: outcome,
		Provider: chat.Optional(t.route.Provider), Model: chat.Optional(t.route.Model), Usage: ending.Usage, Cost: ending.Cost,
	}
	if reply := t.facts.Message(t.replyID); reply != nil && reply.Sent != nil {
		meta.Notes, meta.Sources = reply.Sent.Notes, reply.Sources()
	}
	t.add(meta)
}

// leftForOperator is the whole stream of a message that a person, not the AI, will answer.
func (t *turnEvents) leftForOperator() {
	t.add(event{Type: "done"})
	t.add(metaEvent{Type: "meta", SessionID: t.conversationID})
}

// abandon ends a stream that can no longer follow its reply, whose outcome is then unknown.
func (t *turnEvents) abandon(cause error) {
	failure := chat.Failure{Code: string(problem.Unavailable), Retryable: true,
		Message: "The stream ended before the reply did. Read the conversation, or repeat the request with its Idempotency-Key."}
	if errors.Is(cause, stream.ErrSignedOut) {
		failure = chat.Failure{Code: string(problem.Unauthorized), Message: "The token was revoked, or its account was disabled."}
	} else if problem.Is(cause, problem.NotFound) {
		failure = chat.Failure{Code: string(problem.NotFound), Message: "The reply was deleted."}
	}
	t.end("", chat.Ending{Error: &failure})
}

func (t *turnEvents) add(event any) {
	if t.encoder == nil {
		t.encoder = json.NewEncoder(&t.buffer)
	}
	// JSON holds no raw line break, and the encoder ends it with one.
	t.buffer.WriteString("data: ")
	_ = t.encoder.Encode(event) // Events hold nothing that can fail to encode.
	t.buffer.WriteByte('\n')
}

// take returns the events so far, which are valid until more are added.
func (t *turnEvents) take() []byte { return t.buffer.Next(t.buffer.Len()) }
