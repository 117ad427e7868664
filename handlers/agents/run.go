package agents

import (
	"context"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/paths"
	"glassbox/internal/problem"
	"glassbox/internal/transform/workbook"
	"glassbox/views/agentview"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

const (
	previewRows = 10
	// refreshEvery shows progress and costs, which come without a frame.
	refreshEvery = 2 * time.Second
)

// visit is a run's page, as its URL has it.
type visit struct {
	site   paths.Paths
	viewer chat.Viewer
	runID  string
	// page is that of the changes, for as long as version is the one under review.
	version, page int
	view          chat.View
}

func visitOf(c *fiber.Ctx, run agent.Run) visit {
	return visit{
		site: web.Paths(c), viewer: owner(c), runID: run.ID, version: c.QueryInt("version"), page: c.QueryInt("page"),
		view: chat.View{Around: chat.Clean(c.Query("around")), Limit: chat.PageLength},
	}
}

func (v visit) scope() chatview.Scope {
	return chatview.Scope{Paths: v.site, Watching: true, Run: v.runID}
}

func (v visit) streamURL(after int64) string {
	return v.site.To(agentview.RunRoute(v.runID)+"/events",
		"version", strconv.Itoa(v.version), "page", strconv.Itoa(v.page), "around", v.view.Around, "after", strconv.FormatInt(after, 10))
}

func (h Handlers) standing(ctx context.Context, v visit, run agent.Run) (s agentview.Standing, err error) {
	s = agentview.Standing{Paths: v.site, Run: run}
	switch run.State {
	case agent.Draft:
		err = h.Runs.With(ctx, run, 0, func(book *workbook.Workbook) error {
			s.Reading, s.Previews = agentview.Reading(book), book.Preview(previewRows)
			return nil
		})
	case agent.Done:
		s.Previews, err = h.Runs.Preview(ctx, run, run.Result().Number, previewRows)
	case agent.Review:
		if v.version != run.Latest().Number {
			v.page = 1
		}
		s.Changes, err = h.changes(ctx, run, run.Latest().Number, v.page)
	case agent.Running:
		s.Conversation, err = h.Source.Conversation(ctx, v.viewer, run.ConversationID)
	}
	return s, err
}

func (h Handlers) showRun(c *fiber.Ctx, run agent.Run) error {
	return h.runPage(c, fiber.StatusOK, run, ui.Fault{}, "")
}

// runPage takes the fault and the comment of a form that was refused.
func (h Handlers) runPage(c *fiber.Ctx, status int, run agent.Run, fault ui.Fault, comment string) error {
	ctx, v := c.UserContext(), visitOf(c, run)
	s, err := h.standing(ctx, v, run)
	if err != nil {
		return err
	}
	s.Fault, s.Comment = fault, comment
	if run.State == agent.Draft {
		sets, err := h.Toolsets(ctx, v.viewer.ID)
		if err != nil {
			return err
		}
		return web.Render(c, status, agentview.Draft(web.Page(c, agentview.Title(run)), s, sets))
	}
	branch, err := h.Source.Snapshot(ctx, v.viewer, run.ConversationID, v.view)
	if err != nil {
		return err
	}
	live := agentview.Live{Seq: branch.Conversation.Seq, StreamURL: v.streamURL(branch.Conversation.Seq)}
	live.Transcript = chatview.TranscriptOf(branch, h.Renders.Transcript(v.scope(), branch), func(messageID string) string {
		return v.site.To(agentview.RunRoute(run.ID), "around", messageID)
	})
	return web.Render(c, status, agentview.Run(web.Page(c, agentview.Title(run)), s, live))
}

func (h Handlers) events(c *fiber.Ctx, run agent.Run) error {
	if run.State == agent.Draft {
		return problem.New(problem.NotFound, "This run has not been started.")
	}
	v := visitOf(c, run)
	return h.Streams.ServePage(c, web.Pass(c), stream.Page{
		Rooms:  h.Rooms,
		Ticket: stream.Ticket{Viewer: v.viewer, ConversationID: run.ConversationID, View: v.view, Scope: v.scope(), After: int64(c.QueryInt("after", -1))},
		Once:   c.Query("once") != "", Spacing: stream.StatusDwell, Refresh: refreshEvery,
		Watch: func() *chat.Watch { return h.Source.Watch(v.viewer, false) },
		List: func(ctx context.Context, patch *stream.Patch) error {
			run, err := h.Store.Run(ctx, v.viewer.ID, v.runID)
			if err != nil {
				return err
			}
			s, err := h.standing(ctx, v, run)
			if err == nil {
				s.Fragments(patch.Replace)
			}
			return err
		},
	})
}

func (h Handlers) earlier(c *fiber.Ctx, run agent.Run) error {
	v := visitOf(c, run)
	articles, err := h.Renders.Earlier(c.UserContext(), h.Source, stream.Ticket{Viewer: v.viewer, ConversationID: run.ConversationID, Scope: v.scope()}, c.Query("upto"))
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, articles)
}
