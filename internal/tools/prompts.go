package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"glassbox/internal/problem"
	"glassbox/internal/tools/mcpclient"
	"glassbox/internal/toolserver"
)

// promptsPatience is short, since a person is waiting at the palette.
const promptsPatience = 3 * time.Second

// Prompt is a message that a server writes on request.
type Prompt struct {
	// Toolset is the server's key, and Server its name.
	Toolset, Server   string
	Name, Description string
	Arguments         []Argument
}

// Argument is something that a prompt asks for.
type Argument = mcpclient.Argument

// Prompts asks all of a user's servers for theirs. Notes say which did not answer.
func (b *Box) Prompts(ctx context.Context, userID string) (prompts []Prompt, notes []string) {
	ctx, cancel := context.WithTimeout(ctx, promptsPatience)
	defer cancel()
	servers, err := b.known(ctx, userID)
	if err != nil {
		return nil, []string{"The prompts of MCP servers were left out. " + problem.From(err).Message}
	}
	type answer struct {
		prompts []mcpclient.Prompt
		err     error
	}
	servers = slices.DeleteFunc(servers, func(server toolserver.Server) bool { return !server.Added })
	answers := inParallel(servers, func(server toolserver.Server) (a answer) {
		target, err := b.servers.target(userID, server)
		if a.err = err; err == nil {
			a.prompts, a.err = b.servers.pool.Prompts(ctx, target)
		}
		return a
	})
	for i, server := range servers {
		if err := answers[i].err; err != nil {
			notes = append(notes, fmt.Sprintf("The prompts of %s were left out. %v", server.Name, err))
		}
		for _, p := range answers[i].prompts {
			prompts = append(prompts, Prompt{Toolset: server.ID, Server: server.Name, Name: p.Name, Description: p.Description, Arguments: p.Arguments})
		}
	}
	return prompts, notes
}

// Prompt is the text of a server's prompt. An empty argument counts as not given. An error is a problem that can be shown.
func (b *Box) Prompt(ctx context.Context, userID, toolsetKey, name string, arguments map[string]string) (text string, err error) {
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	servers, err := b.known(ctx, userID)
	if err != nil {
		return "", err
	}
	server, err := find(servers, toolsetKey)
	if err != nil {
		return "", err
	}
	arguments = maps.Clone(arguments)
	maps.DeleteFunc(arguments, func(_, value string) bool { return value == "" })
	target, err := b.servers.target(userID, server)
	if err == nil {
		text, err = b.servers.pool.Prompt(ctx, target, name, arguments)
	}
	if err != nil {
		return "", problem.New(problem.BadRequest, "%s gave no prompt. %v", server.Name, err)
	}
	return text, nil
}
