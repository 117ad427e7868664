// Package agent holds the records of transform agents and their runs. It is pure.
package agent

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/workspace"
)

// MaxSteps is how many steps an agent can have. Its name and texts have the workspace's limits.
const MaxSteps = 20

// Agent is a repeatable job over a workbook.
type Agent struct {
	ID      string `json:"id"`
	OwnerID string `json:"owner_id"`
	Name    string `json:"name"`
	// Context is told to the model in every step, and for every row that it fills.
	Context string `json:"context"`
	// Model is provider/model. Without one, Category routes it, and without that the first category.
	Model    string `json:"model"`
	Category string `json:"category"`
	// Tools are the toolsets and knowledge bases of every step, besides the workbook's own tools.
	Tools chat.Kit `json:"tools"`
	Steps []Step   `json:"steps"`
}

// Step is one thing that an agent asks of its model.
type Step struct {
	Prompt string   `json:"prompt"`
	Tools  chat.Kit `json:"tools"`
	// Gate makes the run wait afterwards, until its owner has reviewed the changes.
	Gate bool `json:"gate"`
}

// PromptField names the field of a step's prompt in an error. Steps count from 1.
func PromptField(step int) string { return fmt.Sprintf("prompt_%d", step) }

// Check tidies the agent, and says what is wrong with it: in the field name, context, steps, or a PromptField.
func (a *Agent) Check() error {
	if a.Name = strings.Join(strings.Fields(a.Name), " "); a.Name == "" || utf8.RuneCountInString(a.Name) > workspace.MaxName {
		return problem.Invalid("name", "A name has 1 to %d characters.", workspace.MaxName)
	}
	if err := workspace.CheckText("context", &a.Context); err != nil {
		return err
	}
	if len(a.Steps) == 0 || len(a.Steps) > MaxSteps {
		return problem.Invalid("steps", "An agent has 1 to %d steps.", MaxSteps)
	}
	for i := range a.Steps {
		if err := workspace.CheckText(PromptField(i+1), &a.Steps[i].Prompt); err != nil {
			return err
		} else if a.Steps[i].Prompt == "" {
			return problem.Invalid(PromptField(i+1), "Write what step %d is to do, or remove it.", i+1)
		}
	}
	return nil
}
