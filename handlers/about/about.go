// Package about serves the page that explains Glassbox, and each reader's simulated conversation on it.
package about

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/demo/simulation"
	"glassbox/internal/problem"
	"glassbox/views/aboutview"
)

const (
	// liveLinks is how many real conversations the page links to.
	liveLinks = 4
	// tallyEvery is how often a stream reads the gate's counts.
	tallyEvery = 200 * time.Millisecond
)

// Handlers serve the About page.
type Handlers struct {
	// Source holds the real conversations.
	Source      stream.ConversationSource
	Simulations *Simulations
	Renders     *stream.Renders
	Streams     *stream.Server
}

// Mount adds the routes. In each, seed= names the reader's simulated conversation.
func (h Handlers) Mount(router fiber.Router) {
	router.Get("/about", web.SignedIn, h.show)
	router.Get("/about/events", web.SignedIn, h.events)
	router.Post("/about/faults", web.SignedIn, h.fire)
}

// show takes the conversation up at frame at=. With fault= it first sees the gate through that fault.
func (h Handlers) show(c *fiber.Ctx) error {
	ctx, viewer := c.UserContext(), web.Viewer(c)
	seed, err := parseSeed(cmp.Or(c.Query("seed"), strconv.Itoa(rand.IntN(1_000_000))))
	if err != nil {
		return err
	}
	var fault simulation.Fault
	if name := c.Query("fault"); name != "" {
		if fault, err = parseFault(name); err != nil {
			return err
		}
	}
	listing, err := h.Source.List(ctx, viewer, chat.Filter{Everyone: true, Triage: true, Limit: liveLinks})
	if err != nil {
		return err
	}
	page := aboutview.About{
		Viewer: viewer, Live: slices.DeleteFunc(listing.Conversations, func(c chat.Conversation) bool { return c.Urgency() == 0 }),
		Panel: fullPanel(web.Paths(c), seed),
	}
	if run := h.Simulations.open(runKey{viewer.ID, seed}, web.Paths(c), int64(c.QueryInt("at"))); run != nil {
		if fault != "" {
			run.endure(fault)
		}
		var branch chat.Branch
		if page.Panel, branch, err = run.look(); err != nil {
			return err
		}
		page.Messages = h.Renders.Transcript(run.ticket.Scope, branch)
	}
	return web.Render(c, fiber.StatusOK, aboutview.Page(web.Page(c, "About"), page))
}

func (h Handlers) events(c *fiber.Ctx) error {
	seed, err := parseSeed(c.Query("seed"))
	if err != nil {
		return err
	}
	viewer, site, after := web.Viewer(c), web.Paths(c), int64(c.QueryInt("after", -1))
	// With no room to play, the page is told so and polls until there is.
	page := stream.Page{Once: true, Watch: chat.Unchanging, List: func(_ context.Context, patch *stream.Patch) error {
		fullPanel(site, seed).Fragments(patch.Replace)
		return nil
	}}
	if run := h.Simulations.open(runKey{viewer.ID, seed}, site, after); run != nil {
		page.Rooms, page.Ticket, page.Once, page.Refresh = run.rooms, run.ticket, c.Query("once") != "", tallyEvery
		page.Ticket.After = after
		page.List = func(_ context.Context, patch *stream.Patch) error {
			panel, _, err := run.look()
			panel.Fragments(patch.Replace)
			return err
		}
	}
	return h.Streams.ServePage(c, web.Pass(c), page)
}

// fire answers with nothing, since the page learns the result from its stream. Without scripts there
// is no stream, and the next page fires the fault itself.
func (h Handlers) fire(c *fiber.Ctx) error {
	seed, err := parseSeed(c.FormValue("seed"))
	if err != nil {
		return err
	}
	fault, err := parseFault(c.FormValue("fault"))
	if err != nil {
		return err
	}
	if !web.IsHTMX(c) {
		return web.RedirectURL(c, web.Paths(c).To("/about", "seed", c.FormValue("seed"), "at", c.FormValue("at"), "fault", string(fault))+"#simulation")
	}
	if err := h.Simulations.fire(c.UserContext(), runKey{web.User(c).ID, seed}, fault); err != nil {
		return err
	}
	return c.SendStatus(fiber.StatusNoContent)
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, problem.Invalid("seed", "The seed of a simulated conversation is a whole number, like 7.")
	}
	return seed, nil
}

func parseFault(name string) (simulation.Fault, error) {
	if !slices.Contains(simulation.Faults(), simulation.Fault(name)) {
		return "", problem.Invalid("fault", "The fault must be drop, double, reorder, burst or stall.")
	}
	return simulation.Fault(name), nil
}
