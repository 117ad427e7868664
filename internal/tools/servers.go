package tools

import (
	"context"
	"slices"
	"strings"

	"glassbox/db/toolsdb"
	"glassbox/internal/problem"
	"glassbox/internal/secret"
	"glassbox/internal/tools/mcpclient"
	"glassbox/internal/toolserver"
)

// maxServers is how many servers one person can add.
const maxServers = 50

// Servers keeps each person's MCP servers, and reaches them.
type Servers struct {
	store    *toolsdb.Store
	secrets  *secret.Box
	commands []toolserver.Command
	pool     *mcpclient.Pool
}

// NewServers takes the commands of the config file, which every account has.
func NewServers(store *toolsdb.Store, secrets *secret.Box, commands []toolserver.Command, pool *mcpclient.Pool) *Servers {
	return &Servers{store: store, secrets: secrets, commands: commands, pool: pool}
}

// List is the config file's servers, then a user's own and the public ones.
func (s *Servers) List(ctx context.Context, userID string) (servers []toolserver.Server, err error) {
	for i := range s.commands {
		servers = append(servers, s.commands[i].Server())
	}
	stored, err := s.store.Servers(ctx, userID)
	return append(servers, stored...), err
}

// Server is one of the list.
func (s *Servers) Server(ctx context.Context, userID, id string) (toolserver.Server, error) {
	servers, err := s.List(ctx, userID)
	if err != nil {
		return toolserver.Server{}, err
	}
	return find(servers, id)
}

func find(servers []toolserver.Server, id string) (toolserver.Server, error) {
	if at := slices.IndexFunc(servers, func(server toolserver.Server) bool { return server.ID == id }); at >= 0 {
		return servers[at], nil
	}
	return toolserver.Server{}, problem.New(problem.NotFound, "That server does not exist, or it was deleted.")
}

// Save makes a server if id is empty, changes one, or adds a public one. It returns the id.
func (s *Servers) Save(ctx context.Context, userID, id string, draft toolserver.Draft) (string, error) {
	servers, err := s.List(ctx, userID)
	var was toolserver.Server
	if err == nil && id != "" {
		was, err = find(servers, id)
	}
	if err == nil {
		err = draft.Check()
	}
	added := slices.DeleteFunc(servers, func(server toolserver.Server) bool { return !server.Added || server.Command != nil })
	switch {
	case err != nil:
		return "", err
	case slices.ContainsFunc(s.commands, func(command toolserver.Command) bool { return command.Name == draft.Name }):
		return "", problem.Invalid("name", "A server that runs on this Glassbox has that name.")
	case !was.Added && len(added) >= maxServers:
		return "", problem.Invalid("", "You can have at most %d servers. Delete one first.", maxServers)
	case was.Own && was.URL != draft.URL && len(was.SealedHeaders) > 0 && draft.Headers == "" && !draft.DropHeaders:
		return "", problem.Invalid("headers", "The stored headers are only for the old address. Enter them again, or remove them.")
	}
	var sealed []byte
	if draft.Headers != "" {
		sealed = s.secrets.Seal(draft.Headers)
	}
	return s.store.Save(ctx, userID, id, draft, sealed)
}

// Remove deletes a user's own server, or takes a public one out of their toolsets.
func (s *Servers) Remove(ctx context.Context, userID, id string) error {
	defer s.pool.Forget(userID, id)
	return s.store.Remove(ctx, userID, id)
}

// Allow sets which of a server's tools run for a user without asking, by their keys.
func (s *Servers) Allow(ctx context.Context, userID, id string, keys []string) error {
	server, err := s.Server(ctx, userID, id)
	if err != nil {
		return err
	} else if obstacle := server.Obstacle(); obstacle != "" {
		return problem.New(problem.BadRequest, "%s", obstacle)
	}
	return s.store.Allow(ctx, userID, server, keys)
}

// Inspect connects to a server and lists what it has. A failure to do so is part of the answer.
func (s *Servers) Inspect(ctx context.Context, userID string, server toolserver.Server) (found toolserver.Inspection, err error) {
	allowed, err := s.store.Allowed(ctx, userID)
	if err != nil {
		return found, err
	}
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	var tools []mcpclient.Tool
	target, failure := s.target(userID, server)
	if failure == nil {
		tools, failure = s.pool.Tools(ctx, target)
	}
	if failure != nil {
		return toolserver.Inspection{Failure: failure.Error()}, nil //nolint:nilerr // The failure is what was found.
	}
	for _, tool := range tools {
		key := server.ToolKey(tool.Name)
		found.Tools = append(found.Tools, toolserver.Entry{Key: key, Name: tool.Name, Description: tool.Description, Allowed: slices.Contains(allowed, key)})
	}
	prompts, failure := s.pool.Prompts(ctx, target)
	if failure != nil {
		found.PromptsFailure = failure.Error()
	}
	for _, prompt := range prompts {
		var names []string
		for _, argument := range prompt.Arguments {
			names = append(names, argument.Name)
		}
		found.Prompts = append(found.Prompts, toolserver.Entry{Name: prompt.Name, Description: prompt.Description, Arguments: strings.Join(names, ", ")})
	}
	return found, nil
}

// target's error can be shown.
func (s *Servers) target(userID string, server toolserver.Server) (mcpclient.Target, error) {
	target := mcpclient.Target{UserID: userID, ServerID: server.ID, Command: server.Command, URL: server.URL, Trusted: server.Trusted}
	if obstacle := server.Obstacle(); obstacle != "" {
		return target, problem.New(problem.BadRequest, "%s", obstacle)
	} else if len(server.SealedHeaders) == 0 {
		return target, nil
	}
	text, err := s.secrets.Open(server.SealedHeaders)
	if err != nil {
		return target, problem.New(problem.BadRequest, "Its stored headers cannot be read. Enter them again.")
	}
	target.Headers, err = toolserver.ParseHeaders(text)
	return target, err
}
