package chats

import (
	"slices"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/views/agentview"
	"glassbox/views/chatview"
	"glassbox/views/receiptview"
)

func (h Handlers) receipt(c *fiber.Ctx, viewer chat.Viewer, conversationID, messageID string) (receiptview.Receipt, error) {
	ctx := c.UserContext()
	branch, err := h.Source.Snapshot(ctx, viewer, conversationID, chat.View{Leaf: messageID, Upto: true})
	if err != nil {
		return receiptview.Receipt{}, err
	}
	at := slices.IndexFunc(branch.Messages, func(m *chat.Message) bool { return m.ID == messageID })
	if at < 0 || branch.Messages[at].Role != chat.Assistant {
		return receiptview.Receipt{}, problem.New(problem.NotFound, "Only a reply from the AI has a receipt.")
	}
	receipt := receiptview.Receipt{Paths: web.Paths(c), Reply: branch.Messages[at], Now: chat.Now()}
	receipt.Cited = h.Renders.Cited(scope(c), receipt.Reply)
	if viewer.Owns(branch.Conversation) {
		receipt.RunID = string(branch.Conversation.RunID)
	}
	given, err := h.Runner.Context(ctx, branch.Conversation, branch.Messages[:at], receipt.Reply)
	if err != nil {
		return receipt, err
	}
	if sent := receipt.Reply.Sent; !viewer.Owns(branch.Conversation) && sent != nil && sent.Preamble != "" && len(given.Messages) > 0 && given.Messages[0].Role == "system" {
		// Supervision opens this conversation, not what its owner has written for all of theirs.
		given.Messages[0].Text = "Only the owner sees the system prompt."
	}
	receipt.Context, receipt.Offered, receipt.Exact = given.Messages, given.Tools, given.Exact
	receipt.Requests, err = h.Ledger.ReplyRequests(ctx, branch.Conversation.ID, messageID)
	return receipt, err
}

// receiptPage serves everyone who may read the reply.
func (h Handlers) receiptPage(c *fiber.Ctx) error {
	id, messageID := c.Params("id"), c.Params("message")
	receipt, err := h.receipt(c, web.Viewer(c), id, messageID)
	if err != nil {
		return err
	}
	back, backTo := web.Paths(c).To("/dashboard", "c", id), "conversation"
	if receipt.RunID != "" {
		back, backTo = web.Paths(c).To(agentview.RunRoute(receipt.RunID)), "run"
	}
	return web.Render(c, fiber.StatusOK, receiptview.Page(web.Page(c, "Receipt"), receipt, back+"#"+chatview.ArticleID(messageID), backTo))
}
