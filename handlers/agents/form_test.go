package agents_test

import (
	"testing"

	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/agent"
)

func TestArrangingStepsKeepsWhatWasTypedAndSavesNothing(t *testing.T) {
	f := newFixture(t, fillsCodes)
	ann := f.person("ann", account.Member)
	shows := func(page *webtest.Page, outcome, focus string, prompts ...string) {
		t.Helper()
		page.Want(200, outcome)
		f.same("the prompts", texts(page.Find(".step-fields textarea")), prompts)
		f.same("the focus", []any{page.Find("[autofocus]").Length(), page.Find("[autofocus]").AttrOr("id", "")}, []any{1, focus})
	}
	example := ann.Get("/agents").Want(200, "You have no agents").Follow("Start from this example")
	f.same("the example's steps", example.Find(".step-fields").Length(), 3)

	page := ann.Get("/agents/new").Submit("Add a step", "context", "<b>Shop</b>", "prompt_1", "First", "gate_1", "on", "tools_1", "post")
	shows(page, "Step 2 is added", "prompt_2", "First", "")
	page = page.Submit("Add a step", "prompt_2", "Second").Submit("Move down: step 1", "prompt_3", "Third")
	shows(page, "Step 1 is now step 2 of 3", "down-2", "Second", "First", "Third")
	f.same("what moved with it", []string{page.Value("gate_1"), page.Value("gate_2"), page.Value("tools_1"), page.Value("tools_2")}, []string{"", "on", "", "post"})
	page = page.Submit("Move up: step 2")
	shows(page, "Step 2 is now step 1", "up-1", "First", "Second", "Third")
	shows(page.Submit("Move up: step 1"), "no further", "up-1", "First", "Second", "Third")
	shows(page.Submit("Remove step 3"), "step 3 is removed", "prompt_2", "First", "Second")
	ann.Get("/agents").Want(200, "You have no agents")

	page = page.Submit("Create agent").WantInvalid("name", "A name has").Submit("Create agent", "name", "Tidy", "prompt_2", " ").WantInvalid("prompt_2", "Write what step 2")
	page.Submit("Create agent", "model", "nobody/none").WantInvalid("model", "not available")
	saved := page.Submit("Create agent", "prompt_2", "Second").Want(200, "is saved", "<b>Shop</b>", "Step 1 Review gate", "With Post")
	ann.Get("/search?q=third").Want(200, "1 agent", "Tidy")

	full := []string{"arrange", "add-20"}
	for n := range agent.MaxSteps {
		full = append(full, agent.PromptField(n+1), "Again")
	}
	f.same("steps at the limit", ann.Post(saved.Route+"/edit", full...).Want(200, "up to 20 steps").Find(".step-fields").Length(), agent.MaxSteps)
	shows(ann.Post(saved.Route+"/edit", "prompt_1", "Only", "arrange", "remove-1"), "at least one step", "prompt_1", "Only")
	ann.Get("/agents").Want(200, "3 steps, 1 review gate")
	saved.Follow("Delete Tidy").Submit("Delete agent").Want(200, "You have no agents")
}
