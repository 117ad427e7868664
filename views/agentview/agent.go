// Package agentview renders transform agents, their runs, and the workbooks that those make.
package agentview

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/tools"
	"glassbox/internal/workspace"
	"glassbox/views/kindview"
	"glassbox/views/ui"
)

// Agents is the kind.
var Agents = kindview.Kind{
	Route: "/agents", Title: "Agents", Noun: "agent",
	About: fmt.Sprintf("An agent does the same job to any spreadsheet that you give it, step by step. You can have up to %d.", workspace.MaxEach),
	Empty: "You have no agents. Make one for work that you would otherwise do row by row.",
}

// Example is what a newcomer can start from.
func Example() agent.Agent {
	return agent.Agent{
		Name:    "Sort customer feedback",
		Context: "Each row is one message from a customer of an online shop.",
		Steps: []agent.Step{
			{Prompt: "Remove the rows that repeat an earlier one."},
			{Prompt: "Add a column Topic, and fill it for each row with one of: delivery, quality, price, other.", Gate: true},
			{Prompt: "Sort the rows by Topic."},
		},
	}
}

// Item is an agent in a list.
func Item(a agent.Agent, _ string) kindview.Item {
	texts, gates := []string{a.Context}, 0
	for _, step := range a.Steps {
		if texts = append(texts, step.Prompt); step.Gate {
			gates++
		}
	}
	fact := ui.Count(len(a.Steps), "step")
	if gates > 0 {
		fact += ", " + ui.Count(gates, "review gate")
	}
	return kindview.Item{ID: a.ID, Name: a.Name, About: strings.TrimSpace(strings.Join(texts, "\n")), Facts: []string{fact}, Page: true}
}

// Deleted says what goes with an agent.
func Deleted(agent.Agent) string {
	return "All its runs are deleted with it, with their workbooks and transcripts, and any that are under way stop. What they cost stays in Usage."
}

// Overview is an agent's page.
type Overview struct {
	Agent    agent.Agent
	Toolsets []tools.Toolset
	// Runs are one page of its runs. Paged says that newer ones were left out, and More that older ones were.
	Runs        []agent.Run
	Paged, More bool
	Upload      ui.Upload
	Fault       ui.Fault
}

// FileField is the name of the input that takes a workbook.
const FileField = "file"

func model(a agent.Agent) string {
	if a.Model == "" && a.Category != "" {
		return "Auto, by the route for " + a.Category
	}
	return cmp.Or(a.Model, "Auto")
}

// kitNames lists a kit's toolsets and knowledge bases.
func kitNames(kit chat.Kit, sets []tools.Toolset) string {
	var names []string
	for _, set := range sets {
		if kit.Has(set.Key) {
			names = append(names, set.Name)
		}
	}
	if missing := len(kit.Keys()) - len(names); missing > 0 {
		names = append(names, fmt.Sprintf("%d that you no longer have", missing))
	}
	return strings.Join(names, ", ")
}

func figure(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// count is ui.Count for numbers that can be large.
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return figure(n) + " " + noun
}
