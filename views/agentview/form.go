package agentview

import (
	"fmt"
	"strconv"

	"github.com/a-h/templ"

	"glassbox/internal/agent"
	"glassbox/internal/tools"
	"glassbox/views/ui"
)

// ArrangeField is the name of the buttons that add, remove and move steps. Each one's value is a Move's String.
const ArrangeField = "arrange"

// Way is what a button does to a step.
type Way string

// The ways.
const (
	Add    Way = "add"
	Remove Way = "remove"
	Up     Way = "up"
	Down   Way = "down"
)

// Move is a way, and the step that it is done to, counting from 1.
type Move struct {
	Way  Way
	Step int
}

func (m Move) String() string { return fmt.Sprintf("%s-%d", m.Way, m.Step) }

// Possible reports whether the move can be made among so many steps.
func (m Move) Possible(steps int) bool {
	exists := m.Step >= 1 && m.Step <= steps
	switch m.Way {
	case Add:
		return steps < agent.MaxSteps
	case Remove:
		return exists && steps > 1
	case Up:
		return exists && m.Step > 1
	case Down:
		return exists && m.Step < steps
	}
	return false
}

// ToolsField names the checkboxes of a step's kit.
func ToolsField(step int) string { return "tools_" + strconv.Itoa(step) }

// GateField names the checkbox of a step's gate.
func GateField(step int) string { return "gate_" + strconv.Itoa(step) }

// Form is an agent's form.
type Form struct {
	Agent              agent.Agent
	Models, Categories []ui.Option
	Toolsets           []tools.Toolset
	Fault              ui.Fault
	// Pressed is the button that brought the form back, if one did, and Made says that its move was possible.
	Pressed Move
	Made    bool
}

const outcomeID = "arranged"

// outcome says what came of the pressed button, and names the control that takes the focus and the step that shows it.
// A step that moves keeps its button, so that pressing again moves it further. After a removal no button has
// the focus, so that pressing again removes nothing.
func (f Form) outcome() (words, focus string, step int) {
	from, steps := f.Pressed.Step, len(f.Agent.Steps)
	switch way := f.Pressed.Way; {
	case way == "":
		return "", "", 0
	case !f.Made && way == Remove:
		return refusedMove(way), agent.PromptField(1), 1
	case !f.Made:
		return refusedMove(way), f.Pressed.String(), min(max(from, 1), steps)
	case way == Add:
		return fmt.Sprintf("Step %d is added.", steps), agent.PromptField(steps), steps
	case way == Remove:
		step = min(from, steps)
		return fmt.Sprintf("What was step %d is removed.", from), agent.PromptField(step), step
	case way == Up:
		step = from - 1
	default:
		step = from + 1
	}
	return fmt.Sprintf("Step %d is now step %d of %d.", from, step, steps), Move{f.Pressed.Way, step}.String(), step
}

func refusedMove(way Way) string {
	switch way {
	case Add:
		return fmt.Sprintf("An agent can have up to %d steps.", agent.MaxSteps)
	case Remove:
		return "An agent needs at least one step."
	}
	return "This step can go no further."
}

// focus gives a control the focus, and has the outcome read with it, if it is the one.
func (f Form) focus(id string) templ.Attributes {
	if _, focus, _ := f.outcome(); focus != id {
		return nil
	}
	return templ.Attributes{"autofocus": true, "aria-describedby": outcomeID}
}

// stepsFault is one that no single field can show.
func (f Form) stepsFault() string { return f.Fault.For("steps") }
