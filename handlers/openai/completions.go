package openai

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/completion"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/turn"
)

func (h Handlers) complete(c *fiber.Ctx) error {
	request, err := completion.Parse(c.Request().Body())
	if err != nil {
		return err
	}
	exchange, err := h.Runner.Complete(c.UserContext(), web.Viewer(c), web.Credential(c).Token(), c.Get(sessionHeader), request)
	if err != nil {
		return err
	}
	c.Set(sessionHeader, exchange.ConversationID)
	h.takeOver(c, func(ctx context.Context, w *wire) {
		f := follower{Handlers: h, exchange: exchange, replyID: exchange.ReplyID, seen: exchange.After, answer: answer{
			wire: w, stream: request.Stream, includeUsage: request.IncludeUsage,
			id: "chatcmpl-" + exchange.MessageID, model: request.Model, created: time.Now().Unix(),
		}}
		f.serve(ctx)
	})
	return nil
}

// follower derives the answer to one request from its conversation's log.
type follower struct {
	Handlers
	exchange *turn.Exchange
	answer   answer
	// seen is the seq up to which the log has been read.
	seen int64

	// replyID is the reply being passed on, of which so many bytes have been. It is empty while a person has taken over.
	replyID                   string
	textBytes, reasoningBytes int
	// dropped is the last reply that was cut off, and takenOver says that a takeover did it.
	dropped   string
	takenOver bool
	// waitUntil is when the operator's time is up. It is zero until they have taken over.
	waitUntil time.Time

	// end is set once the answer is whole.
	end *ending
}

type ending struct {
	messageID, reason string
	usage             *chat.Usage
}

// serve makes its notes before the last bytes, so that the client's next request finds them.
func (f *follower) serve(ctx context.Context) {
	err := f.follow(ctx)
	if !f.waitUntil.IsZero() {
		f.exchange.Await(0)
	}
	if err == nil {
		if ctx.Err() == nil {
			f.exchange.Given(f.end.messageID, llm.Message{Text: string(f.answer.text), ToolCalls: f.answer.calls})
		}
		f.answer.finish(ctx, f.end.reason, f.end.usage)
		return
	}
	if _, settled := errors.AsType[*failure](err); !settled {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if errors.Is(err, errHungUp) {
			f.exchange.Abandon("The application hung up.")
			return
		}
		f.exchange.Abandon("The application's request ended before the reply did.")
	}
	f.answer.fail(ctx, failureOf(err))
}

func (f *follower) follow(ctx context.Context) error {
	if f.replyID == "" {
		for _, message := range f.exchange.Unheard {
			f.answer.say(message)
		}
		if err := f.await(ctx); err != nil {
			return err
		}
	}
	gate, err := stream.OpenGate(ctx, f.Source, f.exchange.Viewer, f.exchange.ConversationID, f.seen)
	if err != nil {
		return err
	}
	defer gate.Close()
	for err == nil && f.end == nil {
		f.answer.flush(ctx)
		if gate.SkipTo(f.seen); f.replyID == "" {
			err = f.stepWaiting(ctx, gate)
		} else {
			err = f.step(ctx, gate)
		}
	}
	return err
}

// step passes on the reply's next frames.
func (f *follower) step(ctx context.Context, gate *stream.Gate) error {
	step, err := gate.Next(ctx)
	if err != nil {
		return err
	}
	f.seen = step.Seq
	unclear := step.Frames == nil
	for i := range step.Frames {
		switch frame := &step.Frames[i]; {
		case frame.Change != nil:
			f.takenOver = f.takenOver || frame.Handler == chat.To(chat.ByHuman)
		case frame.Message != nil && frame.Message.ID == f.replyID:
			f.answer.model = frame.Message.Model
		case frame.MessageID != f.replyID:
		case frame.Failover != nil:
			f.answer.model = frame.Failover.ToModel
		case frame.Part != nil && frame.Part.Call != nil:
			f.answer.call(frame.Part.Call)
		case frame.Outcome == chat.Stopped:
			unclear = true
		case frame.Outcome != "":
			return f.conclude(frame.Outcome, *frame.Ending)
		default:
			f.output(frame.ReasoningDelta, frame.TextDelta)
		}
	}
	if unclear {
		return f.look(ctx)
	}
	return nil
}

func (f *follower) output(reasoning, text string) {
	f.reasoningBytes, f.textBytes = f.reasoningBytes+len(reasoning), f.textBytes+len(text)
	f.answer.output(reasoning, text)
}

// catchUp passes on what a whole reply holds beyond what has been.
func (f *follower) catchUp(reply *chat.Message) {
	f.answer.model, f.answer.calls = reply.Model, nil
	f.output(reply.Reasoning()[f.reasoningBytes:], reply.Text()[f.textBytes:])
	for _, part := range reply.Parts {
		if part.Call != nil {
			f.answer.call(part.Call)
		}
	}
}

// conclude gives a reply that ended by itself its finish reason. One that OpenAI has no reason for is a failure.
func (f *follower) conclude(outcome chat.Outcome, how chat.Ending) error {
	reason := "stop"
	switch {
	case how.Error != nil:
		return providerFailure(how.Error.Code, how.Error.Message, how.Error.Retryable)
	case outcome == chat.Interrupted:
		return &failure{status: http.StatusServiceUnavailable, code: "reply_interrupted", message: how.Reason, retryable: true}
	case outcome == chat.Complete && len(f.answer.calls) > 0:
		reason = "tool_calls"
	case outcome == chat.Complete, strings.Contains(how.Reason, "finished without giving an answer"):
	case strings.HasPrefix(how.Reason, chat.CapReason), strings.Contains(how.Reason, "filled the model's context window"):
		reason = "length"
	case strings.Contains(how.Reason, "content filter"), strings.Contains(how.Reason, "safeguards"):
		reason = "content_filter"
	default:
		return &failure{status: http.StatusBadGateway, code: "reply_incomplete", message: how.Reason, retryable: true}
	}
	f.end = &ending{messageID: f.replyID, reason: reason, usage: how.Usage}
	return nil
}
