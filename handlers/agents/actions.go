package agents

import (
	"fmt"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/kinds"
	"glassbox/handlers/web"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/views/agentview"
	"glassbox/views/ui"
)

// act does something to a run. A refusal brings its page back, as the run is by then.
func (h Handlers) act(do func(*fiber.Ctx, agent.Run) error) fiber.Handler {
	return h.withRun(func(c *fiber.Ctx, run agent.Run) error {
		err := do(c, run)
		if err == nil || web.IsHTMX(c) || problem.From(err).Code.Status() >= fiber.StatusInternalServerError {
			return err
		}
		refusal := problem.From(err)
		if run, err = h.Store.Run(c.UserContext(), run.OwnerID, run.ID); err != nil {
			return err
		}
		return h.runPage(c, refusal.Code.Status(), run, ui.Fault{Field: refusal.Field, Message: refusal.Message}, kinds.Text(c, agentview.CommentField))
	})
}

// goTo ends an action at a run's page. What it says there stays true however the run goes on.
func goTo(c *fiber.Ctx, id, outcome string, err error) error {
	if err != nil {
		return err
	}
	if outcome != "" {
		web.Flash(c, outcome)
	}
	return web.Redirect(c, agentview.RunRoute(id))
}

func (h Handlers) start(c *fiber.Ctx, run agent.Run) error {
	return goTo(c, run.ID, "", h.Runs.Start(c.UserContext(), owner(c), run.ID, kinds.Ticked(c, "trial")))
}

func (h Handlers) startWhole(c *fiber.Ctx, trial agent.Run) error {
	id, err := h.Runs.StartWhole(c.UserContext(), owner(c), trial.ID)
	return goTo(c, id, "This is the run of the whole file.", err)
}

func (h Handlers) again(c *fiber.Ctx, run agent.Run) error {
	id, err := h.Runs.Again(c.UserContext(), owner(c), run.ID)
	return goTo(c, id, "This is a new run, with the same input and the agent as it is now.", err)
}

func (h Handlers) cancel(c *fiber.Ctx, run agent.Run) error {
	err := h.Runs.Stop(c.UserContext(), owner(c), run.ID)
	if err == nil {
		run, err = h.Store.Run(c.UserContext(), run.OwnerID, run.ID)
	}
	if err == nil && run.State != agent.Stopped {
		err = problem.New(problem.TurnInFlight, "The run was no longer under way, so nothing was cancelled.")
	}
	return goTo(c, run.ID, "You cancelled the run.", err)
}

func (h Handlers) resume(c *fiber.Ctx, run agent.Run) error {
	return goTo(c, run.ID, "You resumed the run.", h.Runs.Resume(c.UserContext(), owner(c), run.ID))
}

func (h Handlers) review(c *fiber.Ctx, run agent.Run) error {
	version, err := strconv.Atoi(c.FormValue("version"))
	if err != nil || version < 0 || version >= len(run.Versions) {
		return problem.New(problem.BadRequest, "A verdict must name the version that it is about.")
	}
	if kinds.Ticked(c, agentview.TurnField) {
		return h.turnPage(c, run, run.Versions[version])
	}
	verdict := agent.Verdict(c.FormValue("verdict"))
	outcome := map[agent.Verdict]string{agent.Approved: "You approved step %d.", agent.Redone: "You sent step %d back to be redone.", agent.Refused: "You rejected step %d."}[verdict]
	err = h.Runs.Decide(c.UserContext(), owner(c), run.ID, version, verdict, kinds.Text(c, agentview.CommentField))
	return goTo(c, run.ID, fmt.Sprintf(outcome, run.Versions[version].Step), err)
}

// turnPage shows another page of a gate's changes, with the comment that was typed so far.
func (h Handlers) turnPage(c *fiber.Ctx, run agent.Run, seen agent.Version) error {
	comment := kinds.Text(c, agentview.CommentField)
	if comment == "" {
		return web.Redirect(c, agentview.RunRoute(run.ID), "version", strconv.Itoa(seen.Number), "page", c.Query("page"))
	} else if seen.Verdict != agent.Pending {
		return problem.New(problem.TurnInFlight, "That version no longer waits for a review.")
	}
	return h.runPage(c, fiber.StatusOK, run, ui.Fault{}, comment)
}

// permit answers a tool's permission request, or extends it. A page with scripts learns the result from its stream.
func (h Handlers) permit(c *fiber.Ctx, run agent.Run) (err error) {
	if decision := c.Query("decision"); decision == "extend" {
		_, err = h.Runner.Extend(c.UserContext(), owner(c), c.Params("permission"))
	} else {
		_, err = h.Runner.Decide(c.UserContext(), owner(c), c.Params("permission"), chat.Decision(decision))
	}
	if err == nil && web.IsHTMX(c) {
		return c.SendStatus(fiber.StatusNoContent)
	}
	return goTo(c, run.ID, "", err)
}

func confirmDelete(c *fiber.Ctx, run agent.Run) error {
	return web.Render(c, fiber.StatusOK, agentview.DeleteRun(web.Page(c, "Delete the run “"+agentview.Title(run)+"”?"), run))
}

func (h Handlers) delete(c *fiber.Ctx, run agent.Run) error {
	if err := h.Runs.Delete(c.UserContext(), owner(c), run.ID); err != nil {
		return err
	}
	web.Flash(c, "The run is deleted.")
	return web.Redirect(c, agentview.Agents.At(run.Agent.ID))
}
