package agentview

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/a-h/templ"

	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/paths"
	"glassbox/internal/transform/workbook"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

// The ids of the fragments that the stream replaces.
const (
	summaryID = "run-summary"
	stageID   = "run-stage"
	stepsID   = "run-steps"
)

// RunRoute is a run's page.
func RunRoute(id string) string { return "/runs/" + id }

// Standing is the part of a run's page that is rendered afresh whenever it changes.
type Standing struct {
	Paths        paths.Paths
	Run          agent.Run
	Conversation chat.Conversation
	// Changes are those under review, at a gate.
	Changes Changes
	// Previews show the input of a draft, and the result of a run that is done.
	Previews []workbook.Preview
	// Reading says how a draft's file was read.
	Reading []string
	// Comment and Fault are those of a form that was refused.
	Comment string
	Fault   ui.Fault
}

// Fragments are its components with the ids of the elements that they replace.
func (s Standing) Fragments(add func(id string, component templ.Component)) {
	add(summaryID, summary(s))
	add(stageID, stage(s))
	add(stepsID, steps(s))
}

func (s Standing) url(action string) string { return s.Paths.To(RunRoute(s.Run.ID) + "/" + action) }

// Title is what to call a run.
func Title(run agent.Run) string { return run.Agent.Name + ": " + source(run) }

func source(run agent.Run) string { return cmp.Or(run.FileName, "Empty workbook") }

func extent(run agent.Run) string {
	switch {
	case run.Trial:
		return fmt.Sprintf("Trial on %s of %s", figure(run.Rows), count(run.WholeRows, "row"))
	case run.FileName == "":
		return ""
	}
	return count(run.Rows, "row")
}

func stateWord(state agent.State) (ui.Tone, string) {
	switch state {
	case agent.Draft:
		return ui.Info, "Not started"
	case agent.Queued:
		return ui.Info, "Queued"
	case agent.Running:
		return ui.Success, "Running"
	case agent.Review:
		return ui.Warning, "Waits for review"
	case agent.Stopped:
		return ui.Info, "Cancelled"
	case agent.Failed:
		return ui.Danger, "Failed"
	case agent.Rejected:
		return ui.Info, "Rejected"
	}
	return ui.Success, "Done"
}

// stateOf is stateWord, unless a running step needs a person.
func stateOf(run agent.Run) (ui.Tone, string) {
	switch {
	case run.State != agent.Running:
	case run.Needs == chat.NeedsApproval:
		return ui.Warning, "Needs approval"
	case run.Needs == chat.NeedsUnstick:
		return ui.Warning, "AI may be stuck"
	}
	return stateWord(run.State)
}

// sentence is spoken whenever it changes, so it holds nothing that changes often, and differs from one gate to the next.
func (s Standing) sentence() string {
	run := s.Run
	step := fmt.Sprintf("Step %d of %d", run.Step, len(run.Agent.Steps))
	if redone := s.redone(); redone > 0 {
		step += fmt.Sprintf(", attempt %d,", redone+1)
	}
	switch run.State {
	case agent.Queued:
		return step + " is queued."
	case agent.Running:
		if run.Needs == chat.NeedsUnstick {
			return step + " has made no progress for a while. You can cancel the run, and then resume it."
		}
		return step + " is under way."
	case agent.Review:
		return step + " waits for your review."
	case agent.Stopped:
		return step + " was cancelled. " + run.Reason
	case agent.Failed:
		return step + " failed. " + run.Reason
	case agent.Rejected:
		return step + " was rejected, which ended the run."
	}
	done := "The run is done"
	if run.Trial {
		done = "The trial is done"
	}
	if len(s.warnings()) > 0 {
		done += ", with " + ui.Count(len(s.warnings()), "warning")
	}
	if run.Unchanged() {
		return done + ". It changed nothing in the workbook."
	}
	return done + "."
}

func (s Standing) redone() (times int) {
	for _, version := range s.versionsOf(s.Run.Step) {
		if version.Verdict == agent.Redone {
			times++
		}
	}
	return times
}

// warnings are those of the steps that the result is built on. One that later steps repeat is given once.
func (s Standing) warnings() (all []string) {
	given := map[string]bool{}
	for _, version := range s.Run.Versions[1:] {
		for _, warning := range version.Warnings {
			if version.Stands() && !given[warning] {
				given[warning] = true
				all = append(all, fmt.Sprintf("Step %d: %s", version.Step, warning))
			}
		}
	}
	return all
}

// activity is what a running step is doing now.
func (s Standing) activity() string {
	if s.Conversation.Busy() {
		return chatview.StatusOf(s.Conversation).Words
	}
	return "No model is at work: the workbook is being loaded or saved, or the step waits for a restart or for your rate limit"
}

// gate names the version under review, if there is one.
func (s Standing) gate() string {
	if s.Run.State != agent.Review {
		return ""
	}
	return strconv.Itoa(s.Run.Latest().Number)
}

func (s Standing) versionsOf(step int) (made []agent.Version) {
	for _, version := range s.Run.Versions {
		if version.Step == step {
			made = append(made, version)
		}
	}
	return made
}

func (s Standing) stepState(step int) (ui.Tone, string) {
	switch {
	case step < s.Run.Step:
		return stateWord(agent.Done)
	case step == s.Run.Step:
		return stateOf(s.Run)
	case s.Run.State == agent.Rejected:
		return ui.Info, "Not run"
	}
	return ui.Info, "To come"
}

// spent never shows as zero what is only not known yet.
func spent(run agent.Run) string {
	switch s := run.Spent; {
	case run.State == agent.Draft:
		return ""
	case s.Unknown > 0 && s.Cost.IsZero():
		return "Unknown"
	case s.Unknown > 0:
		return ui.Dollars(s.Cost) + " + unknown"
	case run.State.Working() && s.Cost.IsZero():
		return "Pending"
	case run.State.Working():
		return ui.Dollars(s.Cost) + " so far"
	default:
		return ui.Dollars(s.Cost)
	}
}

// lasted includes the waits at gates.
func lasted(run agent.Run) string {
	if run.EndedAt.IsZero() {
		return ""
	}
	return "Ended after " + ui.Duration(run.EndedAt.Sub(run.StartedAt))
}

func progressWords(p agent.Progress) string {
	return fmt.Sprintf("“%s”: %s of %s filled", p.Column, figure(p.Done), count(p.Total, "row"))
}
