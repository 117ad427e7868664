package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/tools/mcpclient"
	"glassbox/internal/toolserver"
)

const (
	// openPatience is how long a turn or a page waits for a server to start and list its tools.
	openPatience = 15 * time.Second
	// maxTools is the most that OpenAI's format takes.
	maxTools       = 128
	maxSchemaBytes = 100_000
)

// Open gets the tools of a user's kit ready for one turn. A key of something deleted is passed over.
// The turn's own tools come first: they keep their names, and count towards the most that a model takes.
func (b *Box) Open(ctx context.Context, userID string, kit chat.Kit, own ...Tool) (open Open) {
	bases := kit.Bases()
	if len(bases) > 0 && b.library != nil {
		open = b.library.Open(ctx, userID, bases)
	}
	open.Tools = slices.Concat(own, open.Tools)
	others := len(kit.Keys()) - len(bases)
	for _, builtin := range b.builtins {
		if kit.Has(builtin.Key) {
			open.Tools, others = append(open.Tools, builtin.Tools...), others-1
		}
	}
	if others > 0 && b.servers != nil {
		b.servers.open(ctx, userID, kit, &open)
	}
	return open
}

// opened is what one server gave a turn.
type opened struct {
	tools   []mcpclient.Tool
	err     error
	release func()
}

func (s *Servers) open(ctx context.Context, userID string, kit chat.Kit, open *Open) {
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	servers, err := s.List(ctx, userID)
	var allowed []string
	if err == nil {
		allowed, err = s.store.Allowed(ctx, userID)
	}
	if err != nil {
		open.Notes = append(open.Notes, "The MCP servers were left out. "+problem.From(err).Message)
		return
	}
	servers = slices.DeleteFunc(servers, func(server toolserver.Server) bool { return !kit.Has(server.ID) })
	results := inParallel(servers, func(server toolserver.Server) (o opened) {
		target, err := s.target(userID, server)
		if o.err = err; err == nil {
			if o.tools, o.err = s.pool.Tools(ctx, target); o.err == nil {
				o.release = s.pool.Hold(target)
			}
		}
		return o
	})
	open.Close = sync.OnceFunc(func() {
		for _, result := range results {
			if result.release != nil {
				result.release()
			}
		}
	})
	// origins holds each tool's server, and nothing for a built-in one.
	origins := slices.Repeat([]string{""}, len(open.Tools))
	for i, server := range servers {
		if err := results[i].err; err != nil {
			open.Notes = append(open.Notes, fmt.Sprintf("The tools of %s were left out. %v", server.Name, err))
		}
		for n, listed := range results[i].tools {
			if len(open.Tools) >= maxTools {
				open.Notes = append(open.Notes, fmt.Sprintf("A model takes at most %d tools, so %s had %d left out.", maxTools, server.Name, len(results[i].tools)-n))
				break
			} else if len(listed.Schema) > maxSchemaBytes {
				open.Notes = append(open.Notes, fmt.Sprintf("The tool %s of %s was left out: its schema is larger than 100 KB.", listed.Name, server.Name))
				continue
			}
			key := server.ToolKey(listed.Name)
			origins, open.Tools = append(origins, server.Name), append(open.Tools, Tool{
				Key: key, Name: listed.Name, Label: listed.Name + " on " + server.Name, Description: listed.Description, Schema: listed.Schema,
				Asks: !slices.Contains(allowed, key), Run: s.runner(userID, server, listed.Name),
			})
		}
	}
	giveNames(open.Tools, origins)
}

// runner reads the server again for each call, since much can change while one waits to be allowed.
func (s *Servers) runner(userID string, offered toolserver.Server, name string) func(context.Context, json.RawMessage, func(string)) Result {
	return func(ctx context.Context, arguments json.RawMessage, progress func(string)) Result {
		server, err := s.Server(ctx, userID, offered.ID)
		if err != nil {
			return Result{Text: "The server was not called. " + problem.From(err).Message, Failed: true}
		} else if server.URL != offered.URL {
			return Result{Text: "The server was not called. Its address changed during this reply.", Failed: true}
		}
		target, err := s.target(userID, server)
		if err != nil {
			return Result{Text: "The server was not called. " + err.Error(), Failed: true}
		}
		text, err := s.pool.Call(ctx, target, name, arguments, progress)
		if err != nil {
			return Result{Text: err.Error(), Failed: true}
		}
		return Result{Text: text}
	}
}

func inParallel[T any](servers []toolserver.Server, ask func(toolserver.Server) T) []T {
	answers := make([]T, len(servers))
	var all sync.WaitGroup
	for i, server := range servers {
		all.Go(func() { answers[i] = ask(server) })
	}
	all.Wait()
	return answers
}
