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

const (
	defaultLimit = 50
	maxLimit     = 200
)

func (h Handlers) list(c *fiber.Ctx) error {
	limit, err := count("limit", c.Query("limit"))
	if err != nil {
		return err
	}
	filter, err := web.Filter(c)
	if err != nil {
		return err
	}
	if filter.Everyone, err = everyone(c); err != nil {
		return err
	}
	filter.Triage = filter.Everyone
	filter.Limit = int(min(cmp.Or(limit, defaultLimit), maxLimit))
	listing, err := h.Source.List(c.UserContext(), web.Viewer(c), filter)
	if err != nil {
		return err
	}
	return c.JSON(listing)
}

func (h Handlers) conversation(c *fiber.Ctx) error {
	conversation, err := h.Source.Conversation(c.UserContext(), web.Viewer(c), c.Params("id"))
	if err != nil {
		return err
	}
	return c.JSON(conversation)
}

func (h Handlers) messages(c *fiber.Ctx) error {
	after, err := count("after", c.Query("after"))
	if err != nil {
		return err
	}
	changes, err := h.Source.MessagesAfter(c.UserContext(), web.Viewer(c), c.Params("id"), after)
	if err != nil {
		return err
	}
	return c.JSON(changes)
}

// act does something to a conversation, and answers with its state afterwards.
func (h Handlers) act(do func(context.Context, chat.Viewer, string) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		if err := do(c.UserContext(), web.Viewer(c), c.Params("id")); err != nil {
			return err
		}
		return h.conversation(c)
	}
}

func (h Handlers) answer(c *fiber.Ctx) error {
	var body struct {
		Text string `json:"text"`
	}
	if err := decode(c, &body); err != nil {
		return err
	}
	if err := h.Runner.Answer(c.UserContext(), web.Viewer(c), c.Params("id"), body.Text, c.Get("Idempotency-Key")); err != nil {
		return err
	}
	return h.conversation(c)
}

// everyone reads scope=, which only an operator may widen.
func everyone(c *fiber.Ctx) (bool, error) {
	switch scope := c.Query("scope"); {
	case scope == "" || scope == "own":
		return false, nil
	case scope != "all":
		return false, problem.Invalid("scope", "The scope must be own or all.")
	case !web.Viewer(c).Operator:
		return false, problem.New(problem.Forbidden, "scope=all needs the operator role.")
	}
	return true, nil
}

func (h Handlers) frames(c *fiber.Ctx) error {
	after, err := count("after", cmp.Or(c.Get("Last-Event-ID"), c.Query("after")))
	if err != nil {
		return err
	}
	viewer := web.Viewer(c)
	conversation, leave, err := h.Source.Attend(c.UserContext(), viewer, c.Params("id"))
	if err != nil {
		return err
	}
	// That only settles the status. The stream's own subscription attends from here on.
	leave()
	return h.Streams.Serve(c, web.Pass(c), func(ctx context.Context, w *stream.Writer) {
		w.KeepAlive(ctx, keepAliveEvery, keepAlive)
		var events []byte
		h.relayFrames(ctx, viewer, conversation.ID, after, func(frames []chat.Frame) {
			events = events[:0]
			for i := range frames {
				data, _ := json.Marshal(&frames[i]) // A frame holds nothing that can fail to encode.
				events = stream.AppendEvent(events, "", frames[i].Seq, data)
			}
			w.Send(events)
		})
	})
}

// relayFrames passes a conversation's frames on until that is no longer possible.
func (h Handlers) relayFrames(ctx context.Context, viewer chat.Viewer, id string, after int64, send func([]chat.Frame)) {
	gate, err := stream.OpenGate(ctx, h.Source, viewer, id, after)
	if err != nil {
		return
	}
	defer gate.Close()
	for {
		step, err := gate.Next(ctx)
		if problem.Is(err, problem.NotFound) {
			send([]chat.Frame{{Seq: after + 1, Type: chat.ConversationFrame, ConversationID: id, At: chat.Now(), Deleted: true}})
		}
		if err != nil {
			return
		}
		if after = step.Seq; step.Frames == nil {
			// Whole messages are not frames: the client fetches them itself.
			step.Frames = []chat.Frame{{Type: "reset", Seq: step.Seq}}
		}
		send(step.Frames)
	}
}
