package openai

import (
	"context"
	"net/http"
	"time"

	"glassbox/db"
	"glassbox/handlers/stream"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// look reads all that has happened since the request, and goes on from there. It is for when people have stepped in, or frames were lost.
func (f *follower) look(ctx context.Context) error {
	state, err := f.read(ctx)
	if err != nil {
		return err
	}
	f.seen = state.Conversation.Seq
	reply := state.Message(f.replyID)
	if state.Message(f.exchange.MessageID) == nil || f.replyID != "" && reply == nil {
		return stopped("The message was deleted before its reply ended.")
	}
	spoken, latest := f.candidates(state)
	retried := latest != nil && latest.ID != f.replyID && latest.ID != f.dropped
	if reply != nil {
		if f.catchUp(reply); reply.Open() {
			return nil
		} else if reply.Outcome != chat.Stopped {
			return f.conclude(reply.Outcome, reply.Ending)
		}
		f.takenOver = f.takenOver || spoken != nil || state.Conversation.Handler == chat.ByHuman
		switch retracted := f.answer.retract(); {
		case f.takenOver:
		case !retried:
			return stopped(reply.Reason)
		case !retracted:
			return &failure{status: http.StatusConflict, code: "reply_replaced", message: reply.Reason + " What was sent of it cannot be taken back, so send the request again."}
		}
		f.dropped, f.replyID, f.textBytes, f.reasoningBytes = reply.ID, "", 0, 0
	}
	switch {
	case spoken != nil:
		f.endWith(spoken)
	case retried:
		f.replyID, f.takenOver = latest.ID, false
		return f.look(ctx)
	case state.Conversation.Handler == chat.ByHuman:
		return f.await(ctx)
	case state.Conversation.Busy():
		return stopped("The conversation has moved on to another message.")
	default:
		return f.resume(ctx)
	}
	return nil
}

func (f *follower) read(ctx context.Context) (state chat.State, err error) {
	for page := (chat.Changes{Seq: f.exchange.After, More: true}); page.More && err == nil; state = chat.Cover(state, page) {
		after := page.Seq
		err = db.Persist(ctx, func() (err error) {
			page, err = f.Source.MessagesAfter(ctx, f.exchange.Viewer, f.exchange.ConversationID, after)
			return err
		})
	}
	return state, err
}

// candidates are an operator's first words since the request, and the last reply to it.
func (f *follower) candidates(state chat.State) (spoken, latest *chat.Message) {
	for _, m := range state.Messages {
		if m.Role == chat.Operator && (spoken == nil || m.Position < spoken.Position) {
			spoken = m
		} else if m.Role == chat.Assistant && string(m.ParentID) == f.exchange.MessageID && (latest == nil || m.Position > latest.Position) {
			latest = m
		}
	}
	return spoken, latest
}

// await keeps the request open for the operator, if it is not yet.
func (f *follower) await(ctx context.Context) error {
	if !f.waitUntil.IsZero() {
		return nil
	}
	// From here on, serve has a note to clear.
	f.waitUntil = time.Now()
	current, err := f.Settings.Settings(ctx)
	if err != nil {
		return err
	}
	f.waitUntil = f.waitUntil.Add(current.OperatorWait())
	f.exchange.Await(current.OperatorWait())
	f.answer.keepOpen(ctx)
	return nil
}

// stepWaiting waits for the conversation to change, and gives the holding message once the operator's time is up.
func (f *follower) stepWaiting(ctx context.Context, gate *stream.Gate) error {
	waiting, cancel := context.WithDeadline(ctx, f.waitUntil)
	defer cancel()
	_, err := gate.Next(waiting)
	if err == nil {
		return f.look(ctx)
	} else if ctx.Err() != nil || waiting.Err() == nil {
		return err
	}
	holding, err := f.exchange.Hold(ctx, f.seen)
	if err != nil {
		return err
	} else if holding == nil {
		return f.look(ctx)
	}
	f.endWith(holding)
	return nil
}

// resume has the model answer after a hand-back.
func (f *follower) resume(ctx context.Context) error {
	err := f.exchange.Resume(ctx)
	if problem.Is(err, problem.TurnInFlight) {
		// Someone was quicker.
		return f.look(ctx)
	} else if err != nil {
		return err
	}
	f.exchange.Await(0)
	f.replyID, f.takenOver, f.waitUntil = f.exchange.ReplyID, false, time.Time{}
	return nil
}

// endWith makes a message that no model wrote the reply. What a reply that was cut off has used is unknown.
func (f *follower) endWith(message *chat.Message) {
	f.answer.say(message)
	if f.end = (&ending{messageID: message.ID, reason: "stop"}); f.dropped == "" {
		f.end.usage = &chat.Usage{}
	}
}
