package api

import (
	"cmp"
	"slices"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/provider"
	"glassbox/internal/turn"
)

// redo adds a sibling of a message. A regenerated reply keeps its category and its model.
// An edited message keeps its attachments, unless the request lists others.
func (h Handlers) redo(action turn.Action) fiber.Handler {
	return func(c *fiber.Ctx) error {
		var body struct {
			Message     string   `json:"message"`
			Category    string   `json:"task_category"`
			ModelHint   string   `json:"model_hint"`
			Attachments []string `json:"attachments"`
		}
		if len(c.Body()) > 0 || action == turn.Edit {
			if err := decode(c, &body); err != nil {
				return err
			}
		}
		id, target, err := h.Store.Locate(c.UserContext(), web.Viewer(c), c.Params("id"))
		if err != nil {
			return err
		}
		req := turn.Request{Action: action, ConversationID: id, Target: target.ID, Text: body.Message, Category: cmp.Or(body.Category, target.Category)}
		if req.Attachments = body.Attachments; body.Attachments == nil {
			req.Attachments = target.FileIDs()
		}
		req.Hint = body.ModelHint
		if body.ModelHint == "" && body.Category == "" {
			if target.Role == chat.Assistant && target.Model != "" {
				req.Hint = target.Provider + "/" + target.Model
			}
			if req.Model, err = h.pickFor(c, id, target); err != nil {
				return err
			}
		}
		return h.streamTurn(c, req)
	}
}

// pickFor is the model that the owner picked for a reply, or for the answer to their message.
func (h Handlers) pickFor(c *fiber.Ctx, conversationID string, target *chat.Message) (provider.Ref, error) {
	if target.Role == chat.User {
		branch, err := h.Source.Snapshot(c.UserContext(), web.Viewer(c), conversationID, chat.View{Leaf: target.ID, Limit: chat.PageLength})
		if err != nil {
			return provider.Ref{}, err
		}
		if i := slices.IndexFunc(branch.Messages, func(m *chat.Message) bool { return string(m.ParentID) == target.ID }); i >= 0 {
			target = branch.Messages[i]
		}
	}
	pick, _ := provider.ParseRef(target.Pick)
	return pick, nil
}

func (h Handlers) deleteMessage(c *fiber.Ctx) error {
	id, target, err := h.Store.Locate(c.UserContext(), web.Viewer(c), c.Params("id"))
	if err == nil {
		err = h.Runner.DeleteMessage(c.UserContext(), web.Viewer(c), id, target.ID, 0)
	}
	if err != nil {
		return err
	}
	return c.SendStatus(fiber.StatusNoContent)
}

func (h Handlers) deleteConversation(c *fiber.Ctx) error {
	if err := h.Runner.DeleteConversation(c.UserContext(), web.Viewer(c), c.Params("id")); err != nil {
		return err
	}
	return c.SendStatus(fiber.StatusNoContent)
}

func (h Handlers) arrange(c *fiber.Ctx) error {
	var body struct {
		turn.Arrangement
		Leaf string `json:"current_leaf_id"`
	}
	if err := decode(c, &body); err != nil {
		return err
	}
	err := h.Runner.Arrange(c.UserContext(), web.Viewer(c), c.Params("id"), body.Arrangement)
	if err == nil && body.Leaf != "" {
		err = h.Runner.Switch(c.UserContext(), web.Viewer(c), c.Params("id"), body.Leaf)
	}
	if err != nil {
		return err
	}
	return h.conversation(c)
}
