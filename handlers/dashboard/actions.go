package dashboard

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/turn"
	"glassbox/views/dashview"
)

// act does something to the selected conversation. A page with scripts learns the result from its stream.
func (h Handlers) act(do func(context.Context, chat.Viewer, string) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		v, err := h.visitOf(c)
		switch {
		case err != nil:
		case v.Source != "":
			err = problem.New(problem.Forbidden, "That source can only be watched.")
		case v.Selected == "":
			err = problem.New(problem.BadRequest, "Pick a conversation first.")
		default:
			err = do(c.UserContext(), v.viewer, v.Selected)
		}
		if err != nil && !web.IsHTMX(c) {
			refusal := problem.From(err)
			draft, _ := web.Draft(c)
			return h.page(c, refusal.Code.Status(), dashview.Dashboard{ActionError: refusal.Message, Draft: chat.Clean(draft)})
		} else if err != nil {
			return err
		}
		if web.IsHTMX(c) && v.View().Focus() == "" {
			return c.SendStatus(fiber.StatusNoContent)
		}
		v.Leaf, v.Around = "", ""
		return web.RedirectURL(c, v.URL("/dashboard")+"#pane")
	}
}

func (h Handlers) stop(c *fiber.Ctx) error {
	return h.act(func(ctx context.Context, viewer chat.Viewer, id string) error {
		return h.Runner.StopAt(ctx, viewer, id, c.FormValue("seen"))
	})(c)
}

func (h Handlers) retry(c *fiber.Ctx) error {
	return h.act(func(ctx context.Context, viewer chat.Viewer, id string) error {
		model, known := provider.ParseRef(c.FormValue("model"))
		if !known {
			return problem.Invalid("model", "That is not a model. Pick one from the list.")
		}
		_, err := h.Runner.Start(ctx, viewer, turn.Request{Action: turn.Replace, ConversationID: id, Target: c.FormValue("seen"), Model: model})
		return err
	})(c)
}

func (h Handlers) answer(c *fiber.Ctx) error {
	return h.act(func(ctx context.Context, viewer chat.Viewer, id string) error {
		text, key := web.Draft(c)
		repeated, err := h.Runner.Answer(ctx, viewer, id, text, key)
		if repeated {
			c.Set("X-Already-Sent", "true")
		}
		return err
	})(c)
}

// dismissAll clears what a provider's outage leaves, which would bury the conversations that run.
func (h Handlers) dismissAll(c *fiber.Ctx) error {
	ctx, viewer := c.UserContext(), web.Viewer(c)
	filter := chat.Filter{Everyone: true, Triage: true, Needs: chat.NeedsRepair, Limit: rowsPerPage}
	for more := true; more; more = filter.Cursor != "" {
		listing, err := h.Sources[0].List(ctx, viewer, filter)
		if err != nil {
			return err
		}
		for _, failed := range listing.Conversations {
			if err := h.Runner.Dismiss(ctx, viewer, failed.ID); err != nil && !problem.Is(err, problem.NotFound) {
				return err
			}
		}
		filter.Cursor = string(listing.NextCursor)
	}
	web.Flash(c, "Every failure was dismissed.")
	return web.Redirect(c, "/dashboard")
}
