package api

import (
	"cmp"
	"context"

	"github.com/gofiber/fiber/v2"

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
	filter.Triage, filter.Archived = filter.Everyone, c.QueryBool("archived")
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
	if _, err := h.Runner.Answer(c.UserContext(), web.Viewer(c), c.Params("id"), body.Text, c.Get("Idempotency-Key")); err != nil {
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
