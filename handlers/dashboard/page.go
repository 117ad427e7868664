package dashboard

import (
	"context"
	"crypto/rand"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/views/chatview"
	"glassbox/views/dashview"
	"glassbox/views/ui"
)

// refreshEvery renews an operator's presence, and shows costs that came in without a frame.
const refreshEvery = 10 * time.Second

func (h Handlers) show(c *fiber.Ctx) error {
	return h.page(c, fiber.StatusOK, dashview.Dashboard{})
}

// page completes a dashboard that holds what a refused form had in it, if anything.
func (h Handlers) page(c *fiber.Ctx, status int, d dashview.Dashboard) (err error) {
	ctx := c.UserContext()
	v, refusal := h.visitOf(c)
	if d.Board, err = v.board(ctx); problem.Is(err, problem.BadRequest) {
		refusal, v.Filter = err, chat.Filter{}
		d.Board, err = v.board(ctx)
	}
	if err != nil {
		return err
	}
	if d.Pane.Conversation.ID != "" {
		branch, err := v.source.Snapshot(ctx, v.viewer, v.Selected, v.View())
		if problem.Is(err, problem.NotFound) && v.View().Focus() != "" {
			refusal, d.Leaf, d.Around = err, "", ""
			branch, err = v.source.Snapshot(ctx, v.viewer, v.Selected, d.View())
		}
		if d.Pane.Readable = err == nil; err == nil {
			d.Seq = branch.Conversation.Seq
			d.Transcript = chatview.TranscriptOf(branch, h.Renders.Transcript(v.scope(), branch), func(messageID string) string {
				at := d.Place
				at.Around = messageID
				return at.URL("/dashboard")
			})
		} else if problem.Is(err, problem.Internal) {
			return err
		}
	}
	if d.Models, err = h.Models(ctx, web.User(c).Role); err != nil {
		return err
	}
	if err := h.markOnline(ctx, v); err != nil {
		return err
	}
	for _, source := range h.Sources {
		if v.viewer.Operator {
			d.Sources = append(d.Sources, ui.Option{Value: source.Name, Label: source.Label})
		}
	}
	if d.Key = rand.Text(); refusal != nil {
		d.Refused, status = problem.From(refusal).Message, problem.From(refusal).Code.Status()
	} else if status == fiber.StatusOK && d.Pane.Missing != "" && d.Down == "" {
		status = fiber.StatusNotFound
	}
	return web.Render(c, status, dashview.Page(web.Page(c, d.Title()), d))
}

func (v visit) scope() chatview.Scope {
	return chatview.Scope{Paths: v.Paths, Watching: true, Source: v.Source}
}

// board reads the list and the selected conversation's state. A source that is down is no error: the board says so.
func (v visit) board(ctx context.Context) (b dashview.Board, err error) {
	b = dashview.Board{Place: v.Place, Viewer: v.viewer, Now: time.Now(), Pane: dashview.Pane{WatchOnly: v.Source != ""}}
	filter := v.Filter
	filter.Everyone, filter.Triage, filter.Limit = true, true, rowsPerPage
	if b.Listing, err = v.source.List(ctx, v.viewer, filter); err == nil {
		b.Counts, err = v.source.Counts(ctx, v.viewer, true)
	}
	if err == nil && v.Selected != "" {
		var selected chat.Conversation
		if selected, err = v.source.Conversation(ctx, v.viewer, v.Selected); err == nil {
			// A source gives the title of only what the viewer may read.
			b.Pane.Conversation, b.Pane.Readable = selected, selected.Title != "" || v.viewer.Reads(selected)
		}
	}
	switch {
	case problem.Is(err, problem.Unavailable):
		b.Down = problem.From(err).Message
		b.Pane.Missing = "Its state is unknown while the source is down. " + b.Down
	case problem.Is(err, problem.NotFound):
		b.Pane.Missing = problem.From(err).Message
	default:
		return b, err
	}
	return b, nil
}

func (h Handlers) events(c *fiber.Ctx) error {
	v, err := h.visitOf(c)
	if err != nil {
		return err
	}
	var marked time.Time
	return h.Streams.ServePage(c, web.Pass(c), stream.Page{
		Rooms: v.source.Rooms, Outlasts: true,
		Ticket: stream.Ticket{
			Viewer: v.viewer, ConversationID: v.Selected, View: v.View(), Scope: v.scope(), After: int64(c.QueryInt("after", -1)),
		},
		Once: c.Query("once") != "", Spacing: stream.StatusDwell, Refresh: refreshEvery,
		Watch: func() *chat.Watch { return v.source.Watch(v.viewer, true) },
		List: func(ctx context.Context, patch *stream.Patch) error {
			board, err := v.board(ctx)
			board.Fragments(patch.Replace)
			if time.Since(marked) > refreshEvery/2 && board.Down == "" && h.markOnline(ctx, v) == nil {
				marked = time.Now()
			}
			return err
		},
	})
}

func (h Handlers) earlier(c *fiber.Ctx) error {
	v, err := h.visitOf(c)
	if err != nil {
		return err
	}
	articles, err := h.Renders.Earlier(c.UserContext(), v.source, stream.Ticket{Viewer: v.viewer, ConversationID: v.Selected, Scope: v.scope()}, c.Query("upto"))
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, articles)
}

// needy serves a hidden tab, whose stream is closed, the number of conversations that need a person.
func (h Handlers) needy(c *fiber.Ctx) error {
	v, err := h.visitOf(c)
	if err != nil {
		return err
	}
	counts, err := v.source.Counts(c.UserContext(), v.viewer, true)
	if err != nil {
		return err
	}
	if err := h.markOnline(c.UserContext(), v); err != nil {
		return err
	}
	return c.SendString(strconv.Itoa(counts.Needy()))
}
