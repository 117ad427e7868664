package api

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// subscription is a request for a conversation's frames that has been found in order.
type subscription struct {
	viewer chat.Viewer
	id     string
	after  int64
}

// subscription settles the answer's status. The stream's own gate attends from then on.
func (h Handlers) subscription(c *fiber.Ctx) (subscription, error) {
	after, err := count("after", cmp.Or(c.Get("Last-Event-ID"), c.Query("after")))
	if err != nil {
		return subscription{}, err
	}
	viewer := web.Viewer(c)
	conversation, leave, err := h.Source.Attend(c.UserContext(), viewer, c.Params("id"))
	if err != nil {
		return subscription{}, err
	}
	leave()
	return subscription{viewer: viewer, id: conversation.ID, after: after}, nil
}

func (h Handlers) frames(c *fiber.Ctx) error {
	sub, err := h.subscription(c)
	if err != nil {
		return err
	}
	return h.serveEvents(c, func(ctx context.Context, w *stream.Writer) error {
		var events []byte
		return h.relayFrames(ctx, sub, func(frames []chat.Frame) {
			events = events[:0]
			for i := range frames {
				events = stream.AppendEvent(events, "", frames[i].Seq, encode(&frames[i]))
			}
			w.Send(events)
		})
	})
}

// relayFrames passes a conversation's frames on until it is deleted, or says why it no longer can.
func (h Handlers) relayFrames(ctx context.Context, sub subscription, send func([]chat.Frame)) error {
	gate, err := stream.OpenGate(ctx, h.Source, sub.viewer, sub.id, sub.after)
	if err != nil {
		return err
	}
	defer gate.Close()
	for {
		step, err := gate.Next(ctx)
		if problem.Is(err, problem.NotFound) {
			send([]chat.Frame{{Seq: sub.after + 1, Type: chat.ConversationFrame, ConversationID: sub.id, At: chat.Now(), Deleted: true}})
			return nil
		} else if err != nil {
			return err
		}
		if sub.after = step.Seq; step.Frames == nil {
			// Whole messages are not frames: the client fetches them itself.
			step.Frames = []chat.Frame{{Type: "reset", Seq: step.Seq}}
		}
		send(step.Frames)
	}
}

// encode is for frames, conversations and events, which hold nothing that can fail to encode.
func encode(record any) []byte {
	data, _ := json.Marshal(record)
	return data
}
