package tools

import (
	"context"

	"glassbox/internal/problem"
)

// Prompt is a message that a server writes on request.
type Prompt struct {
	// Toolset is the server's key, and Server its name.
	Toolset, Server   string
	Name, Description string
	Arguments         []Argument
}

// Argument is something that a prompt asks for.
type Argument struct {
	Name, Description string
	Required          bool
}

// Prompts asks all of a user's servers for theirs. Notes say which did not answer.
func (b *Box) Prompts(_ context.Context, _ string) (prompts []Prompt, notes []string) {
	return nil, nil
}

// Prompt is the text of a server's prompt. An error is a problem that can be shown.
func (b *Box) Prompt(_ context.Context, _, _, _ string, _ map[string]string) (text string, err error) {
	return "", problem.New(problem.NotFound, "There is no such server.")
}
