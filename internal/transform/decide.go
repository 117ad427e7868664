package transform

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/jmoiron/sqlx"

	"glassbox/db/chatdb"
	"glassbox/db/transformdb"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// Decide gives the verdict at a gate, on the version that the viewer saw. Approved goes on, Redone runs
// the step again from the version before with the comment, and Refused ends the run. Repeating a verdict
// does nothing, and any other on a version that has one is a turn_in_flight problem.
func (s *Service) Decide(ctx context.Context, viewer chat.Viewer, id string, version int, verdict agent.Verdict, comment string) error {
	comment = strings.TrimSpace(chat.Clean(comment))
	switch {
	case verdict != agent.Approved && verdict != agent.Redone && verdict != agent.Refused:
		return problem.Invalid("verdict", "The verdict must be approved, redone or rejected.")
	case verdict == agent.Redone && comment == "":
		return problem.Invalid("comment", "Say what the step should do differently.")
	case utf8.RuneCountInString(comment) > agent.MaxComment:
		return problem.Invalid("comment", "A comment can be up to %d characters.", agent.MaxComment)
	}
	return s.command(ctx, viewer, id, func(tx *chatdb.Tx, sql *sqlx.Tx, held transformdb.Held) error {
		seen, err := versionOf(held.Run, version)
		switch {
		case err != nil:
			return err
		case seen.Verdict == verdict && seen.Comment == comment:
			return nil
		case seen.Verdict == "":
			return problem.New(problem.BadRequest, "That version has no gate to decide on.")
		case seen.Verdict != agent.Pending:
			return problem.New(problem.TurnInFlight, "That version has already been %s, so nothing was changed.", seen.Verdict)
		}
		if err := transformdb.Judge(ctx, sql, id, version, verdict, comment); err != nil {
			return err
		}
		state, step := agent.Queued, held.Step
		switch verdict {
		case agent.Refused:
			state = agent.Rejected
		case agent.Approved:
			state, step = after(held.Run, agent.Queued)
		}
		return s.move(ctx, tx, sql, held, state, step, "")
	})
}

// after is where a run goes from a step that stands: into the next in the given state, if there is one.
func after(run agent.Run, working agent.State) (_ agent.State, step int) {
	if run.Step == len(run.Agent.Steps) {
		return agent.Done, run.Step
	}
	return working, run.Step + 1
}

// Stop stops a run that is queued or running, so that it can be resumed. It does nothing to any other.
func (s *Service) Stop(ctx context.Context, viewer chat.Viewer, id string) error {
	run, err := s.Store.Run(ctx, viewer.ID, id)
	if err != nil || run.State == agent.Draft {
		return err
	}
	return s.Runner.Stop(ctx, viewer, run.ConversationID)
}

// Resume queues a run that was stopped or has failed. It keeps what the step had done. It does nothing to a run that is working.
func (s *Service) Resume(ctx context.Context, viewer chat.Viewer, id string) error {
	return s.command(ctx, viewer, id, func(tx *chatdb.Tx, sql *sqlx.Tx, held transformdb.Held) error {
		if held.State.Working() {
			return nil
		} else if !held.State.Resumable() {
			return problem.New(problem.TurnInFlight, "This run has moved on, so there is nothing to resume.")
		} else if err := transformdb.Admit(ctx, sql, viewer.ID); err != nil {
			return err
		}
		return s.move(ctx, tx, sql, held, agent.Queued, held.Step, "")
	})
}

// command is change for one of the viewer's runs that has started.
func (s *Service) command(ctx context.Context, viewer chat.Viewer, id string, fn func(*chatdb.Tx, *sqlx.Tx, transformdb.Held) error) error {
	run, err := s.Store.Run(ctx, viewer.ID, id)
	if err != nil {
		return err
	} else if run.State == agent.Draft {
		return problem.New(problem.BadRequest, "This run has not been started.")
	}
	return s.change(ctx, run, fn)
}
