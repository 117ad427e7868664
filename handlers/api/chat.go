package api

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/turn"
)

func (h Handlers) chat(c *fiber.Ctx) error {
	var body struct {
		Message     string   `json:"message"`
		SessionID   string   `json:"session_id"`
		ParentID    string   `json:"parent_id"`
		Category    string   `json:"task_category"`
		ModelHint   string   `json:"model_hint"`
		Supervised  bool     `json:"supervised"`
		Servers     []string `json:"mcp_servers"`
		Bases       []string `json:"knowledgebases"`
		ProjectID   string   `json:"project_id"`
		AssistantID string   `json:"assistant_id"`
		Attachments []string `json:"attachments"`
	}
	if err := decode(c, &body); err != nil {
		return err
	}
	req := turn.Request{
		Action: turn.Send, ConversationID: body.SessionID, Target: body.ParentID, Text: body.Message,
		Category: body.Category, Hint: body.ModelHint, Supervised: body.Supervised, Attachments: body.Attachments,
	}
	req.ProjectID, req.AssistantID = body.ProjectID, body.AssistantID
	servers, err := h.Tools.Named(c.UserContext(), web.User(c).ID, body.Servers)
	if err != nil {
		return err
	}
	bases, err := h.Tools.Knowledge(c.UserContext(), web.User(c).ID, body.Bases)
	if err != nil {
		return err
	}
	req.Tools = chat.KitOf(servers, bases)
	return h.streamTurn(c, req)
}

// streamTurn starts a turn and answers with its events. They derive from the log, so a repeated
// request reads the same ones, and a client that leaves changes nothing.
func (h Handlers) streamTurn(c *fiber.Ctx, req turn.Request) error {
	viewer := web.Viewer(c)
	req.Key, req.TokenID = c.Get("Idempotency-Key"), web.Credential(c).TokenID
	started, err := h.Runner.Start(c.UserContext(), viewer, req)
	if problem.Is(err, problem.TurnInFlight) {
		c.Set(sessionHeader, req.ConversationID)
	}
	if err != nil {
		return err
	}
	c.Set(sessionHeader, started.ConversationID)
	return h.Streams.Serve(c, web.Pass(c), func(ctx context.Context, w *stream.Writer) {
		w.KeepAlive(ctx, keepAliveEvery, keepAlive)
		events := turnEvents{conversationID: started.ConversationID}
		if len(started.ReplyIDs) == 0 {
			events.leftForOperator()
			w.Send(events.take())
			return
		}
		events.replyID = started.ReplyIDs[0]
		if err := h.followTurn(ctx, viewer, started, &events, w); err != nil {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			events.abandon(err)
			w.Send(events.take())
		}
	})
}

func (h Handlers) followTurn(ctx context.Context, viewer chat.Viewer, started chat.Turn, events *turnEvents, w *stream.Writer) error {
	gate, err := stream.OpenGate(ctx, h.Source, viewer, started.ConversationID, started.After)
	if err != nil {
		return err
	}
	defer gate.Close()
	for !events.ended {
		step, err := gate.Next(ctx)
		if err != nil {
			return err
		}
		if step.Frames != nil {
			events.addFrames(step.Frames)
		} else {
			branch, err := h.Source.Snapshot(ctx, viewer, started.ConversationID, chat.View{Leaf: events.replyID, Upto: true, Limit: 1})
			if err != nil {
				return err
			}
			gate.SkipTo(branch.Conversation.Seq)
			events.catchUp(branch.Message(events.replyID))
		}
		w.Send(events.take())
	}
	return nil
}
