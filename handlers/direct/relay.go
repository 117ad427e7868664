package direct

import (
	"encoding/json"
	"slices"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/turn"
)

// started tells the browser what to ask, if anything, and where to relay the answer.
type started struct {
	Conversation string    `json:"conversation"`
	Reply        string    `json:"reply,omitempty"`
	Batches      string    `json:"batches,omitempty"`
	Messages     []message `json:"messages,omitempty"`
}

// message is in OpenAI's format.
type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func (h Handlers) start(c *fiber.Ctx) error {
	req := turn.Request{
		Action: turn.Action(c.FormValue("action")), ConversationID: c.FormValue("conversation"), Target: c.FormValue("target"), Shown: true,
		Model: provider.Ref{Provider: c.FormValue("provider"), Model: c.FormValue("model")},
	}
	req.Text, req.Key = web.Draft(c)
	req.Supervised = req.ConversationID == "" && c.FormValue("supervised") != ""
	if !slices.Contains([]turn.Action{turn.Send, turn.Regenerate, turn.Continue}, req.Action) {
		return problem.Invalid("action", "The action must be send, regenerate or continue.")
	}
	listed, err := h.Providers.DirectProviders(c.UserContext())
	if err != nil {
		return err
	}
	// The address counts too: an open page may still hold one that an admin has since replaced.
	if !slices.Contains(listed, provider.Direct{Name: req.Model.Provider, BaseURL: c.FormValue("address")}) {
		return problem.Invalid("provider", "That provider is no longer listed. Reload the page and pick another.")
	}
	errand, err := h.Relay.Start(c.UserContext(), owner(c), req)
	if err != nil {
		return err
	}
	answer := started{Conversation: errand.Turn.ConversationID}
	if len(errand.Messages) > 0 {
		answer.Reply, answer.Batches = errand.Turn.ReplyIDs[0], web.Paths(c).To("/direct/"+answer.Conversation+"/turns/"+errand.Turn.ID)
	}
	for _, m := range errand.Messages {
		answer.Messages = append(answer.Messages, message{Role: m.Role, Content: m.Text})
	}
	return c.JSON(answer)
}

func (h Handlers) take(c *fiber.Ctx) error {
	var batch turn.Batch
	if err := json.Unmarshal(c.Body(), &batch); err != nil {
		return problem.New(problem.BadRequest, "That is not a batch of a reply.")
	}
	running, err := h.Relay.Take(c.UserContext(), owner(c), c.Params("id"), c.Params("turn"), batch)
	if err != nil {
		return err
	}
	return c.JSON(fiber.Map{"running": running})
}
